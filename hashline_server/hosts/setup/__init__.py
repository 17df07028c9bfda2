"""Attaches hashline to a host, by adding to its settings, and takes that back. The daemon loads none of this."""
