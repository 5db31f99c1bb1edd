"""Applies the edits that rules offer."""

from collections.abc import Iterable

from agentlint.lint.lines import BOM
from agentlint.lint.writer import Change, Writer
from agentlint.plugin.guidance import Finding, GuidanceFile


def apply_fixes(writer: Writer, file: GuidanceFile, findings: Iterable[Finding], *, unsafe: bool) -> int:
    """Returns how many were applied. Of overlapping edits only one is, so check and fix again until none is left."""
    edits = {finding.fix for finding in findings if finding.fix and (unsafe or finding.fix.safe)}
    lines = list(file.lines)
    applied, untouched_until = 0, len(lines)
    for edit in sorted(edits, reverse=True):
        if edit.end_line <= untouched_until and all(writer.read(path) in (None, text) for path, text in edit.creates):
            for path, text in edit.creates:  # first, so that moved text is never in neither place
                writer.write(path, text)
            lines[edit.line - 1 : edit.end_line] = [edit.text]
            applied, untouched_until = applied + 1, edit.line - 1
    writer.apply(Change(file.path, file.text, BOM * file.text.startswith(BOM) + "".join(lines)))
    return applied
