"""How each command of a shell step ended. One exit status and one output have to be shared out among them."""

import re
from typing import Literal, NamedTuple

from agentlint.plugin.run import Observation
from agentlint.runs.commands.output_patterns import OutputSummary, shows_tests, summarise_output
from agentlint.runs.commands.programs import CHECKS, invocation_of, is_a_utility, is_one_test_file, is_the_projects_own
from agentlint.runs.commands.shell import Command

Result = Literal["passed", "failed", "broken", "unknown"]
SHORT_OUTPUT = 1500
MISUSE = ("command not found", "unknown subcommand", "no such script", "unknown option")


class CommandStatus(NamedTuple):
    """How one command ended. `failed` ran and found fault with the code; `broken` never got that far."""

    result: Result
    cause: str = ""


PASSED, UNKNOWN = CommandStatus("passed"), CommandStatus("unknown")


def results_of(commands: tuple[Command, ...], seen: Observation | None) -> list[CommandStatus]:
    """The status of each command of a line, from the line's one exit status and output."""
    if seen is None or (seen.is_error and seen.exit_code is None and not summarise_output(seen.text).fault):
        return [UNKNOWN] * len(commands)  # denied, cancelled or cut off
    statuses = _by_status(commands) if seen.exit_code == 0 else [UNKNOWN] * len(commands)
    purposes = purposes_of(commands, seen)
    suspects = [at for at, command in enumerate(commands) if not _only_looks(command)]
    if seen.exit_code == 0 and "test" not in purposes and all(statuses[at] is PASSED for at in suspects):
        return statuses
    summary = summarise_output(seen.text)
    culprit = _culprit(commands, suspects, purposes, seen, summary)
    if culprit is not None and not commands[culprit].conditional:
        was_masked = statuses[culprit] is not PASSED
        status = _failure(seen, summary, purposes[culprit], was_masked)
        if status is not None:
            if seen.exit_code and culprit:
                statuses[:culprit] = _by_status(commands[: culprit + 1])[:-1]
            statuses[culprit] = status
            return statuses
    checks = [at for at in suspects if purposes[at] in CHECKS | {"fix"} and not commands[at].conditional]
    for at in checks:
        says_so = summary.passed and not summary.failed and (len(checks) == 1 or purposes[at] == "test")
        is_quiet = purposes[at] in ("types", "lint", "build") and _was_silent(commands[at:], seen.text)
        if summary.ran_nothing and purposes[at] == "test":
            statuses[at] = UNKNOWN
        elif (says_so and not seen.exit_code) or (is_quiet and seen.exit_code == 0):
            statuses[at] = PASSED
    return statuses


def purposes_of(commands: tuple[Command, ...], seen: Observation | None) -> list[str]:
    """What each command is for.

    A project's script may have any name. If it alone can have printed a test summary, it runs the tests.
    """
    purposes = [invocation_of(command.words).purpose for command in commands]
    suspects = [at for at, command in enumerate(commands) if not _only_looks(command)]
    if seen and len(suspects) == 1 and not purposes[suspects[0]]:
        invocation = invocation_of(commands[suspects[0]].words)
        is_nameless = not invocation_of(invocation.launcher + invocation.name).purpose
        is_a_runner = is_the_projects_own(invocation) and not is_one_test_file(invocation.script)
        if is_nameless and is_a_runner and shows_tests(seen.text):
            purposes[suspects[0]] = "test"
    return purposes


def never_began(status: CommandStatus, purpose: str, seen: Observation | None) -> bool:
    """Whether a command failed before it could find fault with the code, even with an error that we do not know."""
    if status.result != "failed" or seen is None or not seen.text:
        return status.result == "broken"
    if purpose == "test":
        return not shows_tests(seen.text) and "assert" not in seen.text.lower()
    # Checkers keep status 1 for their findings.
    return (seen.exit_code or 0) > 1 and not summarise_output(seen.text).failed


def _was_silent(commands: tuple[Command, ...], output: str) -> bool:
    """Checkers say nothing when all is well. A script runner still echoes the script, after `$` or `>`."""
    is_unfiltered = all(command.words[0] in ("head", "tail") and not command.writes for command in commands[1:])
    lines = output.strip().splitlines()
    return is_unfiltered and not commands[0].writes and all(line[:2] in ("$ ", "> ", "") for line in lines)


def _only_looks(command: Command) -> bool:
    return is_a_utility(invocation_of(command.words))


def _by_status(commands: tuple[Command, ...]) -> list[CommandStatus]:
    """Which commands must have succeeded, given that the last one was reached and did."""
    statuses, is_required = [], True
    for at in reversed(range(len(commands))):
        command = commands[at]
        then = "&&" if at == len(commands) - 1 and command.then == ";" else command.then
        is_required = is_required and then in ("&&", "|")
        is_optional = command.conditional or (at > 0 and commands[at - 1].then == "||")
        statuses.append(PASSED if is_required and then == "&&" and not is_optional else UNKNOWN)
    return statuses[::-1]


def _culprit(
    commands: tuple[Command, ...], suspects: list[int], purposes: list[str], seen: Observation, summary: OutputSummary
) -> int | None:
    """The index of the command that made the line fail, if that can be told."""
    if summary.fault in MISUSE:
        named = set(re.findall(r"[\w.+-]+", summary.fault_line))
        named |= {re.sub(r"\.(?:exe|cmd|bat)$", "", name) for name in named}
        for at in range(len(commands)) if seen.exit_code else suspects:
            words = commands[at].words
            is_named = words[0].rpartition("/")[2] in named and words[0] not in ("bash", "sh", "zsh", "command")
            if is_named or (summary.fault != "command not found" and named.intersection(words[1:2])):
                return at
    if len(suspects) == 1:
        # `pytest && grep x log` can fail at the grep.
        is_last = all(command.then in ("|", ";") for command in commands[suspects[0] : -1])
        hides_status = commands[suspects[0]] is not commands[-1]
        return suspects[0] if summary.failed or summary.fault or (is_last and not hides_status) else None
    checks = [at for at in suspects if purposes[at] in CHECKS]
    return checks[0] if len(checks) == 1 and summary.failed else None


def _failure(seen: Observation, summary: OutputSummary, purpose: str, was_masked: bool) -> CommandStatus | None:
    has_failed = bool(seen.exit_code or seen.is_error)
    is_brief = len(seen.text) < SHORT_OUTPUT
    if summary.fault and not summary.passed and (has_failed or (was_masked and (is_brief or summary.failed))):
        return CommandStatus("broken", summary.fault)
    if has_failed or (summary.failed and purpose and (was_masked or purpose == "test")):
        return CommandStatus("failed")
    return None
