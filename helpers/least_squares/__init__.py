"""Part II: SGD on least squares, and what can be predicted of it."""
