"""The SQLite file that holds a repository's runs. Everything in it has been redacted."""

import contextlib
import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import orjson

from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.plugin.run import Outcome, Run
from agentlint.runs import codec
from agentlint.runs.compression import zstd
from agentlint.runs.folder import make_private
from agentlint.runs.redact import redact, redact_run

VERSION = 1
FILE_NAME = "runs.sqlite"
OPENING = 8 * 8  # the length of the marks of a conversation's first eight events
JUDGES = ("label", "verifier", "git", "log")  # in order of trust
Judge = Literal["label", "verifier", "git", "log"]
Saved = Literal["new", "updated", "unchanged"]
# A run is its main conversation (the part with no thread) and one part for each sub-agent's log.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS parts (
    run TEXT, thread TEXT, started TEXT, facts BLOB, title TEXT, marks TEXT, length INTEGER, commits BLOB, body BLOB,
    UNIQUE (run, thread));
CREATE TABLE IF NOT EXISTS outcomes (run TEXT, rank INTEGER, status TEXT, evidence TEXT, PRIMARY KEY (run, rank));
CREATE TABLE IF NOT EXISTS logs (path TEXT PRIMARY KEY, stamp TEXT, runs BLOB);
CREATE TABLE IF NOT EXISTS deleted (run TEXT PRIMARY KEY);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Summary(NamedTuple):
    id: str
    agent: str
    started: str
    steps: int
    outcome: Outcome
    title: str
    source: str


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def save(self, run: Run) -> tuple[str, Saved]:
        """Redact and keep a run, or a sub-agent's part of one. Returns the id that it is kept under."""
        from agentlint.runs.outcomes import commits_of, infer_outcome  # slow, and most imports find nothing new

        run = redact_run(run)
        thread = run.steps[0].thread if all(step.thread for step in run.steps) else ""
        marks, body = fingerprint(run), codec.pack_version_1(run)
        # Harnesses reuse ids and file names, so a run's first id may belong to another conversation.
        for run_id in (run.id, f"{run.id}-{digest(run.source + marks[:OPENING])[:6]}"):
            old = self._one("SELECT marks, length, body, facts FROM parts WHERE run = ? AND thread = ?", run_id, thread)
            if not old or _is_same_conversation(run, marks, orjson.loads(old[3]), old[0]):
                break
        if old and (old[2] == body or old[1] > len(run.steps)):
            if run.consent and (kept := orjson.loads(old[3])).get("consent") != run.consent:
                change = (orjson.dumps(kept | {"consent": run.consent}), run_id, thread)
                self._db.execute("UPDATE parts SET facts = ? WHERE run = ? AND thread = ?", change)
                return run_id, "updated"
            return run_id, "unchanged"
        is_new = not self._one("SELECT 1 FROM parts WHERE run = ?", run_id)
        title = " ".join(next((step.text for step in run.steps if step.role == "user"), "")[:400].split())
        facts, commits = orjson.dumps(codec.facts_of(run)), orjson.dumps(list(map(tuple, commits_of(run))))
        row = (run_id, thread, run.started, facts, title, marks, len(run.steps), commits, body)
        self._db.execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._db.execute("DELETE FROM deleted WHERE run = ?", (run_id,))
        if not thread:
            self.judge(run_id, "log", infer_outcome(run))
            self.judge(run_id, "verifier", run.outcome)
        return run_id, "new" if is_new else "updated"

    def judge(self, run_id: str, judge: Judge, outcome: Outcome) -> None:
        """Record one judge's view. Only a label of `unknown` hides the views of lesser judges."""
        key = (run_id, JUDGES.index(judge))
        if outcome.status == "unknown" and not outcome.evidence:
            self._db.execute("DELETE FROM outcomes WHERE run = ? AND rank = ?", key)
        else:
            row = (*key, outcome.status, redact(outcome.evidence))
            self._db.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?)", row)

    def outcome(self, run_id: str) -> Outcome:
        return Outcome(*self._one("SELECT status, evidence FROM outcomes WHERE run = ? ORDER BY rank", run_id) or ())

    def judge_of(self, run_id: str) -> str:
        """Whose view `outcome` gives, if anyone's."""
        row = self._one("SELECT rank FROM outcomes WHERE run = ? ORDER BY rank", run_id)
        return str(JUDGES[row[0]]) if row else ""

    def summaries(self) -> list[Summary]:
        """Oldest first."""
        # With min(), SQLite takes the other columns from the row that holds the minimum: the main conversation.
        query = "SELECT run, min(thread), started, sum(length), title, facts FROM parts GROUP BY run ORDER BY 3, 1"
        found = []
        for run_id, _, started, steps, title, packed in self._db.execute(query):
            facts = orjson.loads(packed)
            found.append(Summary(run_id, facts["agent"], started, steps, self.outcome(run_id), title, facts["source"]))
        return found

    def load(self, run_id: str) -> Run:
        query = "SELECT facts, body FROM parts WHERE run = ? ORDER BY thread != '', started, thread"
        parts = [
            (orjson.loads(facts), *codec.unpack_version_1(body)) for facts, body in self._db.execute(query, (run_id,))
        ]
        facts, _, tools = parts[0]
        for name in ("input_tokens", "output_tokens"):
            facts[name] = sum(part[0][name] for part in parts)
        steps = tuple(step for part in parts for step in part[1])
        return Run(id=run_id, steps=steps, outcome=self.outcome(run_id), tools=tuple(tools), **facts)

    def runs(self) -> Iterator[Run]:
        """Oldest first, one in memory at a time."""
        return (self.load(summary.id) for summary in self.summaries())

    def commits(self) -> dict[str, tuple[str, list[list[str]]]]:
        """When each run that made commits started, and the commits."""
        found: dict[str, tuple[str, list[list[str]]]] = {}
        for run_id, started, commits in self._db.execute("SELECT run, started, commits FROM parts"):
            if made := orjson.loads(commits):
                found.setdefault(run_id, (started, []))[1].extend(made)
        return found

    def delete(self, run_id: str) -> None:
        self._db.execute("DELETE FROM parts WHERE run = ?", (run_id,))
        self._db.execute("DELETE FROM outcomes WHERE run = ?", (run_id,))
        self._db.execute("INSERT OR IGNORE INTO deleted VALUES (?)", (run_id,))

    def was_deleted(self, run_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM deleted WHERE run = ?", run_id))

    def runs_in(self, path: Path, stamp: str) -> list[str] | None:
        """The runs that a log gave, if it has not changed since."""
        row = self._one("SELECT runs FROM logs WHERE path = ? AND stamp = ?", digest(str(path)), stamp)
        return list(orjson.loads(row[0])) if row else None

    def mark_read(self, path: Path, stamp: str, run_ids: list[str]) -> None:
        row = (digest(str(path)), stamp, orjson.dumps(run_ids))
        self._db.execute("INSERT OR REPLACE INTO logs VALUES (?, ?, ?)", row)

    def commit(self) -> None:
        self._db.commit()

    def _one(self, query: str, *values: str) -> Any:
        return self._db.execute(query, values).fetchone()


@contextlib.contextmanager
def open_store(folder: Path, mode: Literal["write", "read", "scratch"] = "write") -> Iterator[Store]:
    """`read` creates nothing. `scratch` gives a copy that can be changed and is then thrown away."""
    file = folder / FILE_NAME
    if file.is_symlink():
        raise AgentlintError(f"{file}: is a link, so it is left alone")
    if mode == "write":
        make_private(folder)
        with contextlib.suppress(FileExistsError):
            file.touch(0o600, exist_ok=False)
    try:
        with contextlib.ExitStack() as stack:
            # An empty name is a private temporary database.
            connection = stack.enter_context(_connect(file if mode == "write" or file.exists() else ""))
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise AgentlintError(newer_version(file, version))
            if mode == "scratch":
                original, connection = connection, stack.enter_context(_connect(""))
                original.backup(connection)
            if version < VERSION:
                connection.executescript(SCHEMA)
            connection.execute("PRAGMA secure_delete = ON")
            yield Store(connection)
            connection.commit()
    except (sqlite3.Error, zstd.ZstdError, orjson.JSONDecodeError) as error:
        is_damage = not isinstance(error, sqlite3.OperationalError)
        advice = "; move it away and import the logs again" if is_damage else ""
        raise AgentlintError(f"{file}: {error}{advice}") from error


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _connect(file: Path | str) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(file, timeout=60, isolation_level="IMMEDIATE"))


def fingerprint(run: Run) -> str:
    """A mark for each thing said and done. A log that grows only adds marks."""
    steps = (step for step in run.steps if step.role != "system")
    events = (event for step in steps for event in (step.text, step.action and repr(step.action.arguments)) if event)
    return "".join(f"{zlib.crc32(event.encode(errors='replace')):08x}" for event in events)


def _is_same_conversation(run: Run, marks: str, old_facts: dict[str, Any], old_marks: str) -> bool:
    """Another file must be a shorter or longer copy. The same file may have been rewound, or be read better now."""
    is_same_file = old_facts["source"] == run.source
    if is_same_file and run.started and (run.started, run.origin) == (old_facts["started"], old_facts["origin"]):
        return True
    length = min(len(old_marks), len(marks), OPENING if is_same_file else len(marks))
    return old_marks[:length] == marks[:length]
