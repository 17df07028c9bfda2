"""The history's entries for changes that did not come through hashline, while their authors are still open."""
