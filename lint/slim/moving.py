"""The step that moves sections to pages."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from urllib.parse import unquote

from agentlint.lint.archive import operations
from agentlint.lint.archive.cut import Cut, cut
from agentlint.lint.archive.moves import Move, planned_move
from agentlint.lint.archive.operations import Reason
from agentlint.lint.archive.pages import PagePlan
from agentlint.lint.archive.record import layout_of
from agentlint.lint.engine.linter import Linter
from agentlint.lint.markdown.links import anchor_of
from agentlint.lint.slim.destinations import Destinations, pages_folder
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.grouping import Group, grouped
from agentlint.lint.slim.leaving import Leaving, is_table_of_contents, leaving_sections, may_be_split
from agentlint.lint.slim.sections import Section, sections_of
from agentlint.lint.slim.wording import language_of
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

CONTENTS = Reason("table-of-contents", "It listed sections that now load on demand.")


def move_sections(draft: Draft) -> None:
    for path in [file.path for file in draft.always_loaded()]:
        if (file := draft.guidance.file(path)) and may_be_split(file, draft.guidance):
            with draft.attempt(file):
                _move_from(draft, file)


def leaving_from(draft: Draft, file: GuidanceFile, dead: Collection[int] = ()) -> list[Leaving]:
    """The sections to move. One that is `dead` throughout is left for the archive."""
    records = [item.record for item in draft.done] if draft.judges_afresh else draft.records
    seen = {mark for record in records if record.path == file.path and record.pages for mark in record.layout}
    marks = layout_of(file) if seen else []

    def is_settled(section: Section) -> bool:
        # A section's neighbours sway the model, so one that stayed before is judged again only once it is edited.
        stayed_before = bool(seen) and all(marks[row] in seen for passage in section.body for row in passage.rows)
        is_dead = all(passage.position in dead for passage in section.body)
        return draft.is_spared(file, section.passages) or stayed_before or is_dead

    return leaving_sections(file, draft.guidance, draft.choices, is_settled)


def _move_from(draft: Draft, file: GuidanceFile) -> None:
    if not leaving_from(draft, file):
        return
    if cause := draft.writer.obstacle(file.path):
        raise AgentlintError(cause)
    if not (folder := pages_folder(draft.repository, draft.pages())):
        raise AgentlintError("git ignores every folder that its pages could go to; have it share docs/agents/")
    linked = set(_anchors_linked(draft, file))
    contents = {p.position for one in sections_of(file) if is_table_of_contents(one) for p in one.passages}
    unlisted = cut(file, () if draft.is_spared(file, [file.passages[at] for at in contents]) else contents)
    file = unlisted.after
    plan = Linter(draft.guidance, draft.project.plugins, include_kept=draft.include_restored).plan(file)
    dead = {passage.position for passage in plan.cut.removed}
    leaving = [one for one in leaving_from(draft, file, dead) if linked.isdisjoint(_anchors_in(one))]
    made, leaving = _cut_whole(file, leaving)
    if not leaving:
        return
    destinations = Destinations(file, draft.guidance, folder, dead)
    planned = _placed(draft, made, destinations, grouped(file, leaving, draft.choices, destinations.stands_alone))
    draft.note(operations.archive(draft.writer, unlisted, dict.fromkeys(contents, CONTENTS), draft.records))
    draft.note(operations.move(draft.writer, planned, draft.records))


def _cut_whole(file: GuidanceFile, leaving: list[Leaving]) -> tuple[Cut, list[Leaving]]:
    """A section of which the rest of the file holds back much stays whole."""
    while True:
        made = cut(file, {position for one in leaving for position in one.positions}, is_a_move=True)
        gone = {passage.position for passage in made.removed}
        going = [one for one in leaving if _goes(one, gone)]
        if len(going) == len(leaving):
            return made, leaving
        leaving = going


def _goes(one: Leaving, gone: set[int]) -> bool:
    wanted = [passage for passage in one.section.body if passage.position in one.positions]
    return sum(len(p.text) * (1 if p.position in gone else -1) for p in wanted) > 0


def _placed(draft: Draft, made: Cut, destinations: Destinations, groups: list[Group]) -> Move:
    """Files with the same sections share their pages. No other file is written over."""
    repository = draft.repository
    ours = {change.path for change in draft.writer.changes()}
    refused: set[str] = set()

    def is_free(plan: PagePlan, plans: list[PagePlan]) -> bool:
        if plan.path in refused or any(plan.path == other.path for other in plans):
            return False
        if plan.path in ours:
            return True
        is_special = not plan.path.startswith(f"{destinations.folder}/")
        is_unfit = is_special and (repository.is_ignored(plan.path) or draft.writer.obstacle(plan.path))
        return not (repository.exists(plan.path) or plan.path in draft.pages() or is_unfit)

    while True:
        plans: list[PagePlan] = []
        for group in groups:
            plans.append(next(filter(partial(is_free, plans=plans), destinations.plans(group))))
        planned = planned_move(made, plans, repository.exists, language_of(made.before.text))
        differing = {page.path for page, text, _ in planned.pages if draft.writer.read(page.path) not in (None, text)}
        if not differing:
            return planned
        refused |= differing


def _anchors_in(leaving: Leaving) -> set[str]:
    heading = leaving.section.heading
    return {anchor_of(heading)} if heading else set()


def _anchors_linked(draft: Draft, file: GuidanceFile) -> Iterator[str]:
    """Those of the file's headings that other Markdown links to."""
    names = "|".join(re.escape(name.rpartition("/")[2]) for name in {file.path, *draft.guidance.names_of(file.path)})
    for path in draft.repository.files_ending((".md", ".mdc", ".mdx")):
        if path != file.path and "#" in (text := draft.repository.text_of(path)):
            yield from (unquote(anchor).lower() for anchor in re.findall(rf"(?:{names})(#[\w%-]+)", text))
