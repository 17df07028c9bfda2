"""Gemini CLI: its events, and the rules in its settings and policies."""
