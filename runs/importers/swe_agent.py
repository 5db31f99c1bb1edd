"""SWE-agent's `.traj` files. They record no exit status."""

from collections.abc import Iterator

from agentlint.plugin.run import Action, Observation, Run
from agentlint.runs.logs.logfile import LogFile, Record, parse_json
from agentlint.runs.transcript import Transcript, text_of

EDITING = frozenset({"edit", "insert", "create", "append"})
INTERFACE = EDITING | {"open", "goto", "scroll_up", "scroll_down", "find_file", "search_dir", "search_file", "submit"}


def recognises(record: Record) -> bool:
    return isinstance(record.get("trajectory"), list) and ("history" in record or "info" in record)


def read(log: LogFile) -> Iterator[Run]:
    return (_run(log, document) for document in log.records_with("trajectory"))


def _run(log: LogFile, document: Record) -> Run:
    transcript = Transcript("swe-agent")

    def take(step: Record) -> None:
        state = step.get("state") or {}
        state = (parse_json(state) or {}) if isinstance(state, str) else state
        transcript.note(cwd=state.get("working_dir"))
        transcript.say("agent", step.get("thought"))
        transcript.call(None, _action(step["action"].strip(), str(state.get("open_file", ""))))
        transcript.answer(None, Observation(text_of(step.get("observation"))))

    for message in document.get("history", ()):
        if message.get("is_demo"):
            continue
        if message.get("role") not in ("system", "user"):
            break
        transcript.say(message["role"], message.get("content"))
    log.each(take, document["trajectory"])
    stats = document.get("info", {}).get("model_stats", {})
    transcript.spend(None, stats.get("tokens_sent"), stats.get("tokens_received"))
    return transcript.run()


def _action(line: str, open_file: str) -> Action:
    tool, second, third, *_ = [*line.split(maxsplit=3), "", "", ""]
    if tool == "str_replace_editor":
        return Action(tool, {"input": line}, edits=() if second == "view" else (third,))
    if tool in INTERFACE:
        edited = second if tool == "create" else open_file
        return Action(tool, {"input": line}, edits=(edited,) if tool in EDITING else ())
    return Action("bash", {"command": line}, line)
