"""Looks for changes that nobody has reported: of the known files, of a whole repository, and of its HEAD."""
