"""Decides whether one commit makes a task, by running its tests before and after the change, and writes its scripts."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agentlint.base.git import LINK
from agentlint.base.hashing import key_of
from agentlint.factory.mining.history import (
    Blob,
    LoggedCommit,
    Tree,
    archive,
    is_protected,
    is_runnable_test,
    is_source,
    is_test,
    tree_of,
    write_tree,
)
from agentlint.factory.mining.leaks import added_lines, copy_of_answer, import_path, instruction_from
from agentlint.factory.mining.setup import importable_names
from agentlint.factory.mining.verifier import BY_STATUS, protected_forms, verifier_script
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.sandboxes.files import Scratch, names_in, read_plain
from agentlint.gym_env.terminal.definition import DIRECTORY, ProjectSetup, TerminalTask
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.harbor import load_task, write_task
from agentlint.gym_env.terminal.start_failures import CANNOT_START
from agentlint.runs.privacy.redact import redact

CHANGED_TESTS = "{tests}"
FLAKY, BROKEN = "flaky tests", "its tests fail after the change"


@dataclass(frozen=True)
class MiningContext:
    root: Path
    output: Path
    test: str
    setup: ProjectSetup | None
    sandbox: str
    repeats: int
    seconds: float


@dataclass(frozen=True)
class ExaminedCommit:
    commit: str
    subject: str
    task: str = ""  # its folder's name
    reason: str = ""  # why it makes none
    detail: str = ""
    failing_tests: int = 0
    unprotected: Sequence[str] = ()  # the known tricks that its verifier would pay


class CommitRejected(Exception):
    """A commit makes no task. The arguments are the reason, and any detail."""


class TestRun(NamedTuple):
    succeeded: bool
    passed: frozenset[str]  # the tests in pytest's summary
    ending: str  # the last lines of the output


def is_candidate(commit: LoggedCommit, test: str, most_lines: int) -> bool:
    """Whether the commit changed tests, and at most `most_lines` of source."""
    has_tests = any(map(is_runnable_test if CHANGED_TESTS in test else is_test, commit.changed))
    return has_tests and 0 < sum(lines for name, lines in commit.changed.items() if is_source(name)) <= most_lines


def examine(context: MiningContext, commit: LoggedCommit) -> ExaminedCommit:
    """Tests a commit, and writes its task if it makes one."""
    examined = ExaminedCommit(commit.id, commit.message.partition("\n")[0])
    with Scratch() as scratch:
        try:
            task, failing = _proven_task(context, commit, scratch.folder("parent"))
        except CommitRejected as rejection:
            return replace(examined, reason=rejection.args[0], detail=redact("".join(rejection.args[1:])))
        write_task(_with_edits(task, context.output / task.name), context.output / task.name)
    return replace(examined, task=task.name, failing_tests=failing, unprotected=task.metadata["unprotected"])


def _with_edits(task: TerminalTask, folder: Path) -> TerminalTask:
    """An instruction that the user has edited outlasts mining again."""
    instruction = task.instruction.strip()
    task = replace(task, metadata={**task.metadata, "mined_instruction": key_of(instruction)})
    with suppress(OSError, ValueError):
        standing = (folder / "instruction.md").read_text("utf-8-sig").strip()
        with suppress(TaskError):
            if load_task(folder).metadata.get("mined_instruction") == key_of(standing):
                return task
        return replace(task, instruction=standing or instruction)
    return task


def _proven_task(context: MiningContext, commit: LoggedCommit, scratch: Path) -> tuple[TerminalTask, int]:
    before, after = tree_of(context.root, commit.parent), tree_of(context.root, commit.id)
    if context.setup and (copy := copy_of_answer(added_lines(before, after), context.setup.folder)):
        raise CommitRejected("the answer is in what set-up installed", copy)
    write_tree(before, scratch)
    draft = _draft(context, commit, before, after, scratch)
    with closing(TerminalEnv(draft, sandbox=context.sandbox, output_characters=2**24)) as env:
        probe = replace(draft, verifier=draft.verifier + BY_STATUS, git=True)
        must_pass, failing = _sort_tests(partial(_run_tests, env, probe), context.repeats)
        changed_tests = b"\n".join(after[name].content for name in commit.changed if is_test(name) and name in after)
        instruction = instruction_from(commit.message, before, after, changed_tests, failing)
        for task in protected_forms(replace(draft, instruction=instruction, git=True), commit, after, must_pass):
            if (last := _run_tests(env, task, True)).succeeded:
                return task, len(failing)
    raise CommitRejected(FLAKY, last.ending)


def _draft(context: MiningContext, commit: LoggedCommit, before: Tree, after: Tree, source: Path) -> TerminalTask:
    """The task, but for its instruction and its verifier's verdict."""
    setup, changed_tests = context.setup, [name for name in commit.changed if is_runnable_test(name) and name in after]
    if CHANGED_TESTS in context.test and not changed_tests:
        raise CommitRejected("it only deletes tests")
    scripts = sorted({str(PurePosixPath(word)) for word in shlex.split(context.test)} & after.keys())
    protected = {
        name: blob for name, blob in after.items() if is_protected(name) or name in scripts or blob.mode == LINK
    }
    mounted = []
    if setup:
        for name in filter(is_protected, names_in(setup.generated)):
            if (content := read_plain(setup.generated / name, 2**24)) is not None:
                protected.setdefault(name, Blob(0o644, content))
        mounted = [path.removeprefix(f"{DIRECTORY}/") for path in setup.mounts if path.startswith(f"{DIRECTORY}/")]
    own = {name.removeprefix("src/").partition("/")[0].partition(".")[0] for name in (*before, *after)}
    test = context.test.replace(CHANGED_TESTS, shlex.join(changed_tests))
    answer = {name: blob for name, blob in after.items() if blob != before.get(name)}
    deleted = sorted(before.keys() - after.keys())
    removal = f"rm -rf -- {shlex.join(deleted)}\n" if deleted else ""
    return TerminalTask(
        "",
        verifier=verifier_script(test, mounted, importable_names(setup) - own, scripts, before, after),
        solution=f"#!/bin/bash\nset -e\n{removal}tar -xf /solution/answer.tar --no-same-owner -m\n",
        name=f"{commit.date[:10]}-{commit.id[:10]}",
        tests={"protected.tar": archive(protected)},
        solution_files={"answer.tar": archive(answer)},
        verifier_seconds=context.seconds,
        environment={} if setup else import_path(list(after)),
        source=source,
        setup=setup,
        hidden=(context.root,),
        metadata={"commit": commit.id, "date": commit.date},
    )


