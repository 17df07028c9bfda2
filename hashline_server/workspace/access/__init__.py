"""Which paths a caller may reach."""
