"""Likelihood under reversible and general Markov models."""
