"""`slim --interactive`: asks about each part of the guidance that a plain run would change."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from agentlint.cli.asking import Question, ask
from agentlint.lint.archive import kept
from agentlint.lint.archive.kept import Placed
from agentlint.lint.archive.operations import Archived
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.sections import Choice, Section, headings_over, sections_of
from agentlint.lint.slim.steps import Slimming, slimmed
from agentlint.plugin.guidance import GuidanceFile

ANSWERS = {"y": "do as suggested", "n": "keep it where it is, and do not ask again"}


class Change(NamedTuple):
    """What one question is about."""

    passages: list[Placed]
    moving: list[str]  # the ids of sections


class Answers(NamedTuple):
    asked: list[Change]
    agreed: list[Change]
    refused: list[Change]  # the rest were left for later

    def plan(self, draft: Draft) -> Slimming:
        draft.choices = {name: Choice("move") for change in self.agreed for name in change.moving}
        draft.decline(_keys(self.asked) - _keys(self.agreed))
        result = slimmed(draft)
        kept.update(draft.writer, keep=[placed for change in self.refused for placed in change.passages])
        return result


def asked_about(draft: Draft) -> Answers:
    before, draft.judges_afresh = draft.guidance, True
    slimmed(draft)
    questions: list[Question[Change]] = []
    for path in dict.fromkeys(item.record.path for item in draft.done):
        if (file := before.file(path)) and (after := draft.guidance.file(path)):
            questions += _questions(file, after, [item for item in draft.done if item.record.path == path], draft)
    answers = ask(questions)
    agreed, refused = ([change for change, key in answers if key == wanted] for wanted in ANSWERS)
    return Answers([question.subject for question in questions], agreed, refused)


def _keys(changes: list[Change]) -> set[str]:
    return {kept.kept_key(*placed) for change in changes for placed in change.passages}


def _questions(
    file: GuidanceFile, after: GuidanceFile, done: list[Archived], draft: Draft
) -> Iterator[Question[Change]]:
    left = {line.strip() for line in after.lines} | {""}
    staying = {section.id for section in sections_of(after)}
    changed = [section for section in sections_of(file) if section.id not in staying]
    taken = [(item, {line.strip() for line in _lines_of(item, draft)}) for item in done]

    def rows_of(section: Section) -> list[int]:
        return [row for passage in section.passages for row in passage.rows if file.lines[row].strip() not in left]

    def edits_to(section: Section) -> list[Archived]:
        lines = {file.lines[row].strip() for row in rows_of(section)}
        return [item for item, own in taken if not lines.isdisjoint(own)]

    def question(sections: list[Section], parts: list[Question[Change]]) -> Question[Change]:
        passages = [(file.path, passage) for section in sections for passage in section.passages]
        moving = [section.id for section in sections if any(item.entry.page for item in edits_to(section))]
        rows = [row for section in sections for row in rows_of(section)] or [sections[0].line - 1]
        title = " > ".join(heading.text for heading in headings_over(file, sections[0])[: 1 if parts else None])
        reasons = _reasons([item for section in sections for item in edits_to(section)] or done)
        return Question(Change(passages, moving), file, title, rows, reasons, "Do this", ANSWERS, parts)

    if not changed:  # only its frontmatter changes, or lines are added
        whole = Change([(file.path, passage) for passage in file.passages], [])
        yield Question(whole, file, "", range(max(1, file.body_start)), _reasons(done), "Do this", ANSWERS)
    for _, run in groupby(changed, key=lambda section: headings_over(file, section)[:1]):
        sections = list(run)
        yield question(sections, [question([one], []) for one in sections] if len(sections) > 1 else [])


def _lines_of(item: Archived, draft: Draft) -> list[str]:
    return (draft.writer.read(item.entry.page) or "").splitlines() if item.entry.page else item.entry.text


def _reasons(done: list[Archived]) -> list[str]:
    reasons = (
        f"Move to {entry.page}." if entry.page else f"{'Edit' if record.holds_fixes else 'Archive'}: {entry.reason}"
        for record, entry in done
    )
    return list(dict.fromkeys(reasons))
