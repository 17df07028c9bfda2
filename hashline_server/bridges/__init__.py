"""Adapters from stdio protocols to the socket."""
