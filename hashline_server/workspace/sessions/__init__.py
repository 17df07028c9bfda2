"""Each agent's memory, and which replies have reached it."""
