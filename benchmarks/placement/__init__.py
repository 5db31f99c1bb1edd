"""Trains the two models of `slim`: which sections are always needed, and which passages are warnings."""
