"""Offers: lines that enter guidance only after a yes.

They are users' own words, agents' notes, what the runs only suggest, and corrections to the team's lines.
No filter can tell a rule from a password or a remark that was meant for one task, and guidance gets committed.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from agentlint.base.json_toml import load_json
from agentlint.lint.editing.writer import Writer
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.regenerate.lessons.lesson import PROSE_KINDS, Lesson, LessonClaim
from agentlint.regenerate.lessons.meaning import Meaning, alike
from agentlint.regenerate.writing.ledger import Ledger, topic_digest
from agentlint.runs.fingerprints import digest
from agentlint.runs.store.folder import STORE, make_private

DECLINED = f"{STORE}/declined.json"
VERSION = 1
ID_LENGTH = 8


class Offer(NamedTuple):
    """A lesson that awaits a yes or a no."""

    lesson: Lesson
    paths: tuple[str, ...]  # the files that it would go into

    @property
    def id(self) -> str:
        return offer_id(self.lesson.text)

    @property
    def text(self) -> str:
        """A skill's is its name, its description and its steps."""
        skill = self.lesson.skill
        return f"Skill {skill[0]}: {skill[1]}\n{self.lesson.text}" if skill else self.lesson.text.removeprefix("- ")


class OfferDecisions(NamedTuple):
    accept: frozenset[str] = frozenset()  # offers' ids
    decline: frozenset[str] = frozenset()


def is_users_words(claim: LessonClaim) -> bool:
    return claim.kind in ("correction", "memory")


def offer_id(text: str) -> str:
    """A digest of the exact text, so that a yes is never taken for words that the user has not seen."""
    return digest(text)[:ID_LENGTH]


def under_recorded_topics(lessons: Iterable[Lesson], ledger: Ledger) -> list[Lesson]:
    """`lessons`, where a rule that is on record in other words takes the recorded claim, and so is not offered anew."""
    recorded = [line.claim for file in ledger.values() for line in file.lines if line.claim.kind in PROSE_KINDS]

    def claim_of(claim: LessonClaim) -> LessonClaim:
        rivals = (one.subject for one in recorded if one.kind == claim.kind)
        return claim._replace(
            subject=next((one for one in rivals if alike(frozenset(one), frozenset(claim.subject))), claim.subject)
        )

    return [replace(lesson, claim=claim_of(lesson.claim)) for lesson in lessons]


def by_offer_id(lessons: Iterable[Lesson]) -> dict[str, Lesson]:
    return {offer_id(lesson.text): lesson for lesson in lessons if lesson.is_offer}


def in_order(offers: Iterable[Offer]) -> list[Offer]:
    """Corrections, then proposals, then the best of each other source in turn: their scores do not compare."""
    seen: Counter[str] = Counter()

    def turn(offer: Offer) -> tuple[int, int]:
        kind = offer.lesson.claim.kind
        source = kind if kind in PROSE_KINDS else ""
        seen[source] += 2 if kind == "memory" else 1
        return {"fix": 0, "proposed": 1}.get(kind, 2), seen[source]

    return sorted(sorted(offers, key=lambda offer: (-offer.lesson.score, offer.text)), key=turn)


class DeclinedOffers:
    """The offers that this user has turned down, in any wording. The file is private, and holds digests only."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._meanings = _read(writer.read(DECLINED))

    def __contains__(self, claim: LessonClaim) -> bool:
        return any(alike(_digests(claim), meaning) for meaning in self._meanings)

    def update(self, declined: Collection[LessonClaim], accepted: Collection[LessonClaim]) -> None:
        taken_back = [_digests(claim) for claim in accepted]
        meanings = {one for one in self._meanings if not any(alike(one, other) for other in taken_back)}
        meanings.update(map(_digests, declined))
        if meanings == self._meanings:
            return
        self._meanings = meanings
        if not self._writer.dry_run:
            make_private(self._writer.repository.root / self._writer.repository.real_path(STORE))
        record = {"version": VERSION, "declined": sorted(map(sorted, meanings))}
        self._writer.write(DECLINED, json.dumps(record) + "\n")


def _read(text: str | None) -> set[Meaning]:
    if text is None:
        return set()
    try:
        record = load_json(text)
        if record["version"] > VERSION:
            raise AgentlintError(newer_version(DECLINED, record["version"]))
        return {frozenset(meaning) for meaning in record["declined"]}
    except (ValueError, LookupError, TypeError) as error:
        raise UnreadableFile(DECLINED, "is damaged; delete it, and the lines are offered again") from error


def _digests(claim: LessonClaim) -> Meaning:
    if claim.kind not in PROSE_KINDS:
        return frozenset({topic_digest(claim)})
    return frozenset(digest(word)[:ID_LENGTH] for word in claim.subject)
