"""The files in memory: what the disk holds, and each one's document."""
