"""The questions that commands ask at the terminal."""
