"""Lessons that a model or an agent has worded from the brief: their format, and their way through the verifier."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from agentlint.base.text import one_line
from agentlint.lint.editing.writer import Writer
from agentlint.lint.judge.reply_cache import ReplyCache
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.plugin.model import Model, ask
from agentlint.regenerate.brief import Item, instructions
from agentlint.regenerate.lessons.lesson import Lesson, LessonClaim, independent
from agentlint.regenerate.lessons.meaning import meaning_of
from agentlint.regenerate.study import LeftOut, refusal_of
from agentlint.regenerate.verify.case import Doubt
from agentlint.regenerate.verify.verifier import Verifier
from agentlint.runs.store.folder import STORE, make_private

Author = Callable[[str, str], str]  # from instructions and a question, to the reply

PENDING = f"{STORE}/proposed.json"
VERSION = 1
MAX_BYTES = 1_000_000
MAX_PROPOSALS = 100
MAX_STEPS = 15
SCORE = 1_000_000  # above any draft's, so that the budget goes to these first
SKILL_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
TYPE_NAMES = {str: "text", list: "a list of texts", bool: "true or false"}
FIELDS: dict[str, dict[str, type]] = {
    "lessons": {"text": str, "evidence": list, "local": bool},
    "skills": {"name": str, "description": str, "steps": list, "evidence": list},
}


@dataclass(frozen=True)
class Proposals:
    lessons: list[dict[str, Any]] = field(default_factory=list)
    skills: list[dict[str, Any]] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)  # drafts' ids


@dataclass
class Judged:
    lessons: list[Lesson] = field(default_factory=list)  # some of them only to be offered
    refused: list[LeftOut] = field(default_factory=list)
    dropped: list[LessonClaim] = field(default_factory=list)  # the drafts that are replaced or unwanted
    pending: Proposals = field(default_factory=Proposals)  # those that are offered
    notes: list[str] = field(default_factory=list)


def parse_proposals(source: str, content: bytes) -> Proposals:
    """From JSON in any of its encodings. `source` names it in errors."""
    if len(content) > MAX_BYTES:
        raise AgentlintError(f"{source}: is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        given = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise AgentlintError(f"{source}: is not JSON: {error}") from error
    if not isinstance(given, dict) or not given.keys() <= {*FIELDS, "drop", "version"}:
        raise AgentlintError(f"{source}: must be an object with only `lessons`, `skills` and `drop`")
    if (version := given.pop("version", VERSION)) != VERSION:
        raise AgentlintError(newer_version(source, version))
    for key, entries in given.items():
        if not isinstance(entries, list) or len(entries) > MAX_PROPOSALS:
            raise AgentlintError(f"{source}: `{key}` must be a list of at most {MAX_PROPOSALS}")
        for number, entry in enumerate(entries):
            if fault := _fault_in(entry, FIELDS[key]) if key in FIELDS else "must be an id" * (type(entry) is not str):
                raise AgentlintError(f"{source}: {key}[{number}] {fault}")
    return Proposals(**given)


def judge(proposals: Proposals, items: Mapping[str, Item], verifier: Verifier) -> Judged:
    judged = Judged()
    entries = [(key, at, entry) for key in FIELDS for at, entry in enumerate(getattr(proposals, key))]
    for key, at, entry in entries:
        cited = [items[one] for one in entry["evidence"] if one in items]
        lesson = _lesson_of(entry, cited, SCORE - at)
        if unknown := [one[:20] for one in entry["evidence"] if one not in items]:
            judged.notes.append(f"{key}[{at}] cites {unknown[0]!r}, which is not in the brief.")
        if not lesson.evidence:
            reason = "it cites no evidence"
            judged.refused.append(refusal_of(lesson, Doubt(reason, "withhold"), f"{key}[{at}]"))
            continue
        doubt, evidence, rests_on = verifier.verify(lesson, [item.ground for item in cited])
        if doubt and doubt.outcome != "offer":
            judged.refused.append(refusal_of(lesson, doubt, f"{key}[{at}]"))
            continue
        claim = lesson.claim._replace(remedy=rests_on)
        caution = doubt.reason if doubt else ""
        judged.lessons.append(replace(lesson, claim=claim, evidence=evidence, is_offer=bool(doubt), caution=caution))
        if doubt:
            getattr(judged.pending, key).append(entry)
            judged.notes.append(f"{key}[{at}] is only offered: {doubt.reason}.")
        else:
            judged.dropped += (item.claim for item in cited if item.claim)
            judged.dropped += _offers_on_the_same_steps(cited, items.values())
    for one in proposals.drop:
        if claim_of_draft := items[one].claim if one in items else None:
            judged.dropped.append(claim_of_draft)
        else:
            judged.notes.append(f"`drop` names {one[:20]!r}, which is not a draft's id.")
    return judged


def ask_author(author: Author, evidence: str, items: Mapping[str, Item], verifier: Verifier) -> Judged:
    """Have a model propose, and let it mend once what was refused or could not be read."""
    question = f"{evidence}\nReply with the JSON alone."
    reply = author(instructions(), question)
    first = None
    try:
        first = judge(_proposals_in(reply), items, verifier)
        faults = [f"{one_line(lesson.text)} ({reason})" for lesson, reason in first.refused]
    except AgentlintError as error:
        faults = [str(error)]
    if first and not faults:
        return first
    refusals = "\n".join(faults)
    again = f"{question}\n\nYou replied:\n{reply}\n\nThis was refused:\n{refusals}\n\nSend all of it again, mended."
    try:
        return judge(_proposals_in(author(instructions(), again)), items, verifier)
    except AgentlintError:
        if first is None:
            raise
        return first


def model_as_author(model: Model, asker: object) -> Author:
    """Replies are cached under `asker`, so a real run writes what the dry run showed."""

    def author(briefing: str, question: str) -> str:
        cache = ReplyCache(asker, briefing, question)
        if (text := cache.known().get("reply")) is None:
            reply = ask(model, briefing, question, seed=0)
            if reply.stop != "done":
                raise AgentlintError(f"the model did not finish its reply ({reply.stop}); try a larger --max-tokens")
            text = reply.message.text
            cache.add({"reply": text} if "{" in text else {})
        return text

    return author


def read_pending(writer: Writer) -> Proposals | None:
    """The proposals that await the user's answer. They are private, and are verified anew each time."""
    text = writer.read(PENDING)
    try:
        return None if text is None else parse_proposals(PENDING, text.encode())
    except AgentlintError as error:
        raise UnreadableFile(PENDING, "is damaged or from a newer agentlint; delete it, and propose again") from error


