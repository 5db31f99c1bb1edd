"""Serves the environments over OpenEnv."""
