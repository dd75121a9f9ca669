"""Admixed taxa in neighbor-joining, after Kim et al. (2019)."""
