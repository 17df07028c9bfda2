"""Reads a text without what a formatter may change in it, so that two texts can be compared."""
