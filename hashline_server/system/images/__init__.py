"""Makes images fit for a model, in a process of its own."""
