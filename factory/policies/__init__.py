"""Lazy, sweeping and cheating policies, near misses and other right routes, which test a task's reward."""
