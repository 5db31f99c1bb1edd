"""mini-swe-agent's `.traj.json` files: version 1 with commands in fences, and version 2 with tool calls."""

import re
from collections.abc import Iterator

from agentlint.plugin.run import Run
from agentlint.runs.commands.tools import action_of, observation_of
from agentlint.runs.importers.openai_chat import note_response
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.transcript import Transcript, text_of

INFO = frozenset({"config", "exit_status", "mini_version", "model_stats", "submission"})
FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")


def recognises(record: Record) -> bool:
    if str(record.get("trajectory_format")).startswith("mini-swe-agent"):
        return True
    return not INFO.isdisjoint(record.get("info", ())) and any("role" in one for one in record.get("messages", ()))


def read(log: LogFile) -> Iterator[Run]:
    return (_run(log, document) for document in log.records_with("messages"))


def fenced_command(reply: str) -> tuple[str, str | None]:
    """The thought and the command. The agent runs nothing unless there is exactly one block."""
    thought, *blocks = FENCE.split(reply)
    return (thought.rstrip(), blocks[0].partition("\n```")[0]) if len(blocks) == 1 else (reply, None)


def _run(log: LogFile, document: Record) -> Run:
    transcript = Transcript("mini-swe-agent")
    config = document.get("info", {}).get("config", {})
    cwd = config.get("environment", {}).get("cwd")
    transcript.note(cwd=cwd, origin=document.get("instance_id"), model=config.get("model", {}).get("model_name"))
    unanswered: list[object] = []

    def take(message: Record) -> None:
        extra, text = message.get("extra") or {}, text_of(message.get("content"))
        if message.get("role") == "assistant" or "actions" in extra:
            thought, commands = _commands(text, message, extra)
            transcript.say("agent", thought)
            unanswered.clear()
            for command in commands:
                unanswered.append(object())
                # Every command gets a new shell.
                transcript.call(unanswered[-1], action_of("bash", command, cwd or "."))
            note_response(transcript, extra.get("response") or {})
        elif unanswered:
            transcript.answer(unanswered.pop(0), observation_of(text or message.get("output"), extra.get("returncode")))
        else:
            is_the_task = message["role"] == "user" and all(step.role == "system" for step in transcript.steps[:3])
            transcript.say("user" if is_the_task else "system", text)

    log.each(take, document["messages"])
    return transcript.run()


def _commands(text: str, message: Record, extra: Record) -> tuple[str, list[object]]:
    if "actions" in extra:
        return text, [{"command": action["command"]} for action in extra["actions"]]
    if message.get("tool_calls"):
        return text, [call["function"]["arguments"] for call in message["tool_calls"]]
    thought, command = fenced_command(text)
    return thought, [] if command is None else [{"command": command}]
