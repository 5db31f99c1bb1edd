"""Model-free classifiers. Each takes a `Turn`, and gives the evidence of a deviation, or None."""
