"""Seeded simulation studies."""
