"""OpenHands: V0 trajectories and V1 events, in one file or as a conversation's folder of events."""

from collections.abc import Iterator
from functools import partial

from agentlint.plugin.run import Run
from agentlint.runs.commands.tools import action_of, first_of, observation_of
from agentlint.runs.importers.openai_chat import note_response
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.transcript import Transcript

V0_BOOKKEEPING = frozenset({"change_agent_state", "agent_state_changed", "null", "recall", "condensation"})
V1_RESULTS = frozenset({"ObservationEvent", "AgentErrorEvent", "UserRejectObservation"})
V1_KINDS = V1_RESULTS | {"MessageEvent", "ActionEvent", "SystemPromptEvent"}


def recognises(record: Record) -> bool:
    if isinstance(record.get("items"), list):
        return any(isinstance(event, dict) and event.get("kind") in V1_KINDS for event in record["items"])
    is_v0 = "source" in record and ({"action", "args"} <= record.keys() or {"observation", "extras"} <= record.keys())
    return is_v0 or record.get("kind") in V1_KINDS or {"agent", "workspace", "persistence_dir"} <= record.keys()


def read(log: LogFile) -> Iterator[Run]:
    transcript = SessionTranscript("openhands", log)

    def take(event: Record) -> None:
        transcript.note(started=event.get("timestamp"))
        if "items" in event:
            log.each(take, event["items"])
        elif "persistence_dir" in event:  # base_state.json
            transcript.note(id=event.get("id"), cwd=event["workspace"].get("working_dir"))
            for path in sorted(log.path.parent.glob("events/event-*.json")):
                log.each(partial(_take_v1, transcript), LogFile(path).records())
        elif "kind" in event:
            _take_v1(transcript, event)
        else:
            _take_v0(transcript, event)

    log.each(take)
    yield transcript.run()


def _take_v0(transcript: Transcript, event: Record) -> None:
    kind = event.get("action") or event["observation"]
    if kind in V0_BOOKKEEPING:
        return
    if "observation" in event:
        extras = event.get("extras") or {}
        status = (extras.get("metadata") or extras).get("exit_code")
        transcript.answer(event.get("cause"), observation_of(event.get("content"), status, kind == "error"))
    elif kind in ("message", "system"):
        is_spoken = kind == "message" and event["source"] in ("user", "agent")
        transcript.say(event["source"] if is_spoken else "system", event["args"]["content"])
    else:
        arguments = dict(event["args"])
        transcript.say("agent", arguments.pop("thought", ""))
        transcript.call(event.get("id"), action_of(kind, arguments))
        if response := (event.get("tool_call_metadata") or {}).get("model_response"):
            note_response(transcript, response)


def _take_v1(transcript: SessionTranscript, event: Record) -> None:
    kind = event["kind"]
    transcript.note(started=event.get("timestamp"))
    if kind == "MessageEvent":
        role = event["source"]
        transcript.say(role if role in ("user", "agent") else "system", event["llm_message"])
    elif kind == "SystemPromptEvent":
        transcript.say("system", event.get("system_prompt"))
    elif kind == "ActionEvent":
        transcript.say("agent", event.get("thought"))
        arguments = (event.get("tool_call") or {}).get("arguments") or event.get("action")
        transcript.call(event.get("id"), action_of(event.get("tool_name"), arguments))
    elif kind in V1_RESULTS:
        seen = event.get("observation") or {"content": first_of(event, "error", "rejection_reason"), "is_error": True}
        result = observation_of(seen, seen.get("exit_code"), seen.get("is_error"))
        # An error event names no action, and follows the one that it answers.
        transcript.answer(event.get("action_id", "" if "observation" in event else None), result)
    else:
        transcript.log.skip(kind)
