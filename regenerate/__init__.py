"""Learns guidance from runs, and keeps the learned sections of guidance files.

Start at `api.py`. Runs become traces in `evidence/`, traces become `lessons/`, and `writing/` puts those in files.
"""
