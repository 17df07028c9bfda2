"""One checked use of each feature, for the `features` and `contention` suites to time."""
