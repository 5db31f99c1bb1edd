"""Runs as the bytes that the store keeps."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

import orjson

from agentlint.plugin.run import Action, Observation, Outcome, Run, Step
from agentlint.runs.compression import zstd

FACTS = tuple(field.name for field in fields(Run) if field.name not in ("id", "steps", "outcome", "tools"))


def facts_of(run: Run) -> dict[str, Any]:
    """A run's plain fields, such as its agent, folder and commit."""
    return {name: getattr(run, name) for name in FACTS}


def pack(steps: Iterable[Step]) -> bytes:
    """Steps as compressed JSON, without screenshots, which cannot be redacted."""
    return zstd.compress(orjson.dumps([_row(step) for step in steps], default=str), 1)


def unpack(packed: bytes) -> list[Step]:
    return [
        Step(role, text, call and _action(*call), seen and Observation(*seen), thread)
        for role, text, call, seen, thread in orjson.loads(zstd.decompress(packed))
    ]


def size_of(packed: bytes) -> int:
    """The length of the JSON, which the frame's header gives."""
    return zstd.get_frame_info(packed).decompressed_size or 0


def _action(tool: str, arguments: dict[str, Any], command: str | None, cwd: str, edits: list[str]) -> Action:
    return Action(tool, arguments, command, cwd, tuple(edits))


def _row(step: Step) -> tuple[Any, ...]:
    action, seen = step.action, step.observation
    call = action and (action.tool, action.arguments, action.command, action.cwd, action.edits)
    return step.role, step.text, call, seen and (seen.text, seen.exit_code, seen.is_error), step.thread


def unpack_version_1(body: bytes) -> tuple[list[Step], list[dict[str, Any]]]:
    """A part's steps and tools."""
    steps, tools = orjson.loads(zstd.decompress(body))
    return [_step(**step) for step in steps], tools


def as_json(run: Run) -> dict[str, Any]:
    """A redacted run, for a journal."""
    saved: dict[str, Any] = orjson.loads(orjson.dumps(replace(run, steps=tuple(run.steps)), default=str))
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
