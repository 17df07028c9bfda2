"""How soon, and how truly, a change is told what it broke."""
