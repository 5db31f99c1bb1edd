"""Rewrites the targets of links, for text that changes its place."""

import posixpath
import re
from collections.abc import Callable, Iterator

from agentlint.lint.markdown.inline import without_code
from agentlint.lint.markdown.parse import code_rows
from agentlint.plugin.guidance import GuidanceFile, Passage

# Inline, in a definition, and in HTML.
TARGET = (
    r"\]\(\s?<([^<>\n]{1,400})>|\]\(\s?((?:[^\s()<]|\([^\s()]{0,80}\)){1,400})"
    r"""|^ {0,3}\[(?!\^)[^\]]{1,200}\]:\s*+<?([^\s>]{1,400})|\b(?:href|src)=["']([^"'\n]{1,400})"""
)
DEFINITION = r" {0,3}(\[[^\]]{1,200}\]):"


def retargeted(file: GuidanceFile, new_target: Callable[[str], str]) -> list[str]:
    """The file's lines, with each relative link or anchor outside code passed through `new_target`."""
    lines = list(file.lines)
    for row, start, end in reversed(list(_places(file))):
        lines[row] = lines[row][:start] + new_target(lines[row][start:end]) + lines[row][end:]
    return lines


def _places(file: GuidanceFile) -> Iterator[tuple[int, int, int]]:
    code = code_rows(file)
    for row, line in enumerate(file.lines[file.body_start :], file.body_start):
        if ("]" in line or "=" in line) and row not in code:
            for match in re.finditer(TARGET, without_code(line)):
                start, end = match.span(match.lastindex or 0)
                if not re.match(r"[A-Za-z][\w+.-]*:|[/~$]", line[start:end]):
                    yield row, start, end


def seen_from(origin: str, path: str) -> str:
    """A link to `path` from the file `origin`. Both are relative to the root, and `path` keeps all its words."""
    return "../" * origin.count("/") + path


def resolved(origin: str, target: str) -> str:
    """The path from the root to which a link in the file `origin` leads."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), target))
    return path + "/" if target.endswith("/") else path


def shortest_from(origin: str, path: str) -> str:
    here, there = origin.split("/")[:-1], path.split("/")
    shared = len(posixpath.commonprefix([here, there[:-1]]))
    return "../" * (len(here) - shared) + "/".join(there[shared:])


def anchor_of(heading: Passage) -> str:
    """As GitHub makes it."""
    return "#" + re.sub(r"[^\w\- ]", "", heading.text.lower()).replace(" ", "-")


def defined_label(file: GuidanceFile, passage: Passage) -> str:
    """The `[label]` of a link or footnote that the passage defines, in lower case; or nothing."""
    match = re.match(DEFINITION, file.lines[passage.line - 1]) if passage.kind in ("other", "paragraph") else None
    return match[1].lower() if match else ""
