"""The learned section of one file, as text. Nothing outside its markers is changed."""

import re

from agentlint.lint.archive.cut import with_lines
from agentlint.lint.discovery import kind_of
from agentlint.lint.markdown.lines import BOM, is_blank, newline_of, split_lines
from agentlint.lint.markdown.parse import LEARNED_END, LEARNED_START, learned_rows, parse, reparse
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.plugin.guidance import GuidanceFile
from agentlint.regenerate.writing.ledger import FileLedger, LedgerLine
from agentlint.runs.commands.programs import invocation_of, without_variables

VERSION = 1
OPENING = f"{LEARNED_START} v{VERSION} (`agentlint regenerate` keeps this section; your edits in it stay) -->"
CLOSING = f"{LEARNED_END} -->"
HEADING = "## Learned from agent runs"
# Commands by their purpose, then the other kinds of line.
ORDER = (
    "pointer install build test label lint fix format types check generate migrate other tool on-edit routine "
    "manner rules swap option single rejected fallback folder rootless first error refused sandboxed stays shell "
    "missing ignored regenerate together upkeep reading folders place large absent proposed correction memory procedure"
).split()
CONFLICT_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: .*)?\s*")


def body_rows(file: GuidanceFile) -> range | None:
    """The lines between the markers, or None if the file has no section."""
    rows = learned_rows(file)
    if not rows:
        return None
    version = re.match(r" v(\d+)", file.lines[rows.start].strip().removeprefix(LEARNED_START))
    if version and int(version[1]) > VERSION:
        raise UnreadableFile(file.path, "has a learned section from a newer agentlint; upgrade agentlint")
    if not file.lines[rows.stop - 1].lstrip().startswith(LEARNED_END):
        raise UnreadableFile(file.path, f"the learned section on line {rows.start + 1} has lost its `{CLOSING}` line")
    return range(rows.start + 1, rows.stop - 1)


def find(file: GuidanceFile, text: str) -> range | None:
    """Where `text` stands in the section, word for word."""
    rows = body_rows(file) or range(0)
    wanted = text.split("\n")
    for row in rows:
        found = range(row, row + len(wanted))
        following = file.lines[found.stop] if found.stop in rows else ""
        is_continued = following[:1] in " \t" and not is_blank(following)
        # A line that someone has added to is theirs.
        if not is_continued and list(map(normal, file.lines[row : found.stop])) == wanted:
            return found
    return None


def normal(line: str) -> str:
    """A line as it was written, before any formatter changed its bullet or its ending."""
    return re.sub(r"^[*+] ", "- ", line.rstrip())


def with_section(file: GuidanceFile, ledger: FileLedger) -> GuidanceFile:
    """`file` with an empty section at its end, unless it has one."""
    if body_rows(file) is not None:
        return file
    ledger.padding = 0
    if file.lines and not file.lines[-1].endswith(("\n", "\r")):
        ledger.padding += 1
    if file.lines and not is_blank(file.lines[-1]):
        ledger.padding += 1
    newline = newline_of(file.text)
    section = newline.join([OPENING, HEADING, "", "", CLOSING, ""])
    extended = reparse(file, file.text + newline * ledger.padding + section)
    if body_rows(extended) is None:
        raise UnreadableFile(file.path, "ends inside a code fence or comment; close it, and regenerate again")
    return extended


def with_text(file: GuidanceFile, text: str, instead_of: range | None = None) -> GuidanceFile:
    """`file` with `text` in place of some rows, or else after the section's last line."""
    rows = body_rows(file) or range(0)
    newline = newline_of(file.text)
    added = [line + newline for line in text.split("\n")]
    if instead_of is None:
        last = max((row for row in rows if not is_blank(file.lines[row])), default=rows.start - 1)
        continues_a_list = re.match(r"\s*(?:[-*+]|\d+\.) |\s", file.lines[last]) and text.startswith("- ")
        added = [*added, newline] if continues_a_list else [newline, *added, newline]
        instead_of = range(last + 1, rows.stop)
    return with_lines(file, [*file.lines[: instead_of.start], *added, *file.lines[instead_of.stop :]])


