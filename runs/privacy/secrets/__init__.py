"""Finds secrets by their shape and by their context. `detect` joins the finders.

`names` knows the names that announce a secret, and `values` how much a value looks like one. After a name, `assigned`
is tried, then `nearby`. `formats`, `commands` and `unnamed` need no name.
"""
