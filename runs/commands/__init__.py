"""Understands shell commands: their syntax, programs, effects and results."""
