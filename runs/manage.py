"""What the `runs` commands do to stored runs: select them, label them, and export them in other tools' formats."""

import json
from datetime import datetime
from typing import IO, Any

from agentlint.plugin.run import Outcome, Run, Status, Step
from agentlint.runs.commands.tools import action_of
from agentlint.runs.importers.atif import EXTRA_FACTS, EXTRA_VERSION
from agentlint.runs.store.labels import RunNames
from agentlint.runs.store.run_store import RunSummary, Store


def select_runs(
    store: Store,
    names: tuple[str, ...],
    outcome: str | None,
    agent: str | None,
    since: datetime | None,
    before: datetime | None,
    search: str | None,
) -> list[RunSummary]:
    """The runs that pass every filter that is given, oldest first."""
    summaries = store.summaries()
    named = set(map(RunNames(summaries).one, names))
    return [
        run
        for run in summaries
        if (not names or run.id in named)
        and outcome in (None, run.outcome.status)
        and agent in (None, run.agent)
        and (not since or run.started >= since.isoformat())
        and (not before or "" < run.started < before.isoformat())
        and (not search or search.lower() in f"{run.title} {run.source}".lower())
    ]


def label_run(store: Store, name: str, status: Status | None) -> tuple[str, Status, Status]:
    """Set the user's label, or with None take it off. Gives the run's id, and its outcome before and after."""
    run_id = RunNames(store.summaries()).one(name)
    before = store.outcome(run_id).status
    store.judge(run_id, "label", Outcome(status, "labelled by the user") if status else Outcome())
    return run_id, before, store.outcome(run_id).status


def export_runs(store: Store, runs: list[RunSummary], shape: str, file: IO[bytes]) -> tuple[int, int, int]:
    """Write each usable run as a line of "atif" or "chat". Gives how many were written, refused and set aside."""
    convert = as_atif if shape == "atif" else as_chat
    usable = [run for run in runs if not (run.refuses_training or run.set_aside)]
    written = 0
    for summary in usable:
        if record := convert(store.load(summary.id)):
            file.write(json.dumps(record).encode() + b"\n")
            written += 1
    refusing = sum(run.refuses_training for run in runs)
    return written, refusing, len(runs) - len(usable) - refusing


def as_atif(run: Run) -> dict[str, Any]:
    """ATIF has no field for an exit status, a folder or an outcome; they go under `extra.agentlint`."""
    agent = {"name": run.agent, "version": "unknown", "model_name": run.model, "tool_definitions": list(run.tools)}
    ours = {"outcome": run.outcome.status, "evidence": run.outcome.evidence}
    ours |= {fact: getattr(run, fact) for fact in EXTRA_FACTS if getattr(run, fact)}
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": run.id,
        "agent": _filled(agent),
        "steps": [_atif_step(number, step) for number, step in enumerate(run.steps, 1)],
        "final_metrics": {"total_prompt_tokens": run.input_tokens, "total_completion_tokens": run.output_tokens},
        "extra": {"agentlint": {"version": EXTRA_VERSION, **_filled(ours)}},
    }


def as_chat(run: Run) -> dict[str, Any] | None:
    """The main conversation as a fine-tuning example, or None if the agent has no turn in it."""
    messages: list[dict[str, Any]] = []
    for number, step in enumerate(run.steps, 1):
        if step.thread:
            continue
        if step.action and step.observation:  # a call with no result would be refused
            function = {"name": step.action.tool, "arguments": json.dumps(step.action.arguments, ensure_ascii=False)}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            messages.append({"role": "assistant", "content": step.text or None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": step.observation.text})
            continue
        if step.text:
            messages.append({"role": "assistant" if step.role == "agent" else step.role, "content": step.text})
        if step.observation:
            messages.append({"role": "user", "content": step.observation.text})
    while messages and messages[-1]["role"] != "assistant":  # nothing after the last turn can be learned from
        messages.pop()
    return _filled({"messages": messages, "tools": list(run.tools)}) if messages else None


def _atif_step(number: int, step: Step) -> dict[str, Any]:
    action, seen = step.action, step.observation
    record: dict[str, Any] = {"step_id": number, "source": step.role, "message": step.text}
    ours: dict[str, Any] = {"thread": step.thread}
    call_id = f"call_{number}" if action else None
    if action:
        record["tool_calls"] = [{"tool_call_id": call_id, "function_name": action.tool, "arguments": action.arguments}]
        ours |= {"cwd": action.cwd, "edits": list(action.edits)}
        if action.command != action_of(action.tool, action.arguments).command:  # as when PowerShell was rewritten
            ours["command"] = action.command
    if seen:
        record["observation"] = {"results": [{"source_call_id": call_id, "content": seen.text}]}
        ours |= {"exit_code": seen.exit_code, "is_error": seen.is_error or None}
    return {**record, "extra": {"agentlint": _filled(ours)}} if _filled(ours) else record


def _filled(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value not in (None, "", [])}
