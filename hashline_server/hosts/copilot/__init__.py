"""Copilot CLI: its events, its plan mode, and the rules in its settings."""
