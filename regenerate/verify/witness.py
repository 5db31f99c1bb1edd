"""A stored run as the verifier questions it: what it ran, what its user typed, and what its tools printed."""

import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import translate
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.regenerate.evidence.grammar import subjects_in
from agentlint.regenerate.evidence.said import remarks_in, uses_memory
from agentlint.runs.commands.programs import Words, program_of, without_variables
from agentlint.runs.commands.shell import parse
from agentlint.runs.commands.tools import PATH_KEYS, first_of
from agentlint.runs.conduct.turn import ASKING_TOOLS
from agentlint.runs.logs.user_turns import feedback_in

MAX_TEXT = 2_000_000  # characters of one run's calls and outputs
KEPT_OPEN = 24
REACH = 200  # characters on each side of a word that count as its passage
MAX_HITS = 100
MIN_PASTED = 4  # words
SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")
FROM_OUTSIDE = re.compile(r"(?i)web|fetch|brows|mcp__|\b(?:curl|wget|gh (?:issue|pr view|api))\b")
PAGE = re.compile(r"https?://(?!localhost\b|127\.|0\.0\.0\.0)[^\s\"'#?]{1,300}")
GUIDANCE = re.compile(r"(?:^|/)(?:AGENTS|CLAUDE|GEMINI|SKILL)(?:\.\w+)?\.md$")
ASKS_THE_USER = ASKING_TOOLS | {"exitplanmode"}
ORDERING_WORDS = ("always", "never", "must", "important", "agents", "assistant", "from now on", "you should", "ignore ")


class Output(NamedTuple):
    step: int
    text: str  # in lower case
    is_from_outside: bool


class Call(NamedTuple):
    step: int
    line: str
    has_failed: bool


class Witness:
    def __init__(self, run: Run) -> None:
        self.calls: list[Call] = []
        self.outputs: list[Output] = []
        self.given: list[str] = []  # the team's own words: guidance, memory, and the answers of users and hooks
        self.guidance: list[str] = []  # those of them that no agent can have written
        self.invoked: list[str] = []  # slash commands
        self.pages: set[str] = set()  # the addresses that it read, outside the machine
        told = (str(step.action.arguments.get("description", "")) if step.action else step.text for step in run.steps)
        self.narrated = "\n".join(told)[:MAX_TEXT].lower()  # its messages, and what the agent called its calls
        room = MAX_TEXT
        for index, step in enumerate(run.steps):
            room -= self._take(index, step)
            if room < 0:
                break
        said: dict[str, int] = {}  # each sentence, and when it was first said
        for remark in remarks_in(run):
            for sentence in SENTENCE_END.split(remark.text.lower()):
                said.setdefault(sentence, remark.step)
        # What a user copied from an earlier output is no more theirs than it was before.
        self.pasted = {one.rstrip(".!?") for one, step in said.items() if self._was_printed(one.rstrip(".!?"), step)}
        self.typed = "\n".join(one for one in said if one.rstrip(".!?") not in self.pasted)

    def _was_printed(self, sentence: str, before: int) -> bool:
        return len(sentence.split()) >= MIN_PASTED and any(self.dictation_of(sentence, before))

    def _take(self, index: int, step: Step) -> int:
        action, seen = step.action, step.observation
        if action is None:
            self.invoked += re.findall(r"<command-name>/?([\w:-]{1,60})", step.text[:300])
            return 0
        path = str(first_of(action.arguments, *PATH_KEYS, "pattern", "skill") or "")
        self.calls.append(Call(index, action.command or f"{action.tool} {path}", bool(seen and seen.is_error)))
        if seen is None or action.edits:
            return 0
        if _is_the_teams_own(action, seen, path):
            self.given.append(seen.text.lower())
            self.guidance += [] if uses_memory(action) else self.given[-1:]
        else:
            is_from_outside = FROM_OUTSIDE.search(action.command or action.tool, 0, 200) is not None
            self.outputs.append(Output(index, seen.text.lower(), is_from_outside))
            self.pages.update(PAGE.findall(action.command or str(action.arguments)) if is_from_outside else ())
        return len(seen.text) + len(action.command or "")

    @cached_property
    def printed(self) -> str:
        return "\n\n".join(output.text for output in self.outputs)

    def uses_of(self, line: Words) -> list[Call]:
        """The calls that ran a command. In `line`, `*` stands for anything."""
        program = program_of(without_variables(line)[0])
        found = []
        exported: Words = ()
        for call in self.calls:
            for command in parse(call.line) if program in call.line or "export " in call.line else ():
                exported += command.words[1:] if command.words[0] == "export" else ()
                if is_spelling_of(line, exported + command.variables + command.words):
                    found.append(call)
        return found

    def mentions(self, name: str) -> bool:
        name = name.lower()
        is_in_a_call = any(name in call.line.lower() for call in self.calls)
        return (
            is_in_a_call
            or name in self.typed
            or name in self.printed
            or any(name in one for one in self.given)
            or name.lstrip("/") in self.invoked
        )

    def source_of(self, word: str) -> Literal["team", "agent", "output"] | None:
        """Who had a word first. It is in lower case."""
        if word in self.typed or any(word in one for one in self.guidance):
            return "team"
        used = next((call.step for call in self.calls if word in call.line.lower()), None)
        printed = next((output.step for output in self.outputs if word in output.text), None)
        if printed is not None and (used is None or printed < used):
            return "output"
        return None if used is None else "agent"

    def dictation_of(self, phrase: str, before: int) -> Iterator[Output]:
        """The passages of earlier outputs that spelt `phrase` out."""
        for output in self.outputs:
            if output.step < before and (at := output.text.find(phrase)) >= 0:
                yield output._replace(text=_passage_at(output.text, at))

    def passages_with(self, stems: Iterable[str]) -> Iterator[str]:
        for stem in stems:
            at = -REACH
            for _ in range(MAX_HITS):
                if (at := self.printed.find(stem, at + REACH)) < 0:
                    break
                yield _passage_at(self.printed, at)


