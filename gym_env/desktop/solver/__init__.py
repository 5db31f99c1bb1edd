"""Turns a change to a mock app's data into the clicks and keys that make it."""
