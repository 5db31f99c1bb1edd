"""Finds personal data and replaces it with stand-ins, for replay. It needs the `harness` extra."""
