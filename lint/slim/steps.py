"""The steps of `slim`, in their order, and its result."""

from collections.abc import Callable
from typing import Any, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive.operations import Archived, distinct, entry_as_json
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.engine.archiving import ArchiveResult, Removal
from agentlint.lint.loading import is_in_use, loads
from agentlint.lint.slim.archiving import archive_chosen, archive_dead_weight, rewrite_chosen
from agentlint.lint.slim.copies import load_copies_once
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.imports import unload_imports
from agentlint.lint.slim.moving import move_sections
from agentlint.lint.slim.scoping import scope_rules
from agentlint.lint.slim.skills import mend_skills

MAX_ROUNDS = 4  # an edit can expose a little more, and a second run must find nothing


class Load(NamedTuple):
    """The tokens that one agent loads on every request."""

    agent: str
    before: int
    after: int


class Slimming(NamedTuple):
    """All that one slimming did, or would do."""

    archived: ArchiveResult
    moved: list[Archived]  # one for each page
    edited: list[Archived]  # imports, scopes, copies, skills and rewrites
    loads: list[Load]  # the heaviest first
    left_alone: dict[str, str]  # why, by path
    skipped: int  # what would have moved or changed, had the user not restored or kept it

    @property
    def writer(self) -> Writer:
        return self.archived.writer

    def tokens_on(self, page: str) -> int:
        return estimate_tokens(next((one.after or "" for one in self.writer.changes() if one.path == page), ""))

    def as_json(self) -> dict[str, Any]:
        archived = self.archived.as_json()
        return archived | {
            "moved": [entry_as_json(item) for item in self.moved],
            "edited": [entry_as_json(item) for item in self.edited],
            "agents": [load._asdict() for load in self.loads],
            "left_alone": archived["left_alone"] | self.left_alone,
            "skipped": archived["skipped"] + self.skipped,
        }


def slim_project(
    new_draft: Callable[[], Draft], *, dry_run: bool, plan: Callable[[Draft], Slimming] | None = None
) -> Slimming:
    """Planning comes before the lock, so that a run with nothing to do leaves no trace."""
    plan = plan or slimmed
    result = plan(new_draft())
    if dry_run or not result.writer.changes():
        return result
    with editing(result.writer.repository) as writer:
        if any(writer.read(change.path) != change.before for change in result.writer.changes()):
            result = plan(new_draft())
        return adopted(result, writer)


def adopted(result: Slimming, writer: Writer) -> Slimming:
    """Make the changes through `writer`."""
    writer.adopt(result.writer)
    return result._replace(archived=result.archived._replace(writer=writer))


def slimmed(draft: Draft) -> Slimming:
    """Take every step on the draft. Nothing is written."""
    before = draft.guidance
    removals: dict[tuple[str, int], Removal] = {}
    failures: list[str] = []
    for _ in range(MAX_ROUNDS):
        done = len(draft.done)
        for step in (load_copies_once, unload_imports, scope_rules, move_sections, mend_skills, rewrite_chosen):
            step(draft)
        for archiving in (archive_chosen, archive_dead_weight):
            planned, failed = archiving(draft)
            removals |= {(one.cut.before.path, len(removals) if one.cut.pieces else -1): one for one in planned}
            failures += failed
        if len(draft.done) == done:
            break
    passages = [item for item in draft.done if not (item.entry.page or item.record.holds_fixes)]
    unreadable = draft.targets.unreadable()
    archived = ArchiveResult(list(removals.values()), passages, list(dict.fromkeys(failures)), draft.writer, unreadable)
    moved = distinct([item for item in draft.done if item.entry.page])
    edited = [item for item in draft.done if item.record.holds_fixes]
    return Slimming(archived, moved, edited, _loads(before, draft.guidance), draft.left_alone, len(draft.skipped))


def _loads(before: Guidance, after: Guidance) -> list[Load]:
    """Of the agents that the repository shows a sign of, or if there are none, of the one that loads most."""
    now = {load.agent.name: load.tokens() for load in loads(after)}
    heaviest = sorted(loads(before), key=lambda load: -load.tokens())[:1]
    found = [load for load in loads(before) if is_in_use(load.agent, before)] or heaviest
    sizes = (Load(load.agent.name, load.tokens(), now.get(load.agent.name, 0)) for load in found)
    return sorted(sizes, key=lambda load: -load.before)
