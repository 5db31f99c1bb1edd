"""Asks about suggested edits a section at a time, as `git add -p` does, with a count and a way back."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import click

from agentlint.cli.render.output import paint
from agentlint.plugin.guidance import GuidanceFile

Subject = TypeVar("Subject")
CONTEXT_LINES = 2
MOST_LINES = 30  # of a longer section, the middle is shown on request
LATER, SPLIT, VIEW, ALL, DONE, BACK, QUIT = "lsvadbq"
MEANINGS = {
    LATER: "leave it for later",
    SPLIT: "split it, and ask about each part",
    VIEW: "view all of it",
    ALL: "take the suggestion for this and the rest of this file",
    DONE: "leave this and the rest of this file for later",
    BACK: "go back one answer",
    QUIT: "stop here, and apply the answers so far",
}


@dataclass(frozen=True, eq=False)
class Question(Generic[Subject]):
    """One section, what is suggested for it, and the answers that could be acted on."""

    subject: Subject  # whatever the caller needs to act on the answer
    file: GuidanceFile
    title: str
    rows: Collection[int]  # the indexes of the lines that would change
    reasons: Sequence[str]
    prompt: str  # such as "Archive this"
    answers: Mapping[str, str]  # meanings by key, which may be none of MEANINGS. The first is the suggestion
    parts: Sequence["Question[Subject]"] = ()  # what it splits into


def ask(questions: Sequence[Question[Subject]]) -> list[tuple[Subject, str]]:
    """Each answered subject, with the key of its answer. Those left for later are left out.

    The questions on one file must stand together. The end of the input counts as quitting.
    """
    pending = list(questions)
    given: list[tuple[Question[Subject], str]] = []
    earlier: list[tuple[list[Question[Subject]], int]] = []  # before each answer: what was pending, and how many given
    while pending:
        question = pending[0]
        key = _answer(question, f"{len(given) + 1}/{len(given) + len(pending)}", can_go_back=bool(earlier))
        if key == QUIT:
            break
        if key == BACK:
            pending, count = earlier.pop()
            del given[count:]
            continue
        earlier.append((pending, len(given)))
        if key == SPLIT:
            pending = [*question.parts, *pending[1:]]
        elif key in (ALL, DONE):
            rest = [one for one in pending if one.file is question.file]
            given += ((one, next(iter(one.answers)) if key == ALL else LATER) for one in rest)
            pending = pending[len(rest) :]
        else:
            given.append((question, key))
            pending = pending[1:]
    return [(question.subject, key) for question, key in given if key != LATER]


def _answer(question: Question[Subject], count: str, *, can_go_back: bool) -> str:
    lines = list(_excerpt(question))
    is_long = len(lines) > MOST_LINES
    applies = {SPLIT: len(question.parts) > 1, VIEW: is_long, BACK: can_go_back}
    allowed = {**question.answers, **{key: meaning for key, meaning in MEANINGS.items() if applies.get(key, True)}}
    half = MOST_LINES // 2
    shown = [*lines[:half], f"  … {len(lines) - 2 * half} more lines ({VIEW})", *lines[-half:]] if is_long else lines
    place = paint(f"{question.file.path}:{min(question.rows) + 1}  {question.title}", bold=True)
    click.echo("\n".join(["", place, *shown, *(paint(reason, fg="cyan") for reason in question.reasons)]), err=True)
    while True:
        prompt = f"({count}) {question.prompt} [{','.join(allowed)},?]? "
        click.echo(paint(prompt, fg="blue", bold=True), nl=False, err=True)
        line = sys.stdin.readline()
        key = line.strip().lower()[:1] if line else QUIT
        if key not in allowed:
            click.echo("\n".join(f"{letter} - {meaning}" for letter, meaning in allowed.items()), err=True)
        elif key == VIEW:
            click.echo("\n".join(lines), err=True)
        else:
            return key


def _excerpt(question: Question[Subject]) -> Iterator[str]:
    lines, rows = question.file.lines, set(question.rows)
    near = {row + offset for row in rows for offset in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    previous = None
    for row in sorted(near.intersection(range(len(lines)))):
        if previous not in (None, row - 1):
            yield "  …"
        text = lines[row].rstrip()
        yield paint(f"- {text}", fg="red") if row in rows else paint(f"  {text}")
        previous = row
