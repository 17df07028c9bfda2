"""What is kept of a change, and how it is taken back."""
