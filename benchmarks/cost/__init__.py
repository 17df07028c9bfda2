"""What coding tasks cost a model through `hashline mcp`, beside pi's own tools. See README.md."""
