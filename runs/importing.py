"""Reads logs into the store."""

import contextlib
import hashlib
import importlib
import os
import re
import stat
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from agentlint import __version__
from agentlint.plugin.errors import PluginError
from agentlint.plugin.run import Outcome, Run, Status
from agentlint.runs.fingerprints import OPENING, digest, fingerprint, overlap
from agentlint.runs.logs.consent import refuses_throughout
from agentlint.runs.logs.logfile import COMPRESSED, WRONG_SHAPE, EmbeddedLog, LogFile, UnreadableLog, path_of
from agentlint.runs.privacy.redact import REDACTOR, redact, redact_run
from agentlint.runs.steps import StepList, packed_chunks
from agentlint.runs.store.folder import start_of
from agentlint.runs.store.labels import RunNames, verifier_outcome
from agentlint.runs.store.refusals import ConversationIdentity
from agentlint.runs.store.run_store import TWIN_SUFFIX, LogEntry, Reading, Saved, Store, thread_of
from agentlint.runs.transcript import Importer
from agentlint.runs.workers import Workers, ahead, can_fork

COMMIT_EVERY_SECONDS = 1.0
DIGEST = re.compile(r"[0-9a-f]{24}")
MAX_KINDS = 50  # of skipped records and unread calls that are remembered for a log
WORTH_WORKERS = 24 * 10**6  # bytes of logs; less is done before they have started
FORKS_ARE_QUICKER = 8  # times
MAX_FOR_A_WORKER = 32 * 10**6  # a larger log is read here, and they share its redaction
WORKERS_FOR_ONE_LOG = 2  # with more, a 300 MB log would take over 250 MB in all
LOGS_AHEAD = 24
Part = tuple[str, str]  # a run's id and a thread


class NotALog(UnreadableLog):
    """A file that no importer knows, as against a log that is damaged."""


@dataclass
class ImportReport:
    """The runs that an import saved, and all that it could not read."""

    runs: dict[str, Saved] = field(default_factory=dict)
    skipped_records: Counter[str] = field(default_factory=Counter)
    unread_calls: Counter[str] = field(default_factory=Counter)  # by the name of the tool
    passed_over: list[str] = field(default_factory=list)  # files in a folder that hold no run
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    labelled: int = 0


class _ReadLog(NamedTuple):
    """What a worker made of a log. The later fields are those of its `LogFile`."""

    stamp: str
    runs: list[tuple[Run, list[tuple[int, bytes]]]]  # redacted, and with the steps packed
    path: Path
    bytes_read: int
    skipped: Counter[str]
    unread_calls: Counter[str]
    passed_over_as: str


Wait = Callable[[], _ReadLog | None]


