"""Training recipes: from tasks and stored runs to a trained model."""
