"""Reads a text as a guidance file, and finds passages in it."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from agentlint.lint.lines import BOM, split_lines
from agentlint.lint.passages import cut_into_passages
from agentlint.plugin.guidance import FileKind, GuidanceFile, Passage

LEARNED_START = "<!-- agentlint:learned"
LEARNED_END = "<!-- /agentlint:learned"


def parse(path: str, kind: FileKind, text: str) -> GuidanceFile:
    lines = split_lines(text.removeprefix(BOM))
    return GuidanceFile(path, kind, text, lines, _frontmatter_length(lines), cut_into_passages)


def reparse(file: GuidanceFile, text: str) -> GuidanceFile:
    return parse(file.path, file.kind, text)


def learned_rows(file: GuidanceFile) -> range:
    """The lines that `regenerate` owns."""
    markers = [passage for passage in file.passages if passage.kind == "html"]
    start = next((marker.line - 1 for marker in markers if marker.text.startswith(LEARNED_START)), None)
    if start is None:
        return range(0)
    ends = (marker.end_line for marker in markers if marker.text.startswith(LEARNED_END) and marker.line > start)
    return range(start, next(ends, len(file.lines)))


def passages_on(file: GuidanceFile, line: int, end_line: int) -> list[Passage]:
    """The passages that lie wholly within these lines."""
    start = bisect_left(file.passages, line, key=attrgetter("line"))
    return file.passages[start : bisect_right(file.passages, end_line, key=attrgetter("end_line"))]


def opens_frontmatter(lines: list[str]) -> bool:
    return bool(lines) and lines[0].rstrip() == "---"


def _frontmatter_length(lines: list[str]) -> int:
    if not opens_frontmatter(lines):
        return 0
    return next((row + 1 for row in range(1, len(lines)) if lines[row].rstrip() == "---"), 0)
