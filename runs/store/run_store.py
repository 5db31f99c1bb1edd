"""The SQLite file that holds a repository's runs. Everything in it has been redacted, by today's redactor."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import orjson

from agentlint.base.text import one_line
from agentlint.plugin.run import Outcome, Run
from agentlint.runs import codec
from agentlint.runs.fingerprints import OPENING, digest, fingerprint, overlap
from agentlint.runs.privacy.redact import redact, redact_run
from agentlint.runs.steps import StepList, opened, packed_chunks
from agentlint.runs.store.refusals import ConversationIdentity, Refusals

UNIQUE_ID_LENGTH = 20
JUDGES = ("label", "verifier", "git", "log")  # where an outcome can come from, in order of trust
# Older stores hold successes that were inferred from a user's polite words.
VIEWS = f"FROM outcomes WHERE run = ? AND (rank, status) != ({JUDGES.index('log')}, 'success') ORDER BY rank"
TWIN_SUFFIX = re.compile(r"-[0-9a-f]{6}$")  # of a run whose own id belongs to another conversation
Judge = Literal["label", "verifier", "git", "log"]
Saved = Literal["new", "updated", "unchanged"]


class Reading(NamedTuple):
    """Where a run that is being saved comes from. The default suits a run that has no log."""

    reader: str = ""
    log: str = ""  # a digest of the log's path and stamp
    size: int = 0  # of the log, in bytes
    earlier_id: str = ""  # that this run of the log was kept under
    # If the log is as it was when last read, the share of a run's marks that shows it to be the one stored from there.
    least_overlap: float | None = None


class StoredPart(NamedTuple):
    """What the store has of a main conversation or a sub-agent's log, less its steps."""

    facts: dict[str, Any]
    length: int
    content: str  # a digest of the steps and tools
    reader: str
    size: int
    marks: str


class RunSummary(NamedTuple):
    """A stored run without its steps, as `runs list` shows it."""

    id: str
    agent: str
    started: str
    steps: int
    outcome: Outcome
    title: str
    source: str
    cwd: str = ""
    commit: str = ""
    named: bool = False  # the user imported it by naming its log
    set_aside: str = ""  # why it is no evidence here
    refuses_training: bool = False


@dataclass(frozen=True)
class LogEntry:
    """What a log gave when it was last read."""

    stamp: str = ""
    runs: Sequence[str] = ()
    reader: str = ""  # a digest of the code that read it
    notes: dict[str, Any] = field(default_factory=dict)  # what to report of it