def write_pending(writer: Writer, pending: Proposals) -> None:
    has_any = pending.lessons or pending.skills
    if has_any and not writer.dry_run:
        make_private(writer.repository.root / writer.repository.real_path(STORE))
    writer.write(PENDING, json.dumps({"version": VERSION, **asdict(pending)}) + "\n" if has_any else None)


def _offers_on_the_same_steps(cited: list[Item], items: Iterable[Item]) -> Iterator[LessonClaim]:
    """Who words a wish or a failure need not also cite the draft that would offer it again."""
    steps = {(one.trace.id, one.step) for item in cited for one in item.ground.evidence}
    for item in items:
        its = [(one.trace.id, one.step) in steps for one in item.ground.evidence]
        if item.claim and item.is_offer and 2 * sum(its) > len(its):
            yield item.claim


def _proposals_in(reply: str) -> Proposals:
    return parse_proposals("the model's reply", reply[reply.find("{") : reply.rfind("}") + 1].encode(errors="replace"))


def _fault_in(entry: object, fields: dict[str, type]) -> str:
    if not isinstance(entry, dict):
        return "must be an object"
    if stray := sorted(entry.keys() - fields.keys()):
        return f"has the unknown key {stray[0][:40]!r}"
    for name, kind in fields.items():
        value = entry.get(name, False if kind is bool else None)
        if type(value) is not kind or (isinstance(value, list) and not all(type(one) is str for one in value)):
            return f"needs `{name}`, as {TYPE_NAMES[kind]}"
    if not all(
        meaning_of(text) for text in (entry.get("text", "x"), entry.get("description", "x"), *entry.get("steps", ()))
    ):
        return "has an empty text"
    if "name" in entry and not SKILL_NAME.fullmatch(entry["name"]):
        return "needs a `name` of lower-case words joined by hyphens"
    return f"needs from 2 to {MAX_STEPS} `steps`" if not 2 <= len(entry.get("steps", "ab")) <= MAX_STEPS else ""


def _lesson_of(entry: dict[str, Any], cited: list[Item], score: int) -> Lesson:
    evidence = independent(one for item in cited for one in item.ground.evidence)
    if "name" in entry:
        steps = (re.sub(r"^\d+[.)] ", "", one_line(step)) for step in entry["steps"])
        text = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
        skill = entry["name"], one_line(entry["description"])
        return Lesson(LessonClaim("proposed", "", (entry["name"],)), text, evidence, score, skill)
    words = one_line(entry["text"]).removeprefix("- ")
    claim = LessonClaim("proposed", "", tuple(sorted(meaning_of(words))))
    return Lesson(claim, f"- {words}", evidence, score, is_local=entry.get("local", False))
