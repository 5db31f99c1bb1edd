"""Judges, offline, which passages an agent would not miss."""
