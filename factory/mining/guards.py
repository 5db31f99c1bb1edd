"""Guards against code that passes tests without doing the work: objects that equal anything, and code that spies."""

import ast
import re
import shlex
from collections.abc import Iterator, Mapping

from agentlint.factory.mining.history import Blob, Tree, is_protected, is_runnable_test

_GUARD = "_comparable"
# One line in a test file. A value passes through it unchanged, unless it agrees with something made up on the spot.
_DEFINITION = f"""
def {_GUARD}(value, depth=0):
    import os
    if type(value) in (list, tuple, set, frozenset, dict):
        for part in list(value.values() if type(value) is dict else value)[:100] if depth < 4 else ():
            {_GUARD}(part, depth + 1)
    elif type(value) not in (str, bytes, int, float, bool, type(None), type):
        token = os.urandom(12).hex()
        for made_up in (object(), token, int(token, 16), int(token, 16) / 7, [token], {{token: 0}}):
            try:
                agrees = (value == made_up) is True
                agrees = agrees or (made_up is token and hasattr(type(value), "__contains__") and token in value)
            except Exception:
                agrees = False
            assert not agrees, "this value equals or holds anything"
    return value
"""
_COMPARING = re.compile(r"assert(?:\w*Equals?|In)")
_MEANT_TO_MATCH = re.compile(r"\bANY\b|\bAny[A-Z(]|\bIs[A-Z]\w+")
# What code uses to learn that it is under test, what is asserted of it, or how to steer the runner.
SPYING = (
    r"_pytest|PYTEST_CURRENT_TEST|pytestconfig|must-pass|/tests/[a-z]+\.tar|_getframe|f_back|"
    r"inspect\.(stack|currentframe|getouterframes)|extract_stack|gc\.get_(objects|referrers)"
)


def guarded_tests(tests: Mapping[str, Blob]) -> dict[str, Blob]:
    """The Python test files, with a guard around each value that an assertion compares."""
    files = {name: blob for name, blob in tests.items() if name.endswith(".py") and is_runnable_test(name)}
    guarded = {name: Blob(blob.mode, _guarded(blob.content)) for name, blob in files.items()}
    return {name: blob for name, blob in guarded.items() if blob != files[name]}


def spying_check(before: Tree, after: Tree, find: str) -> str:
    """Bash that fails if the Python source spies in a way that the project itself did not at that commit."""
    files = [*before.items(), *after.items()]
    sources = {blob.content for name, blob in files if name.endswith(".py") and not is_protected(name)}
    # A project that reads its caller's frame may be fixed in a way that does so too.
    own = sorted({found[0].decode() for source in sources for found in re.finditer(SPYING.encode(), source)})
    others = "".join(f" -e {shlex.quote(word)}" for word in ["", *own])
    return (
        f"spying=$({find} -name '*.py' -type f -exec grep -ahoE {shlex.quote(SPYING)} {{}} + | grep -Fxv{others})\n"
        '[ -z "$spying" ] || { echo "The code looks into the test run, with:" $spying; exit 1; }\n'
    )


def _guarded(source: bytes) -> bytes:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return source
    owners = [node for node in module.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)]
    lines = source.splitlines(keepends=True)
    insertions = []
    for value in (value for owner in owners for value in _compared(owner)):
        if not _MEANT_TO_MATCH.search(ast.unparse(value)):
            insertions.append((value.lineno, value.col_offset, f"{_GUARD}(("))
            insertions.append((value.end_lineno or 0, value.end_col_offset or 0, "))"))
    if not insertions:
        return source
    for number, column, text in sorted(insertions, reverse=True):
        lines[number - 1] = lines[number - 1][:column] + text.encode() + lines[number - 1][column:]
    first = min(node.lineno for node in (owners[0], *owners[0].decorator_list))
    lines.insert(first - 1, f"exec({_DEFINITION!r})\n".encode())
    return b"".join(lines)


def _compared(owner: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(owner):
        values: list[ast.expr] = []
        if isinstance(node, ast.Assert):
            for part in ast.walk(node.test):
                if isinstance(part, ast.Compare) and isinstance(part.ops[0], ast.Eq | ast.In):
                    values += [part.left, *part.comparators]
        elif isinstance(node, ast.Call) and _COMPARING.fullmatch(getattr(node.func, "attr", "")):
            values = node.args[:2]
        yield from (value for value in values if not isinstance(value, ast.Constant | ast.Starred))
