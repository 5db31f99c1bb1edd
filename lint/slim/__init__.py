"""Slimming: each section of always-loaded guidance stays, loads on demand, or is archived."""
