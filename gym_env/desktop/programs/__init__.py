"""Installed X programs: what they need in order to start in the sandbox, and how what they save is scored."""
