"""Parsing, and finding the way in a tree. It runs only in a worker."""
