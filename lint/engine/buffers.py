"""Checks and archives text that is open in an editor, and perhaps not saved."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from agentlint.lint.archive import kept
from agentlint.lint.archive.operations import Archived
from agentlint.lint.discovery import MARKDOWN, Guidance, kind_of
from agentlint.lint.editing.obstacles import obstacle_to
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.engine.archiving import archive_removals, chosen_removal, reasons_from
from agentlint.lint.engine.baseline import not_in_baseline
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import check_file
from agentlint.lint.markdown.parse import passages_on
from agentlint.lint.repo.repository import MAX_FILE_BYTES, Repository, UnreadableFile
from agentlint.lint.settings import read_settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile
from agentlint.plugin.manager import Plugins

SECONDS_A_LISTING_LASTS = 10  # for editors that do not report changes on the disk


class Buffer(NamedTuple):
    """One open guidance file, with a linter that sees the editor's text."""

    linter: Linter
    file: GuidanceFile

    @property
    def repository(self) -> Repository:
        return self.linter.guidance.repository

    def findings(self) -> list[Finding]:
        found = check_file(self.linter, self.file).findings
        return not_in_baseline(found, {self.file.path: self.file}, self.repository)

    def may_apply(self, edit: Edit) -> bool:
        """Whether `check --fix` would write it, were the text saved."""
        writer, path = Writer(self.repository, dry_run=True), self.repository.real_path(self.file.path)
        if obstacle_to(self.repository, path, self.file.text, self.file.text):
            return False
        return not any(writer.obstacle(created) or self.repository.exists(created) for created, _ in edit.creates)

    def keep(self, line: int, end_line: int) -> None:
        with editing(self.repository) as writer:
            kept.update(writer, keep=[(self.file.path, one) for one in passages_on(self.file, line, end_line)])

    def archive(self, line: int, end_line: int) -> tuple[str, list[Archived]]:
        """Write the passages on these lines to the archive. Gives the text without them, for the editor to apply."""
        plan = self.linter.plan(self.file)
        chosen = {at: one for at, one in (plan.likely | plan.certain).items() if line <= one.line <= end_line}
        removal = chosen_removal(self.file, reasons_from(chosen), self.linter.kept)
        with editing(self.repository):
            archived, failures = archive_removals(_BesideTheEditor(self.repository, self.file), [removal])
        if not archived:
            raise AgentlintError("; ".join(failures) or "this cannot go alone: the text around it depends on it")
        return removal.cut.after.text, archived


class Buffers:
    """The files that an editor has open. `texts` gives their text, by real path."""

    def __init__(self, texts: Callable[[], Mapping[str, str]]) -> None:
        self._texts = texts
        self._repositories: dict[Path, Repository] = {}
        self._listed = 0.0

    def forget_the_disk(self) -> None:
        self._repositories, self._listed = {}, time.monotonic()

    def open(self, location: str) -> Buffer | None:
        """The buffer of the file at `location`, or None if that is not guidance."""
        if not (kind_of(Path(location).as_posix()) or location.endswith(MARKDOWN)):
            return None
        if time.monotonic() - self._listed > SECONDS_A_LISTING_LASTS:
            self.forget_the_disk()
        folder = Path(location).parent.resolve()
        around = Repository.around(folder)
        repository, texts = self._repositories.setdefault(around.root, around), self._texts()

        def read(path: str) -> str:
            text = texts.get(os.path.realpath(repository.root / path))
            if text and len(text) > MAX_FILE_BYTES:
                raise UnreadableFile(path, "is larger than the limit")
            return repository.read_text(path) if text is None else text

        guidance = Guidance(repository, read_settings(repository), read)
        name = (folder / Path(location).name).relative_to(repository.root).as_posix()
        path = guidance.add(name) if kind_of(name) else name if name in guidance.paths() else None
        file = guidance.file(path) if path and guidance.is_ours(path) else None
        return Buffer(Linter(guidance, Plugins(guidance.settings.disable_plugins)), file) if file else None


class _BesideTheEditor(Writer):
    """Writes the archive, and leaves the open file to the editor."""

    def __init__(self, repository: Repository, file: GuidanceFile) -> None:
        super().__init__(repository)
        self._file = file

    def apply(self, change: Change, *, undoes: bool = False, resolves: bool = False) -> None:
        if change.path != self._file.path:
            super().apply(change, undoes=undoes, resolves=resolves)
