"""Counts replayed turns, estimates rates, and reports them."""
