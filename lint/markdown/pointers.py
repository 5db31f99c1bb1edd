"""The pointers: lines of a guidance file, each of which says when to read one page.

One stands alone under a heading that has stayed, so that what is left there does not pass for the whole.
The rest are a list.
"""

import re
from collections.abc import Container, Iterable
from functools import lru_cache

from agentlint.lint.markdown.inline import code_spans, link_targets
from agentlint.lint.markdown.lines import BOM, is_blank, newline_of
from agentlint.lint.markdown.parse import learned_rows, reparse
from agentlint.plugin.guidance import GuidanceFile, Passage

TITLES = {"en": "Read when needed", "ko": "필요할 때 읽을 문서", "ja": "必要なときに読む文書", "zh": "按需阅读"}
PAGE_FOLDERS = ("docs/agents", ".agents/docs", "agent-docs")  # the first that will do
OUR_PAGE = rf"(?:{'|'.join(PAGE_FOLDERS)})/[^`/]+\.md"
ENDING = r"(?:, read |[^ -~] ){}(?:[.。]| [^ -~].{{0,12}})$"
SURELY_READ = 24 * 1024  # bytes; Codex stops at 32 KB, so a longer file has its list near the top


@lru_cache(maxsize=64)
def pointers_heading(file: GuidanceFile) -> Passage | None:
    if not any(title in file.text for title in TITLES.values()):
        return None
    return next((p for p in file.passages if p.kind == "heading" and p.text in TITLES.values()), None)


@lru_cache(maxsize=64)
def pointers_in(file: GuidanceFile) -> list[Passage]:
    # A cached check asks this of every file, and must not parse them all.
    may_have_one = file.kind != "skill" and re.search(f"`{OUR_PAGE}`", file.text)
    lines = filter(_is_one_line, file.passages) if may_have_one else ()
    return [*(one for one in lines if may_stand_alone(one.text)), *_listed(file)]


def may_stand_alone(pointer: str) -> bool:
    """Whether it would be known for one of ours outside the list."""
    return ".md`" in pointer and re.search(ENDING.format(f"`{OUR_PAGE}`"), pointer) is not None


def _is_one_line(passage: Passage) -> bool:
    return passage.kind == "paragraph" and passage.line == passage.end_line


def _listed(file: GuidanceFile) -> list[Passage]:
    heading = pointers_heading(file)
    return [p for p in file.passages if p.heading == heading.position and p.kind == "item"] if heading else []


def targets_of(pointer: Passage) -> list[str]:
    """The pages that it names: from the root in a code span, or from its own folder in a link."""
    return [target for target in (*code_spans(pointer.text), *link_targets(pointer.text)) if target.endswith(".md")]


def with_pointers(
    file: GuidanceFile, pointers: list[str], language: str = "en", closed: Container[int] = ()
) -> GuidanceFile:
    """The file with these added to its list, which is made if there is none, and not among the `closed` rows."""
    if not pointers:
        return file
    extended = _with_pointers(file, pointers, language, closed, near_top=len(file.text.encode()) > SURELY_READ)
    # A fence or tag that is never closed would swallow a list at the end.
    return extended if pointers_heading(extended) else _with_pointers(file, pointers, language, closed, near_top=True)


def _with_pointers(
    file: GuidanceFile, pointers: list[str], language: str, closed: Container[int], *, near_top: bool
) -> GuidanceFile:
    if present := _listed(file):
        row, opening = present[-1].end_line, []
    else:
        learned = learned_rows(file)
        own = [p for p in file.passages if not learned or p.line - 1 < learned.start]
        if near_top:
            sections = (p for p in own[1:] if p.kind == "heading" and p.level <= _section_level(file))
            sections = (p for p in sections if file.passages[p.position - 1].line - 1 not in closed)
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
    ending = ENDING.format(r"\[(references/[^]]+)\]\(\1\)")
    following = file.passages[heading.position + 1 : heading.position + 2] if file.kind == "skill" else ()
    return next((one for one in following if _is_one_line(one) and re.search(ending, one.text)), None)


def with_pointers_under(file: GuidanceFile, pointers: Iterable[tuple[Passage, str]]) -> GuidanceFile:
    """The file with each pointer under its passage. A gap goes above it, or below if the passage had none."""
    lines, newline = list(file.lines), newline_of(file.text)
    for above, pointer in sorted(pointers, key=lambda one: one[0].position)[::-1]:
        row, added = above.end_line, [newline, pointer + newline]
        lines[row:row] = added if all(map(is_blank, file.lines[row : row + 1])) else added[::-1]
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

    listed = [*pointers_in(file), *filter(None, (pointer_under(file, p) for p in file.passages if p.kind == "heading"))]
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
