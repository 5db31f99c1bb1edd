"""Where each agent keeps its hooks, and what it calls our three events."""

from typing import NamedTuple


class HookLayout(NamedTuple):
    """One agent's settings files, its names for the start, end and edit events, and its quirks."""

    shared_file: str  # the project's settings, which a team may commit
    start: str
    end: str
    edit: str
    editing_tools: str
    personal_file: str = ""  # only if the agent has one that is meant to stay out of git
    timeout: int = 10
    is_flat: bool = False  # handlers stand directly under an event, and the file has a version
    shows_names: bool = False  # and the whole command of a hook that has none
    stops_on_any_status: bool = False  # the others block only on status 2

    @property
    def files(self) -> tuple[str, ...]:
        return (self.personal_file, self.shared_file) if self.personal_file else (self.shared_file,)


AGENTS = {
    "claude-code": HookLayout(
        ".claude/settings.json",
        "SessionStart",
        "SessionEnd",
        "PostToolUse",
        "Edit|Write|MultiEdit",
        personal_file=".claude/settings.local.json",
    ),
    # `Stop` ends every turn; importing a log that has grown is harmless, and older releases have no `SessionEnd`.
    "codex": HookLayout(".codex/hooks.json", "SessionStart", "Stop", "PostToolUse", "apply_patch"),
    # A chat in the editor is seldom ended, and `afterFileEdit` cannot answer the model.
    "cursor": HookLayout(".cursor/hooks.json", "sessionStart", "stop", "postToolUse", "Write", is_flat=True),
    "gemini-cli": HookLayout(
        ".gemini/settings.json",
        "SessionStart",
        "SessionEnd",
        "AfterTool",
        "write_file|replace",
        timeout=10_000,
        shows_names=True,
        stops_on_any_status=True,
    ),
}
TARGETS = (*AGENTS, "git")
