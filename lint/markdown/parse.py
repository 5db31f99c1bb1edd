"""Reads a text as a guidance file, and cuts it into passages, such that every line with text is in exactly one.

pulldown-cmark finds the blocks.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain
from operator import attrgetter, itemgetter
from typing import Any

import pyromark

from agentlint.lint.markdown.lines import BOM, is_blank, split_lines
from agentlint.plugin.guidance import FileKind, GuidanceFile, Passage, PassageKind

LEARNED_START = "<!-- agentlint:learned"
LEARNED_END = "<!-- /agentlint:learned"
# Its name, its first byte, the byte after its last, its text, and a heading's level or a fence's language.
Block = tuple[str, int, int, str, str]
CLOSE = "Close"  # the name for the end of a container
CONTAINERS = frozenset({"List", "Item", "BlockQuote"})
LEAVES = frozenset({"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "Table", "Rule"})
BLOCKS = CONTAINERS | LEAVES
MAX_CELLS = 1_000_000  # the parser makes one for each that a short row leaves out
# The parser goes through every open container for each line, so a line's 101st marker is spoilt.
TOO_DEEP = rb"(\n(?=[-+*>\d.) \t]{101})(?:[ \t]*+(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){100}[ \t]*+)[-+*>\d]"
MARKERS_AS_DASHES = bytes.maketrans(b"+*>0123456789.) \t", b"-" * 17)
INDENT = re.compile(r"\n[ \t]++")
MAX_NESTING = 50
# After a tab, the parser starts an item at the end of the line before.
ITEM_MARKER = re.compile(rb"\s*+(\d*+)[-+*.)]?\s*+")


class _ParsedFile(GuidanceFile):
    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text.removeprefix(BOM))

    @cached_property
    def body_start(self) -> int:
        rows = range(1, len(self.lines)) if opens_frontmatter(self.lines) else ()
        return next((row + 1 for row in rows if self.lines[row].rstrip() == "---"), 0)

    @cached_property
    def passages(self) -> list[Passage]:
        return _PassageBuilder(self).cut()


def parse(path: str, kind: FileKind, text: str) -> GuidanceFile:
    return _ParsedFile(path, kind, text)


def reparse(file: GuidanceFile, text: str) -> GuidanceFile:
    return parse(file.path, file.kind, text)


def learned_rows(file: GuidanceFile) -> range:
    """The lines that `regenerate` owns."""
    markers = [passage for passage in file.passages if passage.kind == "html"] if LEARNED_START in file.text else []
    start = next((marker.line - 1 for marker in markers if marker.text.startswith(LEARNED_START)), None)
    if start is None:
        return range(0)
    ends = (marker.end_line for marker in markers if marker.text.startswith(LEARNED_END) and marker.line > start)
    return range(start, next(ends, len(file.lines)))


def own_passages(file: GuidanceFile) -> list[Passage]:
    """The passages outside the section that `regenerate` owns."""
    learned = learned_rows(file)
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


class _PassageBuilder:
    """Makes passages of one file's blocks. Blocks are placed by byte, and passages by line."""

    def __init__(self, file: GuidanceFile) -> None:
        body = "\n" * file.body_start + "".join(file.lines[file.body_start :])
        if "\r" in body:
            body = body.replace("\r\n", "\n").replace("\r", "\n")
        source = body.encode(errors="replace")
        self.lines, self.source, self.blocks = file.lines, source, blocks_in(source)
        self.line_ends = list(accumulate(map(len, source.splitlines(keepends=True))))
        self.covered = file.body_start  # how many lines are accounted for
        self.passages: list[Passage] = []
        self.heading: int | None = None
        self.item: int | None = None
        self.depth = 0

    def cut(self) -> list[Passage]:
        self._read_blocks()
        self._cover_up_to(len(self.lines))
        return self.passages

    def _read_blocks(self) -> None:
        """Those of the file, or the rest of an item's."""
        for name, start, end, text, detail in self.blocks:
            if name == "Paragraph":
                self._add("paragraph", start, end, text)
            elif name == CLOSE:
                return
            elif name == "Heading":
                self._heading(start, end, text, int(detail))
            elif name == "List":
                self._list()
            elif name == "CodeBlock":
                self._add("code", start, end, text.strip("\n"), marker=detail)
            elif name == "HtmlBlock":
                self._add("html", start, end, text.strip())
            elif name == "Table":
                self._add("table", start, end, "\n".join(map(str.strip, text.split("\n"))).strip())
            elif name == "BlockQuote":
                self._quote(start, end)
            else:
                self._add("break", start, end, "")

    def _list(self) -> None:
        list_line = None
        for name, item_start, item_end, _, _ in self.blocks:
            if name == CLOSE:
                return
            marker = ITEM_MARKER.match(self.source, item_start)
            assert marker is not None
            start, number = marker.start(1), marker[1].decode()
            list_line = list_line or bisect_right(self.line_ends, start) + 1
            first = first_name, text_start, text_end, text, _ = next(self.blocks)
            if first_name == "Paragraph" and text_start == marker.end() and self.depth < MAX_NESTING:
                self._add("item", start, text_end, text, list_line, number)
                outer, self.item, self.depth = self.item, len(self.passages) - 1, self.depth + 1
                self._read_blocks()
                self.item, self.depth = outer, self.depth - 1
            else:  # its blocks share a line with the marker, so none can be moved without the others
                all(_leaves_within(chain([first], self.blocks)))  # skips them
                self._add("other", start, item_end, "", list_line, number)

    def _heading(self, start: int, end: int, text: str, level: int) -> None:
        if self.depth:
            self._add("other", start, end, "")
            return
        while self.heading is not None and self.passages[self.heading].level >= level:
            self.heading = self.passages[self.heading].heading
        self._add("heading", start, end, text, level=level)
        self.heading = len(self.passages) - 1

    def _quote(self, start: int, end: int) -> None:
        texts = [
            text if name in ("Paragraph", "Heading") else _cells(text) if name == "Table" else None
            for name, text in _leaves_within(self.blocks)
        ]
        text = re.sub(r"\n[ \t>]++", "\n", "\n".join(filter(None, texts)))
        # The definition of a link makes no block.
        is_prose = None not in texts and text.count("]:") == self.source.count(b"]:", start, end)
        self._add("quote" if is_prose else "other", start, end, text if is_prose else "")

    def _add(
        self,
        kind: PassageKind,
        start: int,
        end: int,
        text: str,
        list_line: int | None = None,
        marker: str = "",
        level: int = 0,
    ) -> None:
        row = bisect_right(self.line_ends, start)
        if row > self.covered and self.lines[self.covered : row] != ["\n"]:
            self._cover_up_to(row)
        if end > self.line_ends[row]:
            end = start + len(self.source[start:end].rstrip(b" \t\n"))
            self.covered = bisect_left(self.line_ends, end, row) + 1
        else:
            self.covered = row + 1
        position, level = len(self.passages), level or self.depth
        fields = position, kind, row + 1, self.covered, text, self.heading, self.item, level, list_line, marker
        self.passages.append(tuple.__new__(Passage, fields))  # in half the time of `Passage(...)`

    def _cover_up_to(self, end: int) -> None:
        """For the definitions of links. Each is a passage, or taking out what stands between two would join them."""
        if is_blank("".join(self.lines[self.covered : end])):
            return
        spans: list[tuple[int, int]] = []
        for row in (row for row in range(self.covered, end) if not is_blank(self.lines[row])):
            runs_on = spans and spans[-1][1] == row - 1 and not self.lines[row].lstrip().startswith("[")
            spans.append((spans.pop()[0] if runs_on else row, row))
        for first, last in spans:
            self.covered = first
            self._add("other", self.line_ends[first] - 1, self.line_ends[last], "")


