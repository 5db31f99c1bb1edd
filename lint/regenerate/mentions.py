"""The commands on each line that people wrote, and whether the line already says what a lesson does."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from agentlint.lint.inline import code_spans, without_code
from agentlint.lint.regenerate.corrections import covers
from agentlint.lint.regenerate.learn import advice_in
from agentlint.lint.regenerate.lesson import Claim
from agentlint.lint.regenerate.spelling import canonical
from agentlint.plugin.guidance import GuidanceFile
from agentlint.runs.programs import Words, understand
from agentlint.runs.shell import parse

MAX_LINE = 2000


class Statement(NamedTuple):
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

    def says(self, claim: Claim) -> bool:
        if claim.kind == "correction":
            return covers(self.text, frozenset(claim.subject))
        if claim.kind in ("together", "place"):
            return all(map(self.names, claim.subject + claim.remedy))
        if claim.kind == "label":
            return "dotted" in self.text.lower()
        if claim.kind == "command" and understand(claim.remedy).script and not claim.subject[0].isalpha():
            return all(word in self.text for word in (*claim.subject, *(word for word in claim.remedy if "=" in word)))
        conditions = {
            "swap": lambda: self.runs(claim.subject),
            "option": lambda: self.runs(claim.subject),
            "folder": lambda: (claim.remedy[0] or "root") in self.text,
            "regenerate": lambda: self.names(claim.subject[0]),
        }
        return self.gives_the_advice_of(claim) and conditions.get(claim.kind, lambda: True)()

    def gives_the_advice_of(self, claim: Claim) -> bool:
        advice = [line for _, line in advice_in(claim)]
        return bool(advice) and all(map(self.runs, advice))


def first_to_say(claim: Claim, said: list[Statement]) -> Statement | None:
    if claim.kind != "procedure":
        return next((statement for statement in said if statement.says(claim)), None)
    commands = [line for _, line in advice_in(claim)]
    for at in (at for at, statement in enumerate(said) if statement.runs(commands[0])):
        nearby = said[max(0, at - 3) : at + 3 * len(commands)]
        has_every_step = all(any(statement.runs(line) for statement in nearby) for line in commands)
        if has_every_step and any(statement.names(claim.remedy[0]) for statement in nearby):
            return said[at]
    return None


def statements_in(file: GuidanceFile, skipped_rows: Container[int] = ()) -> Iterator[Statement]:
    for passage in file.passages:
        for row in passage.rows if passage.kind != "html" else ():
            text = file.lines[row].strip()[:MAX_LINE]
            if row not in skipped_rows:
                snippets = [text.removeprefix("$ ")] if passage.kind == "code" else code_spans(text)
                # A placeholder would parse as a redirection.
                lines = (parse(re.sub(r"<[\w .|/-]{1,40}>", "", snippet)) for snippet in snippets)
                commands = tuple(canonical(command.variables + command.words) for line in lines for command in line)
                yield Statement(file.path, row + 1, text, commands)
