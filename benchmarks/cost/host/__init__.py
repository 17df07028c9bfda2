"""The whole bill: a model works inside the real Claude Code, and each request is priced."""
