"""Claude Code: its events, and the rules in its settings, agents and plugins."""
