"""Decides whether one commit makes a task, by running its tests before and after the change, and writes its scripts."""

import shlex
import time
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
from agentlint.factory.mining.instruction import Change
from agentlint.factory.mining.leaks import added_lines, copy_of_answer, import_path
from agentlint.factory.mining.setup import importable_names
from agentlint.factory.mining.verifier import BY_STATUS, protected_forms, verifier_script, with_tests_apart
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.sandboxes.files import Scratch, names_in, read_plain, remove
from agentlint.gym_env.terminal.definition import DIRECTORY, ProjectSetup, TerminalTask
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.harbor import load_task, write_task
from agentlint.gym_env.terminal.start_failures import CANNOT_START
from agentlint.harness.report.progress import still_working
from agentlint.runs.privacy.redact import redact

CHANGED_TESTS = "{tests}"
FLAKY, BROKEN = "flaky tests", "its tests fail after the change"
TOO_SLOW, HANGS = "its tests do not finish", "its tests hang before the change"
DICTATED, UNSTATED = "its subject dictates the change", "its tests demand what its message does not state"
# Tests that take this much longer before the change than after it, plus this many seconds, are taken to hang.
SLOWER, SPARE_SECONDS = 5, 15


@dataclass(frozen=True)
class MiningContext:
    root: Path
    output: Path
    test: str
    setup: ProjectSetup | None
    sandbox: str
    repeats: int
    seconds: float
    hides_tests: bool = False


@dataclass(frozen=True)
class ExaminedCommit:
    commit: str
    subject: str
    task: str = ""  # its folder's name
    reason: str = ""  # why it makes none
    detail: str = ""
    failing_tests: int = 0
    unprotected: Sequence[str] = ()  # the known tricks that its verifier would pay
    shows_tests: str = ""  # why the agent is given them, if it is
    slowest: float = 0  # seconds, of one run of its tests
    timeout: float = 0  # that it was examined under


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
    examined = ExaminedCommit(commit.id, commit.message.partition("\n")[0], timeout=context.seconds)
    folder, tester = context.output / _name_of(commit), _Tester()
    doing = f"Still testing {commit.id[:10]}. One run of its tests may take {context.seconds:g} s (--timeout)"
    with Scratch() as scratch, still_working(doing):
        try:
            task, failing = _proven_task(context, commit, scratch.folder("parent"), tester)
        except CommitRejected as rejection:
            if rejection.args[0] in (DICTATED, UNSTATED) and _is_as_mined(folder):
                remove(folder)  # from mining on other terms
            detail = redact("".join(rejection.args[1:]))
            return replace(examined, reason=rejection.args[0], detail=detail, slowest=tester.slowest)
        write_task(_with_edits(task, folder), folder)
    facts = {name: task.metadata[name] for name in ("unprotected", "shows_tests")}
    return replace(examined, task=task.name, failing_tests=failing, slowest=tester.slowest, **facts)


def _name_of(commit: LoggedCommit) -> str:
    return f"{commit.date[:10]}-{commit.id[:10]}"


def _is_as_mined(folder: Path) -> bool:
    with suppress(TaskError):
        task = load_task(folder)
        return bool(task.metadata.get("mined_instruction") == key_of(task.instruction.strip()))
    return False


def _with_edits(task: TerminalTask, folder: Path) -> TerminalTask:
    """An instruction that the user has edited outlasts mining again."""
    instruction = task.instruction.strip()
    task = replace(task, metadata={**task.metadata, "mined_instruction": key_of(instruction)})
    with suppress(OSError, ValueError):
        standing = (folder / "instruction.md").read_text("utf-8-sig").strip()
        return task if _is_as_mined(folder) else replace(task, instruction=standing or instruction)
    return task


