"""Adds what language servers know to a call: the problems that a change brought in, and the uses of a name."""
