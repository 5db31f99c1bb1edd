"""What a hook saw when a session started, kept until its log is imported. A hook must not wait for the store."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

from agentlint.plugin.run import Run

VERSION = 1


def start_file(folder: Path, session: str) -> Path:
    return folder / f"start-{hashlib.sha256(session.encode(errors='replace')).hexdigest()[:24]}.json"


def with_start(run: Run, folder: Path) -> Run:
    try:
        start = json.loads(start_file(folder, run.id).read_bytes())
        if start["version"] > VERSION:
            return run
        return replace(run, commit=run.commit or str(start["commit"]), guidance=str(start["guidance"]))
    except (OSError, ValueError, LookupError, TypeError):
        return run
