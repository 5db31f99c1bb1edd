"""Which command of a shell step each error belongs to. One output holds what all of them printed."""

from collections.abc import Sequence
from typing import NamedTuple

from agentlint.plugin.run import Observation
from agentlint.regenerate.evidence.errors import ErrorLine, errors_in, named_in
from agentlint.runs.commands.command_results import CommandStatus
from agentlint.runs.commands.effects import GIT_LOOKS, git_words
from agentlint.runs.commands.programs import Words, invocation_of, is_a_utility
from agentlint.runs.commands.shell import Command


class Blame(NamedTuple):
    error: ErrorLine
    at: int  # the command's place in its line
    named: Words  # its words that the error repeats
    is_sure: bool


def only_looks(words: Words) -> bool:
    """Whether a command prints what is there, so that an error in its output is most likely a file's text."""
    return is_a_utility(invocation_of(words)) or not GIT_LOOKS.isdisjoint(git_words(words)[:1])


def blames_in(commands: Sequence[Command], statuses: Sequence[CommandStatus], seen: Observation) -> list[Blame]:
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
        named = {at: named_in(error.text.removeprefix(error.program), commands[at].words) for at in candidates}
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


def _programs_of(words: Words) -> Words:
    return words[0].rpartition("/")[2], invocation_of(words).program


def _weight(error: ErrorLine, named: Words, words: Words) -> int:
    return 2 if error.speaker == "shell" and words[0] in named else int(bool(named))