def _cells(table: str) -> str:
    """The kept list knows a quote by its words, which a table's rules are no part of."""
    header, _, *rows = table.split("\n")
    return "\n".join(row.lstrip("> \t").replace("|", " ") for row in (header, *rows)).strip()


def _leaves_within(blocks: Iterator[Block]) -> Iterator[tuple[str, str]]:
    """Takes the blocks up to the end of the open container, and gives each leaf's name and text."""
    depth = 1
    for name, _, _, text, _ in blocks:
        if name in CONTAINERS:
            depth += 1
        elif name != CLOSE:
            yield name, text
        elif not (depth := depth - 1):
            return


def blocks_in(source: bytes) -> Iterator[Block]:
    """The blocks of a Markdown text, from the parser's events. Lines must end in LF alone."""
    options = pyromark.Options.ENABLE_TABLES if _has_few_cells(source) else pyromark.Options(0)
    may_be_deep = b"-" * 101 in source.translate(MARKERS_AS_DASHES)
    shallow = re.sub(TOO_DEEP, rb"\1x", b"\n" + source)[1:] if may_be_deep else source
    events: Iterator[Any] = pyromark.events_with_range(shallow.decode(), options=options, merge_text=True)
    # A paragraph is known by the places of its inline events, since in a tight list it has no event of its own.
    first: Any = None
    last: Any = None
    for event, place in events:
        if "Text" in event or "Code" in event:  # the commonest
            first, last = first or place, place
            continue
        tag: Any = event if event.__class__ is str else event.get("Start") or event.get("End")
        name = next(iter(tag)) if tag.__class__ is dict else tag
        if name not in BLOCKS:
            first, last = first or place, place
            continue
        text = ""
        if first:
            # The parser leaves out the backslash of `\*`, and the end of `[label][]`.
            start = first["start"] - (1 if source.endswith(b"\\", 0, first["start"]) else 0)
            end = last["end"] + (2 if source.startswith(b"[]", last["end"]) else 0)
            text, first = source[start:end].decode(), None
            text = INDENT.sub("\n", text) if "\n" in text else text
            if name != "Heading" or "Start" in event:
                yield "Paragraph", start, end, text, ""
        if name == "Paragraph":
            continue
        start, end = place["start"], place["end"]
        if name == "Heading":
            if "End" in event:
                yield name, start, end, text, tag[name][1]
        elif name in CONTAINERS or name == "Rule":
            yield CLOSE if "End" in event else name, start, end, "", ""
        else:
            inner = iter(map(itemgetter(0), events).__next__, {"End": name})
            if name == "Table":
                all(inner)  # skips its cells
                text = source[start:end].decode()
            else:
                text = "".join([one.get("Text") or one.get("Html", "") for one in inner])
            fence = tag[name] if name == "CodeBlock" else None
            yield name, start, end, text, fence["Fenced"] if isinstance(fence, dict) else ""


def _has_few_cells(source: bytes) -> bool:
    rows = source.count(b"\n")
    return (
        source.count(b"|") * rows <= MAX_CELLS
        or max(row.count(b"|") for row in source.split(b"\n")) * rows <= MAX_CELLS
    )
