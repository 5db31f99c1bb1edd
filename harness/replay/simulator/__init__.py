"""Answers a replayed agent's tool calls without running them."""
