"""Reading another program's finished run as a dataset's settings."""
