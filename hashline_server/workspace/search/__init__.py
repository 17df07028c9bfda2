"""Finds files, lines and definitions across a tree."""
