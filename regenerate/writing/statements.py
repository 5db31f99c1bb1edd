"""The lines that people wrote, the commands on them, and whether they already say what a lesson does."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from agentlint.lint.markdown.inline import code_spans, without_code
from agentlint.lint.markdown.parse import learned_rows
from agentlint.plugin.guidance import GuidanceFile
from agentlint.regenerate.lessons.learn import advice_in
from agentlint.regenerate.lessons.lesson import PROSE_KINDS, LessonClaim
from agentlint.regenerate.lessons.meaning import ALIKE, covers, meanings_in
from agentlint.regenerate.lessons.spelling import canonical
from agentlint.regenerate.writing.section import normal
from agentlint.runs.commands.programs import Words, invocation_of
from agentlint.runs.commands.shell import parse

MAX_LINE = 2000


class Statement(NamedTuple):
    """One line that a person wrote in a guidance file, with the commands on it."""

    path: str
    line: int
    text: str
    commands: tuple[Words, ...]

    def runs(self, words: Words) -> bool:
        """Whether it gives a command that opens with `words`."""
        wanted = canonical(words)
        if any(command[: len(wanted)] == wanted for command in self.commands):
            return True
        phrase = " ".join(wanted)
        in_prose = len(wanted) > 1 and phrase in self.text
        return (
            in_prose and re.search(rf"(?<![\w/-]){re.escape(phrase)}(?![\w:/-])", without_code(self.text)) is not None
        )

    def names(self, path: str) -> bool:
        return path.rpartition("/")[2] in self.text

    def says(self, claim: LessonClaim) -> bool:
        if claim.kind in PROSE_KINDS:
            return covers(self.text, frozenset(claim.subject))
        if claim.kind == "label":
            return "dotted" in self.text.lower()
        if names := _names_that_say(claim):
            return all(name in self.text for name in names)
        if not self.gives_the_advice_of(claim):
            return False
        if claim.kind in ("swap", "option"):
            return self.runs(claim.subject)
        if claim.kind == "folder":
            return (claim.remedy[0] or "root") in self.text
        return claim.kind != "regenerate" or self.names(claim.subject[0])

    def gives_the_advice_of(self, claim: LessonClaim) -> bool:
        advice = [line for _, line in advice_in(claim)]
        return bool(advice) and all(map(self.runs, advice))


class Prose:
    """A guidance file or an archived passage, less the `learned` lines. Most are never parsed."""

    def __init__(self, file: GuidanceFile, learned: Container[str] = ()) -> None:
        self.file, self._learned = file, learned

    @cached_property
    def statements(self) -> list[Statement]:
        skipped = {row for row in learned_rows(self.file) if normal(self.file.lines[row]) in self._learned}
        return list(_statements_in(self.file, skipped))

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*(one for line in self.file.lines for one in meanings_in(line.strip()[:MAX_LINE])))


def may_say(claim: LessonClaim, texts: Iterable[Prose]) -> list[Prose]:
    """The texts that have the words without which `claim` cannot be said, nor its advice given."""
    if claim.kind in PROSE_KINDS:
        return [text for text in texts if len(text.stems.intersection(claim.subject)) >= ALIKE * len(claim.subject)]
    if claim.kind == "label":
        return [text for text in texts if "dotted" in text.file.text.lower()]
    for word in _names_that_say(claim) or [word for _, line in advice_in(claim)[:1] for word in canonical(line)]:
        texts = [text for text in texts if word.partition("=")[0] in text.file.text]
    return list(texts)


def _names_that_say(claim: LessonClaim) -> list[str]:
    """For a claim that is said just by naming some things on one line."""
    if claim.kind in ("together", "place"):
        return [path.rpartition("/")[2] for path in claim.subject + claim.remedy]
    if claim.kind in ("error", "shell"):
        return list(claim.subject)
    if claim.kind in ("reading", "upkeep", "ignored", "large", "rules", "manner", "tool"):
        return list(claim.remedy or claim.subject)
    if claim.kind == "folders":
        return [claim.remedy[0].rstrip("/")]
    if claim.kind == "command" and invocation_of(claim.remedy).script and not claim.subject[0].isalpha():
        return [*claim.subject, *(word for word in claim.remedy if "=" in word)]
    return []


def first_to_say(claim: LessonClaim, said: list[Statement]) -> Statement | None:
    """The first statement that already says what a claim does, if any."""
    if claim.kind != "procedure":
        return next((statement for statement in said if statement.says(claim)), None)
    commands = [line for _, line in advice_in(claim)]
    for at in (at for at, statement in enumerate(said) if commands and statement.runs(commands[0])):
        nearby = said[max(0, at - 3) : at + 3 * len(commands)]
        has_every_step = all(any(statement.runs(line) for statement in nearby) for line in commands)
        if has_every_step and any(statement.names(claim.remedy[0]) for statement in nearby):
            return said[at]
    return None


def _in_posix(snippet: str) -> str:
    """`$env:CI = '1'; make test` says what `CI=1 make test` does."""
    return re.sub(r"(?i)\$env:(\w+) ?= ?([^;\s]+); ?", r"\1=\2 ", snippet)


def _statements_in(file: GuidanceFile, skipped_rows: Container[int]) -> Iterator[Statement]:
    for passage in file.passages:
        for row in passage.rows if passage.kind != "html" else ():
            text = file.lines[row].strip()[:MAX_LINE]
            if row not in skipped_rows:
                snippets = [text.removeprefix("$ ")] if passage.kind == "code" else code_spans(text)
                # A placeholder would parse as a redirection.
                lines = (parse(re.sub(r"<[\w .|/-]{1,40}>", "", _in_posix(snippet))) for snippet in snippets)
                commands = tuple(canonical(command.variables + command.words) for line in lines for command in line)
                yield Statement(file.path, row + 1, text, commands)
