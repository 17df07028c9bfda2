"""What each method does, over the documents and sessions of one daemon."""
