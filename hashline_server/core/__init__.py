"""Text, anchors and plans as pure logic. Nothing here does I/O or reads a clock."""
