"""Each passage as a row of numbers: its own signals, and those of its list, section and file.

A row has two parts. The *glance* is cheap and shows that most passages are needed; only the rest get a *closer look*.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from agentlint.lint.detector.model import WordModel
from agentlint.lint.detector.signals import JUDGEMENTS, named_dependencies, signals_of
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import words_of
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile, Passage

SCORED_KINDS = ("item", "paragraph", "quote", "code", "table")
FILE_KINDS = ("instructions", "scoped-rule", "skill")
CONCRETE = re.compile("[`/0-9]")
MISSING = (-9.0,) * 4
Row = tuple[float, ...]


class Features:
    """The rows of numbers for one file's passages."""

    def __init__(self, file: GuidanceFile, repository: Repository, model: WordModel) -> None:
        self.file, self.repository, self.model = file, repository, model
        self.passages = [passage for passage in file.passages if passage.kind in SCORED_KINDS]
        self._outline = outline_of(file)
        self._core = {p.position: _core(p.text, p.kind == "code", repository, model) for p in self.passages}
        self._sections = self._grouped((passage.heading, passage) for passage in self.passages)
        self._lists = self._grouped((passage.list_line or -passage.line, passage) for passage in self.passages)
        self._summaries: dict[int, Row] = {}
        self._titles = {None: MISSING} | {p.position: self._as_title(p) for p in file.passages if p.kind == "heading"}

    def glance(self, passage: Passage) -> Row:
        return (
            *self._core[passage.position],
            *self._summary(self._sections[passage.heading]),
            *self._titles[passage.heading],
            SCORED_KINDS.index(passage.kind),
            FILE_KINDS.index(self.file.kind),
            passage.level,
            passage.position,
        )

    def closer_look(self, passage: Passage) -> Row:
        core, vocabulary, scores = self._core, self.model.vocabulary, self.model.rarer_scores(passage.text)
        lead_in, heading = self._outline.lead_in(passage), self._outline.heading(passage)
        chapter = heading.heading if heading else None
        governed = [core[position] for position in self._outline.governed(passage) if position in core]
        words = set(words_of(passage.text))
        size, unknown = max(1, len(words)), len(words - vocabulary.known)
        return (
            len(words - vocabulary.advice),
            unknown,
            unknown / size,
            len(words - vocabulary.common) / size,
            len(words & self._subject) / size,
            *scores,
            len(named_dependencies(self.file, passage, self.repository)),
            passage.marker.isdigit(),
            *signals_of(passage, self.repository),
            *self._summary(self._lists[passage.list_line or -passage.line]),
            *self._summary(self._chapters[chapter])[:5],
            *self._whole,
            *core.get(passage.position - 1, MISSING)[:3],
            *core.get(passage.position + 1, MISSING)[:3],
            *(_summarised(governed)[1:5] if governed else MISSING),
            *(self._as_title(lead_in) if lead_in else MISSING),
            *self._titles[chapter][:2],
            heading.level if heading else 0,
            len(self._subject.intersection(words_of(heading.text))) if heading else 0,
        )

    @cached_property
    def _chapters(self) -> dict[int | None, list[Row]]:
        """By the section around each passage's own."""
        passages = self.file.passages
        return self._grouped((None if p.heading is None else passages[p.heading].heading, p) for p in self.passages)

    @cached_property
    def _whole(self) -> Row:
        return _summarised(list(self._core.values()))[:8]

    @cached_property
    def _subject(self) -> set[str]:
        return subject_of(self.file)

    def _grouped(self, members: Iterable[tuple[int | None, Passage]]) -> dict[int | None, list[Row]]:
        groups: dict[int | None, list[Row]] = {}
        for key, passage in members:
            groups.setdefault(key, []).append(self._core[passage.position])
        return groups

    def _summary(self, group: list[Row]) -> Row:
        if id(group) not in self._summaries:
            self._summaries[id(group)] = _summarised(group)
        return self._summaries[id(group)]

    def _as_title(self, passage: Passage) -> Row:
        return (*self.model.title_scores(passage.text), *self.model.scores(passage.text))


def subject_of(file: GuidanceFile) -> set[str]:
    """What a skill or a rule is about: there, advice that sounds general may be the whole point."""
    if file.kind == "instructions":
        return set()
    about = f"{' '.join(file.path.split('/')[-2:])} {frontmatter_of(file).text('description')}"
    return {word for word in words_of(about) if len(word) > 3}


@lru_cache(maxsize=16_384)
def _core(text: str, is_code: bool, repository: Repository, model: WordModel) -> Row:
    """The numbers that are also summarised over each group that the passage is in."""
    words = words_of(text)
    opening = text[:120].split(None, 1)[0].strip("*`:/").rpartition("/")[2] if text.strip() else ""
    return (
        *model.scores(text),
        CONCRETE.search(text) is not None,
        not JUDGEMENTS.isdisjoint(words),
        1 - sum(map(model.vocabulary.advice.__contains__, words)) / max(1, len(words)),
        "── " in text if is_code else repository.has_name(opening),
        min(len(words), 40),
    )


def _summarised(rows: list[Row]) -> Row:
    columns = list(zip(*rows, strict=True))
    means = [sum(column) / len(rows) for column in columns]
    return (len(rows), *means, min(columns[0]), max(columns[0]), min(columns[1]), max(columns[1]))
