"""Checks that random patches give the same tags and bytes in hashline and in oh-my-pi."""
