from agentlint.plugin.run import Action, Observation
from agentlint.runs.transcript import Transcript


def recognises(record):
    return "shell_line" in record


def read(log):
    transcript = Transcript("my-agent")
    transcript.note(id=log.stem)
    for number, record in enumerate(log.records()):
        transcript.call(number, Action("bash", command=record["shell_line"]))
        transcript.answer(number, Observation(record["output"], record["status"]))
    yield transcript.run()