class ImportJob:
    def __init__(self, store: Store, importers: Mapping[str, Importer], starts: Path, *, revive: bool) -> None:
        """`starts` is where hooks record sessions' starts. With `revive`, runs that were deleted come back."""
        self.store, self.importers, self.starts, self.revive = store, importers, starts, revive
        self.report = ImportReport()
        self._reader = reader_digest(importers)
        self._workers = Workers(0)

    def read(
        self,
        paths: Iterable[Path | EmbeddedLog],
        named: set[Path],
        workers: int = 0,
        progress: Callable[[int], object] = lambda _: None,
    ) -> None:
        """Import `paths`, with `workers` if there is much to read. One that is no log is an error only if `named`."""
        committed = time.monotonic()
        with contextlib.closing(Workers(workers)) as self._workers:
            for source, wait in ahead(self._shared_out(list(paths)), LOGS_AHEAD):
                path = path_of(source)
                try:
                    self._read(source, wait)
                except (UnreadableLog, OSError) as error:
                    if isinstance(error, NotALog) and path not in named:
                        self.report.passed_over.append(str(path))
                    else:
                        self.report.errors.append(f"{path}: {getattr(error, 'strerror', None) or error}")
                progress(1)
                if time.monotonic() - committed > COMMIT_EVERY_SECONDS:
                    self.store.commit()
                    committed = time.monotonic()

    def label(self, labels: Mapping[str, Status], source: Path) -> None:
        names = RunNames(self.store.summaries())
        for name, status in labels.items():
            found = names.find(name)
            if len(found) == 1:
                self.store.judge(found[0], "label", Outcome(status, f"labelled in {source.name}"))
                self.report.labelled += 1
            else:
                problem = f"fits {len(found)} runs; give a longer path or the id" if found else "is not an imported run"
                self.report.warnings.append(f"{source}: '{name}' {problem}")

    def _shared_out(self, sources: list[Path | EmbeddedLog]) -> Iterator[tuple[Path | EmbeddedLog, Wait | None]]:
        """If there is enough to read, a worker starts on each source as it is taken."""
        importers = {name: one.__name__ if isinstance(one, ModuleType) else one for name, one in self.importers.items()}
        sizes = [self._size_for_a_worker(source) if self._workers.number else 0 for source in sources]
        is_worth_it = sum(sizes) - max(sizes, default=0) > WORTH_WORKERS / (FORKS_ARE_QUICKER if can_fork() else 1)
        if not is_worth_it:
            self._workers.number = min(self._workers.number, WORKERS_FOR_ONE_LOG)
        for source, size in zip(sources, sizes, strict=True):
            yield source, self._workers.start(_read_in_a_worker, source, importers) if size and is_worth_it else None

    def _size_for_a_worker(self, source: Path | EmbeddedLog) -> int:
        """The log's size in bytes, or zero if a worker is not to read it."""
        if isinstance(source, EmbeddedLog) or source.suffix.lower() in COMPRESSED:
            return 0
        try:
            size, stamp = source.stat().st_size, _stamp_of(source)
        except (UnreadableLog, OSError):
            return 0
        last = self.store.last_reading(Path(os.path.abspath(source)))
        return size if size <= MAX_FOR_A_WORKER and self._must_read(last, stamp) else 0

    def _read(self, source: Path | EmbeddedLog, wait: Wait | None) -> None:
        source = source if isinstance(source, EmbeddedLog) else Path(os.path.abspath(source))
        path, stamp = path_of(source), _stamp_of(source)
        entry = self.store.last_reading(path)
        if self._must_read(entry, stamp):
            entry = self._read_afresh(source, stamp, entry, wait and wait())
        self.report.skipped_records.update(entry.notes.get("skipped", {}))
        self.report.unread_calls.update(entry.notes.get("unread", {}))
        verdict = verifier_outcome(path) if entry.runs and not isinstance(source, EmbeddedLog) else Outcome()
        for run_id in entry.runs:
            if self.store.has(run_id):
                self.report.runs.setdefault(run_id, "unchanged")
                if self.revive:
                    self.store.mark_named(run_id)
                if verdict.evidence:
                    self.store.judge(run_id, "verifier", verdict)
        if problem := entry.notes.get("problem"):
            raise NotALog(problem) if entry.notes["is_no_log"] else UnreadableLog(problem)

    def _must_read(self, last: LogEntry, stamp: str) -> bool:
        if last.stamp != stamp:
            return True
        deleted = [self.store.was_deleted(run_id) for run_id in last.runs]
        if self.revive and any(deleted):
            return True
        # A new reader might give what the user deleted another id.
        return last.reader != self._reader and not (deleted and all(deleted))

    def _read_afresh(self, source: Path | EmbeddedLog, stamp: str, last: LogEntry, read: _ReadLog | None) -> LogEntry:
        path, is_as_before = path_of(source), last.stamp == stamp
        reading = Reading(self._reader, digest(f"{path} {stamp}"))
        if is_as_before:
            reading = reading._replace(least_overlap=0.0 if len(last.runs) == 1 else 0.5)
        earlier_ids = {TWIN_SUFFIX.sub("", run_id): run_id for run_id in last.runs} | {one: one for one in last.runs}
        file_size = 0 if isinstance(source, EmbeddedLog) else source.stat().st_size
        made: list[Part] = []
        notes: dict[str, Any] = {}
        try:
            log, runs = self._redacted_runs(source, read if read and read.stamp == stamp else None)
            for run in runs:
                size, earlier_id = max(file_size, log.bytes_read), earlier_ids.get(run.id, "")
                made.append((self._save(run, reading._replace(size=size, earlier_id=earlier_id)), thread_of(run)))
            notes |= {"skipped": _redacted(log.skipped), "unread": _redacted(log.unread_calls)}
            if last.reader != self._reader:
                self._withdraw_others(log, last, made, is_as_before)
            if not made and not log.passed_over_as:
                raise NotALog("holds no conversation")
        except UnreadableLog as error:
            if isinstance(source, EmbeddedLog) and not isinstance(error, NotALog):
                raise  # a database may only be busy
            notes |= {"problem": redact(str(error)), "is_no_log": isinstance(error, NotALog)}
        # What a log gave before it became unreadable is still its own.
        run_ids = [*(run_id for run_id, _ in made), *(last.runs if "problem" in notes else ())]
        entry = LogEntry(stamp, list(dict.fromkeys(run_ids)), self._reader, notes)
        self.store.mark_read(path, entry)
        return entry

    def _redacted_runs(
        self, source: Path | EmbeddedLog, read: _ReadLog | None
    ) -> tuple[LogFile | _ReadLog, Iterator[Run]]:
        if read:
            return read, (replace(run, steps=StepList.of_packed(chunks)) for run, chunks in read.runs)
        log = LogFile(source)
        return log, (self._redact(run) for run in _runs_in(log, source, self.importers))

    def _redact(self, run: Run) -> Run:
        with _storable():
            return redact_run(run, self._workers)

    def _save(self, run: Run, reading: Reading) -> str:
        known_id = reading.earlier_id or run.id
        if not self.revive and self.store.was_deleted(known_id):
            if run.consent == "withheld":
                self.store.note_refusal(ConversationIdentity.as_stored(run))
            return known_id
        if start := start_of(self.starts, run.id):
            run = replace(run, commit=run.commit or start.commit, guidance=start.guidance)
        with _storable():
            run_id, saved = self.store.save_redacted(run, reading)
        if self.report.runs.get(run_id, "unchanged") == "unchanged":
            self.report.runs[run_id] = saved
        return run_id

    def _withdraw_others(self, log: LogFile | _ReadLog, last: LogEntry, made: list[Part], is_as_before: bool) -> None:
        """Remove what an earlier reader made of a log and today's does not."""
        kept, source = set(made), _source_of(log)
        outdated = [
            (run_id, thread)
            for run_id in last.runs
            for thread in self.store.outdated_parts(run_id, source, self._reader)
            if (run_id, thread) not in kept
        ]
        by_opening = {self.store.marks_of(*part)[:OPENING]: part for part in made} if outdated else {}
        for part in outdated:
            marks = self.store.marks_of(*part)
            successor = by_opening.get(marks[:OPENING])
            if not successor and len(made) == 1:
                is_only_run = is_as_before and len(outdated) == 1
                successor = made[0] if is_only_run or overlap(marks, self.store.marks_of(*made[0])) > 0.5 else None
            # Otherwise the file may have been used again for another conversation, and the store has the only copy.
            if is_as_before or successor or log.passed_over_as:
                self.store.withdraw(*part, successor)


