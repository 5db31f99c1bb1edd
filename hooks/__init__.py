"""Entry points that git and coding agents call."""

GUIDANCE_ENDINGS = (".md", ".mdc", ".cursorrules")
# With this variable set, a hook only says which installation it has reached.
PROBE_VARIABLE = "AGENTLINT_HOOK_PROBE"
