"""The wire: JSON-RPC, parameter checks and the language server."""
