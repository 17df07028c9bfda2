"""Blocks, outlines and syntax errors, from tree-sitter."""
