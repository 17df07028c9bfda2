"""Every line that a file has had, and what wrote and removed each. Undo, blame, diff and stage are its views."""
