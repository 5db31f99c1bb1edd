"""Finds lessons in the evidence. There is one module for each kind."""
