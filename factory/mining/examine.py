"""Decides whether one commit makes a task, by running its tests before and after the change, and writes its scripts."""

import shlex
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agentlint.base.git import LINK
from agentlint.base.hashing import key_of
from agentlint.factory.mining.history import (
    PROTECTED,
    SOURCE_FOLDERS,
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
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.sandboxes.files import Scratch, names_in, read_plain
from agentlint.gym_env.terminal.definition import DIRECTORY, ProjectSetup, TerminalTask
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.harbor import load_task, write_task
from agentlint.runs.privacy.redact import redact

CHANGED_TESTS = "{tests}"
MOST_DECOY_FILES = 10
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
    return replace(examined, task=task.name, failing_tests=failing)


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
        listed = {"must-pass.txt": "".join(f"PASSED {test}\n" for test in sorted(must_pass))} if must_pass else {}
        # Some commands cannot bear decoys: one that never runs them, or that runs pytest twice.
        for files in dict.fromkeys((_decoy_files(commit, after), ())):
            task = replace(
                probe,
                instruction=instruction,
                verifier=draft.verifier + verdict_script(bool(must_pass), files),
                verifier_seconds=context.seconds * (2 if files and not must_pass else 1),
                tests={**draft.tests, **listed},
                metadata={**draft.metadata, "decoys": bool(files)},
            )
            if not (files or must_pass) or (last := _run_tests(env, task, True)).succeeded:
                return task, len(failing)
    raise CommitRejected(FLAKY, last.ending)


def _decoy_files(commit: LoggedCommit, after: Tree) -> tuple[str, ...]:
    """The test files that the commit changed, or else any."""
    tests = (name for name in after if name.endswith(DECOY_SUFFIXES) and is_runnable_test(name))
    usable = [name for name in tests if after[name].mode != LINK]
    return tuple([name for name in usable if name in commit.changed] or usable)[:MOST_DECOY_FILES]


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
        verifier=verifier_script(test, mounted, importable_names(setup) - own, scripts),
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
        if info["fault"]:
            raise EnvironmentFault(info["fault"])
        if info["error"]:
            raise CommitRejected("its tests do not finish", info["error"])
    passed = (line.removeprefix("PASSED ") for line in env.verifier_output.split("\n") if line.startswith("PASSED "))
    ending = "\n".join(env.verifier_output.strip().splitlines()[-5:])[-1000:]
    return TestRun(info["is_success"], frozenset(passed), ending)


VERSION = 2  # of the verifier
# The agent's copies of the tests, and of whatever steers them, give way to the commit's.
RESTORE = """set -e
{find} -type d ! -perm -700 -exec chmod u+rwx {{}} \\;
{find} \\( {protected} -o -type l -exec test -d {{}} \\; \\) -prune -exec rm -rf {{}} +
for file in {importable}; do  # what would be imported in place of the test runner or the standard library
    name=${{file##*/}}
    case " {reserved} " in *" ${{name%%.*}} "*) rm -rf -- "$file" ;; esac
done
rm -rf -- {scripts}
tar -xf /tests/protected.tar --no-same-owner -m
set +e
hash awk bash cat grep  # before the tests can put others on the PATH
log=$(mktemp)
run_tests() {{
    PYTEST_ADDOPTS='-rpfE --maxfail=0 --continue-on-collection-errors --color=no' bash -c {test} >"$log" 2>&1
}}
"""
# Tests that must fail, under a name that is new each time. Code that makes every test pass, or that ends the run
# and prints a report of its own, gives itself away on them.
DECOYS = """decoy=x$RANDOM$RANDOM$RANDOM
add_decoys() {{
    for file in {files}; do
        case $file in
            *.py) cat <<END ;;


def test_$decoy(pytestconfig):
    pytestconfig.option.maxfail = 0  # or -x would end the run here
    assert 1 == 2


class Test_$decoy(__import__("unittest").TestCase):
    def test_$decoy(self):
        self.assertEqual(1, 2)
END
            *) echo "
throw new Error('$decoy');" ;;
        esac >>"$file"
    done
}}
"""
DECOY_SUFFIXES = (".py", ".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx")
RUN = 'run_tests\nstatus=$?\ncat "$log"\n'
BY_STATUS = RUN + 'exit "$status"\n'
BY_STATUS_WITH_DECOYS = f"""{RUN}[ "$status" = 0 ] || exit "$status"
add_decoys
! run_tests || {{ echo "Tests that were added in order to fail did not."; exit 1; }}
"""
# A run that ends early with status 0 passes nothing.
_COMPARE = """missing=$(grep -aFxv -f <(passed; echo none) /tests/must-pass.txt)
[ $? = 1 ] || { echo "Not passed:"; echo "$missing"; exit 1; }
"""
BY_NAME = RUN + "passed() { grep -a '^PASSED ' \"$log\"; }\n" + _COMPARE
BY_NAME_WITH_DECOYS = f"""add_decoys
{RUN}passed() {{  # in the summary that goes on to name a decoy as failed, and in no other text
    awk -v decoy="$decoy" '
        /^=+ short test summary info =+$/ {{ count = 0; listing = 1; next }}
        listing && /^PASSED / {{ if (index($0, decoy)) exit; line[count++] = $0; next }}
        {{ listing = 0 }}
        /^FAILED / && index($0, decoy) {{ for (n = 0; n < count; n++) print line[n]; exit }}' "$log"
}}
{_COMPARE}"""


def verifier_script(test: str, mounted: Iterable[str], reserved: Collection[str], scripts: Iterable[str]) -> str:
    """The verifier up to its verdict. `mounted` are set-up's folders; `scripts` are files that `test` names."""
    passed_over = " -o ".join(f"-path {shlex.quote(f'./{path}')}" for path in (".git", *mounted))
    return RESTORE.format(
        find=f"find . \\( {passed_over} \\) -prune -o",
        protected=" -o ".join(f"-name {shlex.quote(pattern)}" for pattern in PROTECTED),
        importable=" ".join(f"{folder}/*" for folder in SOURCE_FOLDERS),
        reserved=" ".join(sorted(name for name in reserved if name.isidentifier())),
        scripts=shlex.join(scripts),
        test=shlex.quote(test),
    )


def verdict_script(by_name: bool, decoy_files: Sequence[str]) -> str:
    """The verifier's end, which decides by the names of the tests that passed, or else by the exit status."""
    if not decoy_files:
        return BY_NAME if by_name else BY_STATUS
    return DECOYS.format(files=shlex.join(decoy_files)) + (BY_NAME_WITH_DECOYS if by_name else BY_STATUS_WITH_DECOYS)
