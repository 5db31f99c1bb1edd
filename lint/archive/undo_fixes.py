"""Takes back the edits of `check --fix`, in a file that may have been edited since."""

from agentlint.base.diffing import LineMatcher
from agentlint.lint.archive.cut import with_lines
from agentlint.lint.archive.record import Entry, Record, digest, layout_of
from agentlint.lint.markdown.lines import newline_of
from agentlint.plugin.guidance import GuidanceFile


def undo_fixes(file: GuidanceFile, record: Record, entries: list[Entry]) -> tuple[GuidanceFile, list[Entry]]:
    """The file without the fixes, and those whose lines are no longer as they were left: a branch may have them."""
    blocks = LineMatcher(record.layout, layout_of(file)).get_matching_blocks()
    moved_to = {old + offset: new + offset for old, new, size in blocks for offset in range(size)}
    is_untouched = digest(file.text) == record.left
    bare = _bare(file.lines)
    edits: dict[int, Entry] = {}
    superseded = []
    for entry in entries:
        row = entry.rows.start if is_untouched else _place(entry, bare, moved_to)
        if row is not None:
            edits[row] = entry
        else:
            superseded.append(entry)
    lines, newline = list(file.lines), newline_of(file.text, record.newline)
    for row, entry in sorted(edits.items(), reverse=True):
        stop = row + len(entry.rows)
        text = entry.text
        if lines[row:stop] != entry.replacement:  # only in their endings
            text = [line + newline for line in _bare(text)]
        lines[row:stop] = text
    return with_lines(file, lines), superseded


def _place(entry: Entry, bare: list[str], moved_to: dict[int, int]) -> int | None:
    """The row at which the fixed lines stand now."""
    fixed, start = _bare(entry.replacement or []), entry.rows.start
    if not fixed:  # it deleted lines, so its place is between two others
        row = moved_to.get(start - 1, -1) + 1
        return row if moved_to.get(start) == row else None
    rows = [row for row, line in enumerate(bare) if line == fixed[0] and bare[row : row + len(fixed)] == fixed]
    if moved_to.get(start) in rows:
        return moved_to[start]
    return rows[0] if len(rows) == 1 and rows[0] not in moved_to.values() else None


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]