def _proven_task(
    context: MiningContext, commit: LoggedCommit, scratch: Path, tester: "_Tester"
) -> tuple[TerminalTask, int]:
    before, after = tree_of(context.root, commit.parent), tree_of(context.root, commit.id)
    if (change := Change(before, after)).is_dictated_by(commit.message):
        raise CommitRejected(DICTATED)
    if context.setup and (copy := copy_of_answer(added_lines(before, after), context.setup.folder)):
        raise CommitRejected("the answer is in what set-up installed", copy)
    write_tree(before, scratch)
    draft = _draft(context, commit, before, after, scratch)
    with closing(TerminalEnv(draft, sandbox=context.sandbox, output_characters=2**24)) as env:
        probe = replace(draft, verifier=draft.verifier + BY_STATUS, git=True)
        must_pass, failing = _sort_tests(partial(tester.run, env, probe), context.repeats)
        instruction, unstated = change.wording(commit.message, failing)
        if unstated and context.hides_tests:
            raise CommitRejected(UNSTATED, unstated)
        if unstated:
            remove(scratch)
            shown = {name: after[name] for name in change.tests if name in after}
            write_tree({name: blob for name, blob in before.items() if name not in change.tests} | shown, scratch)
        test = _test_command(context, commit, after if unstated else before)
        facts = {"test_command": test, "shows_tests": unstated, "answer_marks": change.marks(instruction)}
        draft = replace(draft, instruction=instruction, git=True, metadata={**draft.metadata, **facts})
        for task in protected_forms(draft, commit, after, must_pass):
            if (last := tester.run(env, task, True)).succeeded:
                with suppress(CommitRejected):  # It is too slow apart.
                    if apart := _tests_apart(partial(tester.run, env), probe, tester.patience, must_pass, failing):
                        sealed = with_tests_apart(draft, task, apart, is_all=apart == must_pass)
                        task = sealed if tester.run(env, sealed, True).succeeded else task
                return task, len(failing)
    raise CommitRejected(FLAKY, last.ending)


def _tests_apart(
    run: Callable[[TerminalTask, bool], TestRun],
    probe: TerminalTask,
    seconds: float,
    must_pass: frozenset[str],
    failing: frozenset[str],
) -> frozenset[str]:
    """The tests that mean the same with the project's Python in another process; none, unless one proves the change.

    One that asks an object's type fails there, and one that wants no warning passes whatever the code does.
    """
    metadata = {**probe.metadata, "tests_apart": len(must_pass)}
    probe = replace(probe, metadata=metadata, verifier_seconds=min(probe.verifier_seconds, seconds))
    apart = must_pass and must_pass & run(probe, True).passed
    if apart & failing:
        apart -= failing & run(probe, False).passed
    return apart if apart & failing else frozenset()


def _test_command(context: MiningContext, commit: LoggedCommit, tree: Tree) -> str:
    changed = (name for name in commit.changed if is_runnable_test(name) and name in tree)
    return context.test.replace(CHANGED_TESTS, shlex.join(changed)).strip()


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
    test = _test_command(context, commit, after)
    answer = {name: blob for name, blob in after.items() if blob != before.get(name)}
    deleted = sorted(before.keys() - after.keys())
    removal = f"rm -rf -- {shlex.join(deleted)}\n" if deleted else ""
    return TerminalTask(
        "",
        verifier=verifier_script(test, mounted, importable_names(setup) - own, scripts, before, after),
        solution=f"#!/bin/bash\nset -e\n{removal}tar -xf /solution/answer.tar --no-same-owner -m\n",
        name=_name_of(commit),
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


class _Tester:
    """Runs one commit's tests, and learns from the runs after the change how long to wait for those before it."""

    slowest = 0.0

    @property
    def patience(self) -> float:
        return SLOWER * self.slowest + SPARE_SECONDS

    def run(self, env: TerminalEnv, task: TerminalTask, solved: bool) -> TestRun:
        seconds = task.verifier_seconds if solved else min(task.verifier_seconds, self.patience)
        env.reset(options={"task": replace(task, verifier_seconds=seconds)})
        for action in env.solution() if solved else ["submit"]:
            started = time.monotonic()
            *_, info = env.step(action)
            if info["fault"] and not info["fault"].startswith(CANNOT_START):  # that is told as a failed run
                raise EnvironmentFault(info["fault"])
            if info["error"]:
                raise CommitRejected(TOO_SLOW if seconds == task.verifier_seconds else HANGS, info["error"])
        self.slowest = max(self.slowest, time.monotonic() - started)
        lines = env.verifier_output.split("\n")
        passed = frozenset(line.removeprefix("PASSED ") for line in lines if line.startswith("PASSED "))
        return TestRun(info["is_success"], passed, "\n".join(env.verifier_output.strip().splitlines()[-5:])[-1000:])
