"""The linter: finds guidance, checks it, fixes it and archives its dead weight."""
