"""The contract for training methods, and the built-in ones. The loop that runs them is in `training/`."""
