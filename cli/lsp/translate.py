"""Findings and edits in the protocol's terms. Ranges cover whole lines, so no encoding of columns matters."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from lsprotocol import types

from agentlint.lint.markdown.lines import BOM, split_lines
from agentlint.plugin.guidance import Edit, Finding

ARCHIVE, KEEP = "agentlint.archive", "agentlint.keep"
SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "suggestion": types.DiagnosticSeverity.Information,
}
FIX_TITLES = {"shouting": "Calm the wording", "invisible-unicode": "Delete the invisible characters"}
Document = types.OptionalVersionedTextDocumentIdentifier


def diagnostic(finding: Finding) -> types.Diagnostic:
    # A column past the end of a line means its end.
    end = types.Position(finding.end_line - 1, 2**31 - 1)
    return types.Diagnostic(
        types.Range(types.Position(finding.line - 1, 0), end),
        f"{finding.message} {finding.advice}",
        SEVERITIES[finding.severity],
        code=finding.rule,
        source="agentlint",
        tags=[types.DiagnosticTag.Unnecessary] if finding.removal == "certain" else None,
    )


def quick_fixes(finding: Finding, document: Document, root: Path) -> Iterator[types.CodeAction]:
    kind, about = types.CodeActionKind.QuickFix, [diagnostic(finding)]
    if fix := finding.fix:
        title = FIX_TITLES.get(finding.rule, finding.advice)
        yield types.CodeAction(title, kind, about, is_preferred=fix.safe, edit=_fix(fix, document, root))
    arguments = [document.uri, document.version, finding.line, finding.end_line]
    for title, name in (("Archive this", ARCHIVE), ("Keep this, and stop asking", KEEP)) if finding.removal else ():
        yield types.CodeAction(title, kind, about, command=types.Command(title, command=name, arguments=arguments))


def rewriting(document: Document, before: str, after: str) -> types.WorkspaceEdit:
    old, new = (split_lines(text.removeprefix(BOM)) for text in (before, after))
    changes = (change for change in SequenceMatcher(None, old, new).get_opcodes() if change[0] != "equal")
    edits = [types.TextEdit(_rows(start, stop), "".join(new[first:last])) for _, start, stop, first, last in changes]
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])


def _fix(fix: Edit, document: Document, root: Path) -> types.WorkspaceEdit:
    steps: list[types.CreateFile | types.TextDocumentEdit] = []
    for path, text in fix.creates:
        uri = (root / path).as_uri()
        steps += [types.CreateFile(uri), types.TextDocumentEdit(Document(uri), [types.TextEdit(_rows(0, 0), text)])]
    steps.append(types.TextDocumentEdit(document, [types.TextEdit(_rows(fix.line - 1, fix.end_line), fix.text)]))
    return types.WorkspaceEdit(document_changes=steps)


def _rows(start: int, stop: int) -> types.Range:
    return types.Range(types.Position(start, 0), types.Position(stop, 0))
