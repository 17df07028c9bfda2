"""Results and refusals, as the caller gets them."""
