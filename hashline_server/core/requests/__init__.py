"""What a caller asks for, in the one form that planning takes."""
