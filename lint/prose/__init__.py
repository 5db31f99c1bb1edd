"""What a passage's words say: their stems, paths, emphasis, warnings and notices."""
