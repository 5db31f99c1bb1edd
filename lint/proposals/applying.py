"""Slims as the verified proposals say, and notes what was decided so that a later `slim` leaves it alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentlint.lint.archive import kept
from agentlint.lint.archive.cut import shape
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.archive.operations import Archived
from agentlint.lint.engine.linter import Linter
from agentlint.lint.loading import loads
from agentlint.lint.project import Project
from agentlint.lint.proposals.subjects import Survey
from agentlint.lint.proposals.verifier import KEEP, Refusal, Review, refusal
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.imports import heavy_imports
from agentlint.lint.slim.moving import leaving_from
from agentlint.lint.slim.sections import Section, sections_of
from agentlint.lint.slim.steps import Slimming, slim_project, slimmed
from agentlint.plugin.errors import AgentlintError


class Applied(NamedTuple):
    slimming: Slimming
    refusals: list[Refusal]  # the verifier's, and those of the edit itself


class _DecidedDraft(Draft):
    """An edit gives a section a new id. Here it inherits the choice, or the offline model would judge what is left."""

    def note(self, entries: list[Archived]) -> None:
        before = {path: self._sections(path) for path in {item.record.path for item in entries}}
        super().note(entries)
        choices = dict(self.choices)
        for path, old in before.items():
            new = self._sections(path)
            old_ids, new_ids = {section.id for section in old}, {section.id for section in new}
            for section in (section for section in new if section.id not in old_ids):
                origin = _origin(section, [one for one in old if one.id not in new_ids])
                if origin and (choice := choices.get(origin.id)):
                    is_pending = choice.action == "move" and len(section.body) == len(origin.body)
                    choices.setdefault(section.id, choice if is_pending else KEEP._replace(paths=choice.paths))
        self.choices = choices

    def _sections(self, path: str) -> list[Section]:
        return sections_of(file) if (file := self.guidance.file(path)) else []


def _origin(section: Section, vanished: list[Section]) -> Section | None:
    def title(one: Section) -> str:
        return without_number(one.heading.text) if one.heading else ""

    words = {word for passage in section.body for word in passage.text.split()}
    namesakes = [one for one in vanished if title(one) == title(section)]
    return max(namesakes, key=lambda one: len(words & {w for p in one.body for w in p.text.split()}), default=None)


def apply_review(
    project: Project, paths: Sequence[str], survey: Survey, review: Review, *, include_restored: bool, dry_run: bool
) -> Applied:
    held: list[Refusal] = []

    def new_draft() -> Draft:
        return _DecidedDraft(project, paths, choices=review.choices, include_restored=include_restored)

    def plan(draft: Draft) -> Slimming:
        result = slimmed(draft)
        _require_guarded_lines(survey, review, draft)
        held[:] = _held_back(survey, review, draft)
        _remember(draft)
        return result

    return Applied(slim_project(new_draft, dry_run=dry_run, plan=plan), review.refusals + held)


def _require_guarded_lines(survey: Survey, review: Review, draft: Draft) -> None:
    """The last word on safety is had by the result itself: each agent loads every guarded line that it did."""
    now = {
        load.agent.name: {shape(p)[2] for file in load.files for p in file.passages} for load in loads(draft.guidance)
    }
    for load in loads(survey.guidance):
        paths = {file.path for file in load.files}
        for subject in (one for one in survey.subjects if paths & {one.file.path, *one.copies}):
            for line in (line for line in subject.guarded if (subject.key, line) not in review.released):
                passage = subject.section.body[line]
                has_an_import = subject.has_imports and "@" in passage.text  # which may have become a path
                if shape(passage)[2] not in now.get(load.agent.name, ()) and not has_an_import:
                    lost = f"{load.agent.name} would no longer load the guarded line {subject.file.path}:{passage.line}"
                    raise AgentlintError(f"nothing was changed, since {lost}; propose to keep {subject.handle}")


def _held_back(survey: Survey, review: Review, draft: Draft) -> Iterator[Refusal]:
    loaded = {file.path: file for load in loads(draft.guidance) for file in load.files}
    for subject in survey.subjects:
        file = loaded.get(subject.file.path)
        if not file or review.choices.get(subject.key, KEEP).action == "keep":
            continue
        if subject.is_import:
            yield refusal(subject, "another file imports it too, or you restored its import")
        elif any(section.id == subject.key for section in sections_of(file)):
            why = draft.left_alone.get(
                file.path, "other text links to it, cites it or would read differently without it"
            )
            yield refusal(subject, why)


def _remember(draft: Draft) -> None:
    """Put on the kept list what stays by decision, where `slim` alone would take it."""
    choices, draft.choices = draft.choices, {}
    linter = Linter(draft.guidance, draft.project.plugins)
    keep: list[kept.Placed] = []
    spare: list[kept.Placed] = []
    for file in draft.always_loaded():
        decided = [section for section in sections_of(file) if section.id in choices]
        dead = linter.plan(file, to_archive=True).certain if decided else {}
        leaving = {one.section for one in leaving_from(draft, file)} if decided else set()
        keep += ((file.path, passage) for section in decided for passage in section.body if passage.position in dead)
        spare += ((file.path, one.body[0]) for one in decided if one in leaving and one.body[0].position not in dead)
        spare += ((file.path, found.passage) for found in heavy_imports(file, draft.guidance))
    kept.update(draft.writer, keep=keep, spare=spare)
