"""The limits that more than one layer names."""

MAX_LINES = 62**3  # One anchor each.
MAX_BYTES = 100 * 2**20
MAX_SHOWN_LINE_BYTES = 250_000
OUTPUT_BYTES = range(1_000, 1_000_001)
