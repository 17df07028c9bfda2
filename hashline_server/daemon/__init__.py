"""The long-lived process: its lock, its socket and its life."""
