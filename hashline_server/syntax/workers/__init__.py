"""The process boundary: a parser that crashes, hangs or eats memory takes only its worker with it."""
