"""Imports logs for tests, and writes the records of the agents that `logs` does not cover."""

from agentlint.plugin.manager import Plugins
from agentlint.runs.importing import ImportJob
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.store.opening import open_store
from tests.runs.logs import jsonl


def imported(folder, logs):
    """Write `logs`, each a list of records under its file's name. Gives the stored runs by id, and the report."""
    for name, records in logs.items():
        path = folder / "logs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(jsonl(records), encoding="utf-8")
    with open_store(folder / "store") as store:
        job = ImportJob(store, Plugins(installed=False).load_all("importers"), folder, revive=True)
        paths = list(logs_under(folder / "logs"))
        job.read(paths, set(paths))
        assert not (job.report.errors or job.report.skipped_records)
        return {run.id: run for run in store.runs()}, job.report


def only_run(folder, records):
    (run,) = imported(folder, {"s.jsonl": records})[0].values()
    return run


def typed(run):
    return [step.text for step in run.steps if step.role == "user"]


def commands(run):
    steps = (step for step in run.steps if step.action and step.action.command)
    return [(step.action.command, step.observation and step.observation.exit_code) for step in steps]


def codex_message(role, *texts, **fields):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": t} for t in texts], **fields}


def codex_event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def copilot_records(*events, cwd="/work/app"):
    start = ("session.start", {"sessionId": "s", "context": {"cwd": cwd}})
    return [{"type": kind, "data": data} for kind, data in (start, *events)]


def copilot_call(name, arguments, output, success=True):
    ending = {"result": {"content": output}} if success else {"error": {"message": output}}
    return [
        ("tool.execution_start", {"toolCallId": name, "toolName": name, "arguments": arguments}),
        ("tool.execution_complete", {"toolCallId": name, "success": success, **ending}),
    ]


def gemini_records(*messages):
    return [{"sessionId": "s", "projectHash": "h"}, *({"id": str(n), **one} for n, one in enumerate(messages))]


def gemini_call(name, arguments, output):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"type": "gemini", "toolCalls": [{"name": name, "args": arguments, "status": "success", "result": result}]}


def opencode_message(role, part, created=None):
    part = {"type": "text", "text": part} if isinstance(part, str) else part
    return {"info": {"role": role, "time": {"created": created}}, "parts": [part]}
