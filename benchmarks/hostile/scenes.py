"""Repositories that are about to be edited, and what a person would find in them afterwards."""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from benchmarks.corpus import clean_environment
from benchmarks.hostile.child import run

EXAMPLES = Path(__file__).parents[2] / "examples"
LOGS = EXAMPLES / "demo-logs"
STORE = ".agentlint/runs/runs.sqlite"
ADVICE = "## Style\n\n- Write clean, maintainable code.\n- Follow best practices.\n"
MORE_GUIDANCE = {
    "src/AGENTS.md": f"\ufeff# 소스\n\n금액은 원 단위입니다.\n\n{ADVICE}\n## Tax\n\nRates live in `tax.py`.".replace(
        "\n", "\r\n"
    ),
    "CLAUDE.local.md": f"# Mine\n\nMy port is 8123.\n\n{ADVICE}",
    ".gitignore": "CLAUDE.local.md\n",
}
RECORD_NAME = re.compile(r"-[0-9a-f]{8}\.json$")
VOLATILE = re.compile(rb'"(?:archived_at|sequence)": ?[^,]*')


class Scene(NamedTuple):
    folder: Path
    command: tuple[object, ...]


def build(parent: Path) -> Iterator[tuple[str, Scene]]:
    """Each scene by its name. The next starts from what its command leaves."""
    root = parent / "building"

    def stage(name: str, *command: object) -> tuple[str, Scene]:
        scene = Scene(shutil.copytree(root, parent / name), command)
        succeed(root, *command)
        return name, scene

    def edit(path: str, old: str, new: str) -> None:
        text = (root / path).read_text()
        assert old in text
        (root / path).write_text(text.replace(old, new))

    shutil.copytree(EXAMPLES / "demo", root, ignore=shutil.ignore_patterns("__pycache__"))
    for path, text in MORE_GUIDANCE.items():
        (root / path).write_bytes(text.encode())
    subprocess.run(["git", "init", "-q", "--template="], cwd=root, env=clean_environment(parent), check=True)
    yield stage("first import", "runs", "import", LOGS / "claude-code")
    succeed(root, "runs", "label", "070d7109", "success")
    yield stage("later import", "runs", "import", LOGS)
    yield stage("archive", "archive")
    yield stage("archive a section", "archive", "--section", "Tax", "--section", "Testing")
    yield stage("first regenerate", "regenerate")
    edit("CLAUDE.md", "<!-- /agentlint:learned", "- A line of my own.\n\n<!-- /agentlint:learned")
    edit("CLAUDE.md", "billing dashboard", "billing page")
    (root / "Makefile").write_text("other:\n\ttrue\n")
    yield stage("regenerate that retires", "regenerate")
    yield stage("restore", "restore", "--all")


def succeed(root: Path, *command: object) -> None:
    ended = run(root, *command)
    assert ended.status == 0, ended


def texts(root: Path) -> Counter[tuple]:
    """Each line, be it in its file or in the archive, and each stored run and label. It uses none of our readers."""
    found: Counter[tuple] = Counter()
    for file in root.rglob("*.md"):
        found.update(_lines(file.relative_to(root).as_posix(), file.read_text(errors="replace")))
    for file in root.glob(".agentlint/archive/**/*.json"):
        with contextlib.suppress(ValueError):
            record = json.loads(file.read_bytes())
            found.update(_lines(record["path"], "\n".join("".join(entry["text"]) for entry in record["entries"])))
    return found + Counter(_rows(root))


def files(root: Path) -> dict[str, bytes]:
    """But for git's own, and the lock."""
    paths = (file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file())
    ours = (path for path in paths if not path.startswith((".git/", ".agentlint/lock/")))
    contents = {path: VOLATILE.sub(b"", (root / path).read_bytes()) for path in ours}
    # A record's name depends on the time, so it is known here by what it holds.
    return {RECORD_NAME.sub(f"-{crc32(content):08x}.json", path): content for path, content in contents.items()}


def state(root: Path) -> dict[str, object]:
    """What the store holds counts, and not how SQLite lays it out."""
    return {path: content for path, content in files(root).items() if STORE not in path} | {STORE: set(_rows(root))}


def _lines(path: str, text: str) -> list[tuple]:
    return [(path, bare) for line in text.splitlines() if (bare := line.strip("\ufeff "))]


def _rows(root: Path) -> list[tuple]:
    """From a copy, since opening a store rolls back what a killed writer left."""
    if not (root / STORE).exists():
        return []
    copy = shutil.copytree((root / STORE).parent, root.parent / "store", dirs_exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(copy / "runs.sqlite")) as store:
            queries = ("SELECT run, thread, body FROM parts", "SELECT run, rank, status FROM outcomes")
            is_sound = store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return [row for query in queries for row in store.execute(query)] if is_sound else []
    except sqlite3.Error:
        return []
    finally:
        shutil.rmtree(copy)
