"""What a formatter costs an agent that read the file before it ran."""
