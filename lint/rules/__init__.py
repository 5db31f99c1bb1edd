"""The built-in rules. `lint/rule_table.py` lists them."""
