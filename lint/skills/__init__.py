"""What the rules for skills, and the step of `slim` that mends them, both need to know."""
