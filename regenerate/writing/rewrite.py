"""Brings one file's learned section up to date."""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import Literal, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.operations import Reason, archive
from agentlint.lint.archive.record import RETIRED, read_records
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.markdown.parse import parse, passages_on
from agentlint.plugin.guidance import GuidanceFile
from agentlint.regenerate.lessons.learn import against, objection, overturned
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim
from agentlint.regenerate.writing import section
from agentlint.regenerate.writing.ledger import FileLedger, LedgerLine
from agentlint.regenerate.writing.offers import is_users_words
from agentlint.regenerate.writing.statements import Prose, first_to_say, may_say

MAX_LINES = 24
ACCEPTED = 3_000_000  # a score above any other
State = Literal["added", "changed", "kept", "retired", "left out", "offered"]
UNWRITTEN = ("left out", "offered")
STANDING = ("added", "changed", "kept")


class Decision(NamedTuple):
    path: str
    line: LedgerLine
    state: State
    reason: str = ""
    lesson: Lesson | None = None  # None for a line that other people's runs taught
    replaces: LedgerLine | None = None


def decide(
    file: GuidanceFile,
    ledger: FileLedger,
    lessons: list[Lesson],
    said: list[Prose],
    corpus: Corpus,
    *,
    budget: int,
    accepted: Container[str],
    lapse_of: Callable[[LessonClaim], str],
) -> list[Decision]:
    """What becomes of each line that the section has, and of each lesson that it might get.

    `accepted` holds the offers that have had a yes. `lapse_of` gives any further reason to retire a line.
    """
    fresh = {lesson.claim.topic: lesson for lesson in lessons}
    standing = [(rows.start, line) for line in ledger.lines if (rows := section.find(file, line.text))]
    # A merge can bring two branches' lines on one topic together.
    best = {line.claim.topic: line for _, line in sorted(standing, key=lambda one: (one[1].runs, one[1].text))}
    decisions = []
    for _, line in sorted(standing):
        if line is best[line.claim.topic]:
            decisions += _reconsider(file.path, line, fresh.pop(line.claim.topic, None), corpus, lapse_of(line.claim))
        else:
            decisions.append(Decision(file.path, line, "retired", "another line on its topic has more runs"))
    dismissed = {line.claim.topic for line in ledger.lines}
    for topic, lesson in fresh.items():
        line = LedgerLine.of(lesson)
        if section.find(file, lesson.text):  # the ledger was lost, or never committed
            decisions.append(Decision(file.path, line, "kept", "", lesson))
        elif topic in dismissed:
            decisions.append(Decision(file.path, line, "left out", "you edited or deleted it", lesson))
        else:
            decisions.append(Decision(file.path, line, "added", "", lesson))
    decisions = [_unless_unasked(_unless_said(decision, said), accepted) for decision in decisions]
    return _within(budget, _unless_proposed(decisions))


def announced(file: GuidanceFile, ledger: FileLedger, decisions: list[Decision]) -> FileLedger:
    """The ledger to save before the file is written. It holds whether or not the writing succeeds."""
    changing = [one for one in decisions if one.state in ("added", "changed", "retired")]
    moving = {line.text: line._replace(runs=0) for one in changing for line in (one.line, one.replaces) if line}
    ledger = replace(ledger, lines=list(({line.text: line for line in ledger.lines} | moving).values()))
    if moving:
        section.with_section(file, ledger)  # notes the padding
    return ledger


def carry_out(writer: Writer, file: GuidanceFile, ledger: FileLedger, decisions: list[Decision]) -> None:
    """Write the file, and make `ledger` agree with it."""
    before = None if writer.read(file.path) is None else file.text
    dismissed = [line for line in ledger.lines if not section.find(file, line.text)]
    written = FileLedger([decision.line for decision in decisions if decision.state not in UNWRITTEN])
    for decision in decisions:
        if decision.state == "changed" and decision.replaces:
            file = section.with_text(file, decision.line.text, section.find(file, decision.replaces.text))
        elif decision.state == "added":
            file = section.with_line(section.with_section(file, ledger), written, decision.line)
    writer.apply(Change(file.path, before, file.text))
    ledger.lines = dismissed + written.lines
    if retired := [decision for decision in decisions if decision.state == "retired"]:
        file = _retire(writer, file, retired)
        ledger.lines = [line for line in ledger.lines if line in dismissed or section.find(file, line.text)]
    if not section.others_lines(file, FileLedger()) and not dismissed:
        writer.apply(Change(file.path, file.text, section.without_section(file, ledger)))


