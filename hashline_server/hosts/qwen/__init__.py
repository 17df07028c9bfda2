"""Qwen Code: its events, and the rules in its settings and agents."""
