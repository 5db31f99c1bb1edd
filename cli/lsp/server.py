"""Answers an editor with findings and quick fixes. Ranges cover whole lines, so no encoding of columns matters."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from agentlint import __version__
from agentlint.cli.render.output import describe
from agentlint.lint.archive.operations import discard
from agentlint.lint.editing.writer import editing
from agentlint.lint.engine.buffers import Buffer, Buffers
from agentlint.lint.markdown.lines import BOM, split_lines
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Edit, Finding

SECONDS_OF_QUIET = 0.05
ARCHIVE, KEEP = "agentlint.archive", "agentlint.keep"
SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "suggestion": types.DiagnosticSeverity.Information,
}
FIX_TITLES = {"shouting": "Calm the wording", "invisible-unicode": "Delete the invisible characters"}
Document = types.OptionalVersionedTextDocumentIdentifier


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls applies partial changes by Python's idea of a line, which is not the protocol's.
        super().__init__("agentlint", __version__, types.TextDocumentSyncKind.Full)
        self.buffers = Buffers(self._open_texts)
        self.shown: dict[str, tuple[int | None, Buffer, list[Finding]]] = {}
        self._last_complaint = ""

    def publish(self, uris: Iterable[str]) -> None:
        for uri in [uri for uri in uris if uri.startswith("file:")]:
            document = self.workspace.get_text_document(uri)
            findings: list[Finding] = []
            self.shown.pop(uri, None)
            with self.complaining():
                if buffer := self.buffers.open(document.path):
                    findings = buffer.findings()
                    self.shown[uri] = (document.version, buffer, findings)
                    if problems := buffer.linter.plugins.problems:
                        raise AgentlintError(problems[0])
            found = list(map(diagnostic, findings))
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, document.version))

    def buffer_at(self, uri: str, version: int | None) -> Buffer:
        self._last_complaint = ""
        document = self.workspace.get_text_document(uri)
        if document.version != version or not (buffer := self.buffers.open(document.path)):
            raise AgentlintError("the text has changed since that fix was offered; ask for it again")
        return buffer

    @contextmanager
    def complaining(self) -> Iterator[None]:
        """A fault that lasts, such as a bad setting, is shown once and not at each keystroke."""
        try:
            yield
        except (AgentlintError, OSError) as error:
            if (complaint := f"agentlint: {describe(error)}") != self._last_complaint:
                self._last_complaint = complaint
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, complaint))

    def _open_texts(self) -> dict[str, str]:
        documents = self.workspace.text_documents.values()
        return {os.path.realpath(one.path): one.source for one in documents if one.uri.startswith("file:")}


server = Server()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.publish([params.text_document.uri])


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(SECONDS_OF_QUIET)
    if server.workspace.get_text_document(params.text_document.uri).version == params.text_document.version:
        server.publish([params.text_document.uri])


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def disk_changed(_: object) -> None:
    server.buffers.forget_the_disk()
    server.publish(document.uri for document in server.workspace.text_documents.values())


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.shown.pop(params.text_document.uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    if uri in server.shown and server.shown[uri][0] != server.workspace.get_text_document(uri).version:
        server.publish([uri])
    if uri not in server.shown:
        return []
    version, buffer, findings = server.shown[uri]
    first = params.range.start.line + 1
    last = params.range.end.line + 1
    near = (finding for finding in findings if finding.line <= last and first <= finding.end_line)
    near = (one._replace(fix=None) if one.fix and not buffer.may_apply(one.fix) else one for one in near)
    return [fix for finding in near for fix in quick_fixes(finding, Document(uri, version), buffer.repository.root)]


@server.command(KEEP)
def keep(uri: str, version: int, line: int, end_line: int) -> None:
    with server.complaining():
        server.buffer_at(uri, version).keep(line, end_line)
        server.publish([uri])


@server.command(ARCHIVE)
async def archive(uri: str, version: int, line: int, end_line: int) -> None:
    with server.complaining():
        buffer = server.buffer_at(uri, version)
        after, archived = buffer.archive(line, end_line)
        edit = rewriting(Document(uri, version), buffer.file.text, after)
        if not (await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, "Archive"))).applied:
            with editing(buffer.repository) as writer:
                discard(writer, archived)
            raise AgentlintError("the editor declined the edit, so nothing was archived")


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
    kind = types.CodeActionKind.QuickFix
    about = [diagnostic(finding)]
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
