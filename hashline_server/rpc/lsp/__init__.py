"""What editors send and are sent."""
