"""Which syntax errors are certain. It runs only in a worker."""