def _read_in_a_worker(path: Path, importers: Mapping[str, Importer | str]) -> _ReadLog:
    """Read and redact one log. An importer that is a module comes as its name."""
    loaded: dict[str, Any] = {
        name: importlib.import_module(one) if isinstance(one, str) else one for name, one in importers.items()
    }
    path = Path(os.path.abspath(path))
    stamp, log = _stamp_of(path), LogFile(path)
    redacted = map(redact_run, _runs_in(log, path, loaded))
    runs = [(replace(run, steps=()), list(packed_chunks(run.steps))) for run in redacted]
    return _ReadLog(stamp, runs, log.path, log.bytes_read, log.skipped, log.unread_calls, log.passed_over_as)


@contextlib.contextmanager
def _storable() -> Iterator[None]:
    try:
        yield
    except (RecursionError, TypeError) as error:  # nested beyond reason, or an importer's mistake
        raise UnreadableLog(f"holds a run that cannot be stored: {error}") from error


def _redacted(counts: Counter[str]) -> dict[str, int]:
    return {redact(kind): number for kind, number in counts.most_common(MAX_KINDS) if number}


def _source_of(log: LogFile | _ReadLog) -> str:
    return os.fsencode(log.path).decode(errors="replace")


def _stamp_of(source: Path | EmbeddedLog) -> str:
    if isinstance(source, EmbeddedLog):
        return source.stamp
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise NotALog("is not a regular file")
    # A folder of events grows while the file that stands for it does not.
    events = len(list(source.parent.glob("events/*"))) if source.name == "base_state.json" else 0
    return f"{status.st_size} {status.st_mtime_ns} {events}"


