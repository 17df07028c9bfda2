"""The one route by which files change."""
