"""What this folder announces to the plugin manager."""

from agentlint.plugin import hookimpl

OUTSIDE_AGENTS = ("claude-code", "codex", "command", "gemini-cli", "logged-in", "mini-swe-agent", "stirrup")


@hookimpl
def agentlint_agents() -> dict[str, str]:
    outside = {name: f"agentlint.harness.agents.{name.replace('-', '_')}:work" for name in OUTSIDE_AGENTS}
    return {"loop": "agentlint.harness.episode:work", **outside}
