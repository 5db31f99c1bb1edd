"""Finds secrets by their shape and by their context. `detect` joins the finders."""
