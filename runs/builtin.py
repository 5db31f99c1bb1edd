"""What this folder announces to the plugin manager."""

from agentlint.plugin import hookimpl

FORMATS = (
    "atif",
    "claude-code",
    "codex",
    "codex-exec",
    "copilot-cli",
    "gemini-cli",
    "mini-swe-agent",
    "openai-chat",
    "opencode",
    "openhands",
    "swe-agent",
)


@hookimpl
def agentlint_importers() -> dict[str, str]:
    return {name: f"agentlint.runs.importers.{name.replace('-', '_')}" for name in FORMATS}
