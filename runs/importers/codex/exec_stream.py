"""The events of `codex exec --json`."""

from collections.abc import Iterator

from agentlint.plugin.run import Action, Run
from agentlint.runs.commands.tools import action_of, first_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import LogFile, Record

BOOKKEEPING = frozenset({"turn.started", "item.started", "item.updated", "reasoning", "todo_list"})


def recognises(record: Record) -> bool:
    return record.get("type") in ("thread.started", "item.completed")


def read(log: LogFile) -> Iterator[Run]:
    transcript = SessionTranscript("codex", log)
    transcript.is_headless = True

    def take(event: Record) -> None:
        item = event["item"] if event["type"] == "item.completed" else event
        kind, failed = item["type"], item.get("status") in ("failed", "declined")
        if kind == "thread.started":
            transcript.note(id=item["thread_id"])
        elif kind == "turn.completed":
            transcript.spend(None, item["usage"].get("input_tokens"), item["usage"].get("output_tokens"))
        elif kind == "agent_message":
            transcript.say("agent", item["text"])
        elif kind in ("error", "turn.failed"):
            transcript.say("system", (item.get("error") or item)["message"])
        elif kind == "command_execution":
            transcript.call(None, action_of("shell", {"command": item["command"]}, ".", "posix"))
            transcript.answer(None, observation_of(item.get("aggregated_output"), item.get("exit_code"), failed))
        elif kind == "file_change":
            paths = tuple(str(change["path"]) for change in item["changes"])
            transcript.call(None, Action("apply_patch", {"changes": item["changes"]}, edits=paths))
            transcript.answer(None, observation_of("", is_error=failed))
        elif kind in ("mcp_tool_call", "collab_tool_call", "web_search"):
            arguments = item.get("arguments") or first_of(item, "query", "prompt")
            transcript.call(None, action_of(item.get("tool", kind), arguments))
            result = item.get("result") or (item.get("error") or {}).get("message")
            transcript.answer(None, observation_of(result, is_error=failed))
        elif kind not in BOOKKEEPING:
            log.skip(kind)

    log.each(take)
    yield transcript.run()
