"""hashline: file edits that land on the lines their author saw, or not at all."""
