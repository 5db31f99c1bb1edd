"""Turns what an outside agent left behind into a run."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from agentlint.plugin.manager import Plugins
from agentlint.plugin.run import Run
from agentlint.runs.importing import read_runs
from agentlint.runs.logs.logfile import UnreadableLog
from agentlint.runs.privacy.redact import REDACTED

Value = TypeVar("Value")
# A shorter value is a switch such as "1" or "true", and would blank ordinary words.
SHORTEST_SECRET = 6


def read_logs(files: Iterable[Path], plugins: Plugins) -> Run:
    """One run of them all, with sub-agents' steps last. An agent that was stopped may have left a log unreadable."""
    importers, parts = plugins.load_all("importers"), list[Run]()
    for file in files:
        with contextlib.suppress(UnreadableLog, OSError):
            parts += read_runs(file, importers, Counter())
    parts.sort(key=lambda run: bool(run.steps[0].thread))
    return replace(
        parts[0] if parts else Run("", "", ()),
        steps=tuple(step for run in parts for step in run.steps),
        input_tokens=sum(run.input_tokens for run in parts),
        output_tokens=sum(run.output_tokens for run in parts),
    )


def without_secrets(value: Value, secrets: Iterable[str]) -> Value:
    """Redaction goes by a secret's shape. These are known exactly, whatever their shape."""
    pieces = {piece.strip() for secret in secrets for piece in (secret, *secret.splitlines())}
    known = sorted((piece for piece in pieces if len(piece) >= SHORTEST_SECRET), key=len, reverse=True)

    def clean(part: Any) -> Any:
        if isinstance(part, str):
            for secret in known:
                part = part.replace(secret, REDACTED)
        elif isinstance(part, dict):
            return {clean(name): clean(item) for name, item in part.items()}
        elif isinstance(part, list | tuple):
            return type(part)(map(clean, part))
        elif is_dataclass(part) and not isinstance(part, type):
            texts = (each.name for each in fields(part) if each.name not in ("role", "status", "ending"))
            return replace(part, **{name: clean(getattr(part, name)) for name in texts})
        return part

    cleaned: Value = clean(value) if known else value
    return cleaned
