"""What a rubric scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from agentlint.gym_env.rubrics.citations import Citation, citations_in, without_citations

MAX_FILE_BYTES = 2**20


@dataclass(frozen=True)
class Work:
    """What an agent produced: an answer, a workspace or an app's state."""

    answer: str = ""  # the agent's last words
    instruction: str = ""
    workspace: Path | None = None
    changes: str = ""  # a diff of the workspace, or of an app's state
    state: Any = None  # an app's, as JSON data
    initial: Any = None
    reward: float | None = None  # what the environment itself gave
    read_source: Callable[[str], str | None] | None = None  # gives None for a source that does not exist
    run_program: Callable[..., Any] | None = None  # a terminal's, so that checks have the task's own software

    @cached_property
    def citations(self) -> list[Citation]:
        return citations_in(self.answer, self.read_source)

    @cached_property
    def prose(self) -> str:
        """The answer without its citations: naming a page is not saying what is on it."""
        return without_citations(self.answer, self.read_source)

    def file(self, name: str) -> str | None:
        """A file's text, or None if it is missing. A link that leads out of the workspace counts as missing."""
        if not self.workspace:
            return None
        try:
            path = (self.workspace / name).resolve()
            if not (path.is_relative_to(self.workspace.resolve()) and path.is_file()):
                return None
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES)
                return content.decode("utf-8-sig", "replace") + ("\n[cut short]" if file.read(1) else "")
        except (OSError, RuntimeError):  # The second: links in a loop.
            return None
