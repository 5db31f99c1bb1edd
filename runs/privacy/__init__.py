"""Hides secrets and personal data in text. `redact` is the way in."""
