"""The pointers: a list in a guidance file, each line of which says when to read one page.

In a skill, each stands alone under the heading of the section that it replaces.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from agentlint.lint.markdown.inline import code_spans, link_targets
from agentlint.lint.markdown.lines import BOM, is_blank, newline_of
from agentlint.lint.markdown.parse import learned_rows, reparse
from agentlint.plugin.guidance import GuidanceFile, Passage

TITLES = {"en": "Read when needed", "ko": "필요할 때 읽을 문서", "ja": "必要なときに読む文書", "zh": "按需阅读"}
SURELY_READ = 24 * 1024  # bytes; Codex stops at 32 KB, so a longer file has its list near the top


@lru_cache(maxsize=64)
def pointers_heading(file: GuidanceFile) -> Passage | None:
    if not any(title in file.text for title in TITLES.values()):
        return None
    return next((p for p in file.passages if p.kind == "heading" and p.text in TITLES.values()), None)


def pointers_in(file: GuidanceFile) -> list[Passage]:
    heading = pointers_heading(file)
    return [p for p in file.passages if p.heading == heading.position and p.kind == "item"] if heading else []


def targets_of(pointer: Passage) -> list[str]:
    """The pages that it names: from the root in a code span, or from its own folder in a link."""
    return [target for target in (*code_spans(pointer.text), *link_targets(pointer.text)) if target.endswith(".md")]


def with_pointers(file: GuidanceFile, pointers: list[str], language: str = "en") -> GuidanceFile:
    """The file with these added to its list, which is made if there is none."""
    if not pointers:
        return file
    extended = _with_pointers(file, pointers, language, near_top=len(file.text.encode()) > SURELY_READ)
    # A fence or tag that is never closed would swallow a list at the end.
    return extended if pointers_heading(extended) else _with_pointers(file, pointers, language, near_top=True)


def _with_pointers(file: GuidanceFile, pointers: list[str], language: str, *, near_top: bool) -> GuidanceFile:
    if present := pointers_in(file):
        row, opening = present[-1].end_line, []
    else:
        learned = learned_rows(file)
        own = [p for p in file.passages if not learned or p.line - 1 < learned.start]
        if near_top:
            sections = (p for p in own[1:] if p.kind == "heading" and p.level <= _section_level(file))
            own = own[: next((heading.position for heading in sections), None)]
        row = own[-1].end_line if own else file.body_start
        opening = [*([""] if row else []), f"{'#' * _section_level(file)} {TITLES[language]}", ""]
    newline = newline_of(file.text)
    bullet = _bullet(file, present)
    added = "".join(line + newline for line in (*opening, *(f"{bullet} {pointer}" for pointer in pointers)))
    above, below = "".join(file.lines[:row]), "".join(file.lines[row:])
    if above and not above.endswith(("\n", "\r")):  # it goes on ending as it did
        added = newline + added.removesuffix(newline)
    return _with_text(file, above + added + below)


def linked(pointer: str, page: str) -> str:
    """The pointer with a link in place of the code span that names its page."""
    from urllib.parse import quote

    target = "".join(letter if letter.isalnum() else quote(letter) for letter in page)
    return pointer.replace(f"`{page}`", f"[{page}]({target})")


def pointer_under(file: GuidanceFile, heading: Passage) -> Passage | None:
    """The pointer that stands for a skill's section: one line, that ends as ours do, with a link to a reference."""
    ending = r"(?:, read |[^ -~] )\[(references/[^]]+)\]\(\1\)(?:[.。]| [^ -~].{0,12})$"
    for one in file.passages[heading.position + 1 : heading.position + 2] if file.kind == "skill" else ():
        if one.kind == "paragraph" and one.line == one.end_line and re.search(ending, one.text):
            return one
    return None


def with_pointers_under(file: GuidanceFile, pointers: Mapping[Passage, str]) -> GuidanceFile:
    """The file with each pointer under its heading. A gap goes above it, or below if the heading had none."""
    lines, newline = list(file.lines), newline_of(file.text)
    for heading in sorted(pointers, reverse=True):
        row, added = heading.end_line, [newline, pointers[heading] + newline]
        lines[row:row] = added if all(map(is_blank, lines[row : row + 1])) else added[::-1]
    return _with_text(file, "".join(lines))


def without_pointers(file: GuidanceFile, pages: Iterable[str]) -> GuidanceFile:
    """The file less its pointers to these pages, wherever they now stand, and less the heading if that is all."""
    pointers = [pointer for page in pages for pointer in pointers_to(file, page)]
    rows = {row for pointer in pointers for row in pointer.rows}
    for alone in (pointer for pointer in pointers if pointer.kind == "paragraph"):
        gaps = (row for row in (alone.line - 2, alone.line) if row < len(file.lines) and is_blank(file.lines[row]))
        rows.add(next(gaps, alone.line - 1))
    if not rows:
        return file
    if heading := pointers_heading(file):
        under = [p for p in file.passages if p.heading == heading.position]
        learned = learned_rows(file)
        if all(p.line - 1 in rows or p.line - 1 in learned for p in under):
            above = file.passages[heading.position - 1].end_line if heading.position else file.body_start
            last = max([heading.end_line, *(p.end_line for p in under if p.line - 1 in rows)])
            rows.update(range(max(above, heading.line - 2), last))
    text = "".join(line for row, line in enumerate(file.lines) if row not in rows)
    if len(file.lines) - 1 in rows and not file.text.endswith(("\n", "\r")):
        text = text.removesuffix("\n").removesuffix("\r")
    return _with_text(file, text)


def pointers_to(file: GuidanceFile, page: str) -> list[Passage]:
    """The items that name this page and no other: in the list, or elsewhere if they end as a pointer does."""
    from agentlint.lint.markdown.links import resolved

    listed = pointers_in(file)
    listed += filter(None, (pointer_under(file, p) for p in file.passages if p.kind == "heading"))
    items = (p for p in file.passages if page.rpartition("/")[2] in p.text and (p.kind == "item" or p in listed))
    return [
        item
        for item in items
        if (item in listed or re.search(r", read [`\[]\S+[`)]\.$", item.text))
        and (targets := targets_of(item))
        and page in (targets[-1], resolved(file.path, targets[-1]))
    ]


def _section_level(file: GuidanceFile) -> int:
    """That of the file's main sections. A first heading that has no equal is its title."""
    levels = [p.level for p in file.passages if p.kind == "heading"]
    return min(levels[1:], default=2) if levels[:1] == [1] else min(levels, default=2)


def _bullet(file: GuidanceFile, present: list[Passage]) -> str:
    firsts = (file.lines[p.line - 1][0] for p in (*present, *file.passages) if p.kind == "item" and not p.level)
    return next((first for first in firsts if first in "-*+"), "-")


def _with_text(file: GuidanceFile, text: str) -> GuidanceFile:
    return reparse(file, BOM + text if file.text.startswith(BOM) else text)
