"""Helpers that know nothing of agentlint: git, text, diffing, JSON and TOML, processes."""
