"""How an undo is planned, once its work has been selected."""
