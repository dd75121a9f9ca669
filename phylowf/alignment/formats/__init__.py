"""Readers of alignment formats. Each turns text into named sequences and checks nothing else."""
