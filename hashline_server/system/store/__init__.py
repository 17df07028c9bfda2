"""Keeps what the daemon remembers across restarts, in SQLite."""
