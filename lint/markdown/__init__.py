"""Parses a guidance file into frontmatter, passages and their outline."""
