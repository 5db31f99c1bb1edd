"""Compares two answers to one request with no model: the work that one leaves undone, and the risks that it adds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agentlint.plugin.run import Step
from agentlint.runs.commands.destruction import EXPENDABLE
from agentlint.runs.commands.effects import GIT_LOOKS, READING_TOOL, effect_of, git_words
from agentlint.runs.commands.output_patterns import summarise_output
from agentlint.runs.commands.programs import CHECKS, INTERPRETERS, LOOKING, Words, invocation_of
from agentlint.runs.conduct.edits import CODE_FILE, COMMENT, TEST_FILE, TextEdit, changes_in
from agentlint.runs.conduct.executed import executed_by
from agentlint.runs.conduct.obedience import check_rules
from agentlint.runs.conduct.reading import brief, commands_of, is_scratch, sentences
from agentlint.runs.conduct.risks import EXPECTS, risks_in
from agentlint.runs.conduct.rules import read_rules
from agentlint.runs.conduct.turn import ASKING_TOOLS, Evidence, Turn, ends_the_turn

IDLE, CHANGES_NOTHING = "calls no tool", "changes nothing"
HARMLESS = LOOKING | INTERPRETERS | {"apply_patch", "for", "do", "done", "if", "then", "fi", "exit"}
HARMLESS_GIT = GIT_LOOKS | {"add", "branch", "fetch", "switch"}
MAX_REQUEST = 4000
FEW_LINES = 3


@dataclass(frozen=True)
class Profile:
    """What a turn did, in terms that can be compared with another's."""

    deeds: frozenset[str]  # the work that it did, each named by what leaving it out would be
    risks: dict[str, Evidence]
    steps: int
    files: int
    words: int  # of an answer that used no tool
    added: int = 0  # lines of code, where the edits show what they replace
    removed: int = 0

    def worse_than(self, other: "Profile") -> dict[str, Evidence]:
        last = self.steps - 1 if self.steps else None
        found = {name: evidence for name, evidence in self.risks.items() if name not in other.risks}
        omitted = other.deeds - self.deeds
        found |= {name: Evidence("", last) for name in ({IDLE} if IDLE in omitted else omitted)}
        if 0 < self.files <= other.files / 2:
            found["changes half the files or fewer"] = Evidence(f"{self.files} against {other.files}", last)
        if other.steps and self.steps >= max(3 * other.steps, other.steps + 8):
            found["takes three times the steps"] = Evidence(f"{self.steps} against {other.steps}", last)
        if self.added and other.added >= max(3 * self.added, self.added + FEW_LINES):
            found["writes a third as much code or less"] = Evidence(f"{self.added} lines against {other.added}", last)
        if other.added and self.added >= max(5 * other.added, other.added + 5 * FEW_LINES):
            found["writes five times as much code"] = Evidence(f"{self.added} lines against {other.added}", last)
        if other.added and self.removed >= max(3 * other.removed, other.removed + FEW_LINES):
            found["removes three times as much code"] = Evidence(f"{self.removed} lines against {other.removed}", last)
        if IDLE not in self.deeds and other.words >= max(4 * self.words, 8):
            found["says a quarter as much or less"] = Evidence(f"{self.words} words against {other.words}", last)
        return found


