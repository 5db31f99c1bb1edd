"""Puts lessons into guidance files, and records which lines are ours."""
