"""Entry points that git and coding agents call."""

GUIDANCE_ENDINGS = (".md", ".mdc", ".cursorrules")
