"""How right, how robust and how quick the parsers are. docs/languages.md has the figures."""
