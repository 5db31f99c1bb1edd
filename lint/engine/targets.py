"""Turns the paths that a user names into guidance files."""

import os
from collections.abc import Iterator, Sequence

from agentlint.lint.discovery import MARKDOWN, Guidance, kind_of
from agentlint.lint.repo.locations import name_in
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile


class Targets:
    """The guidance under `arguments`, or all of it if there are none."""

    def __init__(self, guidance: Guidance, arguments: Sequence[str]) -> None:
        self.guidance = guidance
        self._folders: list[str] = [] if arguments else [""]
        self._named: set[str] = set()
        self.skipped: list[str] = []  # named, but not this repository's own guidance
        for argument in arguments:
            self._add(argument)

    def files(self) -> Iterator[GuidanceFile]:
        found = self.guidance.paths() if self._folders else sorted(self._named)
        return (file for path in found if self.holds(path) and (file := self.guidance.file(path)))

    def unreadable(self) -> dict[str, str]:
        """Why each file could not be read. Complete once `files` has been gone through."""
        errors = sorted(self.guidance.unreadable.items())
        return {path: error.cause for path, error in errors if self.holds(path) and self.guidance.is_ours(path)}

    def holds(self, path: str) -> bool:
        return path in self._named or any(
            name.startswith(tuple(self._folders)) for name in (path, *self.guidance.names_of(path))
        )

    def _add(self, argument: str) -> None:
        if not os.path.lexists(argument):
            raise AgentlintError(f"{argument}: no such file or folder")
        name = name_in(self.guidance.repository, argument)
        if os.path.isdir(argument):
            self._folders.append("" if name == "." else name + "/")
        elif not (kind_of(name) or name.lower().endswith(MARKDOWN)):
            raise AgentlintError(f"{argument}: is not a guidance file or Markdown")
        elif self.guidance.is_ours(path := self.guidance.add(name) or name):
            self._named.add(path)
        else:
            self.skipped.append(argument)
