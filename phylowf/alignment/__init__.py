"""Alignments: reading, alphabets, subsets and site patterns."""
