"""The shell scripts of a mined task: its verifier and its solution."""

import io
import os
import shlex
import tarfile
from collections.abc import Collection, Iterable, Sequence

from agentlint.base.git import LINK
from agentlint.factory.mining.file_kinds import PROTECTED, SOURCE_FOLDERS
from agentlint.factory.mining.history import Tree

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


def solution_script(deleted: Collection[str]) -> str:
    removal = f"rm -rf -- {shlex.join(sorted(deleted))}\n" if deleted else ""
    return f"#!/bin/bash\nset -e\n{removal}tar -xf /solution/answer.tar --no-same-owner -m\n"


def passed_in(output: str) -> frozenset[str]:
    """The tests in pytest's summary."""
    return frozenset(line.removeprefix("PASSED ") for line in output.split("\n") if line.startswith("PASSED "))


def archive(tree: Tree) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, blob in sorted(tree.items()):
            member = tarfile.TarInfo(name)
            member.mode = 0o755 if blob.mode & 0o100 else 0o644
            if blob.mode == LINK:
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(blob.content)
            else:
                member.size = len(blob.content)
            tar.addfile(member, io.BytesIO(blob.content))
    return packed.getvalue()
