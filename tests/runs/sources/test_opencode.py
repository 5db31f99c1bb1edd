import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.runs.sources.places import commands, said

# The columns that are read, as OpenCode 1.19 names them.
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE project (id TEXT PRIMARY KEY, worktree TEXT);
CREATE TABLE session (id TEXT PRIMARY KEY, project_id, parent_id, directory, time_created, time_updated);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
"""
OUR_PROJECT = hashlib.sha1(b"git-remote:git.example.org/harbour/tidepool").hexdigest()


@pytest.fixture
def path(ours):
    folder = ours.home / ".local/share/opencode"
    folder.mkdir(parents=True)
    return folder / "opencode.db"


def connect(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(SCHEMA)
    return database


def add(database, name, folder, project=OUR_PROJECT, parent=None):
    now = 1780000000000 + database.total_changes
    database.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?)", (name, project, parent, str(folder), now, now))
    state = {"status": "completed", "input": {"command": f"make {name}"}, "output": "no", "metadata": {"exit": 2}}
    parts = {"user": {"type": "text", "text": name}, "assistant": {"type": "tool", "tool": "bash", "state": state}}
    for number, (role, part) in enumerate(parts.items()):
        key, when = f"{name}{number}", now + number
        message = json.dumps({"role": role})
        database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, name, when, when, message))
        database.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", (key, key, name, when, when, json.dumps(part)))


def test_sessions_are_taken_by_folder_and_by_project(ours, path, found, stored, tmp_path):
    with closing(connect(path)) as database:
        add(database, "here", ours.root)
        add(database, "child", ours.root, parent="here")
        add(database, "grandchild", ours.root, parent="child")
        add(database, "removed", tmp_path / "gone")
        add(database, "namesake", tmp_path / "old" / ours.root.name, "1" * 40)
        add(database, "earlier", ours.root, "2" * 40)
    assert found() == {"here", "removed"}
    assert commands(stored("here")) == [("make here", 2), ("make child", 2), ("make grandchild", 2)]
    assert said(stored("here")) == ["here"]
    assert len(found(path)) == 4


def test_a_scripts_session_is_marked(ours, path, found, stored):
    denied = json.dumps([{"permission": "question", "pattern": "*", "action": "deny"}])
    with closing(connect(path)) as database:
        add(database, "person", ours.root)
        add(database, "script", ours.root)
        database.execute("ALTER TABLE session ADD COLUMN permission")
        database.execute("UPDATE session SET permission = ? WHERE id = 'script'", (denied,))
    assert {name: stored(name).scripted for name in found()} == {"person": False, "script": True}


@pytest.mark.parametrize("state", ["closed", "open", "crashed", "without its index"])
def test_the_write_ahead_log_is_read_and_nothing_changes(ours, path, found, tmp_path, state):
    is_a_copy = state not in ("closed", "open")
    with closing(connect(tmp_path / path.name if is_a_copy else path)) as database:
        add(database, "fresh", ours.root)
        if state == "closed":
            database.close()
        for suffix in ("", "-wal", "-shm")[: 3 if state == "crashed" else 2] if is_a_copy else ():
            shutil.copy(tmp_path / f"{path.name}{suffix}", path.parent)

        def files():
            # Closing a file in this process would give up SQLite's locks on it.
            return {file.name: (file.stat().st_size, file.stat().st_mtime_ns) for file in path.parent.iterdir()}

        before = files()
        assert found() == {"fresh"}
        assert files() == before


def test_a_damaged_database_is_named(ours, path):
    path.write_bytes(b"SQLite format 3\0" + b"\1" * 200)
    assert "opencode.db: cannot be read" in ours.run("runs", "import").stderr
    assert "opencode.db: cannot be read" in ours.run("runs", "import", path, status=2).stderr
