"""Whether today's guidance fits a task from the past: it may give the answer away, or name missing commands."""

import shlex
from collections.abc import Iterable
from functools import partial

from agentlint.base.text import one_line
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.harness.guidance import Snapshot, briefing_in, put_in_place
from agentlint.runs.commands.programs import PACKAGE_MANAGERS, Words, invocation_of
from agentlint.runs.conduct.rules import read_rules

PRESCRIBING = ("required-command", "command-after-edit", "only-command", "offered-command", "prefix")
NEEDED_FOR_WORK = ("test", "lint", "types", "check", "format", "build")
MOST_COMMANDS = 100


def searchable(files: Snapshot) -> dict[str, str]:
    return {path: one_line(content.decode(errors="replace")) for path, content in files.items()}


def leak_in(texts: dict[str, str], answer_marks: Iterable[str]) -> str:
    """Where `searchable` guidance holds a piece of a task's answer, in words."""
    return next((f"{path} has `{mark}`" for mark in answer_marks for path, text in texts.items() if mark in text), "")


def commands_that_cannot_run(env: TerminalEnv, task: object, files: Snapshot, load_as: str = "any") -> list[str]:
    """The checks and required commands whose program or target the task's sandbox lacks. None of them is run."""
    env.reset(options={"task": task, "prepare": partial(put_in_place, files)})
    assert env.workspace
    rules = (rule for rule in read_rules(briefing_in(env.workspace, load_as).text) if rule.kind in PRESCRIBING)
    named = {rule.subject: rule for rule in rules if not rule.subject.startswith("<")}
    commands = [one for one, rule in named.items() if rule.can_be_broken or _purpose(one) in NEEDED_FOR_WORK]
    commands = commands[:MOST_COMMANDS]
    probes = (f"{{ {_probe(_words(one))}; }} >/dev/null 2>&1 || echo {place}" for place, one in enumerate(commands))
    output = env.step("\n".join([*probes, "true"]))[0]["output"]
    return [commands[int(place)] for place in output.split() if place.isdigit()]


def _words(command: str) -> Words:
    words = command.split()
    start = next((at for at, word in enumerate(words) if "=" not in word), 0)
    return tuple(words[start:])


def _purpose(command: str) -> str:
    return invocation_of(_words(command)).purpose


def _probe(words: Words) -> str:
    invocation, probes = invocation_of(words), [["command", "-v", "--", words[0]]]
    is_plain = invocation.task and not any(word.startswith("-") for word in invocation.name)
    if invocation.script and not {"<", "$", "*"} & set(invocation.script):
        probes.append(["test", "-e", invocation.script])
    elif invocation.program == "make" and is_plain:
        probes.append(["grep", "-qswFe", invocation.task, "-e", "include", "Makefile", "makefile", "GNUmakefile"])
    elif invocation.program in PACKAGE_MANAGERS and "run" in invocation.name and is_plain:
        probes.append(["grep", "-qsF", f'"{invocation.task}"', "package.json"])
    return " && ".join(map(shlex.join, probes))