def read_runs(source: Path | EmbeddedLog, importers: Mapping[str, Importer], skipped: Counter[str]) -> Iterator[Run]:
    """A log's runs, unredacted. Records that cannot be read are counted in `skipped`."""
    log = LogFile(source)
    yield from _runs_in(log, source, importers)
    skipped.update(log.skipped)


def _runs_in(log: LogFile, source: Path | EmbeddedLog, importers: Mapping[str, Importer]) -> Iterator[Run]:
    name = _format_of(log, importers)
    try:
        for number, run in enumerate((run for run in importers[name].read(log) if run.steps), 1):
            run = source.finish(run) if isinstance(source, EmbeddedLog) else run
            if refuses_throughout(log):
                run = replace(run, consent="withheld")
            # Without a session id, copies of one conversation are known by how they open.
            origin = run.origin or ("" if run.id else fingerprint(run.steps, OPENING))
            run_id = run.id or (log.stem if number == 1 else f"{log.stem}-{number}")
            run_id = re.sub(r"[^\w.-]+", "_", redact(run_id))[:120]
            is_our_export = name == "atif" and DIGEST.fullmatch(origin)
            origin = origin if is_our_export or not origin else digest(origin)
            yield replace(run, id=run_id, origin=origin, source=_source_of(log))
    except (UnreadableLog, OSError):
        raise
    except PluginError as error:  # it names the plugin already
        raise UnreadableLog(str(error)) from error
    except Exception as error:  # an importer may be anyone's
        raise UnreadableLog(f"the {name} importer cannot read it: {error!r}") from error


def format_of(path: Path, importers: Mapping[str, Importer]) -> str:
    """The name of the importer that would read a file, if any would."""
    try:
        with contextlib.closing(LogFile(path)) as log:
            return _format_of(log, importers)
    except (UnreadableLog, OSError):
        return ""


def was_imported(path: Path, store: Store) -> bool:
    """Whether runs came from this file, under this name or, as its stamp shows, under another."""
    spellings = (Path(os.path.abspath(path)), Path(os.path.realpath(path)))
    return any(store.last_reading(one).runs for one in spellings) or store.has_runs_from(_stamp_of(path))


def _format_of(log: LogFile, importers: Mapping[str, Importer]) -> str:
    for record in log.head:
        for name, importer in importers.items():
            try:
                if importer.recognises(record):
                    return name
            except WRONG_SHAPE:
                continue
            except PluginError as error:
                raise UnreadableLog(str(error)) from error
            except Exception as error:
                raise UnreadableLog(f"the {name} importer failed: {error!r}") from error
    raise NotALog(f"is not a log in a known format ({', '.join(importers)})" if log.head else "holds no records")


def reader_digest(importers: Mapping[str, Importer]) -> str:
    """A digest of this package and of each plugin's importer, so that logs are read again whenever one changes."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    for importer in importers.values():
        module = importer if isinstance(importer, ModuleType) else sys.modules.get(getattr(importer, "__module__", ""))
        if (file := getattr(module, "__file__", None)) and Path(file) not in files:
            files.append(Path(file))
    found = hashlib.sha256(f"{__version__} {REDACTOR} {sorted(importers)}".encode())
    for file in files:
        with contextlib.suppress(OSError):  # a plugin may be in an archive
            found.update(file.read_bytes())
    return found.hexdigest()[:24]