class Store:
    """A repository's runs, their outcomes, and the logs that they came from. `opening.open_store` gives one."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._refused: frozenset[str] | None = None

    def save(self, run: Run, reading: Reading = Reading()) -> tuple[str, Saved]:  # noqa: B008
        """Redact and keep a run, or a sub-agent's part of one. Returns the id that it is kept under."""
        return self.save_redacted(redact_run(run), reading)

    def save_redacted(self, run: Run, reading: Reading) -> tuple[str, Saved]:
        """As `save`, for what `redact_run` has just given."""
        thread, marks = thread_of(run), fingerprint(run.steps)
        run_id, old = self._place_for(run, thread, marks, reading)
        self._refused = None
        is_newly_refused = run.consent == "withheld" and not self._one("SELECT 1 FROM refusals WHERE run = ?", run_id)
        if run.consent == "withheld":
            self.note_refusal(ConversationIdentity(run.id, run.origin, marks[:OPENING], reading.log), run_id)
        if old and not _should_replace(run, old, reading):
            if old.facts["source"] == run.source:
                change = (reading.log, run_id, thread)
                self._db.execute("UPDATE parts SET log = ? WHERE run = ? AND thread = ?", change)
            return run_id, "updated" if is_newly_refused else "unchanged"
        if old and not run.consent:
            run = replace(run, consent=old.facts["consent"])
        is_new = not self.has(run_id)
        content = self._write(run_id, thread, run, marks, reading)
        self._db.execute("DELETE FROM deleted WHERE run = ?", (run_id,))
        if not thread:
            from agentlint.runs.outcomes import infer_outcome  # slow, and most imports find nothing new

            self.judge(run_id, "log", infer_outcome(run))
            if run.outcome != Outcome() or not reading.reader:  # a verdict from beside the log may outlive its file
                self.judge(run_id, "verifier", run.outcome)
        if old and (old.content, old.facts) == (content, codec.facts_of(run)):
            return run_id, "unchanged"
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
        return Outcome(*self._one(f"SELECT status, evidence {VIEWS}", run_id) or ())

    def judge_of(self, run_id: str) -> str:
        """Whose view `outcome` gives, if anyone's."""
        row = self._one(f"SELECT rank {VIEWS}", run_id)
        return str(JUDGES[row[0]]) if row else ""

    def summaries(self) -> list[RunSummary]:
        """A summary of every run, oldest first."""
        # With min(), SQLite takes the other columns from the row that holds the minimum: the main conversation.
        query = "SELECT run, min(thread), started, sum(length), title, facts FROM parts GROUP BY run ORDER BY 3, 1"
        named = {run_id for (run_id,) in self._db.execute("SELECT run FROM named")}
        reasons = dict(self._db.execute("SELECT run, reason FROM set_aside"))
        found = []
        for run_id, _, started, steps, title, packed in self._db.execute(query):
            facts = orjson.loads(packed)
            place = (facts["source"], facts["cwd"], facts["commit"])
            standing = (run_id in named, reasons.get(run_id, ""), run_id in self.refused())
            found.append(
                RunSummary(run_id, facts["agent"], started, steps, self.outcome(run_id), title, *place, *standing)
            )
        return found

    def load(self, run_id: str, *, packed: bool = False) -> Run:
        """With `packed`, its steps are unpacked only when they are read, which may be in another process."""
        query = "SELECT thread, facts, tools FROM parts WHERE run = ? ORDER BY thread != '', started, thread"
        threads, packed_facts, tools = zip(*self._db.execute(query, (run_id,)), strict=True)
        every_part = list(map(orjson.loads, packed_facts))
        facts = every_part[0]
        for name in ("input_tokens", "output_tokens", "cached_tokens"):
            facts[name] = sum(part[name] for part in every_part)
        if run_id in self.refused():
            facts["consent"] = "withheld"
        chunks = self._steps(run_id, threads)
        steps = chunks if packed else opened(chunks)
        return Run(id=run_id, steps=steps, outcome=self.outcome(run_id), tools=tuple(orjson.loads(tools[0])), **facts)

    def runs(self, *, packed: bool = False) -> Iterator[Run]:
        """The runs to learn from: none that refuses training or is set aside. Oldest first, one at a time."""
        usable = (one for one in self.summaries() if not (one.refuses_training or one.set_aside))
        return (self.load(one.id, packed=packed) for one in usable)

    def has(self, run_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM parts WHERE run = ?", run_id))

    def commits(self) -> dict[str, tuple[str, list[list[str]]]]:
        """When each run that made commits started, and the commits."""
        found: dict[str, tuple[str, list[list[str]]]] = {}
        for run_id, started, commits in self._db.execute("SELECT run, started, commits FROM parts"):
            if made := orjson.loads(commits):
                found.setdefault(run_id, (started, []))[1].extend(made)
        return found

    def note_refusal(self, refusing: ConversationIdentity, run_id: str = "") -> None:
        """Record that a conversation refuses reuse. That holds for good, also once the run is deleted."""
        rows = [(key, refusing.log, run_id) for key in ("", *refusing.keys())]
        self._db.executemany("INSERT OR IGNORE INTO refusals VALUES (?, ?, ?)", rows)
        self._refused = None

    def refusals(self) -> Refusals:
        return Refusals(self._db.execute("SELECT key, log FROM refusals WHERE key != ''"))

    def refused(self) -> frozenset[str]:
        """The runs that refuse training, or are copies, forks or parents of what does."""
        if self._refused is None:
            self._refused = frozenset(self._find_refused())
        return self._refused

    def set_aside(self, run_id: str, reason: str) -> None:
        """Keep a run from being used as evidence. An empty reason takes that back."""
        if reason:
            self._db.execute("INSERT OR REPLACE INTO set_aside VALUES (?, ?)", (run_id, redact(reason)))
        else:
            self._db.execute("DELETE FROM set_aside WHERE run = ?", (run_id,))

    def mark_named(self, run_id: str) -> None:
        """Record that the user imported a run by naming its log, which also ends its being set aside."""
        self._db.execute("INSERT OR IGNORE INTO named VALUES (?)", (run_id,))
        self.set_aside(run_id, "")

    def delete(self, run_id: str) -> None:
        self._db.execute("DELETE FROM parts WHERE run = ?", (run_id,))
        self._db.execute("DELETE FROM chunks WHERE run = ?", (run_id,))
        self._forget(run_id)
        self._db.execute("INSERT OR IGNORE INTO deleted VALUES (?)", (run_id,))

    def was_deleted(self, run_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM deleted WHERE run = ?", run_id))

    def outdated_parts(self, run_id: str, source: str, reader: str) -> list[str]:
        """The threads of a run's parts that another reader made from the log at `source`."""
        rows = self._db.execute("SELECT thread, facts FROM parts WHERE run = ? AND reader != ?", (run_id, reader))
        return [thread for thread, facts in rows if orjson.loads(facts)["source"] == redact(source)]

    def marks_of(self, run_id: str, thread: str) -> str:
        """A part's fingerprint."""
        row = self._one("SELECT marks FROM parts WHERE run = ? AND thread = ?", run_id, thread)
        return str(row[0]) if row else ""

    def withdraw(self, run_id: str, thread: str, successor: tuple[str, str] | None) -> None:
        """Remove a part that its log no longer gives. `successor` is the run and thread that it is now read as."""
        self._db.execute("DELETE FROM parts WHERE run = ? AND thread = ?", (run_id, thread))
        self._db.execute("DELETE FROM chunks WHERE run = ? AND thread = ?", (run_id, thread))
        if successor:
            heir = (successor[0], run_id)
            self._db.execute("INSERT OR IGNORE INTO refusals SELECT key, log, ? FROM refusals WHERE run = ?", heir)
            if not thread and not successor[1]:
                query = "INSERT OR IGNORE INTO outcomes SELECT ?, rank, status, evidence FROM outcomes WHERE run = ?"
                self._db.execute(f"{query} AND rank = {JUDGES.index('label')}", heir)
        if not self.has(run_id):
            self._forget(run_id)
        self._refused = None

    def last_reading(self, path: Path) -> LogEntry:
        row = self._one("SELECT stamp, runs, reader, notes FROM logs WHERE path = ?", digest(str(path)))
        return LogEntry(row[0], orjson.loads(row[1]), row[2], orjson.loads(row[3] or "{}")) if row else LogEntry()

    def has_runs_from(self, stamp: str) -> bool:
        rows = self._db.execute("SELECT runs FROM logs WHERE stamp = ?", (stamp,))
        return any(orjson.loads(runs) for (runs,) in rows)

    def mark_read(self, path: Path, entry: LogEntry) -> None:
        row = (digest(str(path)), entry.stamp, orjson.dumps(entry.runs), entry.reader, orjson.dumps(entry.notes))
        self._db.execute("INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?, ?)", row)

    def commit(self) -> None:
        self._db.commit()

    def redact_again(self) -> None:
        """Put all that is stored through today's redactor, and make again what is derived from it."""
        parts = self._db.execute("SELECT run, thread, reader, log, size FROM parts").fetchall()
        for run_id, thread, reader, log, size in parts:
            facts, tools = self._one("SELECT facts, tools FROM parts WHERE run = ? AND thread = ?", run_id, thread)
            steps = self._steps(run_id, [thread])
            run = redact_run(Run(id=run_id, steps=steps, tools=tuple(orjson.loads(tools)), **orjson.loads(facts)))
            marks = fingerprint(run.steps)
            self._write(run_id, thread, run, marks, Reading(reader, log, size))
            if run.consent == "withheld":
                self.note_refusal(ConversationIdentity(run_id, run.origin, marks[:OPENING], log), run_id)
        self._db.create_function("redact", 1, redact)
        self._db.execute("UPDATE outcomes SET evidence = redact(evidence)")
        self._db.execute("UPDATE set_aside SET reason = redact(reason)")
        self._db.execute("UPDATE logs SET reader = '', notes = NULL")

    def _place_for(self, run: Run, thread: str, marks: str, reading: Reading) -> tuple[str, StoredPart | None]:
        """Harnesses reuse ids and file names, so a run's own id may belong to another conversation."""
        twin = f"{run.id}-{digest(run.source + marks[:OPENING])[:6]}"
        parts = {run_id: self._part(run_id, thread) for run_id in (reading.earlier_id or run.id, run.id, twin)}
        for run_id, part in parts.items():
            if part and _is_same_conversation(run, marks, part, reading):
                return run_id, part
        return (twin, parts[twin]) if parts[run.id] else (run.id, None)

    def _part(self, run_id: str, thread: str) -> StoredPart | None:
        columns = ", ".join(StoredPart._fields)
        row = self._one(f"SELECT {columns} FROM parts WHERE run = ? AND thread = ?", run_id, thread)
        # A fact that is newer than the part has its default.
        return StoredPart(codec.facts_of(Run(id="", steps=(), **orjson.loads(row[0]))), *row[1:]) if row else None

    def _write(self, run_id: str, thread: str, run: Run, marks: str, reading: Reading) -> str:
        """Store a part, and give the digest of its content."""
        from agentlint.runs.outcomes import commits_of  # slow, and most imports find nothing new

        title = one_line(next((step.text for step in run.steps if step.role == "user"), "")[:400])
        facts, commits = orjson.dumps(codec.facts_of(run)), orjson.dumps(list(map(tuple, commits_of(run))))
        tools = orjson.dumps(run.tools, default=str)
        content = hashlib.sha256(tools)
        self._db.execute("DELETE FROM chunks WHERE run = ? AND thread = ?", (run_id, thread))
        for number, (length, packed) in enumerate(packed_chunks(run.steps)):
            self._db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", (run_id, thread, number, length, packed))
            content.update(packed)
        row = (run_id, thread, run.started, facts, title, len(run.steps), content.hexdigest())
        self._db.execute(
            "INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, reading.reader, reading.log, reading.size, commits, tools, marks),
        )
        return content.hexdigest()

    def _steps(self, run_id: str, threads: Sequence[str]) -> StepList:
        query = "SELECT length, steps FROM chunks WHERE run = ? AND thread = ? ORDER BY number"
        chunks = (chunk for thread in threads for chunk in self._db.execute(query, (run_id, thread)))
        return StepList.of_packed(chunks)

    def _find_refused(self) -> Iterator[str]:
        stated = {run_id for (run_id,) in self._db.execute("SELECT DISTINCT run FROM refusals")}
        refusals = self.refusals()
        query = f"SELECT run, thread, facts, log, substr(marks, 1, {OPENING}) FROM parts"
        for run_id, thread, facts, log, opening in self._db.execute(query) if stated else ():
            # Unrelated sub-agents open alike.
            identity = ConversationIdentity(run_id, orjson.loads(facts)["origin"], "" if thread else opening, log)
            if run_id in stated or refusals.cover(identity):
                yield run_id

    def _forget(self, run_id: str) -> None:
        for table in ("outcomes", "named", "set_aside"):
            self._db.execute(f"DELETE FROM {table} WHERE run = ?", (run_id,))
        # The id may be given to another conversation.
        self._db.execute("UPDATE OR REPLACE refusals SET run = '' WHERE run = ?", (run_id,))
        self._refused = None

    def _one(self, query: str, *values: str) -> Any:
        return self._db.execute(query, values).fetchone()


def thread_of(run: Run) -> str:
    """The sub-agent whose part this is; empty for a main conversation."""
    return run.steps[0].thread if all(step.thread for step in run.steps) else ""


def _is_same_conversation(run: Run, marks: str, old: StoredPart, reading: Reading) -> bool:
    """Another file must be a shorter or longer copy. The same file may have been rewound, or be read better now."""
    is_same_file = old.facts["source"] == run.source
    is_new_reader = old.reader != reading.reader
    began_together = bool(run.started) and run.started == old.facts["started"]
    if is_same_file and began_together and run.origin == old.facts["origin"]:
        return True
    length = min(len(old.marks), len(marks), OPENING if is_same_file else len(marks))
    if old.marks[:length] == marks[:length]:
        return True
    # Marks differ where another reader or another program's redaction has changed the text.
    if is_new_reader and is_same_file and reading.least_overlap is not None:
        return overlap(old.marks, marks) >= reading.least_overlap
    if is_same_file:
        return is_new_reader and (began_together or overlap(old.marks, marks) > 0.5)
    is_unique = len(run.id) >= UNIQUE_ID_LENGTH and run.agent == old.facts["agent"]
    may_differ = (began_together and is_unique) or (is_new_reader and run.started == old.facts["started"])
    return may_differ and overlap(old.marks, marks) > 0.5


def _should_replace(run: Run, old: StoredPart, reading: Reading) -> bool:
    is_same_file = old.facts["source"] == run.source
    if old.reader != reading.reader and reading.size >= old.size:
        return True  # today's reader may leave out what an earlier one kept
    if len(run.steps) != old.length:
        return len(run.steps) > old.length
    # A copy that is no smaller may have the last call's result.
    return (
        is_same_file or reading.size > old.size or not reading.reader or run.consent not in ("", old.facts["consent"])
    )
