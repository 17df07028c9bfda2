"""The two clients of the `contention` suite."""
