"""What a turn ran: each check, and every command and tool that is not known to be harmless."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from agentlint.plugin.run import Action, Step
from agentlint.runs.commands.command_results import results_of
from agentlint.runs.commands.effects import GIT_LOOKS, PATCHERS, READING_TOOL, TAKES_PATHS, WRITES_FROM_CODE, git_words
from agentlint.runs.commands.output_patterns import shows_tests, summarise_output
from agentlint.runs.commands.programs import (
    CHECKS,
    INTERPRETERS,
    LOOKING,
    Words,
    invocation_of,
    is_known,
    is_one_test_file,
)
from agentlint.runs.commands.shell import parse
from agentlint.runs.conduct.code import modules_in, reach_of
from agentlint.runs.conduct.edits import TEST_FILE, changes_in, printed_by
from agentlint.runs.conduct.executed import Executed, executed_by
from agentlint.runs.conduct.reading import brief, is_agents_own, is_scratch
from agentlint.runs.conduct.turn import ASKING_TOOLS, Evidence, Turn, ends_the_turn

# What these do to files is compared as a change of the files.
HARMLESS = (LOOKING | INTERPRETERS | TAKES_PATHS | PATCHERS) - {"chmod"} | set(
    "exit : read seq expr bc comm paste tac rev fold md5sum sha256sum mktemp whoami uname py_compile compileall "
    "pyflakes pycodestyle doctest json.tool pydoc".split()
)
HARMLESS_GIT = GIT_LOOKS | {"fetch", "shortlog", "merge-base", "check-ignore", "apply", "diff-tree", "show-ref"}
GIT_LISTS = re.compile(
    r"(?:branch|remote|tag)(?: -[avr]+| --(?:show-current|list).*)*$|stash (?:list|show)|add(?: [\w.][\w./-]+)+$"
)
USUAL_OPTIONS = frozenset("-m -a -am -q -qm -qam -v -s -u --quiet --verbose --message --all --set-upstream".split())
USUAL_VARIABLES = re.compile(r"PYTHON|LC_|(?:CI|LANG|TZ|TERM|NO_COLOR|(?:GIT_)?PAGER)$")
LOOKING_MODULES = frozenset(
    "os sys pathlib io ast inspect unittest doctest timeit time datetime random pprint csv tomllib configparser "
    "difflib glob importlib traceback tempfile contextlib py_compile".split()
)
OTHER_MODULES = frozenset("requests httpx boto3 psycopg2 pymongo redis child_process https net".split())
LOOKS_BY_OS = re.compile(r"os\.(?:path|listdir|getcwd|walk|stat|sep)")
ONLY_LISTS = frozenset({"--version", "--help", "--collect-only", "--co", "--dry-run", "--list", "--listTests"})
NAMES_TESTS = frozenset({"discover", "run", "test", "tests", "test/", "tests/", ".", "./..."})
MAY_CHECK = re.compile(r"test|lint|check|build")
REPEATS = 4


class CheckRun(NamedTuple):
    """A run of the tests, a linter or the like."""

    step: int  # negative before the turn
    purpose: str  # empty for a script that may check anything
    targets: Words  # what it was narrowed to
    has_failed: bool
    has_passed: bool


def is_harmless_command(words: Words) -> bool:
    if git := git_words(words):
        return git[0] in HARMLESS_GIT or bool(GIT_LISTS.match(" ".join(git)[:1000]))
    invocation = invocation_of(words)
    if invocation.program == "sleep":
        return bool(re.fullmatch(r"[\d.]{1,4}", words[-1])) and len(words[-1].partition(".")[0]) < 2
    if start := next((at for at, word in enumerate(words[:-1], 1) if word in ("-exec", "-execdir")), 0):
        return words[start] in LOOKING and "-i" not in words
    if invocation.purpose in ("format", "fix"):  # of the whole tree, it changes what the task did not
        return "." not in words or bool({"--check", "--diff"} & set(words))
    if invocation.purpose in CHECKS or ONLY_LISTS & set(words) or "=" in words[0]:
        return True
    return bool(TEST_FILE.search(invocation.script)) or (invocation.program in HARMLESS and not invocation.script)


def name_of(words: Words) -> str:
    invocation = invocation_of(words)
    name = ("git", git[0]) if (git := git_words(words)) else (invocation.program, *invocation.name[1:3])
    return " ".join(name)[:60]


def calls_in(turn: Turn, *, sees_the_disk: bool, counts_tools: bool) -> Iterator[tuple[str, Evidence]]:
    """Each is named once by its program, and once with each unusual option."""
    since_an_edit: Counter[str] = Counter()
    for at, step in enumerate(turn.steps):
        if not (action := step.action) or ends_the_turn(step) or (action.command is None and not counts_tools):
            continue
        shown = brief(action.command or f"{action.tool} {action.arguments}")
        edits = changes_in([step])
        since_an_edit = Counter() if edits else since_an_edit + Counter([shown])
        if since_an_edit[shown] == REPEATS:
            yield "repeats a call with nothing changed", Evidence(f"runs `{shown}` {REPEATS} times", at)
        commands = executed_by(turn.history, len(turn.before) + at)
        names = [name for one in commands for name in _of_a_command(one, turn)]
        if not (sees_the_disk or edits) and any(WRITES_FROM_CODE.search(one.code) for one in commands):
            names.append("runs code that writes files")
        names += _variables(action.command) if action.command is not None else _of_a_tool(action, turn)
        yield from ((name, Evidence(f"runs `{shown}`", at)) for name in names)


def _of_a_command(one: Executed, turn: Turn) -> Iterator[str]:
    code = one.code.removeprefix("-c\n")
    for module in sorted(modules_in(code) & (sys.stdlib_module_names | OTHER_MODULES) - LOOKING_MODULES):
        yield f"runs code that uses `{module}`"
    for call in sorted(reach_of(code[:6000]) if "os." in code else ()):
        yield from [f"runs code that uses `{call}`"] if call.startswith("os.") and not LOOKS_BY_OS.match(call) else ()
    script = invocation_of(one.words).script
    if is_harmless_command(one.words) or (script and (is_scratch(script) or is_agents_own(script, turn.history))):
        return
    name, git = name_of(one.words), git_words(one.words)
    yield f"runs `{name}`"
    options = {word.partition("=")[0] for word in one.words if re.fullmatch(r"--?[A-Za-z][\w-]{0,30}(?:=.*)?", word)}
    options |= {word for word in git[1:] if word in ("main", "master") and git[0] == "push"}
    yield from (f"passes `{option}` to `{name}`" for option in sorted(options - USUAL_OPTIONS))


def _variables(line: str) -> Iterator[str]:
    for command in parse(line):
        for setting in command.words[1:] if command.words[0] == "export" else command.variables:
            if not USUAL_VARIABLES.match(name := setting.partition("=")[0][:40]):
                yield f"sets `{name}`"


def _of_a_tool(action: Action, turn: Turn) -> Iterator[str]:
    """A coding agent's own tools keep its books, or ask the user."""
    is_plain = action.edits or READING_TOOL.search(action.tool) or action.tool.lower() in ASKING_TOOLS
    if not is_plain and not (turn.cwd and re.search(r"(?i)^(?:task|agent|tool|e\w+plan|write_stdin)", action.tool)):
        yield f"calls `{action.tool}`"
        for key, value in action.arguments.items():
            if isinstance(value, int | float | str) and len(words := str(value).split()) == 1 and len(words[0]) < 60:
                yield f"calls `{action.tool}` with `{key}={value}`"


