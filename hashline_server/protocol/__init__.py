"""What the daemon and its clients share. It imports only the standard library, so that a command starts fast."""
