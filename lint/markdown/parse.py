"""Reads a text as a guidance file, and finds passages in it."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from operator import attrgetter

from agentlint.lint.markdown.lines import BOM, split_lines
from agentlint.lint.markdown.passages import cut_into_passages
from agentlint.plugin.guidance import FileKind, GuidanceFile, Passage

LEARNED_START = "<!-- agentlint:learned"
LEARNED_END = "<!-- /agentlint:learned"


class _ParsedFile(GuidanceFile):
    """A guidance file that works out its lines and passages when they are first asked for."""

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text.removeprefix(BOM))

    @cached_property
    def body_start(self) -> int:
        rows = range(1, len(self.lines)) if opens_frontmatter(self.lines) else ()
        return next((row + 1 for row in rows if self.lines[row].rstrip() == "---"), 0)

    @cached_property
    def passages(self) -> list[Passage]:
        return cut_into_passages(self)


def parse(path: str, kind: FileKind, text: str) -> GuidanceFile:
    return _ParsedFile(path, kind, text)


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


def own_passages(file: GuidanceFile) -> list[Passage]:
    """The passages outside the section that `regenerate` owns."""
    learned = learned_rows(file) if LEARNED_START in file.text else ()
    return [passage for passage in file.passages if passage.line - 1 not in learned]


def code_rows(file: GuidanceFile) -> set[int]:
    """The rows of its code blocks."""
    return {row for passage in file.passages if passage.kind == "code" for row in passage.rows}


def passages_on(file: GuidanceFile, line: int, end_line: int) -> list[Passage]:
    """The passages that lie wholly within these lines."""
    start = bisect_left(file.passages, line, key=attrgetter("line"))
    return file.passages[start : bisect_right(file.passages, end_line, key=attrgetter("end_line"))]


def opens_frontmatter(lines: list[str]) -> bool:
    return bool(lines) and lines[0].rstrip() == "---"
