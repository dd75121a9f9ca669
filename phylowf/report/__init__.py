"""The report: figures and one self-contained page, from the result tables."""
