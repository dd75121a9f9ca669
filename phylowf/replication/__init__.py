"""The source papers' numbers beside ours."""
