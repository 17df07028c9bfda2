"""From what a caller asks for to the exact change of each file, or to a refusal."""
