"""What the daemon remembers across restarts, in SQLite."""
