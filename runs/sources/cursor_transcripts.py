"""The transcripts that Cursor's editor and CLI both write. They leave out the tools' results."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from agentlint.plugin.run import Run
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.logs.logfile import EmbeddedLog, log_stem
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.checkouts import Checkouts
from agentlint.runs.sources.files import entries, folder_behind, json_object
from agentlint.runs.sources.found_session import FoundSession, Log, local_folder, stamp_of
from agentlint.runs.transcript import utc


def sessions(home: Path, cache: DiscoveryCache, checkouts: Checkouts) -> Iterator[FoundSession]:
    for project in entries(home / "projects"):
        top = Path(project.path, "agent-transcripts")
        families: dict[str, list[Path]] = {}
        for log in logs_under(top):
            families.setdefault(log_stem(log.relative_to(top).parts[0]), []).append(log)
        trusted = json_object(Path(project.path, ".workspace-trusted")).get("workspacePath") if families else ""
        for session, logs in families.items():
            folder = local_folder(trusted) or folder_behind(_slug(project.name), _slug, logs, cache, checkouts)
            with contextlib.suppress(OSError):
                status = logs[0].stat()
                started = utc(status.st_mtime)
                embedded = partial(_embedded_logs, logs, folder, started)
                yield FoundSession(session, folder, embedded, stamp_of(logs[0]), status.st_size, started)


def _slug(folder: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-")


def _embedded_logs(logs: list[Path], folder: str, written: str) -> list[Log]:
    def opened(log: Path) -> IO[bytes]:
        return log.open("rb")

    def finish(run: Run) -> Run:
        return replace(run, cwd=folder, started=run.started or written)

    return [EmbeddedLog(log, f"{stamp_of(log)} {folder}", partial(opened, log), finish) for log in logs]
