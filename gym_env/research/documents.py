"""Cuts a document into passages, each under a heading and short enough to read at once."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyromark

from agentlint.base.text import one_line
from agentlint.gym_env.errors import TaskError
from agentlint.plugin.extras import require_extra

LONGEST_PASSAGE = 3000  # characters
LONGEST_HEADING = 200
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n---\n", re.DOTALL)
_UNDERLINED = re.compile(
    r"^(?:([=\-~^\"'`#*+])\1{2,}\n *)?(?P<title>\S.*)\n([=\-~^\"'`#*+])\3{2,}[ \t]*$"
    r"|^ *\.\. (?:\w+:)?(?:function|class|method|attribute|data|exception|option|envvar):: (?P<entry>.+)$",
    re.MULTILINE,
)

# For HTML. Marks that go into the tree, and outlast the collapsing of white space. No text holds them.
PARAGRAPH, LINE, SPACE, SECTION, FIELD = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
UNSEEN = "script, style, template, noscript, svg, nav, [hidden], [role=navigation], a.headerlink, .toctree-wrapper"
HEADINGS = "h1, h2, h3, h4, h5, h6, dt[id]"
BLOCKS = "p, div, dl, dt, ul, ol, table, blockquote, section, article, aside, header, footer, figure, details, summary"
RESUME = "resume"  # After a list of entries, the section that holds them goes on.
MARKS = {
    BLOCKS: (PARAGRAPH, PARAGRAPH),
    "li": (LINE + "- ", ""),
    "tr": (LINE + "|", ""),
    "td, th": (" ", " |"),
    "br, dd": (LINE, ""),
    "code": ("`", "`"),
}
MAX_DEPTH = 5000  # parsing HTML takes time by the square of the depth
_NESTING = re.compile(rb"<(/?)(?:div|[uod]l|blockquote|section|article|table)[\s>]", re.IGNORECASE)
_BREAK = re.compile(f" ?[{PARAGRAPH}{LINE}][ {PARAGRAPH}{LINE}]*")


class Section(NamedTuple):
    """The text under one heading, as the reader of a file format gives it."""

    anchor: str  # empty where the format has none
    heading: str
    text: str


@dataclass(frozen=True)
class DocumentPassage:
    """A piece of a document that can be found, opened and cited as `source`."""

    source: str
    document: str  # its title
    heading: str
    text: str

    @property
    def path(self) -> str:
        return self.source.partition("#")[0]

    @property
    def title(self) -> str:
        return " › ".join(dict.fromkeys(filter(None, (self.document, self.heading))))


def source_of(path: str) -> str:
    """A path as it is cited: less the characters that would end a citation or start an anchor."""
    return re.sub(r"[%#\[\]\x00-\x1f\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", path)


def passages_in(path: str, content: bytes) -> list[DocumentPassage]:
    file = PurePosixPath(source_of(path))
    sections = list(READERS.get(file.suffix.lower(), _plain)(content))
    document = next((section.heading for section in sections if section.heading), file.stem)[:LONGEST_HEADING]
    passages: dict[str, DocumentPassage] = {}
    uses: dict[str, int] = {}
    has_text = any(section.text for section in sections)
    for anchor, heading, text in sections:
        name = re.sub(r"[^\w.:-]+", "-", anchor[:100] or heading.lower()[:48]).strip("-.:") or "top"
        # A heading with nothing under it is worth a passage only if it is all that there is.
        for part in filter(str.strip, _parts(text if has_text else heading)):
            source = f"{file}#{name}"
            if source in passages:
                uses[name] = uses.get(name, 1) + 1
                source += f"~{uses[name]}"
            passages[source] = DocumentPassage(source, document, heading[:LONGEST_HEADING], part.strip("\n"))
    return list(passages.values())


def _parts(text: str) -> Iterator[str]:
    part = ""
    for paragraph in re.split(r"(?<=\n\n)", text):
        for piece in [paragraph] if len(paragraph) <= LONGEST_PASSAGE else _lines(paragraph):
            if len(part) + len(piece) > LONGEST_PASSAGE:
                yield part
                part = ""
            part += piece
    yield part


def _lines(paragraph: str) -> Iterator[str]:
    for line in paragraph.splitlines(keepends=True):
        if len(line) <= LONGEST_PASSAGE:
            yield line
        else:
            yield from re.findall(rf"(?s).{{1,{LONGEST_PASSAGE - 1}}}(?:\s|$)|.{{{LONGEST_PASSAGE}}}", line)


def _text(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "replace"))


def _plain(content: bytes) -> Iterator[Section]:
    """reStructuredText, and text files, which often underline their headings too."""
    text, start, anchor, heading = _text(content), 0, "", ""
    for found in _UNDERLINED.finditer(text):
        yield Section(anchor, heading, textwrap.dedent(text[start : found.start()]).strip())
        start, heading = found.end(), (found["title"] or found["entry"]).strip()
        anchor = (found["entry"] or "").partition("(")[0]
    yield Section(anchor, heading, textwrap.dedent(text[start:]).strip())


def _markdown(content: bytes) -> Iterator[Section]:
    text = _text(content)
    front = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    title = re.search(r"^title: *+['\"]?(.{1,400}?)['\"]? {0,80}$", front, re.MULTILINE)
    body, start, heading = text[len(front) :].encode(), 0, title[1] if title else ""
    events: Iterator[Any] = pyromark.events_with_range(body.decode())
    for event, place in events:
        if "Start" in event and "Heading" in event["Start"]:
            yield Section("", heading, body[start : body.rfind(b"\n", 0, place["start"]) + 1].decode().strip())
            start, heading = place["end"], _heading(body[place["start"] : place["end"]].decode())
    yield Section("", heading, body[start:].decode().strip())


def _heading(written: str) -> str:
    """A heading less its underline or number signs, but with its markup, from which the anchor is made too."""
    text, is_underlined, _ = written.strip().rpartition("\n")
    words = text.split() if is_underlined else written.split()[1:]
    return " ".join(words[:-1] if words and not (is_underlined or words[-1].strip("#")) else words)


def _html(content: bytes) -> Iterator[Section]:
    """The text of a web page by section, without its navigation."""
    require_extra("harness", "selectolax")
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    if max(accumulate(-1 if closes else 1 for closes in _NESTING.findall(content)), default=0) > MAX_DEPTH:
        raise TaskError(f"a page is nested over {MAX_DEPTH:,} deep")
    page = LexborHTMLParser(content, encoding=True, options=LexborDocumentOptions.WO_EVENTS)
    title = page.css_first("head > title")
    if not (root := page.css_first("main:not([hidden]), [role=main]:not([hidden])") or page.body):
        return
    for node in reversed(root.css(UNSEEN)):
        if node.mem_id != root.mem_id:  # a selector can match the node that it starts from
            node.decompose()
    for node in reversed(root.css("pre")):
        code = node.text().strip("\n").replace("\n", LINE + SPACE * 4).replace(" ", SPACE)
        node.replace_with(PARAGRAPH + SPACE * 4 + code + PARAGRAPH)
    named = set()  # A section's id goes to its first heading.
    for node in root.css(HEADINGS):
        parent = node.parent or root
        inner = node.css_first("a[id]")
        anchor = (
            node.id
            or (inner and inner.id)
            or (parent.id if parent.mem_id != root.mem_id and parent.id not in named else "")
            or ""
        )
        named.add(anchor)
        if node.tag == "dt":
            parent.insert_after(SECTION + FIELD.join((RESUME, "", "", "")))
        node.replace_with(SECTION + FIELD.join((node.tag or "", anchor, node.text(), "")))
    for node in root.css("td > p, th > p, li > p"):
        node.insert_after(" ")
        node.unwrap()
    for selector, (before, after) in MARKS.items():
        for node in root.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    opening, *rest = one_line(root.text()).split(SECTION)
    has_title = any(part.startswith("h1") for part in rest)
    yield Section("", one_line(title.text()) if title and not has_title else "", _laid_out(opening))
    aliases = ""  # Entries listed together share one description.
    outer = ("", "")
    for tag, anchor, heading, body in (part.split(FIELD, 3) for part in rest if part.count(FIELD) >= 3):
        heading, text = one_line(re.sub(f"[{PARAGRAPH}-{FIELD}]", " ", heading)), _laid_out(body)
        if tag == RESUME:
            anchor, heading = outer
        elif tag != "dt":
            outer = anchor, heading
        if tag == "dt" and not text:
            aliases += heading + "\n"
        else:
            yield Section(anchor, heading, f"{aliases}\n{text}".strip("\n"))
            aliases = ""


def _laid_out(text: str) -> str:
    lines = _BREAK.sub(lambda marks: "\n\n" if PARAGRAPH in marks[0] else "\n", text)
    return lines.strip().replace(SPACE, " ")


READERS: dict[str, Callable[[bytes], Iterator[Section]]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), _plain),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".html", ".htm"), _html),
}
