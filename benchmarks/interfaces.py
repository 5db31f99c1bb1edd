"""Times the linter through each way that people call it, on a middling repository of a corpus and on all as one."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.corpus import clean_environment, lay_out, packs_option, program
from benchmarks.lint import merge

LOGS = Path(__file__).parents[1] / "examples/demo-logs"
COMMANDS = (
    "check --no-cache",
    "check",
    "check FILE",
    "check --since HEAD",
    "check --format html",
    "passages",
    "archive --dry-run",
    "slim --dry-run",
    f"runs import {LOGS}",
    "regenerate --dry-run",
    "refresh --dry-run",
    "--help",
)
PRE_COMMIT = {"id": "a", "name": "a", "language": "system", "entry": f"{program('agentlint')} check --pre-commit"}
IN_PYTHON = "from agentlint.lint.api import check; check()"


@click.command(help=__doc__)
@packs_option
@click.option("--repeats", default=3, show_default=True, help="The fastest of this many rounds counts.")
def main(packs: Path, repeats: int) -> None:
    found = sorted(packs.glob("*.json"))
    loaded = [pack for path in found if "AGENTS.md" in (pack := json.loads(path.read_bytes()))["files"]]
    middling = sorted(loaded, key=lambda pack: sum(map(len, pack["files"].values())))[len(loaded) // 2]
    figures: dict[str, dict[str, int]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        small, large = lay_out(middling, Path(scratch)), Path(scratch, "large")
        twin = next(file for file in merge(found, large) if file.match(f"{small.name}-*/AGENTS.md"))
        for size, root, file in (("small", small, small / "AGENTS.md"), ("large", large, twin)):
            rounds = [dict(one_round(root, file, Path(scratch, "home"))) for _ in range(repeats)]
            best = {name: min(times[name] for times in rounds) for name in rounds[0]}
            refreshes = [
                _seconds([program("agentlint"), "refresh"], root=root, home=Path(scratch, "home")) for _ in range(3)
            ]
            for name, seconds in (best | {"refresh, nothing new": refreshes[-1]}).items():
                figures.setdefault(name, {})[f"{size}_ms"] = round(1000 * seconds)
    for name, times in figures.items():
        click.echo(f"{name:28}{times['small_ms']:7} ms{times['large_ms']:7} ms")
    click.echo(json.dumps(figures))


def one_round(root: Path, file: Path, home: Path) -> Iterator[tuple[str, float]]:
    run = partial(_seconds, root=root, home=home)
    yield "python alone", run([sys.executable, "-c", ""])
    for command in COMMANDS:
        words = [str(file) if word == "FILE" else word for word in command.split()]
        yield command.removesuffix(f" {LOGS}"), run([program("agentlint"), *words])
    yield "Python API", run([sys.executable, "-c", IN_PYTHON])
    home.mkdir(exist_ok=True)
    (config := home / "pre-commit.json").write_text(json.dumps({"repos": [{"repo": "local", "hooks": [PRE_COMMIT]}]}))
    yield "pre-commit", run([program("pre-commit"), "run", "--config", str(config), "--files", str(file)])
    for name, edited in (("guidance", file), ("code", root / "a.py")):
        payload = {"cwd": str(root), "hook_event_name": "PostToolUse", "tool_input": {"file_path": str(edited)}}
        yield f"hook, edit to {name}", run([sys.executable, "-m", "agentlint.hooks", "codex", "edit"], stdin=payload)
    yield "editor, a keystroke", asyncio.run(_keystroke(file, home))
    for command in ("archive", "restore --all"):
        yield command, run([program("agentlint"), *command.split()])
    shutil.rmtree(root / ".agentlint")  # what was restored would not be archived again


def _seconds(command: list[str], *, root: Path, home: Path, stdin: object = None) -> float:
    start = time.perf_counter()
    ended = subprocess.run(
        command, cwd=root, env=clean_environment(home), input=json.dumps(stdin).encode(), capture_output=True
    )
    if ended.returncode > 1 or b"Traceback" in ended.stderr:
        raise click.ClickException(f"{' '.join(command)}: {ended.stderr.decode()}")
    return time.perf_counter() - start


async def _keystroke(file: Path, home: Path) -> float:
    """From a change to its findings, with the server's wait for a pause in the typing."""
    client, published = LanguageClient("benchmark", "1"), asyncio.Queue[object]()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda findings: published.put_nowait(findings))
    await client.start_io(program("agentlint"), "lsp", env=clean_environment(home))
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    uri, text = file.as_uri(), file.read_text("utf-8")
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "markdown", 1, text)))
    await published.get()
    start, change = time.perf_counter(), types.TextDocumentContentChangeWholeDocument(text + "a")
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), [change])
    )
    await published.get()
    seconds = time.perf_counter() - start
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


if __name__ == "__main__":
    main()
