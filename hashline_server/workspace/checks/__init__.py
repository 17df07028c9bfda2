"""What language servers add to a call: the problems that a change brought in, and the uses of a name."""
