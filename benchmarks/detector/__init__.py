"""Training data and training for the offline detector."""