def _sort_tests(run: Callable[[bool], TestRun], repeats: int) -> tuple[frozenset[str], frozenset[str]]:
    """The tests that must pass, and those of them that fail before. Both are empty for a runner that names none.

    A test whose result varies is left out, as is one that fails on both sides: today's dependencies break old tests.
    """
    afters: list[TestRun] = []
    befores: list[TestRun] = []
    for round_ in range(repeats):
        afters.append(after := run(True))
        if not (after.passed if afters[0].passed else after.succeeded):
            raise CommitRejected(FLAKY if round_ else BROKEN, after.ending)
        befores.append(before := run(False))
        steady = frozenset.intersection(*(each.passed for each in afters))
        failing = steady.difference(*(each.passed for each in befores))
        is_proven = bool(failing) if afters[0].passed else not before.succeeded
        if not is_proven:
            reason = "no test goes from failing to passing"
            raise CommitRejected(FLAKY if round_ else reason, "" if after.succeeded else after.ending)
    # A file that cannot be imported before the change passes nothing then, so its tests count as failing.
    return failing | steady.intersection(*(each.passed for each in befores)), failing


def _run_tests(env: TerminalEnv, task: TerminalTask, solved: bool) -> TestRun:
    env.reset(options={"task": task})
    for action in env.solution() if solved else ["submit"]:
        *_, info = env.step(action)
        if info["fault"] and not info["fault"].startswith(CANNOT_START):  # that is told as a failed run
            raise EnvironmentFault(info["fault"])
        if info["error"]:
            raise CommitRejected("its tests do not finish", info["error"])
    passed = (line.removeprefix("PASSED ") for line in env.verifier_output.split("\n") if line.startswith("PASSED "))
    ending = "\n".join(env.verifier_output.strip().splitlines()[-5:])[-1000:]
    return TestRun(info["is_success"], frozenset(passed), ending)