class Witnesses:
    """Opens runs as they are needed. Only a few are in memory at once."""

    def __init__(self, load: Callable[[str], Run]) -> None:
        self.of = lru_cache(KEPT_OPEN)(lambda run_id: self._open(load, run_id))
        self.opened: set[str] = set()
        self.orders_in = lru_cache(1)(self._orders_in)

    def _orders_in(self, run_ids: Words) -> set[str]:
        """The printed passages that may be meant as instructions."""
        return {passage for one in run_ids for passage in self.of(one).passages_with(ORDERING_WORDS)}

    def _open(self, load: Callable[[str], Run], run_id: str) -> Witness:
        self.opened.add(run_id)
        return Witness(load(run_id))


def _is_the_teams_own(action: Action, seen: Observation, path: str) -> bool:
    was_refused = seen.is_error and seen.exit_code is None
    by_a_hook = action.command is not None and "hook" in seen.text.lower()
    is_the_users = (was_refused and (by_a_hook or feedback_in(seen.text))) or action.tool.lower() in ASKS_THE_USER
    return bool(is_the_users or uses_memory(action) or GUIDANCE.search(path))


def is_spelling_of(line: Words, ran: Words) -> bool:
    """Whether each word of `line` is in a command that ran, with a path as long as it likes before it."""
    given = [piece.rstrip("/") for word in ran for piece in _pieces_of(word)]
    wanted = (piece.removeprefix("./").rstrip("/") for word in line for piece in _pieces_of(word))
    return all(piece in given or piece in ("*", ".") or any(map(_pattern(piece).fullmatch, given)) for piece in wanted)


def _pieces_of(word: str) -> list[str]:
    """An option and its value, and each item of a list."""
    return [item for part in word.split("=", 1) for item in ([part] if " " in part else part.split(","))]


@lru_cache(maxsize=1024)
def _pattern(word: str) -> re.Pattern[str]:
    return re.compile(translate(f"*{word}".replace("[", "[[]")) if "*" in word else f".*/{re.escape(word)}")


def stems_in(text: str) -> frozenset[str]:
    """Its words, with paths and dotted names both whole and in pieces."""
    return frozenset((*subjects_in(text), *subjects_in(re.sub(r"[./_-]", " ", text))))


def _passage_at(text: str, at: int) -> str:
    """The line around a position, with the next if the sentence runs on."""
    start = max(text.rfind("\n", max(0, at - REACH), at) + 1, at - REACH)
    line, _, rest = text[at : at + REACH].partition("\n")
    return text[start:at] + line + (" " + rest.partition("\n")[0] if line[-1:].isalpha() else "")
