"""How each command of a shell step ended, going by its errors as well as its status. One output holds them all."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from agentlint.plugin.run import Observation
from agentlint.regenerate.evidence.errors import MAX_LINE, ErrorLine, errors_in, lines_of, named_in, normalised
from agentlint.runs.commands.command_results import UNKNOWN, CommandStatus, Result, never_began, purposes_of, results_of
from agentlint.runs.commands.effects import GIT_LOOKS, git_words
from agentlint.runs.commands.output_patterns import summarise_output
from agentlint.runs.commands.programs import Words, invocation_of, is_a_utility
from agentlint.runs.commands.shell import WRAPPERS, Command

MAX_USAGE = 4000  # characters that a program prints when it rejects its arguments
NOT_FOUND = 127  # the shell's status, in any language
# A call that has no exit status may also have been cancelled, or have run out of time.
REFUSES = re.compile(r"(?i)\b(?:hook|denied|blocked|not (?:allowed|permitted)|reject(?:ed)?|forbidden|policy)\b")


class Blame(NamedTuple):
    error: ErrorLine
    at: int  # the command's place in its line
    named: Words  # its words that the error repeats
    is_sure: bool


class Verdict(NamedTuple):
    """How one command ended. `TracedCommand` says what the fields mean."""

    result: Result
    cause: str
    never_began: bool
    worked: bool
    error: str = ""
    named: Words = ()
    is_misused: bool = False


class StepEnding:
    """What a shell step's status and output say of each of its commands."""

    def __init__(self, commands: tuple[Command, ...], seen: Observation | None) -> None:
        self._commands, self._seen = commands, seen
        self._statuses, self.purposes = results_of(commands, seen), purposes_of(commands, seen)
        self.refusal = _refusal_in(seen)
        self._blames = _blames_in(commands, self._statuses, seen) if seen and not self.refusal else []

    def blames_of(self, at: int) -> list[Blame]:
        return [blame for blame in self._blames if blame.at == at]

    def harmless_errors(self) -> list[str]:
        """The errors that passing tests printed, normalised. They say nothing when a test fails."""
        tests = [status for status, purpose in zip(self._statuses, self.purposes, strict=True) if purpose == "test"]
        if not (self._seen and tests) or self._blames or any(status.result != "passed" for status in tests):
            return []
        return [
            normalised(error.text) for error in errors_in(self._seen.text, (), has_failed=False, may_have_failed=True)
        ]

    def verdict_on(self, at: int) -> Verdict:
        status, seen, purpose = self._statuses[at], self._seen, self.purposes[at]
        if seen is None or status.result == "passed":
            return Verdict(*status, never_began=False, worked=seen is not None)
        if blames := self.blames_of(at):
            return _blamed(self._commands[at].words, status, purpose, blames, seen)
        if status.result == "broken" and seen.exit_code == 0:  # a warning had a fault's words
            status = UNKNOWN
        worked = status.result == "unknown" and self._is_quiet(seen, purpose)
        return Verdict(*status, never_began(status, purpose, seen), worked)

    def _is_quiet(self, seen: Observation, purpose: str) -> bool:
        """Whether nothing speaks against a command. Another's error may be its own, or have kept it from running."""
        spoiling = (
            one.error.speaker == "shell" or not only_looks(self._commands[one.at].words) for one in self._blames
        )
        if seen.is_error or seen.exit_code or any(spoiling):
            return False
        return not (purpose and ((summary := summarise_output(seen.text)).failed or summary.ran_nothing))


def only_looks(words: Words) -> bool:
    """Whether a command prints what is there, so that an error in its output is most likely a file's text."""
    return is_a_utility(invocation_of(words)) or not GIT_LOOKS.isdisjoint(git_words(words)[:1])


def _blames_in(commands: Sequence[Command], statuses: Sequence[CommandStatus], seen: Observation) -> list[Blame]:
    """Each error of a step, with the command that it points to."""
    doubtful = [at for at, status in enumerate(statuses) if status.result != "passed"]
    if not doubtful:
        return []
    suspects = [at for at in doubtful if not only_looks(commands[at].words)]
    programs = [_programs_of(command.words) for command in commands]
    has_failed = bool(seen.exit_code) or any(statuses[at].result == "failed" for at in doubtful)
    # `git diff` fails in its own words, but passes with those of any file.
    is_open = bool(suspects) or (has_failed and any(git_words(commands[at].words) for at in doubtful))
    names = [name for at in doubtful for name in programs[at]]
    blames = []
    for error in errors_in(seen.text, names, has_failed=has_failed, may_have_failed=is_open):
        candidates = [at for at in doubtful if error.program in programs[at]] if error.program else doubtful
        # The parser leaves out `timeout` and its like, which the shell may lack.
        unseen = tuple(WRAPPERS) if error.speaker == "shell" else ()
        text = error.text.removeprefix(error.program)
        named = {at: named_in(text, commands[at].words + (unseen if at in suspects else ())) for at in candidates}
        if error.speaker == "program" and not error.program and suspects:
            candidates = suspects
        failed = [at for at in candidates if statuses[at].result != "unknown"]
        # The shell names what it could not run. A program's message may share a word with any command.
        weights = {at: (_weight(error, named[at], commands[at].words), at in failed, at) for at in candidates}
        at = max(candidates, key=weights.__getitem__)
        is_sure = len(candidates) == 1 or failed == [at] or weights[at][0] > 0
        if error.speaker == "shell" and not named[at] and not is_sure:
            continue
        blames.append(Blame(error, at, named[at], is_sure))
    return blames


def _blamed(words: Words, status: CommandStatus, purpose: str, blames: list[Blame], seen: Observation) -> Verdict:
    summary, program = summarise_output(seen.text), invocation_of(words).name[0]
    named = tuple(dict.fromkeys(word[:MAX_LINE] for blame in blames for word in blame.named))
    is_by_the_shell = any(blame.error.speaker == "shell" and words[0] in blame.named for blame in blames)
    # A program that repeats an option in its error, or quotes an operand, has not got past its arguments.
    said = " ".join(blame.error.text for blame in blames)
    own = (word for word in named if "/" not in word and word != program)
    is_rejected = any(word.startswith("-") or f"'{word}'" in said or f'"{word}"' in said for word in own)
    is_misused = is_by_the_shell or (is_rejected and len(seen.text) < MAX_USAGE and not summary.tests_ran)
    if is_by_the_shell and seen.exit_code == NOT_FOUND and "/" not in words[0]:
        status = CommandStatus("broken", "command not found")
    elif status.result == "unknown" and any(blame.is_sure for blame in blames):
        status = CommandStatus("broken" if summary.fault else "failed", summary.fault)
    error = normalised(blames[0].error.text, blames[0].named)
    return Verdict(*status, is_misused or never_began(status, purpose, seen), False, error, named, is_misused)


def _refusal_in(seen: Observation | None) -> str:
    """The harness's reason for not running a call, if it did not."""
    if seen is None or not seen.is_error or seen.exit_code is not None:
        return ""
    opening = " ".join(lines_of(seen.text[:MAX_LINE]))
    return sys.intern(opening) if REFUSES.search(opening) and not summarise_output(opening).fault else ""


def _programs_of(words: Words) -> Words:
    return words[0].rpartition("/")[2], invocation_of(words).program


def _weight(error: ErrorLine, named: Words, words: Words) -> int:
    return 2 if error.speaker == "shell" and words[0] in named else int(bool(named))
