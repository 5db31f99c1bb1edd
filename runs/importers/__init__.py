"""One module for each log format, each an `agentlint.runs.transcript.Importer`. `session` is shared."""
