"""The `hashline` command."""
