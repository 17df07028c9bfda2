"""The machine: files, the store, the watcher, parsers and ripgrep."""
