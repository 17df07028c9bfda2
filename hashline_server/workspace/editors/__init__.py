"""The text that editors hold, and what they are told."""
