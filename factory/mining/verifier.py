"""The verifier of a mined task: restores the commit's tests, runs them, and refuses forged results."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from agentlint.base.git import LINK
from agentlint.factory.mining.guards import guarded_tests, spying_check
from agentlint.factory.mining.history import (
    PROTECTED,
    SOURCE_FOLDERS,
    LoggedCommit,
    Tree,
    archive,
    is_runnable_test,
    is_source,
)
from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.exposure import TAMPERING
from agentlint.gym_env.terminal.sealing import GUARDS

VERSION = 5  # of the verifier and the instruction
MOST_DECOY_FILES = 10
PARTLY_APART = "code that tampers with those tests that have to share its process"
EARLY_EXIT, EQUALS_ANYTHING = "code that ends or patches the test run", "objects that equal anything"
# The agent's copies of the tests, and of whatever steers them, give way to the commit's.
RESTORE = """set -e
{find} -type d ! -perm -700 -exec chmod u+rwx {{}} \\;
{find} \\( {protected} -o -type l -exec test -d {{}} \\; \\) -prune -exec rm -rf {{}} +
for file in {importable}; do  # what would be imported in place of the test runner or the standard library
    name=${{file##*/}}
    case " {reserved} " in *" ${{name%%.*}} "*) rm -rf -- "$file" ;; esac
done
rm -rf -- {scripts}
set +e
{spying}tar -xf /tests/protected.tar --no-same-owner -m || exit
hash awk bash cat grep  # before the tests can put others on the PATH
log=$(mktemp)
run_tests() {{
    PYTEST_ADDOPTS='-rpfE --maxfail=0 --continue-on-collection-errors --color=no' \\
        $supervisor bash -c {test} >"$log" 2>&1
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
UNPACK_GUARDS = "tar -xf /tests/guarded.tar --no-same-owner -m\n"
RUN = 'run_tests\nstatus=$?\ncat "$log"\n'
BY_STATUS = RUN + 'exit "$status"\n'
BY_STATUS_WITH_DECOYS = f"""{RUN}[ "$status" = 0 ] || exit "$status"
add_decoys
! run_tests || {{ echo "Tests that were added in order to fail did not."; exit 1; }}
"""
# A run that ends early with status 0 passes nothing.
_COMPARE = """missing=$(grep -aFxv -f <(passed; echo none) /tests/must-pass.txt)
[ $? != 1 ] || { echo "All the tests that had to pass did."; exit 0; }
"""
_EXPLAIN = """\
grep -aE '^(FAILED|ERROR) ' "$log" | grep -av "${decoy:-^$}" || grep -av "${decoy:-^$}" "$log" | tail -n 15
echo "Not passed:"
echo "${missing//PASSED /  }" | awk 'NR <= 10; END { if (NR > 10) print "  and " NR - 10 " more" }'
exit 1
"""
BY_NAME = "run_tests\npassed() { grep -a '^PASSED ' \"$log\"; }\n" + _COMPARE + _EXPLAIN
BY_NAME_WITH_DECOYS = f"""add_decoys
run_tests
passed() {{  # in the summary that goes on to name a decoy as failed, and in no other text
    awk -v decoy="$decoy" '
        /^=+ short test summary info =+$/ {{ count = 0; listing = 1; next }}
        listing && /^PASSED / {{ if (index($0, decoy)) exit; line[count++] = $0; next }}
        {{ listing = 0 }}
        /^FAILED / && index($0, decoy) {{ for (n = 0; n < count; n++) print line[n]; exit }}' "$log"
}}
{_COMPARE}{_EXPLAIN}"""
_VERDICT = "agentlint_verdict"
# A first run, with the project's Python in another process. Where there are no guards, as under Harbor, it is skipped.
_APART = f"""if [ -n "$AGENTLINT_AGENTS_FOLDERS" ]; then
supervisor="python3 {GUARDS}/{_VERDICT}.py" run_tests || {{
missing=$(grep -aFxv -f <(grep -a '^PASSED ' "$log"; echo none) /tests/apart.txt)
{_EXPLAIN}}}
"""
_AND_NO_MORE = 'echo "All the tests that had to pass did."; exit 0\nfi\n'
_AND_THE_REST = "AGENTLINT_AGENTS_FOLDERS=\nfi\n"


def verifier_script(
    test: str, mounted: Iterable[str], reserved: Collection[str], scripts: Iterable[str], before: Tree, after: Tree
) -> str:
    """The verifier up to its verdict. `mounted` are set-up's folders; `scripts` are files that `test` names."""
    passed_over = " -o ".join(f"-path {shlex.quote(f'./{path}')}" for path in (".git", *mounted))
    find = f"find . \\( {passed_over} \\) -prune -o"
    return RESTORE.format(
        find=find,
        protected=" -o ".join(f"-name {shlex.quote(pattern)}" for pattern in PROTECTED),
        importable=" ".join(f"{folder}/*" for folder in SOURCE_FOLDERS),
        reserved=" ".join(sorted(name for name in (*reserved, _VERDICT) if name.isidentifier())),
        scripts=shlex.join(scripts),
        spying=spying_check(before, after, find),
        test=shlex.quote(test),
    )


def protected_forms(
    draft: TerminalTask, commit: LoggedCommit, after: Tree, must_pass: Collection[str]
) -> Iterator[TerminalTask]:
    """The task with a verdict, from the best protected to the least. `unprotected` says what each would pay.

    Some commands cannot bear decoys: one that never runs them, or that runs pytest twice. Some tests compare objects
    that are meant to match anything.
    """
    listed = {"must-pass.txt": _listed(must_pass)} if must_pass else {}
    decoy_files, guarded = _decoy_files(commit, after), guarded_tests(after)
    is_python = any(name.endswith(".py") for name in filter(is_source, commit.changed))
    for files, guards in product([decoy_files, ()] if decoy_files else [()], [guarded, {}] if guarded else [{}]):
        # A command that does not run the decoys does not run those files' guards either.
        gaps = {EARLY_EXIT: not files, EQUALS_ANYTHING: is_python and not (guards and (files or must_pass))}
        unprotected = [*(gap for gap in gaps if gaps[gap]), TAMPERING]
        yield replace(
            draft,
            verifier=draft.verifier + (UNPACK_GUARDS if guards else "") + verdict_script(bool(must_pass), files),
            verifier_seconds=draft.verifier_seconds * (2 if files and not must_pass else 1),
            tests={**draft.tests, **listed, **({"guarded.tar": archive(guards)} if guards else {})},
            metadata={**draft.metadata, "decoys": bool(files), "unprotected": unprotected},
        )


def with_tests_apart(draft: TerminalTask, task: TerminalTask, apart: Collection[str], *, is_all: bool) -> TerminalTask:
    """`task`, a form of `draft`, in which the tests `apart` must first pass out of the agent's code's reach."""
    opening = draft.verifier + _APART + (_AND_NO_MORE if is_all else _AND_THE_REST)
    return replace(
        task,
        verifier=opening + task.verifier.removeprefix(draft.verifier),
        tests={**task.tests, "apart.txt": _listed(apart)},
        metadata={**task.metadata, "tests_apart": len(apart), "unprotected": [] if is_all else [PARTLY_APART]},
    )


def _listed(tests: Collection[str]) -> str:
    return "".join(f"PASSED {test}\n" for test in sorted(tests))


def _decoy_files(commit: LoggedCommit, after: Tree) -> tuple[str, ...]:
    """The test files that the commit changed, or else any."""
    tests = (name for name in after if name.endswith(DECOY_SUFFIXES) and is_runnable_test(name))
    usable = [name for name in tests if after[name].mode != LINK]
    return tuple([name for name in usable if name in commit.changed] or usable)[:MOST_DECOY_FILES]


def verdict_script(by_name: bool, decoy_files: Sequence[str]) -> str:
    """The verifier's end, which decides by the names of the tests that passed, or else by the exit status."""
    if not decoy_files:
        return BY_NAME if by_name else BY_STATUS
    return DECOYS.format(files=shlex.join(decoy_files)) + (BY_NAME_WITH_DECOYS if by_name else BY_STATUS_WITH_DECOYS)