def _reconsider(path: str, line: LedgerLine, lesson: Lesson | None, corpus: Corpus, lapse: str) -> list[Decision]:
    """What becomes of a line that is already written, given today's lesson on its topic."""
    last_seen = max(line.last_seen, lesson.last_seen if lesson and lesson.claim == line.claim else "")
    reason = lapse or objection(line.claim, corpus.checkout) or overturned(against(line.claim, corpus), last_seen)
    if lesson is None:
        return [Decision(path, line, "retired" if reason else "kept", reason)]
    new = LedgerLine.of(lesson)
    if lesson.is_offer and not reason:  # the words that had a yes stay
        new = new._replace(text=line.text, claim=line.claim, score=line.score)
    elif line.claim.kind == "proposed" and new.text != line.text:
        return [Decision(path, new, "changed", "", lesson, line)]
    if new.text == line.text or (not reason and new.runs <= line.runs):
        # Someone with fewer logs leaves the wording, and the count, to whoever had more.
        best = new if new.text == line.text and new.runs >= line.runs else line
        best = best._replace(last_seen=last_seen)
        return [Decision(path, line if _is_current(line, best) else best, "kept", "", lesson)]
    if reason:
        return [Decision(path, line, "retired", reason), Decision(path, new, "added", "", lesson)]
    return [Decision(path, new, "changed", "", lesson, line)]


def _is_current(recorded: LedgerLine, line: LedgerLine) -> bool:
    """Whether a record can stand. One that followed every new run would change in every branch."""
    is_same_month = recorded.last_seen[:7] == line.last_seen[:7]
    return recorded.claim == line.claim and is_same_month and line.runs < 2 * recorded.runs


def _unless_unasked(decision: Decision, accepted: Container[str]) -> Decision:
    if not (decision.state == "added" and decision.lesson and decision.lesson.is_offer):
        return decision
    if decision.line.text in accepted:
        return decision._replace(line=decision.line._replace(score=ACCEPTED))
    return decision._replace(state="offered")


def _unless_proposed(decisions: list[Decision]) -> list[Decision]:
    """Leave out the new drafts whose advice a model's line gives. To name a command in passing is not to give it."""
    texts = [one.line.text for one in decisions if one.state in STANDING and one.line.claim.kind == "proposed"]
    said = Prose(parse("", "instructions", "\n".join(texts))).statements if texts else []
    return [
        one._replace(state="left out", reason="a proposed line says so")
        if one.state in ("added", "offered")
        and one.line.claim.kind not in ("proposed", "command")
        and first_to_say(one.line.claim, said)
        else one
        for one in decisions
    ]


def _unless_said(decision: Decision, said: list[Prose]) -> Decision:
    if decision.state not in STANDING:
        return decision
    claim = decision.line.claim
    statement = next(filter(None, (first_to_say(claim, text.statements) for text in may_say(claim, said))), None)
    return _dropped(decision, f"{statement.path}:{statement.line} already says so") if statement else decision


def _within(budget: int, decisions: list[Decision]) -> list[Decision]:
    """The decisions, with the lowest-scoring lines dropped until the rest fit. What a user accepted does not count."""
    wanted = [one for one in decisions if one.state in STANDING and not is_users_words(one.line.claim)]
    fitting: set[str] = set()
    for decision in sorted(wanted, key=lambda decision: (-decision.line.score, decision.line.text)):
        cost = estimate_tokens(decision.line.text)
        if cost <= budget and len(fitting) < MAX_LINES:
            budget -= cost
            fitting.add(decision.line.text)
    over = {decision.line.text for decision in wanted} - fitting
    return [
        _dropped(one, "over the budget") if one.state in STANDING and one.line.text in over else one
        for one in decisions
    ]


def _dropped(decision: Decision, reason: str) -> Decision:
    if decision.state == "added":
        return decision._replace(state="left out", reason=reason)
    return decision._replace(line=decision.replaces or decision.line, state="retired", reason=reason)


def _retire(writer: Writer, file: GuidanceFile, retired: list[Decision]) -> GuidanceFile:
    reasons = {
        passage.position: Reason(RETIRED, f"A learned line: {decision.reason}.")
        for decision in retired
        if (rows := section.find(file, decision.line.text))
        for passage in passages_on(file, rows.start + 1, rows.stop)
    }
    rows = section.body_rows(file) or range(0)
    others = [one for one in passages_on(file, rows.start + 1, rows.stop) if one.position not in reasons]
    if [passage.kind for passage in others] == ["heading"]:  # it would be left empty
        reasons[others[0].position] = next(iter(reasons.values()))
    made = cut(file, reasons, set(range(len(file.passages))) - reasons.keys())
    archive(writer, made, reasons, read_records(writer.repository)[0])
    return made.after
