"""What a command would do in this checkout, its recipes included: known harm, and what is known to be safe."""
