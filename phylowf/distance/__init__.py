"""Distances and the trees built from them."""
