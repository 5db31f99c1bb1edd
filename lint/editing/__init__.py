"""Writes to a repository, after checking that each edit is safe."""
