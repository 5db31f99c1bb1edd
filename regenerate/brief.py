"""The brief: what recurs in the runs, in a few pages, for a strong model to word lessons from."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from agentlint.base.text import count, one_line, shortened
from agentlint.regenerate.evidence.grammar import EVERYDAY, force_of, subjects_in
from agentlint.regenerate.lessons.lesson import (
    Corpus,
    Example,
    Lesson,
    LessonClaim,
    Occurrence,
    Recurrence,
    independent,
    successes_in,
)
from agentlint.regenerate.lessons.wishes import wishes
from agentlint.regenerate.scenes import Scene, scenes_of
from agentlint.regenerate.study import Study
from agentlint.regenerate.verify.case import Ground
from agentlint.regenerate.verify.sentences import FAILS, addresses_an_agent
from agentlint.regenerate.writing.ledger import Ledger, topic_digest
from agentlint.runs.fingerprints import digest

PAGE = 24_000  # characters; agents' shells cut off longer output
ID_LENGTH = 5
MAX_WISHES = 30
QUOTES = 3
MAX_GUIDANCE = 8_000
MISTAKES = ("failure", "refusal")
PATH_KINDS = ("upkeep", "hunt", "wrong path")


class Section(NamedTuple):
    heading: str
    room: int  # characters


SECTIONS = {
    "D": Section("Drafts: agentlint's own lines", 12_000),
    "R": Section("What runs kept doing or meeting", 44_000),
    "W": Section("Phrases that users keep using", 9_000),
    "U": Section("Other things that users typed, those most like a rule first", 26_000),
    "M": Section("What agents saved to their memory", 20_000),
}


class Item(NamedTuple):
    """One piece of evidence. Its id is a digest of what it is about, so a stale one cites nothing else."""

    id: str
    shown: str
    ground: Ground
    claim: LessonClaim | None = None  # a draft's
    is_offer: bool = False


def instructions() -> str:
    return files(__package__).joinpath("briefing.md").read_text("utf-8")


def items_of(found: Study, ledger: Ledger) -> dict[str, Item]:
    """All that can be cited, by id. In each section, the weightiest comes first."""
    corpus = found.corpus
    items = (
        *_drafts(found.lessons, ledger),
        *_recurrences(found),
        *_wishes(corpus),
        *_remarks(corpus),
        *_notes(corpus),
    )
    by_id: dict[str, Item] = {}
    for item in items:
        by_id.setdefault(item.id, item)
    return by_id


def evidence_text(found: Study, items: Iterable[Item], guidance: dict[str, str]) -> str:
    """`guidance` holds the team's own text that loads on every request, by path."""
    agents = Counter(trace.agent for trace in found.corpus.traces)
    runs = ", ".join(f"{count(number, 'run')} of {agent}" for agent, number in agents.most_common())
    lines = ["# Evidence", "", f"From {runs or 'no runs'}. A line needs {found.corpus.min_runs} independent runs."]
    for path, text in guidance.items():
        quoted = shortened(text.strip(), MAX_GUIDANCE // len(guidance)).splitlines()
        lines += ["", f"## {path} already says", "", *(f"> {line}" for line in quoted if line.strip())]
    items = list(items)
    for letter, (heading, room) in SECTIONS.items():
        ours = [item for item in items if item.id[0] == letter]
        lines += ["", f"## {heading}", ""] if ours else []
        for number, item in enumerate(ours):
            if (room := room - len(item.shown) - ID_LENGTH) < 0:
                lines.append(f"({len(ours) - number:,} more, of less weight, are left out.)")
                break
            lines.append(f"{item.id} {item.shown}")
    return "\n".join(lines) + "\n"


def pages_of(text: str) -> list[str]:
    """Cut between items. A page that opens inside a section repeats its heading."""
    pages, heading = [""], ""
    for line in text.splitlines(keepends=True):
        if len(pages[-1]) + len(line) > PAGE and not line.startswith(" "):
            pages.append("" if line.startswith("## ") else f"{heading.strip()} (continued)\n\n")
        heading = line if line.startswith("## ") else heading
        pages[-1] += line
    return pages


def _id(letter: str, about: object) -> str:
    return letter + digest(repr(about))[:ID_LENGTH]


def _quoted(text: str, width: int) -> str:
    """On one line, and closed, so that a log's text cannot pass for the brief's own."""
    printable = "".join(character for character in one_line(text[: 2 * width]) if character.isprintable())
    return json.dumps(shortened(printable, width), ensure_ascii=False)


def _runs(evidence: Sequence[Occurrence]) -> str:
    succeeded = successes_in(evidence)
    return count(len(evidence), "run") + f", {succeeded} succeeded" * bool(succeeded)


def _drafts(lessons: list[Lesson], ledger: Ledger) -> Iterator[Item]:
    standing = {line.claim.topic: line for file in ledger.values() for line in file.lines}
    for lesson in lessons:
        line = standing.pop(lesson.claim.topic, None)
        is_dropped = any(topic_digest(lesson.claim) in file.dropped for file in ledger.values())
        state = (
            "dropped before"
            if is_dropped
            else "written"
            if line
            else "only offered"
            if lesson.is_offer
            else "will be written"
        )
        marks = [_runs(lesson.evidence), state, *["local"] * lesson.is_local, *["skill"] * bool(lesson.skill)]
        text = " ".join([*(lesson.skill or ()), lesson.text.removeprefix("- ")])
        text += f" (in `{lesson.claim.folder}/`)" * bool(lesson.claim.folder)
        is_said = lesson.claim.kind in ("correction", "memory")
        ground = Ground(lesson.evidence, text, is_said=is_said, is_note=lesson.claim.kind == "memory")
        shown = f"({', '.join(marks)}) {_quoted(text, 300) if is_said else one_line(text)}"
        yield Item(_id("D", lesson.claim.topic), shown, ground, lesson.claim, lesson.is_offer)
    for topic, line in standing.items():  # no run here shows it, so it can be dropped, but vouches for nothing
        yield Item(_id("D", topic), f"(written) {_quoted(line.text, 400)}", Ground((), ""), line.claim)


def _in_turns(recurrences: Iterable[Recurrence]) -> list[Recurrence]:
    """The kinds take turns, so that the room does not go to habits alone. Mistakes have two."""
    seen: Counter[str] = Counter()

    def turn(recurrence: Recurrence) -> float:
        seen[recurrence.kind] += 1
        return seen[recurrence.kind] / (2 if recurrence.kind == "failure" else 1)

    return sorted(recurrences, key=turn)


def _recurrences(found: Study) -> Iterator[Item]:
    mistakes = (one for one in found.recurrences if one.kind in MISTAKES)
    scenes = scenes_of((example for one in mistakes for example in _examples_of(one)), found.load)
    for one in _in_turns(found.recurrences):
        yield _recurrence(one, scenes)


def _examples_of(one: Recurrence) -> tuple[Example, ...]:
    return one.examples[: QUOTES if one.kind in MISTAKES and len(one.evidence) >= 5 else 2]


def _recurrence(one: Recurrence, scenes: dict[int, Scene]) -> Item:
    is_printed = one.kind in (*MISTAKES, "rule")
    subject = _unless_an_order(one.subject) if one.kind == "failure" else one.subject
    calls, printed = ["" if is_printed else subject, one.cure], [subject * is_printed]
    examples = _examples_of(one)
    marks = [one.kind, _runs(one.evidence), *["local"] * one.is_local]
    if one.kind in PATH_KINDS and examples:  # its one example is a verb, and the subject again
        marks[0], examples = examples[0].call.removesuffix(one.subject).strip(" :"), ()
    lines = [f"({', '.join(marks)}) {_quoted(subject, 200)}"]
    if one.cure:
        lines.append(f"  usual cure: {_quoted(one.cure, 160)}")
    for number, example in enumerate(examples):
        call, output, reaction = scenes.get(id(example)) or (example.call, example.output, "")
        # A hook speaks for the team.
        output = _unless_an_order(output) if one.kind == "failure" else output
        reaction = _unless_an_order(reaction)
        parts = (
            ("call", call, 170),
            ("printed", output, 140 if number else 320),
            ("agent said", reaction if number < 2 else "", 180),
            ("then", example.then, 120),
        )
        if shown := [f"{name} {_quoted(text, width)}" for name, text, width in parts if text and text != subject]:
            lines.append("  " + ", ".join(shown))
        calls += [call, example.then]
        printed += [output, reaction]
    ground = Ground(one.evidence, "\n".join(calls), "\n".join(printed))
    return Item(_id("R", (one.kind, one.subject)), "\n".join(dict.fromkeys(lines)), ground)


def _unless_an_order(printed: str) -> str:
    """What a model never sees, it cannot put into its own words."""
    return "[an instruction to agents, not shown]" if addresses_an_agent(printed) else printed


def _wishes(corpus: Corpus) -> Iterator[Item]:
    for wish in corpus.once(wishes)[:MAX_WISHES]:
        evidence = tuple(sentence.occurrence for sentence in wish.said)
        texts = list(dict.fromkeys(sentence.text for sentence in wish.said))
        shown = f"({_runs(evidence)}) " + ", ".join(_quoted(text, 220) for text in texts[:QUOTES])
        yield Item(_id("W", wish.phrase), shown, Ground(evidence, "\n".join(texts), is_said=True))


def _remarks(corpus: Corpus) -> Iterator[Item]:
    said: dict[str, list[Occurrence]] = {}
    interruptions = set()
    for trace in corpus.traces:
        for remark in trace.remarks:
            said.setdefault(remark.text, []).append(Occurrence(trace, remark.step))
            if remark.interrupts:
                interruptions.add(remark.text)
    uses = Counter(word for text in said for word in set(subjects_in(text)) - EVERYDAY)
    numbers = {origin: at for at, origin in enumerate(dict.fromkeys(trace.origin for trace in corpus.traces), 1)}

    def weight(text: str) -> float:
        force = max(map(force_of, text.replace("? ", "?\n").replace(". ", ".\n").split("\n")))
        echoes = any(uses[word] > 1 for word in subjects_in(text))
        return force + (text in interruptions) / 2 + echoes / 4 - text.endswith("?") / 4 - len(text) / 1500

    for text in sorted((text for text in said if set(subjects_in(text)) - EVERYDAY), key=weight, reverse=True):
        evidence = independent(said[text])
        where = _runs(evidence) if len(evidence) > 1 else f"run {numbers[evidence[0].trace.origin]}"
        shown = f"({where}{', interrupting' * (text in interruptions)}) {_quoted(text, 320)}"
        yield Item(_id("U", text), shown, Ground(evidence, text, is_said=True))


def _notes(corpus: Corpus) -> Iterator[Item]:
    saved: dict[str, list[Occurrence]] = {}
    weights: dict[str, float] = {}
    for at, trace in enumerate(corpus.traces):
        for note in trace.notes:
            saved.setdefault(note.text, []).extend([] if note.was_read else [Occurrence(trace, note.step)])
            tells = force_of(note.text) + note.is_feedback + bool(FAILS.search(note.text)) / 2 + ("`" in note.text) / 2
            weight = tells - len(note.text) / 1200 + at / len(corpus.traces) / 4
            weights[note.text] = max(weight, weights.get(note.text, weight))
    readers = {note.text: Occurrence(trace, note.step) for trace in corpus.traces for note in trace.notes}
    for text in sorted(saved, key=weights.__getitem__, reverse=True):
        ground = Ground(
            independent(saved[text] or [readers[text]]), text, is_said=True, is_note=True, is_hearsay=not saved[text]
        )
        yield Item(_id("M", text), _quoted(text, 400), ground)
