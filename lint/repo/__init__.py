"""The repository that is linted: its paths, manifests and git history. Nothing here writes to it."""
