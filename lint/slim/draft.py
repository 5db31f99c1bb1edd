"""The edits of one slimming, made on a dry run, so that each step sees what the last one left."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager

from agentlint.lint.archive import operations
from agentlint.lint.archive.kept import kept_key, read_kept
from agentlint.lint.archive.operations import Archived, Hunk
from agentlint.lint.archive.record import Record, digest, read_records
from agentlint.lint.discovery import Guidance, Targets
from agentlint.lint.editing.data_folders import folder_for
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.suppression import suppressions_in
from agentlint.lint.loading import loads
from agentlint.lint.project import Project
from agentlint.lint.slim.sections import Choices
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile, Passage


class Draft:
    """Holds the guidance as it would be by now, and all that was done to it."""

    def __init__(
        self,
        project: Project,
        paths: Sequence[str] = (),
        *,
        choices: Choices | None = None,
        include_restored: bool = False,
        may_change: Callable[[str], bool] = lambda _path: True,
    ) -> None:
        self.project, self.repository = project, project.repository
        self.choices, self.include_restored = choices or {}, include_restored
        self.judges_afresh = include_restored  # also what an earlier slimming left in place
        self.writer = Writer(self.repository, dry_run=True)
        self.records = read_records(self.repository)[0]
        self.done: list[Archived] = []
        self.left_alone: dict[str, str] = {}  # why, by path
        self.skipped: set[str] = set()  # keys of what would have changed, had the user not restored or kept it
        self.declined: frozenset[str] = frozenset()  # keys of what the user has just not agreed to change
        self._paths, self._may_change = paths, may_change
        self._spared = frozenset() if include_restored else read_kept(self.repository, with_undone=True)
        self._read_afresh()

    def files(self) -> list[GuidanceFile]:
        """Those that were asked for. Moved text is left word for word, so no page is among them."""
        pages = self.pages()
        return [file for file in self.targets.files() if file.path not in pages and self._may_change(file.path)]

    def may_change(self, path: str) -> bool:
        return self.targets.holds(path) and self._may_change(path)

    def always_loaded(self) -> list[GuidanceFile]:
        """Those of `files` that some agent loads on every request, and folders' own files that were named."""
        loaded = {file for load in loads(self.guidance) for file in load.files}
        named = (file for file in self.files() if file.kind == "instructions" and self.targets.names(file.path))
        return [file for file in self.files() if file in loaded.union(named)]

    def pages(self) -> set[str]:
        return {entry.page for record in self.records for entry in record.entries if entry.page}

    def decline(self, keys: Set[str]) -> None:
        self.declined = frozenset(keys)
        self._spared |= keys

    def is_spared(self, file: GuidanceFile, passages: Sequence[Passage]) -> bool:
        """Whether the user has restored or kept any of them, or marked it to keep."""
        keys = self._spared.intersection(kept_key(file.path, passage) for passage in passages if self._spared)
        self.skipped.update(sorted(keys - self.declined)[:1])
        return bool(keys) or any(suppressions_in(file).keeps(passage.line) for passage in passages)

    def replace(self, file: GuidanceFile, hunks: Sequence[Hunk]) -> None:
        """Make the edits as one, which `restore` undoes."""
        identifier, folder = digest(file.path, file.text, hunks), folder_for(self.repository, file.path)
        with self.attempt(file):
            self.note(operations.replace(self.writer, file, hunks, self.records, identifier, folder))

    def note(self, entries: list[Archived]) -> None:
        """Take in what an operation did with `writer`."""
        if entries:
            added: dict[str, Record] = {record.location: record for record, _ in entries}
            self.records += added.values()
            self.done += entries
            self._read_afresh()

    @contextmanager
    def attempt(self, file: GuidanceFile) -> Iterator[None]:
        """A file that cannot be changed does not stop the others."""
        try:
            yield
        except AgentlintError as error:
            self.left_alone[file.path] = str(error).removeprefix(f"{file.path}: ")

    def _read_afresh(self) -> None:
        texts = {change.path: change.after for change in self.writer.changes()}
        if not texts:
            self.guidance = Guidance(self.repository, self.project.settings)
        else:
            self.guidance = self.guidance.with_texts(texts)
        self.targets = Targets(self.guidance, self._paths)
