"""Learns guidance from runs, and keeps the learned sections of guidance files."""
