"""Codex: its events, and the rules of its sandbox."""
