"""Measures hashline from outside, beside its peers. See README.md."""
