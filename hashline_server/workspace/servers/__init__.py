"""Owns the running language servers, keeps them current, and puts questions to them in turn."""
