"""Classical and probability parsimony."""
