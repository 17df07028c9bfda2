"""`hashline review`: what agents have changed, for a person at a terminal."""
