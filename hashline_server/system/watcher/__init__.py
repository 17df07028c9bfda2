"""Hints that a known file may have changed. Nothing depends on their coming."""
