"""Changes that were only observed, and who made what of a file."""
