import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter

from agentlint.lint.markdown.lines import split_lines

SAVED = "# Ledger\n\n- VAT is rounded per line.\n"
TYPED = SAVED + "- Follow best practices.\n- Prices 💶 are in cents.\n"


def converter():
    """The usual one takes any action that has a command for a bare command."""
    usual = default_converter()
    either = types.Command | types.CodeAction
    usual.register_structure_hook(either, lambda action, _: usual.structure(action, types.CodeAction))
    return usual


class Editor:
    """One open file, on pygls's client."""

    def __init__(self, file):
        self.uri, self.text, self.version, self.accepts_edits = file.as_uri(), file.read_text(), 1, True
        self.client = LanguageClient("editor", "1", converter_factory=converter)
        self.published, self.messages = asyncio.Queue(), asyncio.Queue()
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda one: self.published.put_nowait(one))
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda one: self.messages.put_nowait(one.message))
        self.client.feature(types.WORKSPACE_APPLY_EDIT)(lambda one: self.apply(one.edit))

    def type(self, text):
        self.text, self.version = text, self.version + 1
        document = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri)
        whole = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [whole]))

    def apply(self, edit):
        if self.accepts_edits:
            lines = split_lines(self.text)
            for change in reversed(edit.document_changes[-1].edits):
                lines[change.range.start.line : change.range.end.line] = [change.new_text]
            self.type("".join(lines))
        return types.ApplyWorkspaceEditResult(self.accepts_edits)

    async def findings(self):
        while (published := await self.published.get()).version != self.version:
            pass
        return [(found.range.start.line + 1, found.code) for found in published.diagnostics]

    async def offered(self, line):
        place = types.Range(*[types.Position(line - 1, 0)] * 2)
        asked = types.CodeActionParams(types.TextDocumentIdentifier(self.uri), place, types.CodeActionContext([]))
        return {action.title.split()[0]: action for action in await self.client.text_document_code_action_async(asked)}

    async def take(self, action):
        if action.edit:
            self.apply(action.edit)
        else:
            order = types.ExecuteCommandParams(action.command.command, action.command.arguments)
            await self.client.workspace_execute_command_async(order)


@asynccontextmanager
async def editing(project, file):
    editor = Editor(file)
    client = editor.client
    async with asyncio.timeout(120):
        await client.start_io(str(Path(sys.executable).with_name("agentlint")), "lsp", env=project.environment)
        try:
            await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
            item = types.TextDocumentItem(editor.uri, "markdown", 1, editor.text)
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            yield editor
        finally:
            await client.shutdown_async(None)
            client.exit(None)
            await client.stop()


def archived(project):
    return [entry["text"] for entry in json.loads(project.run("restore", "--format", "json").stdout)["archived"]]


def test_unsaved_text_is_checked_archived_and_restored(project):
    async def session():
        async with editing(project, project.write("한 폴더/AGENTS.md", SAVED)) as editor:
            assert await editor.findings() == []
            editor.type(TYPED)
            assert await editor.findings() == [(4, "generic-advice")]
            await editor.take((await editor.offered(4))["Archive"])
            assert await editor.findings() == []
            assert project.read("한 폴더/AGENTS.md") == SAVED
            project.write("한 폴더/AGENTS.md", editor.text)

    asyncio.run(session())
    assert "best practices" not in project.read("한 폴더/AGENTS.md")
    project.run("restore", "--all")
    assert project.read("한 폴더/AGENTS.md") == TYPED


def test_a_declined_or_outdated_fix_archives_nothing_and_keep_lasts(project):
    async def session():
        async with editing(project, project.write("AGENTS.md", TYPED)) as editor:
            await editor.findings()
            offered, editor.accepts_edits = await editor.offered(4), False
            await editor.take(offered["Archive"])
            assert "declined" in await editor.messages.get()
            editor.type("\n" + TYPED)
            await editor.findings()
            await editor.take(offered["Archive"])
            assert "has changed" in await editor.messages.get()
            await editor.take((await editor.offered(5))["Keep"])
            assert await editor.findings() == []

    asyncio.run(session())
    project.run("archive")
    assert archived(project) == []


def test_shouting_is_calmed_and_a_bad_setting_is_named(project):
    async def session():
        text = "# Ledger\n\nCRITICAL: YOU MUST ALWAYS round VAT per line!!!\n"
        async with editing(project, project.write("AGENTS.md", text)) as editor:
            assert await editor.findings() == [(3, "shouting")]
            await editor.take((await editor.offered(3))["Calm"])
            assert await editor.findings() == []
            assert "round VAT per line" in editor.text
            project.write("agentlint.toml", "ignor = []\n")
            editor.type(text)
            assert "did you mean 'ignore'" in await editor.messages.get()

    asyncio.run(session())


def test_other_markdown_is_left_alone(project):
    async def session():
        async with editing(project, project.write("notes.md", TYPED)) as editor:
            assert await editor.findings() == []

    asyncio.run(session())


def test_nothing_is_fixed_or_archived_in_a_conflict(project):
    calm = TYPED + "- NEVER EVER push to main.\n"

    async def session():
        async with editing(project, project.write("AGENTS.md", SAVED)) as editor:
            editor.type(calm)
            await editor.findings()
            assert "Calm" in await editor.offered(6)
            editor.type(calm + "\n<<<<<<< HEAD\nOurs.\n\n=======\n\nTheirs.\n>>>>>>> other\n")
            await editor.findings()
            assert "Calm" not in await editor.offered(6)
            await editor.take((await editor.offered(4))["Archive"])
            assert "conflict marker on line 8" in await editor.messages.get()

    asyncio.run(session())
    assert archived(project) == []
