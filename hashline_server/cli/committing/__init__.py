"""`hashline commit`: one agent's work as a real `git commit`, made apart from the shared tree."""
