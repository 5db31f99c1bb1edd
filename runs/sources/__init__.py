"""Finds agents' sessions on this machine, and decides which belong to a repository. Start at `discovery`."""
