"""Which line is which, and which lines each session has seen."""
