"""Runs the rules over a repository, and turns their findings into reports, fixes and removals."""
