"""The Agent Trajectory Interchange Format, with the facts that our own export keeps under `extra.agentlint`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from agentlint.plugin.run import Observation, Outcome, Run
from agentlint.runs.commands.tools import action_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.consent import consent_in
from agentlint.runs.logs.logfile import LogFile, Record, UnreadableLog
from agentlint.runs.transcript import Transcript, text_of

EXTRA_VERSION = 1
EXTRA_FACTS = ("origin", "started", "cwd", "commit", "guidance", "consent", "scripted")


def recognises(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-")


def read(log: LogFile) -> Iterator[Run]:
    for document in log.records():
        ours = _ours(document)
        if not str(document.get("schema_version")).startswith("ATIF-v1.") or ours.get("version", 0) > EXTRA_VERSION:
            raise UnreadableLog("is in a newer version of ATIF than this agentlint reads; upgrade agentlint")
        agent = document["agent"]
        transcript = SessionTranscript(str(agent["name"]), log)
        transcript.tools = list(agent.get("tool_definitions") or ())
        transcript.note(id=document.get("session_id"), model=agent.get("model_name"))
        transcript.note(**{fact: ours.get(fact) for fact in EXTRA_FACTS})
        transcript.note(consent=consent_in({key: value for key, value in document.items() if key != "steps"}))
        _take_trajectory(transcript, "", document)
        transcript.spend(None, _tokens("prompt_tokens", document), _tokens("completion_tokens", document))
        status = ours.get("outcome")
        outcome = Outcome(status, text_of(ours.get("evidence"))) if status in ("success", "failure") else Outcome()
        yield replace(transcript.run(), outcome=outcome)


def _ours(record: Record) -> Record:
    return dict((record.get("extra") or {}).get("agentlint") or {})


def _tokens(kind: str, trajectory: Record) -> int:
    """The totals are optional, as is each step's count."""
    if total := (trajectory.get("final_metrics") or {}).get(f"total_{kind}"):
        return int(total)
    metrics = (step.get("metrics") for step in trajectory["steps"] if isinstance(step, dict))
    return sum(one[kind] for one in metrics if isinstance(one, dict) and isinstance(one.get(kind), int))


def _take_trajectory(transcript: SessionTranscript, thread: str, trajectory: Record) -> None:
    transcript.log.each(partial(_take_step, transcript, thread), trajectory["steps"])
    for number, child in enumerate(trajectory.get("subagent_trajectories") or (), 1):
        name = str(child.get("trajectory_id") or number)  # unique only among its siblings
        _take_trajectory(transcript, f"{thread}/{name}" if thread else name, child)


def _take_step(transcript: Transcript, thread: str, step: Record) -> None:
    ours, role = _ours(step), step["source"]
    transcript.thread = thread or text_of(ours.get("thread"))
    transcript.note(started=step.get("timestamp"), model=step.get("model_name"))
    is_a_person = role == "user" and not (thread or step.get("is_copied_context"))
    transcript.say("agent" if role == "agent" else "user" if is_a_person else "system", step.get("message"))
    calls = step.get("tool_calls") or ()
    for call in calls:
        action = action_of(call["function_name"], call.get("arguments"), ours.get("cwd"))
        edits = tuple(map(str, ours.get("edits", action.edits)))
        command = ours["command"] if isinstance(ours.get("command"), str) else action.command
        transcript.call(call.get("tool_call_id"), replace(action, command=command, edits=edits))
    for result in (step.get("observation") or {}).get("results") or ():
        extra = {**(step.get("extra") or {}), **(result.get("extra") or {})}
        seen = observation_of(result.get("content"), ours.get("exit_code", extra.get("exit_code")))
        is_error = seen.is_error or bool(ours.get("is_error") or extra.get("tool_result_is_error"))
        call_id = result.get("source_call_id") or (None if calls else "")
        transcript.answer(call_id, Observation(seen.text, seen.exit_code, is_error))
