"""Programs that run in a verifier's sandbox. They use the standard library alone, of Python 3.8 or later."""
