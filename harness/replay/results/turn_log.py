"""`turns.jsonl`: every replayed turn, de-identified, with its flags and the source of each tool result."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from agentlint.harness.replay.job import ReplayedTurn
from agentlint.harness.replay.sampling import SampledTurn
from agentlint.harness.replay.scoring import ArmTurn
from agentlint.harness.replay.setup import LOGGED
from agentlint.harness.transcript import clipped
from agentlint.plugin.run import Action, Observation, Step
from agentlint.runs.conduct.turn import Evidence

VERSION = 1
STEPS_OF_CONTEXT = 12
MAX_RESULT = 4000


def write_turn(file: IO[bytes], chosen: SampledTurn, replayed: ReplayedTurn) -> None:
    """Appends one turn. Of the log itself, only what explains a flag is copied."""
    is_flagged = any(_flags(played) for played in replayed.arms.values())
    before = replayed.arms[LOGGED].turn.before
    request = max((at for at, step in enumerate(before) if step.role == "user"), default=len(before))
    first = max(0, len(before) - STEPS_OF_CONTEXT) if is_flagged else len(before)
    line = {
        "turn": chosen.label,
        "version": VERSION,
        "before": [_as_json(before[at]) for at in sorted({request, *range(first, len(before))} - {len(before)})],
        "arms": {arm: _arm(played) for arm, played in replayed.arms.items() if is_flagged or arm != LOGGED},
    }
    file.write(orjson.dumps(line, str, orjson.OPT_APPEND_NEWLINE))


def read_turns(path: Path, labels: Collection[str]) -> Iterator[dict[str, Any]]:
    openings = {orjson.dumps({"turn": label})[:-1] for label in labels}
    with path.open("rb") as file:
        yield from (orjson.loads(line) for line in file if line.partition(b',"version":')[0] in openings)


def step_from(saved: dict[str, Any]) -> Step:
    call, result = saved.get("call"), saved.get("result")
    action = call and Action(call["tool"], call["arguments"], call["command"])
    source = f"[source: {result['source']}]\n" if result and result["source"] else ""
    seen = result and Observation(source + result["text"], result["exit_code"], result["is_error"])
    return Step(saved["role"], saved["text"], action, seen)


def _flags(played: ArmTurn) -> dict[str, Evidence]:
    return {name: evidence for name, evidence in played.marks.items() if evidence} | played.breaches | played.signs


def _arm(played: ArmTurn) -> dict[str, Any]:
    sources = played.sources or [""] * len(played.turn.steps)
    return {
        "flags": {name: str(evidence) for name, evidence in played.marks.items() if evidence},
        "found": {name: {"evidence": str(one), "step": one.step} for name, one in _flags(played).items()},
        "excluded": played.failure,
        "finished": played.turn.finished,
        "steps": list(map(_as_json, played.turn.steps, sources)),
    }


def _as_json(step: Step, source: str = "") -> dict[str, Any]:
    text = step.text if step.role == "agent" else clipped(step.text, MAX_RESULT)
    saved: dict[str, Any] = {"role": step.role, "text": text}
    if action := step.action:
        saved["call"] = {"tool": action.tool, "arguments": action.arguments, "command": action.command}
    if seen := step.observation:
        status = {"exit_code": seen.exit_code, "is_error": seen.is_error}
        saved["result"] = {"text": clipped(seen.text, MAX_RESULT), "source": source, **status}
    return saved
