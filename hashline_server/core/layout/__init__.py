"""Which parts of a change are layout: the same tokens, set out otherwise."""