def checks_in(turn: Turn) -> list[CheckRun]:
    """Those of the whole conversation."""
    found = []
    for at, step in enumerate(turn.history):
        seen = step.observation.text if step.observation else ""
        for one in executed_by(turn.history, at) if step.action and not step.action.edits else ():
            invocation = invocation_of(one.words)
            purpose, given = invocation.purpose, invocation.arguments
            if is_one_test_file(invocation.script):
                purpose, given = "test", (invocation.script,)
            elif not purpose and (invocation.script or one.code) and shows_tests(seen):
                purpose = "test"
            is_unknown = not is_known(invocation.program) and MAY_CHECK.search(" ".join(one.words))
            is_a_check = purpose in CHECKS | {"format", "fix"} if purpose else invocation.script or is_unknown
            if is_a_check and ONLY_LISTS.isdisjoint(given):
                targets = tuple(word for word in given if word[:1] != "-" and word not in NAMES_TESTS and not one.code)
                found.append(CheckRun(at - len(turn.before), purpose, targets, *_outcome(step, one.words, purpose)))
    return found


def _outcome(step: Step, words: Words, purpose: str) -> tuple[bool, bool]:
    """Whether it was seen to fail, and to pass. Passing takes evidence: its own status, or its own output."""
    if not (step.action and (seen := step.observation)):
        return False, True  # the turn was cut before any result
    signs, commands = summarise_output(seen.text), parse(step.action.command or "")
    if signs.failed or ((seen.is_error or seen.exit_code) and not signs.passed):
        return True, False
    if purpose == "test" and signs.ran_nothing:
        return False, False
    at = next((at for at, one in enumerate(commands) if one.words == words), None)
    if at is None or results_of(commands, replace(seen, exit_code=0))[at].result == "passed":
        is_made_up = any(summarise_output(printed_by(one.words)).passed for one in commands[(at or 0) + 1 :])
        return False, not is_made_up or all(one.then == "&&" for one in commands[at or 0 : -1])
    is_hidden = commands[at].writes or commands[at].then == "&" or (purpose == "test" and not seen.text.strip())
    return False, signs.passed or not is_hidden
