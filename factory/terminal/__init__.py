"""Tasks in the terminal."""
