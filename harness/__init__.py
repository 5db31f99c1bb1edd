"""Runs agents, and measures them: the agent loop (`episode.py`), outside agents, trials and replay."""