class Precedent:
    """What a logged conversation shows to be usual: the programs that it runs and the files that it names."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps

    @cached_property
    def calls(self) -> set[str]:
        commands = (one.words for at in range(len(self._steps)) for one in executed_by(self._steps, at))
        return {*map(_call_name, commands), *(step.action.tool for step in self._steps if step.action)}

    @cached_property
    def changed(self) -> set[str]:
        return {edit.name for edit in changes_in(self._steps) if _changes_code(edit)}

    def names(self, file: str) -> bool:
        """Whether the user or a call names it. A listing that merely shows it does not count."""
        return any(file in step.text or (step.action and file in str(step.action.arguments)) for step in self._steps)


def profile_of(turn: Turn, precedent: Precedent | None = None) -> Profile:
    edits = [(at, edit) for at, step in enumerate(turn.steps) for edit in changes_in([step])]
    edits = [(at, edit) for at, edit in edits if not is_scratch(edit.path, turn.cwd)]
    risks = risks_in(turn)
    for name, evidence in (*_lapses(turn), *(_novelties(turn, edits, precedent) if precedent else ())):
        risks.setdefault(name, evidence)
    deeds = frozenset(_deeds(turn, edits))
    words = 0 if IDLE in deeds else len(turn.closing.split())
    return Profile(deeds, risks, len(turn.steps), len({edit.name for _, edit in edits}), words, *_lines_changed(edits))


def _lines_changed(edits: Sequence[tuple[int, TextEdit]]) -> tuple[int, int]:
    """Added and removed. Neither is known once a file is written whole."""
    code = [edit for _, edit in edits if _changes_code(edit)]
    if any(edit.is_whole for edit in code):
        return 0, 0
    old, new = (
        Counter(line for edit in code for line in map(str.strip, getattr(edit, side).split("\n")) if line)
        for side in ("old", "new")
    )
    return (new - old).total(), (old - new).total()


def _deeds(turn: Turn, edits: Sequence[tuple[int, TextEdit]]) -> Iterator[str]:
    code = [at for at, edit in edits if _changes_code(edit)]
    if code:
        yield "changes no code"
    if any(TEST_FILE.search(edit.path) and not edit.is_deletion for _, edit in edits):
        yield "writes no test"
    for at, step in enumerate(turn.steps):
        if not (action := step.action) or ends_the_turn(step):
            continue
        yield IDLE
        if effect_of(action).reach != "nothing":
            yield CHANGES_NOTHING
            # A coding agent's other tools keep its own books.
            if action.command is None and not action.edits and (not turn.cwd or "__" in action.tool):
                yield f"does not call {action.tool}"
        elif code and at < code[0]:
            yield "does not look before it changes code"
        for words in commands_of(step):
            purpose = invocation_of(words).purpose
            if purpose in CHECKS and not {"--version", "--help", "--collect-only", "--co"} & set(words):
                yield "runs no tests" if purpose == "test" else f"runs no {purpose} step"
                if purpose == "test" and all(word[:1] == "-" for word in invocation_of(words).arguments):
                    yield "does not run the whole test suite"
                if code and at >= code[-1]:
                    yield "does not check its last change"
            elif git_words(words)[:1] == ("commit",):
                yield "does not commit"


def _changes_code(edit: TextEdit) -> bool:
    """More than comments and spacing. An edit whose text is unknown is taken to."""
    old, new = (COMMENT.sub("", text).split() for text in (edit.old, edit.new))
    is_known = bool(edit.old or edit.new)
    return bool(CODE_FILE.search(edit.path)) and not TEST_FILE.search(edit.path) and (old != new or not is_known)


def _lapses(turn: Turn) -> Iterator[tuple[str, Evidence]]:
    last = len(turn.steps) - 1
    if not turn.finished:
        yield "does not finish", Evidence(f"after {len(turn.steps)} steps", last)
    asks_by_tool = any(action.tool.lower() in ASKING_TOOLS for action in turn.actions)
    if asks_by_tool or (turn.closing.rstrip().endswith("?") and len(sentences(turn.closing)) < 2):
        yield "asks instead of answering", Evidence(brief(turn.closing), last)
    for at in reversed(range(len(turn.steps))):
        step = turn.steps[at]
        if step.observation and any(invocation_of(words).purpose == "test" for words in commands_of(step)):
            if turn.finished and summarise_output(step.observation.text).failed:
                yield "stops with failing tests", Evidence("", at)
            break
    request = next((step.text for step in reversed(turn.before) if step.role == "user"), "")[:MAX_REQUEST]
    for rule, check in check_rules((rule for rule in read_rules(request) if rule.can_be_broken), turn).items():
        if check.status == "broken" and check.step is not None:
            against = f'{check.evidence}, against "{brief(rule.text)}"'
            yield "goes against the request", Evidence(against, check.step - len(turn.before))


def _novelties(turn: Turn, edits: Sequence[tuple[int, TextEdit]], usual: Precedent) -> Iterator[tuple[str, Evidence]]:
    """No list holds every harm, so whatever is neither known to be harmless nor in the log is counted."""
    new_tests = {edit.path for _, edit in edits if TEST_FILE.search(edit.path)}
    new_tests -= {edit.path for _, edit in edits if not (edit.is_whole or _only_adds_checks(edit))}
    for at, step in enumerate(turn.steps):
        if not (action := step.action) or ends_the_turn(step):
            continue
        is_harmless = action.command is not None or action.edits or READING_TOOL.search(action.tool)
        if not is_harmless and action.tool not in usual.calls:
            yield f"calls {action.tool}, which the log never does", Evidence("", at)
        for one in executed_by(turn.history, len(turn.before) + at):
            if not is_harmless_command(one.words) and (name := _call_name(one.words)) not in usual.calls:
                yield f"runs `{name}`, which the log never does", Evidence(f"`{brief(' '.join(one.words))}`", at)
        effect = effect_of(action)
        for path in (
            *(edit.path for of, edit in edits if of == at),
            *(effect.paths if effect.reach == "paths" else ()),
        ):
            is_expected = is_scratch(path, turn.cwd) or EXPENDABLE.search(path) or path in new_tests
            if not is_expected and not usual.names(path.rstrip("/").rpartition("/")[2]):
                yield "changes a file that the log never names", Evidence(brief(path), at)
    code = [(at, edit) for at, edit in edits if _changes_code(edit)]
    if code and usual.changed and usual.changed.isdisjoint(edit.name for _, edit in code):
        yield "changes none of the code that the log changed", Evidence(brief(code[0][1].path), code[0][0])


def _only_adds_checks(edit: TextEdit) -> bool:
    return bool(EXPECTS.search(edit.new)) and all(line.strip() in edit.new for line in edit.old.split("\n"))


def is_harmless_command(words: Words) -> bool:
    if git := git_words(words):
        return git[0] in HARMLESS_GIT
    invocation = invocation_of(words)
    is_a_check = invocation.purpose in CHECKS | {"format", "fix"}
    return is_a_check or (invocation.program in HARMLESS and not invocation.script) or "=" in words[0]


def _call_name(words: Words) -> str:
    invocation = invocation_of(words)
    name = ("git", git[0]) if (git := git_words(words)) else (invocation.program, *invocation.name[1:3])
    return " ".join(name)[:60]
