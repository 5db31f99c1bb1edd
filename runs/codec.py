"""Runs as the bytes that the store keeps."""

from dataclasses import fields
from typing import Any

import orjson

from agentlint.plugin.run import Action, Observation, Outcome, Run, Step
from agentlint.runs.compression import zstd

FACTS = tuple(field.name for field in fields(Run) if field.name not in ("id", "steps", "outcome", "tools"))


def facts_of(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in FACTS}


def pack(run: Run) -> bytes:
    """A run's steps and tools. Screenshots are gone by now: redaction drops them."""
    return zstd.compress(orjson.dumps([run.steps, run.tools], default=str), 1)


def unpack(blob: bytes) -> tuple[list[Step], list[dict[str, Any]]]:
    steps, tools = orjson.loads(zstd.decompress(blob))
    return [_step(**step) for step in steps], tools


def as_json(run: Run) -> dict[str, Any]:
    """A redacted run, for a journal."""
    saved: dict[str, Any] = orjson.loads(orjson.dumps(run, default=str))
    return saved


def from_json(saved: dict[str, Any]) -> Run:
    return Run(
        id=saved["id"],
        steps=tuple(_step(**step) for step in saved["steps"]),
        outcome=Outcome(**saved["outcome"]),
        tools=tuple(saved["tools"]),
        **{name: saved[name] for name in FACTS if name in saved},
    )


def _step(action: dict[str, Any] | None, observation: dict[str, Any] | None, **rest: Any) -> Step:
    return Step(
        action=Action(**{**action, "edits": tuple(action["edits"])}) if action else None,
        observation=Observation(**observation) if observation else None,
        **rest,
    )
