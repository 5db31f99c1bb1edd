"""The blocks of a Markdown text, from the events of pulldown-cmark."""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import pyromark

# Its name, its first byte, the byte after its last, its text, and a heading's level or a fence's language.
Block = tuple[str, int, int, str, str]

CLOSE = "Close"  # the name for the end of a container
CONTAINERS = frozenset({"List", "Item", "BlockQuote"})
LEAVES = frozenset({"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "Table", "Rule"})
BLOCKS = CONTAINERS | LEAVES
MAX_CELLS = 1_000_000  # the parser makes one for each that a short row leaves out
# The parser goes through every open container for each line, so a line's 101st marker is spoilt.
TOO_DEEP = re.compile(rb"(\n(?=[-+*>\d.) \t]{101})(?:[ \t]*+(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){100}[ \t]*+)[-+*>\d]")
INDENT = re.compile(r"\n[ \t]++")


def blocks_in(source: bytes) -> Iterator[Block]:
    """Lines must end in LF alone."""
    options = pyromark.Options.ENABLE_TABLES if _has_few_cells(source) else pyromark.Options(0)
    shallow = TOO_DEEP.sub(rb"\1x", b"\n" + source)[1:]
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
            start = first["start"] - source.endswith(b"\\", 0, first["start"])
            end = last["end"] + 2 * source.startswith(b"[]", last["end"])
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
                all(inner)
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
