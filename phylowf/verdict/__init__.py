"""The methods' trees compared, and the conclusion."""
