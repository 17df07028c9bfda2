"""What differs from one agent host to another: its events, its rules, and how hashline is attached to it."""
