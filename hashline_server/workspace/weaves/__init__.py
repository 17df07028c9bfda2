"""What the history's views are made from, kept in memory between calls: files' weaves, and their texts in HEAD."""
