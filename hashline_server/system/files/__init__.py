"""Users' files: reading, writing safely, and watching."""
