"""Blocks, outlines and string literals. It runs only in a worker."""
