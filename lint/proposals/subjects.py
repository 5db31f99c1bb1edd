"""What a judge is asked about: each section once, with all that is known of it offline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentlint.lint.archive.record import digest
from agentlint.lint.discovery import MARKDOWN, Guidance
from agentlint.lint.engine.linter import Linter
from agentlint.lint.loading import loads
from agentlint.lint.markdown.pointers import pointers_in
from agentlint.lint.prose.generated import generated_rows
from agentlint.lint.prose.plain_warnings import must_stay_loaded
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.imports import heavy_imports
from agentlint.lint.slim.leaving import is_table_of_contents, may_be_split, why_it_cannot_move
from agentlint.lint.slim.moving import leaving_from
from agentlint.lint.slim.sections import Section, sections_of, tokens_of
from agentlint.plugin.guidance import GuidanceFile

HANDLE_LENGTH = 6
RULES_OF_STALENESS = ("missing-path", "broken-link", "missing-command")


class Subject(NamedTuple):
    """A section, or a whole imported file that is not ours to split. Its lines are indexes into the section's body."""

    key: str  # in `Choices`
    file: GuidanceFile
    section: Section
    suggestion: str  # what `slim` would do unaided
    guarded: frozenset[int] = frozenset()
    dead: frozenset[int] = frozenset()  # the rules are certain of these
    doubtful: frozenset[int] = frozenset()  # and think these likely
    stale: tuple[tuple[int, str], ...] = ()  # with what `check` says
    immovable: str = ""  # why, as words to follow "it"
    has_imports: bool = False
    is_import: bool = False
    is_abridged: bool = True  # in the brief
    copies: tuple[str, ...] = ()  # the paths of other files that have it
    handle: str = ""  # the judge's name for it

    def source_of(self, line: int) -> str:
        passage = self.section.body[line]
        return "".join(self.file.lines[passage.line - 1 : passage.end_line]).rstrip("\r\n")

    def name_of(self, line: int) -> str:
        return f"{self.handle}.{line + 1}"


class Survey(NamedTuple):
    """The subjects, in the order of their files."""

    subjects: list[Subject]
    guidance: Guidance
    spared: int  # sections that are left out because they were restored, kept or decided before
    only_archives: bool = False


def survey_of(draft: Draft, *, only_archives: bool = False) -> Survey:
    """Of what loads on every request; or if it is for archiving alone, of all guidance."""
    linter = Linter(draft.guidance, draft.project.plugins, include_kept=draft.include_restored)
    files = [file for file in (draft.files() if only_archives else draft.always_loaded()) if _is_editable(draft, file)]
    whole = {one.key: one for one in _imported_files(draft, files)}
    found: dict[str, Subject] = {}
    spared = set()
    for file in (file for file in files if file.path not in whole):
        for subject in _sections_in(draft, linter, file):
            if draft.is_spared(file, subject.section.passages):
                spared.add(subject.key)
            elif (first := found.setdefault(subject.key, subject)) is not subject:
                found[subject.key] = _with_copy(first, subject)
    subjects = [one for one in (*found.values(), *(() if only_archives else whole.values())) if one.key not in spared]
    subjects = [one._replace(is_abridged=not only_archives) for one in subjects]
    return Survey(_with_handles(subjects), draft.guidance, len(spared), only_archives)


def _is_editable(draft: Draft, file: GuidanceFile) -> bool:
    return not draft.writer.obstacle(file.path)


def _sections_in(draft: Draft, linter: Linter, file: GuidanceFile) -> Iterator[Subject]:
    plan, guidance = linter.plan(file), draft.guidance
    may_split = may_be_split(file, guidance)
    moving = {one.section for one in leaving_from(draft, file, plan.certain)} if may_split else set()
    broken = list(linter.run(file, (name for name in RULES_OF_STALENESS if name in linter.rules)))
    import_rows = {found.line - 1 for found in guidance.written_imports(file.path)}
    for section in sections_of(file):
        body, rows = list(enumerate(section.body)), range(section.line - 1, section.body[-1].end_line)
        if any(one in section.body for one in pointers_in(file)) or generated_rows(file).intersection(rows):
            continue
        dead = frozenset(at for at, passage in body if passage.position in plan.certain)
        may_warn = [] if is_table_of_contents(section) else body  # which goes once what it lists has moved
        yield Subject(
            section.id,
            file,
            section,
            "archive" if len(dead) == len(body) else "move" if section in moving else "keep",
            guarded=frozenset(
                at for at, passage in may_warn if at not in dead and must_stay_loaded(file, passage, section.tokens)
            ),
            dead=dead,
            doubtful=frozenset(at for at, passage in body if passage.position in plan.likely),
            stale=tuple((at, one.message) for at, passage in body for one in broken if one.line - 1 in passage.rows),
            immovable=why_it_cannot_move(file, guidance, section) if may_split else "is in a file that gets no pages",
            has_imports=not import_rows.isdisjoint(rows),
        )


def _with_copy(first: Subject, copy: Subject) -> Subject:
    """One choice holds for both, so what protects either protects both."""
    return first._replace(
        guarded=first.guarded | copy.guarded,
        dead=first.dead & copy.dead,
        stale=tuple(finding for finding in first.stale if finding in copy.stale),
        has_imports=first.has_imports or copy.has_imports,
        copies=tuple(path for path in dict.fromkeys((*first.copies, copy.file.path)) if path != first.file.path),
    )


def _imported_files(draft: Draft, files: Iterable[GuidanceFile]) -> Iterator[Subject]:
    """Source code and documents for people. Either is loaded whole, or named in a pointer."""
    guidance = draft.guidance
    loaded = {file.path: file for load in loads(guidance) for file in load.files}
    for importer in files:
        heavy = {found.path for found in heavy_imports(importer, guidance)}
        for found in guidance.written_imports(importer.path):
            file = loaded.get(found.path)
            if not (file and file.passages) or file.path in guidance.names.values():
                continue
            is_prose = file.path.endswith((*MARKDOWN, ".txt", ".rst", ".mdx"))
            if not (file.path.endswith(MARKDOWN) and may_be_split(file, guidance)):
                yield Subject(
                    file.path,
                    file,
                    Section(None, tuple(file.passages), tokens_of(file, file.passages[0], file.passages[-1])),
                    "move" if file.path in heavy else "keep",
                    guarded=frozenset(p.position for p in file.passages if is_prose and must_stay_loaded(file, p)),
                    immovable="imports other files" if guidance.written_imports(file.path) else "",
                    is_import=True,
                )


def _with_handles(subjects: list[Subject]) -> list[Subject]:
    """A handle comes from the words, so a proposal cannot land on text that has changed since the brief."""
    names = [digest(one.key, one.file.text) if one.is_import else one.key for one in subjects]
    uses = Counter(name[:HANDLE_LENGTH] for name in names)
    handles = (name if uses[name[:HANDLE_LENGTH]] > 1 else name[:HANDLE_LENGTH] for name in names)
    return [one._replace(handle=handle) for one, handle in zip(subjects, handles, strict=True)]
