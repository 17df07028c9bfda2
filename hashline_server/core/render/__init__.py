"""Rows, diffs and patches, as they are shown."""
