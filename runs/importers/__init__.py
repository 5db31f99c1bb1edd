"""One module for each log format, each an `agentlint.runs.transcript.Importer`. `session` and `blocks` are shared."""
