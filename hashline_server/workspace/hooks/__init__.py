"""What the daemon does when a host reports one of its own tool calls."""
