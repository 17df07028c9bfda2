"""A file's bytes as lines, and what a parser is asked about them."""
