"""How a plan is recorded, delivered and, after a fault, settled."""
