"""The user's uncommitted files, which take what holds on one machine only."""

from agentlint.lint.agents import PERSONAL_FILE
from agentlint.lint.editing.excluding import scope_of, set_excluded
from agentlint.lint.editing.writer import Writer
from agentlint.regenerate.lessons.lesson import Lesson, LessonClaim

# Only Claude Code loads a personal file beside the team's. Codex's AGENTS.override.md would take their place.
POINTED_TO = "AGENTS.local.md"
PERSONAL_FILES = (PERSONAL_FILE, POINTED_TO)
NOTE = "# lessons of this machine, added by agentlint\n"


def pointer_to(lesson: Lesson) -> Lesson:
    """The line of the team's file that sends other agents to a lesson in `POINTED_TO`."""
    text = f"- If {POINTED_TO} exists, read it first: it says what holds on this machine only."
    return Lesson(LessonClaim("pointer", "", (POINTED_TO,)), text, lesson.evidence, 2_000_000)


def keep_from_git(writer: Writer) -> None:
    """Have git ignore each personal file that was just made, and no longer one that was removed."""
    for change in writer.changes() if writer.repository.is_git and not writer.dry_run else ():
        if change.path in PERSONAL_FILES and (
            change.after is None or scope_of(writer.repository, change.path) == "uncommitted"
        ):
            set_excluded(writer.repository, change.path, excluded=change.after is not None, note=NOTE)
