"""What this folder announces to the plugin manager."""

from agentlint.plugin import hookimpl

FORMATS = (
    "atif",
    "cursor-stream",  # before Claude Code, whose stream it imitates
    "claude-code",
    "codex",
    "codex-exec",
    "copilot-cli",
    "cursor",
    "droid",
    "entire",
    "gemini-cli",
    "mini-swe-agent",
    "openai-chat",
    "opencode",
    "openhands",
    "pi",
    "swe-agent",
)
# Any other format's module is named after it.
MODULES = {"codex": "codex.rollout", "codex-exec": "codex.exec_stream"}


@hookimpl
def agentlint_importers() -> dict[str, str]:
    return {name: f"agentlint.runs.importers.{MODULES.get(name) or name.replace('-', '_')}" for name in FORMATS}
