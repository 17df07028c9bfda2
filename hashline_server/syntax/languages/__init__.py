"""What differs by language, as data. Nothing here loads a grammar."""
