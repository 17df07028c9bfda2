"""What a command line of git means. Nothing here runs git."""
