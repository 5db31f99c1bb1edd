"""Reads logs into the store."""

import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentlint import __version__
from agentlint.plugin.run import Outcome, Run, Status
from agentlint.runs.folder import start_of
from agentlint.runs.labels import Names, verifier_outcome
from agentlint.runs.logfile import WRONG_SHAPE, Extract, LogFile, UnreadableLog, path_of
from agentlint.runs.redact import redact
from agentlint.runs.store import OPENING, Saved, Store, digest, fingerprint
from agentlint.runs.transcript import Importer

COMMIT_EVERY_SECONDS = 1.0


class NotALog(UnreadableLog):
    pass


@dataclass
class ImportReport:
    runs: dict[str, Saved] = field(default_factory=dict)
    skipped_records: Counter[str] = field(default_factory=Counter)
    unread_calls: Counter[str] = field(default_factory=Counter)  # by the name of the tool
    passed_over: list[str] = field(default_factory=list)  # files in a folder that hold no run
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    labelled: int = 0


class Import:
    def __init__(self, store: Store, importers: Mapping[str, Importer], starts: Path, *, revive: bool) -> None:
        """`starts` is where hooks record sessions' starts. With `revive`, runs that were deleted come back."""
        self.store, self.importers, self.starts, self.revive = store, importers, starts, revive
        self.report = ImportReport()

    def read(self, paths: Iterable[Path | Extract], named: set[Path]) -> None:
        """A file that is not a log is an error only if it is among `named`."""
        committed = time.monotonic()
        for source in paths:
            path = path_of(source)
            try:
                self._read(source)
            except (UnreadableLog, OSError) as error:
                if isinstance(error, NotALog) and path not in named:
                    self.report.passed_over.append(str(path))
                else:
                    self.report.errors.append(f"{path}: {getattr(error, 'strerror', None) or error}")
            if time.monotonic() - committed > COMMIT_EVERY_SECONDS:
                self.store.commit()
                committed = time.monotonic()

    def label(self, labels: Mapping[str, Status], source: Path) -> None:
        names = Names(self.store.summaries())
        for name, status in labels.items():
            found = names.find(name)
            if len(found) == 1:
                self.store.judge(found[0], "label", Outcome(status, f"labelled in {source.name}"))
                self.report.labelled += 1
            else:
                problem = f"fits {len(found)} runs; give a longer path or the id" if found else "is not an imported run"
                self.report.warnings.append(f"{source}: '{name}' {problem}")

    def _read(self, source: Path | Extract) -> None:
        source = source if isinstance(source, Extract) else Path(os.path.abspath(source))
        path, stamp = path_of(source), f"{_stamp_of(source)} {__version__}"
        run_ids = self.store.runs_in(path, stamp)
        if run_ids is None or (self.revive and any(map(self.store.was_deleted, run_ids))):
            log = LogFile(source)
            run_ids = [self._save(run) for run in _runs_in(log, source, self.importers)]
            self.report.skipped_records.update(log.skipped)
            self.report.unread_calls.update(log.unread_calls)
            if not run_ids and log.passed_over_as:
                self.report.passed_over.append(str(path))
            elif not run_ids:
                raise NotALog("holds no conversation")
            self.store.mark_read(path, stamp, run_ids)
        verdict = Outcome() if isinstance(source, Extract) else verifier_outcome(path)
        for run_id in run_ids:
            if not self.store.was_deleted(run_id):
                self.report.runs.setdefault(run_id, "unchanged")
                if verdict.evidence:
                    self.store.judge(run_id, "verifier", verdict)

    def _save(self, run: Run) -> str:
        if not self.revive and self.store.was_deleted(run.id):
            return run.id
        if start := start_of(self.starts, run.id):
            run = replace(run, commit=run.commit or start.commit, guidance=start.guidance)
        try:
            run_id, saved = self.store.save(run)
        except (RecursionError, TypeError) as error:  # nested beyond reason, or an importer's mistake
            raise UnreadableLog(f"holds a run that cannot be stored: {error}") from error
        if self.report.runs.get(run_id, "unchanged") == "unchanged":
            self.report.runs[run_id] = saved
        return run_id


def _stamp_of(source: Path | Extract) -> str:
    if isinstance(source, Extract):
        return source.stamp
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise NotALog("is not a regular file")
    # A folder of events grows while the file that stands for it does not.
    events = len(list(source.parent.glob("events/*"))) if source.name == "base_state.json" else 0
    return f"{status.st_size} {status.st_mtime_ns} {events}"


def read_runs(source: Path | Extract, importers: Mapping[str, Importer], skipped: Counter[str]) -> Iterator[Run]:
    """A log's runs, unredacted. Records that cannot be read are counted in `skipped`."""
    log = LogFile(source)
    yield from _runs_in(log, source, importers)
    skipped.update(log.skipped)


def _runs_in(log: LogFile, source: Path | Extract, importers: Mapping[str, Importer]) -> Iterator[Run]:
    name = _format_of(log, importers)
    try:
        for number, run in enumerate((run for run in importers[name].read(log) if run.steps), 1):
            run = source.finish(run) if isinstance(source, Extract) else run
            # Without a session id, copies of one conversation are known by how they open.
            origin = run.origin or ("" if run.id else fingerprint(run)[:OPENING])
            run_id = run.id or (log.stem if number == 1 else f"{log.stem}-{number}")
            run_id = re.sub(r"[^\w.-]+", "_", redact(run_id))[:120]
            yield replace(
                run, id=run_id, origin=origin and digest(origin), source=os.fsencode(log.path).decode(errors="replace")
            )
    except (UnreadableLog, OSError):
        raise
    except Exception as error:  # an importer may be anyone's
        raise UnreadableLog(f"the {name} importer cannot read it: {error!r}") from error


def _format_of(log: LogFile, importers: Mapping[str, Importer]) -> str:
    for record in log.head:
        for name, importer in importers.items():
            try:
                if importer.recognises(record):
                    return name
            except WRONG_SHAPE:
                continue
            except Exception as error:
                raise UnreadableLog(f"the {name} importer failed: {error!r}") from error
    raise NotALog(f"is not a log in a known format ({', '.join(importers)})" if log.head else "holds no records")
