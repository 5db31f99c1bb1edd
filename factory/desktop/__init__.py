"""Tasks in the mock apps."""
