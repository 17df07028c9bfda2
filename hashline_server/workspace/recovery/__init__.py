"""Settles the edits that were recorded: those that landed, failed, or were cut off by a crash."""
