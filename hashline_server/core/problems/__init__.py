"""What language servers find wrong, and which of that a change has brought in."""
