"""Turns CUA-Gym's task bundles into tasks for the desktop or the terminal."""
