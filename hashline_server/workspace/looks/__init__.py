"""Brings a file's document up to the disk, or to an editor's unsaved text."""
