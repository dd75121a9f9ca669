"""Matched-pairs tests of symmetry."""
