"""Finds what is private in text. `agentlint.runs.redact` hides it."""