def with_line(file: GuidanceFile, ledger: FileLedger, line: LedgerLine) -> GuidanceFile:
    """`file` with a new line in its place among the recorded ones.

    Git can merge two branches' lines unless both are added at one spot, as they always would be at the end.
    """
    later = (find(file, other.text) for other in ledger.lines if _rank(other) > _rank(line))
    row = min((rows.start for rows in later if rows and file.lines[rows.start][:1] in "-*+"), default=None)
    return with_text(file, line.text, None if row is None or not line.text.startswith("- ") else range(row, row))


def _rank(line: LedgerLine) -> tuple[int, int, str]:
    kind = line.claim.kind
    subject = invocation_of(without_variables(line.claim.remedy)).purpose if kind == "command" else kind
    subject = subject or line.text.partition(":")[0].removeprefix("- ").lower()  # its runs showed what it is for
    as_proposed = -line.score if kind == "proposed" else 0
    return ORDER.index(subject if subject in ORDER else "other"), as_proposed, re.sub("[`:]", " ", line.text)


def others_lines(file: GuidanceFile, ledger: FileLedger) -> list[int]:
    """Rows of the section that agentlint did not write."""
    ours = {row for line in ledger.lines for row in find(file, line.text) or ()}
    rows = body_rows(file) or ()
    return [row for row in rows if row not in ours and file.lines[row].strip() not in ("", HEADING)]


def without_section(file: GuidanceFile, ledger: FileLedger) -> str | None:
    """The text as it was before the section came, but for hand edits. None if the file then has no reason to exist."""
    rows = body_rows(file)
    if rows is None:
        return file.text
    ours = {row for line in ledger.lines for row in find(file, line.text) or ()}
    theirs = others_lines(file, ledger)
    kept = [file.lines[row] for row in range(theirs[0], theirs[-1] + 1) if row not in ours] if theirs else []
    above = "".join(file.lines[: rows.start - 1])
    below = "".join(kept + file.lines[rows.stop + 1 :])
    if not below:
        for _ in range(min(ledger.padding, 2)):
            above = above.removesuffix("\n").removesuffix("\r")
    elif is_blank(split_lines(below)[0]) and above.endswith(("\n\n", "\n\r\n")):
        below = "".join(split_lines(below)[1:])
    if ledger.preface is not None and (above + below).split() == ledger.preface.split():
        return None
    return (BOM if file.text.startswith(BOM) else "") + above + below


def with_both_sides(path: str, text: str, ledger: FileLedger) -> str | None:
    """`text` with both branches' learned lines. None if it has no merge conflict, or anything else is in dispute."""
    if "<<<<<<<" not in text or not (sides := _sides(text)):
        return None
    ours, theirs = (parse(path, kind_of(path) or "instructions", side) for side in sides)
    try:
        if None in (body_rows(ours), body_rows(theirs)):
            return None
    except UnreadableFile:
        return None
    if without_section(ours, ledger) != without_section(theirs, ledger):
        return None
    for line in ledger.lines:
        if find(theirs, line.text) and not find(ours, line.text):
            ours = with_line(ours, ledger, line)
    return ours.text


def _sides(text: str) -> tuple[str, str] | None:
    """The file as each branch would have it. None unless the markers are as git writes them."""
    ours: list[str] = []
    theirs: list[str] = []
    readers = {"": (ours, theirs), "<": (ours,), "|": (), "=": (theirs,)}
    may_follow = {"": "<", "<": "|=", "|": "=", "=": ">"}
    part, has_a_conflict = "", False
    for line in split_lines(text):
        if CONFLICT_MARKER.fullmatch(line) and line[0] in may_follow[part]:
            part = line[0].strip(">")
            has_a_conflict = True
        else:
            for side in readers[part]:
                side.append(line)
    return ("".join(ours), "".join(theirs)) if has_a_conflict and not part else None
