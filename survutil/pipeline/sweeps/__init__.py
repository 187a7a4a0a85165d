"""`sweep`: one chapter over a grid of parameters."""
