"""What `refresh` offers on the runs' evidence: to archive an unused skill, or bring back a page that most runs read."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from agentlint.base.text import count
from agentlint.lint.archive import operations
from agentlint.lint.archive.operations import Archived, Reason, list_archived
from agentlint.lint.archive.record import read_records
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.parse import parse
from agentlint.lint.project import Project
from agentlint.lint.skills.third_party import why_third_party
from agentlint.regenerate.lessons.lesson import LessonClaim
from agentlint.regenerate.usage.on_demand import ENOUGH_RUNS, OnDemand
from agentlint.regenerate.usage.report import GuidedRuns, UsageOptions
from agentlint.regenerate.writing.offers import DeclinedOffers, OfferDecisions, offer_id
from agentlint.runs.store.run_store import Store

RUNS_TO_ARCHIVE = 20  # a skill that one task in seven needs goes unused for so long once in twenty times
RULE = "unused-skill"


class UsageOffer(NamedTuple):
    action: Literal["archive", "bring back"]
    item: OnDemand
    entries: Sequence[Archived] = ()  # the moves that made the page

    @property
    def id(self) -> str:
        """The same from day to day, as the counts grow."""
        return offer_id(f"{self.action} {self.item.path}")

    @property
    def claim(self) -> LessonClaim:
        return LessonClaim(self.action, "", (self.item.path,))

    @property
    def changes(self) -> str:
        """The guidance file that a yes would change."""
        return self.entries[0].record.path if self.entries else self.item.path

    @property
    def text(self) -> str:
        item, runs = self.item, count(self.item.had, "run")
        if self.action == "archive":
            return f"Archive {item.path}: none of {runs} used it, and it adds {item.listed_tokens:,} tokens a request."
        return f"Bring {item.path} back into {self.changes}: {len(item.used):,} of {runs} loaded it."

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "action": self.action, "path": self.item.path, "text": self.text}


class Answered(NamedTuple):
    """What became of the offers."""

    offered: Sequence[UsageOffer] = ()  # still without an answer
    accepted: Sequence[UsageOffer] = ()
    declined: Sequence[UsageOffer] = ()

    def as_json(self) -> dict[str, Any]:
        return {name: [one.as_json() for one in its] for name, its in self._asdict().items()}


Ask = Callable[[Sequence[UsageOffer]], OfferDecisions]


def offers_from(project: Project, store: Store) -> list[UsageOffer]:
    """As `offers_for`, without the rest of the report. Declined ones are among them, since a yes may still come."""
    if sum(1 for _ in store.summaries()) < ENOUGH_RUNS:
        return []
    runs = GuidedRuns(project, store, UsageOptions())
    for run, version in runs if runs.uses.items else ():
        runs.uses.add(run, version)
    return offers_for(runs.uses.result(), runs.guidance)


def offers_for(items: Iterable[OnDemand], guidance: Guidance) -> list[UsageOffer]:
    moves = [one for one in list_archived(read_records(guidance.repository)[0], with_edits=True) if one.entry.page]
    offers = []
    for item in items:
        if item.verdict == "most" and (entries := [one for one in moves if one.entry.page == item.path]):
            offers.append(UsageOffer("bring back", item, entries))
        elif item.verdict == "never" and _can_be_archived(item, guidance):
            offers.append(UsageOffer("archive", item))
    return offers


def _can_be_archived(item: OnDemand, guidance: Guidance) -> bool:
    """Only what is ours and costs something, and only if that leaves no link or other guidance leading nowhere."""
    repository, file = guidance.repository, guidance.file(item.path)
    if item.kind not in ("skill", "command") or item.had < RUNS_TO_ARCHIVE or not (file and item.listed_tokens):
        return False
    is_linked = any(os.path.islink(repository.root / name) for name in item.places)
    if is_linked or why_third_party(repository, file) or Writer(repository, dry_run=True).obstacle(item.path):
        return False
    name = "|".join(map(re.escape, item.aliases))
    called = re.compile(
        rf"(?<![\w.])[/$`](?:{name})(?![\w/-])|(?:skills|commands)/(?:{name})\b|\b(?:{name})\W* skill\b"
    )
    others = filter(None, (guidance.file(path) for path in guidance.paths() if path != item.path))
    preloads = re.compile(rf"(?m)^skills:(?:.*\n\s*-)*.*\b(?:{name})\b")  # in a sub-agent, which no log shows
    return not any(called.search(other.text) or preloads.search(other.text) for other in others)


def answered(offers: Sequence[UsageOffer], writer: Writer, answers: OfferDecisions, ask: Ask | None) -> Answered:
    earlier = DeclinedOffers(writer)
    waiting = [one for one in offers if one.claim not in earlier]
    answers = ask(waiting) if ask and waiting else answers
    accepted, declined = ([one for one in offers if one.id in ids] for ids in answers)
    return Answered([one for one in waiting if one.id not in answers.accept | answers.decline], accepted, declined)


def carry_out(result: Answered, writer: Writer) -> list[str]:
    """Make the accepted changes, and remember the refusals. Gives what could not be done."""
    if not (result.accepted or result.declined):
        return []
    DeclinedOffers(writer).update([one.claim for one in result.declined], [one.claim for one in result.accepted])
    for item in (one.item for one in result.accepted if one.action == "archive"):
        reason = Reason(RULE, f"None of {count(item.had, 'run')} used it.")
        operations.archive_file(writer, parse(item.path, "skill", writer.read(item.path) or ""), reason)
    # With `keep`, which is the default, `slim` does not move them out again.
    moves = [entry for one in result.accepted for entry in one.entries]
    return operations.restore(writer, moves).failures if moves else []
