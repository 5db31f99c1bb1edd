"""Installed X programs: what they need in order to start in the sandbox, and the built-in tasks in them."""
