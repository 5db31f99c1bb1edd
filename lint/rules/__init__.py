"""The built-in rules. `lint/builtin.py` announces them."""
