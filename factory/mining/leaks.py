"""Keeps the answer out of what the agent can read: the instruction, and what set-up installed."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from agentlint.factory.mining.file_kinds import is_source
from agentlint.factory.mining.history import Tree
from agentlint.gym_env.sandboxes.files import read_plain, walk

TELLING_LENGTH = 20  # shorter lines of code turn up anywhere
MOST_NAMED = 10
_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|on):|cc:|git-svn-id:|\(cherry picked from).*\n?", re.I | re.M)
_POINTER = re.compile(r"https?://\S{1,300}/(?:commits?|pull|merge_requests|compare)/\S+|\b[0-9a-f]{40}\b| ?\(#\d+\)")
_PATCH = re.compile(r"^(?:```|~~~)(?:diff|patch|suggestion)\n.*?^(?:```|~~~)|^diff --git .*", re.M | re.S)
_DEFINED = re.compile(rb"^[ \t]*(?:export |pub |async )*(?:def|class|func|fn|function|type|struct) +(\w+)", re.M)


def added_lines(before: Tree, after: Tree) -> dict[str, set[str]]:
    """The lines that would give the answer away, by file."""
    added = {}
    for name, blob in after.items():
        if is_source(name) and blob != before.get(name):
            new = _lines(blob.content) - (_lines(before[name].content) if name in before else set())
            added[name] = {line for line in new if len(line) >= TELLING_LENGTH}
    return added


def instruction_from(message: str, before: Tree, after: Tree, tests: bytes, failing: Iterable[str]) -> str:
    """A task's instruction: the commit's message without the answer, and the names that tests will use.

    `tests` is the text of the tests that changed, and `failing` the ids of those that the change makes pass.
    """
    text = _POINTER.sub("", _TRAILER.sub("", _PATCH.sub("", message.replace("\r\n", "\n"))))
    for line in sorted(set().union(*added_lines(before, after).values()), key=lambda line: (-len(line), line)):
        if re.search(r"[=(\[{]", line):  # code, and not a sentence that the author used twice
            text = re.sub(r"\s+".join(map(re.escape, line.split())), "[...]", text)
    parts = ["Make this change in the repository:", re.sub(r"\n{3,}", "\n\n", text).strip()[:20_000]]
    if names := _new_names(before, after, tests):
        parts.append(f"Tests will use these new names: {', '.join(names[:MOST_NAMED])}.")
    functions = sorted({test.partition("[")[0] for test in failing})
    listed = "".join(f"\n- {name}" for name in functions[:MOST_NAMED])
    checked = "Your work is checked by new or changed tests, which you cannot see."
    parts.append(f"{checked} Among them:{listed}" if listed else checked)
    return "\n\n".join(parts)


def copy_of_answer(added: Mapping[str, set[str]], folder: Path) -> str:
    """A file below `folder` that is named like one of the changed files, and has most of its new lines."""
    for name, lines in added.items():
        for other in _files_by_name(folder).get(PurePosixPath(name).name, []) if lines else []:
            if len(lines & _lines(read_plain(folder / other, 2**24) or b"")) > len(lines) / 2:
                return other
    return ""


@cache
def _files_by_name(folder: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, *_ in walk(folder):
        found.setdefault(os.path.basename(name), []).append(name)
    return found


def _new_names(before: Tree, after: Tree, tests: bytes) -> list[str]:
    """No one could guess these, so without them a correct solution would fail."""
    used, names = set(re.findall(rb"\w+", tests)), []
    for path, blob in after.items():
        if is_source(path) and blob != before.get(path):
            old = _DEFINED.findall(before[path].content) if path in before else []
            new = (name for name in dict.fromkeys(_DEFINED.findall(blob.content)) if name in used and name not in old)
            names += [f"{name.decode()} (in {path})" for name in new]
    return names


def _lines(content: bytes) -> set[str]:
    return {" ".join(line.split()) for line in content.decode(errors="replace").splitlines()}
