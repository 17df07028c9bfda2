"""`hashline setup` and `hashline doctor`. No other command loads these."""
