"""Long work as jobs that can be resumed and held to a budget."""
