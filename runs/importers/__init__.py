"""One module per log format. Each is an `agentlint.runs.transcript.Importer`."""
