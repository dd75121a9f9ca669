"""Roots, clocks and dates, under the reversible model."""
