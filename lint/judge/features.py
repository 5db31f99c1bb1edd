"""Each passage as a row of numbers: its own signals, then those of its list, section and file."""

from collections.abc import Iterable, Iterator

from agentlint.lint.frontmatter import frontmatter_of
from agentlint.lint.judge.model import WordModel
from agentlint.lint.judge.signals import signals_of
from agentlint.lint.judge.stack import named_dependencies
from agentlint.lint.judge.words import words_of
from agentlint.lint.outline import outline_of
from agentlint.lint.repository import Repository
from agentlint.plugin.guidance import GuidanceFile, Passage

JUDGED_KINDS = ("item", "paragraph", "quote", "code", "table")
FILE_KINDS = ("instructions", "scoped-rule", "skill")
MISSING = -9.0
Row = tuple[float, ...]


def feature_rows(file: GuidanceFile, repository: Repository, model: WordModel) -> Iterator[tuple[Passage, Row]]:
    outline = outline_of(file)
    judged = [passage for passage in file.passages if passage.kind in JUDGED_KINDS]
    if not judged:
        return
    subject = _subject(file)
    own = {passage.position: _own(passage, file, repository, model, subject) for passage in judged}
    # The first numbers of a row are also summarised over each group that the passage is in.
    core = {position: row[:7] for position, row in own.items()}
    lists = _summaries(core, ((p.list_line or -p.line, p) for p in judged))
    sections = _summaries(core, ((p.heading, p) for p in judged))
    chapters = _summaries(core, ((_chapter(file, p), p) for p in judged))
    whole = _summary(list(core.values()))[:8]
    nothing = (MISSING,) * 4
    for passage in judged:
        lead_in, heading = outline.lead_in(passage), outline.heading(passage)
        governed = [core[position] for position in outline.governed(passage) if position in core]
        yield (
            passage,
            (
                *own[passage.position],
                *lists[passage.list_line or -passage.line],
                *sections[passage.heading],
                *chapters[_chapter(file, passage)][:5],
                *whole,
                *core.get(passage.position - 1, nothing)[:3],
                *core.get(passage.position + 1, nothing)[:3],
                *(_summary(governed)[1:5] if governed else nothing),
                *_as_heading(lead_in, model),
                *_as_heading(heading, model),
                *_as_heading(outline.heading(heading) if heading else None, model)[:2],
                heading.level if heading else 0,
                len(subject.intersection(words_of(heading.text))) if heading else 0,
                min(passage.position, 20),
                FILE_KINDS.index(file.kind),
            ),
        )


def _own(passage: Passage, file: GuidanceFile, repository: Repository, model: WordModel, subject: set[str]) -> Row:
    signals, scores = signals_of(passage, repository), model.scores(passage.text)
    words = set(words_of(passage.text))
    size = max(1, len(words))
    unusual = len(words - model.vocabulary.advice)
    unknown = len(words - model.vocabulary.known)
    return (
        scores.advice,
        scores.restated,
        float(signals.code_spans + signals.paths + signals.links + signals.numbers > 0),
        float(signals.judgements > 0),
        unusual / size,
        float(signals.label == 3 or signals.tree_found > 0.5),
        min(signals.word_count, 40),
        unusual,
        unknown,
        unknown / size,
        len(words - model.vocabulary.common) / size,
        len(words & subject) / size,
        scores.ritual,
        scores.safety,
        len(named_dependencies(file, passage, repository)),
        JUDGED_KINDS.index(passage.kind),
        passage.level,
        passage.marker.isdigit(),
        *signals,
    )


def _summaries(core: dict[int, Row], members: Iterable[tuple[int | None, Passage]]) -> dict[int | None, Row]:
    groups: dict[int | None, list[Row]] = {}
    for key, passage in members:
        groups.setdefault(key, []).append(core[passage.position])
    return {key: _summary(rows) for key, rows in groups.items()}


def _summary(rows: list[Row]) -> Row:
    columns = list(zip(*rows, strict=True))
    means = (sum(column) / len(rows) for column in columns)
    return (len(rows), *means, min(columns[0]), max(columns[0]), min(columns[1]), max(columns[1]))


def _chapter(file: GuidanceFile, passage: Passage) -> int | None:
    """The section around the passage's own."""
    return None if passage.heading is None else file.passages[passage.heading].heading


def _as_heading(passage: Passage | None, model: WordModel) -> Row:
    if passage is None:
        return (MISSING,) * 4
    scores = model.scores(passage.text)
    return scores.advice_heading, scores.restated_heading, scores.advice, scores.restated


def _subject(file: GuidanceFile) -> set[str]:
    """What a skill or a rule is about: there, advice that sounds general may be the whole point."""
    if file.kind == "instructions":
        return set()
    about = f"{' '.join(file.path.split('/')[-2:])} {frontmatter_of(file).text('description')}"
    return {word for word in words_of(about) if len(word) > 3}
