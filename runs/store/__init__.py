"""The run store: a repository's runs and their outcomes, in SQLite."""
