"""Each function here draws one figure from result tables."""
