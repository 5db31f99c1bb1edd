"""Finding, judging, archiving and regenerating guidance."""
