"""Agent logs: importers, redaction, outcomes and the store."""
