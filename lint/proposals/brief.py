"""The brief: the task and the sections, as pages of plain text that a judge reads."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

from agentlint.base.text import estimate_tokens, one_line
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.proposals.subjects import Subject, Survey
from agentlint.lint.prose.sentences import is_instruction
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.slim.sections import headings_over
from agentlint.plugin.guidance import Passage

PAGE = 6_000  # tokens; agents cut a command's output off at not much more
MOST_ROWS = {"code": 2, "table": 3, "html": 3}
MOST_COMMANDS = 8  # rows of a shell block, any of which may be needed every day
SHELLS = ("bash", "sh", "shell", "console", "zsh", "powershell")
MOST_DESCRIPTIONS, MOST_LABELS = 2, 12  # of the items in a row that only describe: those shown, and those named
# In characters. Where a section belongs shows in its rules; of a description, the opening is enough.
LONGEST_LABEL, LONGEST_ROW, LONGEST_DESCRIPTION, LONGEST_RULE, LONGEST_GUARDED = 30, 90, 90, 200, 800
RULE_WORDS = word_set("must never always should not no dont only avoid required important critical before prefer")
SHORTEST_REPEAT = 70
VISIBLE_ASCII = "".join(map(chr, range(33, 127)))
OPENING_OF_AN_IMPORT = 2  # lines
ONLY_ARCHIVES = "This time nothing can move or be rewritten: propose only keep or archive, and keep what would move."


class Entry(NamedTuple):
    """One subject as the judge sees it."""

    handle: str
    place: str
    text: str


def instructions(survey: Survey) -> str:
    text = files("agentlint.lint.proposals").joinpath("brief.md").read_text("utf-8").strip()
    return f"{text}\n\n{ONLY_ARCHIVES}" if survey.only_archives else text


def entries_of(survey: Survey) -> list[Entry]:
    """Without secrets and personal details, since a provider will read them."""
    from agentlint.runs.privacy.redact import redact

    seen: dict[str, str] = {}
    entries = []
    for previous, one in zip([None, *survey.subjects], survey.subjects, strict=False):
        text = "\n".join([_header(one, previous), *_lines(one, seen)])
        entries.append(Entry(one.handle, redact(_place(one)), redact(text)))
    return entries


def paged(entries: Iterable[Entry], first_has: int = 0) -> list[list[Entry]]:
    pages: list[list[Entry]] = []
    size = first_has
    for entry in entries:
        tokens = estimate_tokens(entry.text)
        if not pages or size + tokens > PAGE:
            size = 0 if pages else size
            pages.append([])
        pages[-1].append(entry)
        size += tokens
    return pages


def page_text(entries: Sequence[Entry]) -> str:
    places = [None, *(entry.place for entry in entries)]
    parts = (f"\n== {one.place}\n" * (one.place != last) + one.text for one, last in zip(entries, places, strict=False))
    return "\n".join(parts).strip()


def brief_pages(survey: Survey) -> list[str]:
    """The first opens with the instructions. There is none if there is nothing to judge."""
    task = instructions(survey)
    pages = [page_text(page) for page in paged(entries_of(survey), estimate_tokens(task))]
    return [f"{task}\n\n{pages[0]}", *pages[1:]] if pages else []


def is_shown_whole(subject: Subject, line: int) -> bool:
    return not (_is_left_out(subject, line) or _shown(subject, line).count("…") > subject.source_of(line).count("…"))


def _place(subject: Subject) -> str:
    if subject.is_import:
        return "Imported files, which can only stay or move whole"
    return one_line(subject.file.path)


def _header(subject: Subject, previous: Subject | None) -> str:
    """The heading above its own is said once for its neighbours too."""
    section, headings = subject.section, headings_over(subject.file, subject.section)[-2:]
    titles = [_clipped(one_line(heading.text), 90) for heading in headings] or ["(opening)"]
    if previous and len(headings) == 2 and headings[0] in headings_over(previous.file, previous.section):
        titles[0] = ""
    title = one_line(subject.file.path) if subject.is_import else " > ".join(titles).strip()
    notes = [f"L{section.line} {section.tokens}t {subject.suggestion}"]
    notes += [f"also in {one_line(', '.join(subject.copies))}"] * bool(subject.copies)
    notes += [f"cannot move: it {subject.immovable}"] * bool(subject.immovable)
    return f"#{subject.handle} {title} [{'; '.join(notes)}]"


def _lines(subject: Subject, seen: dict[str, str]) -> Iterator[str]:
    """Each opens with its number, and later rows with a space, so that no text can pass for a header."""
    for is_left_out, run in groupby(range(len(subject.section.body)), partial(_is_left_out, subject)):
        lines = list(run)
        if is_left_out and (len(lines) > 1 or subject.is_import):
            labels = " ".join(_label(subject.section.body[line]) for line in lines[:MOST_LABELS])
            yield from [] if subject.is_import else [f"{lines[0] + 1}{f'-{lines[-1] + 1}' * (len(lines) > 1)} {labels}"]
            continue
        for line in lines:
            shown, is_guarded = _shown(subject, line), line in subject.guarded
            first = seen.setdefault(subject.section.body[line].text, subject.name_of(line))
            if first != subject.name_of(line) and len(shown) > SHORTEST_REPEAT and not is_guarded:
                shown = f"{_clipped(one_line(shown), 40)} (as {first})"
            stale = "".join(f" (stale: {one_line(message)})" for at, message in subject.stale if at == line)
            yield f"{line + 1}{'!' * is_guarded} {shown}{stale}"


def _is_left_out(subject: Subject, line: int) -> bool:
    body = subject.section.body
    if line in subject.guarded:
        return False
    if subject.is_import:
        return line >= OPENING_OF_AN_IMPORT and not (body[line].kind == "heading" and body[line].level <= 2)
    before = range(line - MOST_DESCRIPTIONS, line + 1)
    return before.start >= 0 and all(body[at].kind == "item" and _only_describes(subject, at) for at in before)


def _label(item: Passage) -> str:
    """What an item of an inventory is about, which a pointer may need to name."""
    opening = re.split(r" [-–—→(]|[:：,] ", _without_bold(one_line(item.text)).replace("`", ""))[0]
    return _clipped(opening, LONGEST_LABEL).rstrip(" …") + "…"


def _only_describes(subject: Subject, line: int) -> bool:
    text = subject.section.body[line].text
    is_marked = line in subject.dead or any(at == line for at, _ in subject.stale)
    return subject.is_abridged and not (is_marked or is_instruction(text) or RULE_WORDS.intersection(words_of(text)))


def _shown(subject: Subject, line: int) -> str:
    passage = subject.section.body[line]
    may_be_archived = passage.kind == "paragraph" and line in subject.doubtful
    is_in_full = line in subject.guarded or may_be_archived or not subject.is_abridged
    if passage.kind not in MOST_ROWS:
        width = LONGEST_DESCRIPTION if _only_describes(subject, line) else LONGEST_RULE
        return _marker(passage) + _clipped(
            _without_bold(one_line(passage.text)), LONGEST_GUARDED if is_in_full else width
        )
    rows = [one_line(row) for row in passage.text.splitlines() if not re.fullmatch(r"[\s|:│-]*", row)]
    if passage.kind == "table":
        rows = [_without_bold(row).strip("| ").replace(" | ", "|") for row in rows]
    if is_in_full:
        return _clipped(_marker(passage) + "\n ".join(rows), LONGEST_GUARDED)
    most = MOST_COMMANDS if passage.marker in SHELLS else MOST_ROWS[passage.kind]
    shown = [row for row in rows if not row.startswith(("# ", "// ")) or RULE_WORDS.intersection(words_of(row))][:most]
    rest = f" … {len(rows) - most} more" if len(shown) == most < len(rows) else " …" * (len(shown) < len(rows))
    return _marker(passage) + "\n ".join(_clipped(row, LONGEST_ROW) for row in shown) + rest


def _marker(passage: Passage) -> str:
    if passage.kind == "item":
        return " " * passage.level + (f"{passage.marker}. " if passage.marker else "")
    return {"code": "``` ", "table": "|", "break": "---"}.get(passage.kind, "")


def _without_bold(text: str) -> str:
    marks = [match.start() for match in re.finditer(r"\*\*", without_code(text))]
    return "".join(text[start + 2 : end] for start, end in zip([-2, *marks], [*marks, len(text)], strict=True))


def _clipped(text: str, width: int) -> str:
    """Not inside an ASCII word: half a secret would not be recognised as one."""
    return text if len(text) <= width else text[:width].rstrip(VISIBLE_ASCII) + "…"
