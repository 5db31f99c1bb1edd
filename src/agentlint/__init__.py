"""Lint, archive and regenerate the guidance that coding agents load."""

__version__ = "0.1.0"
