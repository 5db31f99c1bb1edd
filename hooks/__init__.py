"""Entry points that git and coding agents call."""
