"""The text of a web page, by section, without its navigation."""

import re
from collections.abc import Iterator
from itertools import accumulate

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.sections import Section
from agentlint.plugin.extras import require_extra

# Marks that go into the tree, and outlast the collapsing of white space. No text holds these code points.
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


def html_sections(content: bytes) -> Iterator[Section]:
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
    opening, *rest = " ".join(root.text().split()).split(SECTION)
    has_title = any(part.startswith("h1") for part in rest)
    yield Section("", " ".join(title.text().split()) if title and not has_title else "", _laid_out(opening))
    aliases = ""  # Entries listed together share one description.
    outer = ("", "")
    for tag, anchor, heading, body in (part.split(FIELD, 3) for part in rest if part.count(FIELD) >= 3):
        heading, text = " ".join(re.sub(f"[{PARAGRAPH}-{FIELD}]", " ", heading).split()), _laid_out(body)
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
