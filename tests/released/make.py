"""Saves what a released agentlint stores, as the fixtures that later versions must open.

Run it with that release's Python, from that release's checkout: `python make.py DESTINATION`.
Files are saved flat and renamed, so that neither git nor agentlint takes them for this repository's own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agentlint.harness.jobs.journal import open_journal
from agentlint.harness.scene import Result
from agentlint.plugin.run import Action, Observation, Outcome, Run, Step

EXAMPLES = Path("examples").resolve()
WORK = Path(tempfile.gettempdir(), "ledgerly")  # the store records its logs' paths
WRITTEN_BY_HAND = {
    "task.yaml": "desktop/add-item.yaml",
    "rubric.yaml": "rubrics/release-notes.yaml",
    "app.yaml": "factory/library.yaml",
    "specs.yaml": "factory/specs.yaml",
    "recipe.yaml": "training/quest.yaml",
}
TOLD = "The password is plum-Tr33-kettle"
SET = "aws configure set aws_secret_access_key wJq7Lm2Xv9Rb4Tn8Kc1Zp6Hd3Fs5Gy0Ue7Ai2Oo4"
COMMIT = "git commit -m 'Connect with redis-cli -a f1g-Lantern-77'"


def session(name, events, **envelope):
    """A Claude Code log. An event is the user's words, or a command and its output."""
    messages = []
    for number, event in enumerate(events):
        if isinstance(event, str):
            messages.append(("user", event))
        else:
            call = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": event[0]}}
            result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": event[1]}
            messages += [("assistant", [call]), ("user", [result])]
    facts = {"sessionId": name, "cwd": "/work/ledgerly", "timestamp": "2026-03-20T09:00:00Z", **envelope}
    return [{"type": role, **facts, "message": {"role": role, "content": content}} for role, content in messages]


def chat(asked, **fields):
    return [{**fields, "messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": "Noted."}]}]


LOGS = {
    "leaky": session("leaky", [TOLD, (SET, ""), (COMMIT, "[main 1a2b3c4] Connect")]),
    "agent-a1": session("leaky", ["Look around", ("ls", "src")], isSidechain=True, agentId="a1"),
    "refuses": chat("Keep this one out", do_not_train=True),
    "unwanted": chat("Forget this one"),
}


def main(destination):
    WORK.mkdir()
    root = shutil.copytree(EXAMPLES / "demo", WORK / "project")
    logs = shutil.copytree(EXAMPLES / "demo-logs", WORK / "logs")
    environment = {"PATH": os.environ["PATH"], "HOME": str(WORK), "LANG": "C.UTF-8"}

    def call(*command):
        return subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True, text=True).stdout

    def agentlint(*arguments):
        return call(sys.executable, "-m", "agentlint.cli", *arguments)

    def save(name, content):
        (destination / f"{name.replace('/', '--')}.saved").write_bytes(content)

    destination.mkdir()
    save("before/CLAUDE.md", (root / "CLAUDE.md").read_bytes())
    call("git", "init", "-q")
    agentlint("archive", "--section", "Tech stack")
    agentlint("refresh", "--logs", str(logs))
    entries = json.loads(agentlint("restore", "--format", "json"))["archived"]
    agentlint("restore", next(entry["id"] for entry in entries if entry["rule"] == "persona"))
    agentlint("check", "--write-baseline")
    for name, records in LOGS.items():
        (logs / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        save(f"logs/{name}.jsonl", (logs / f"{name}.jsonl").read_bytes())
    (WORK / "outcomes.csv").write_text("leaky,success\n", "utf-8")
    agentlint("runs", "import", str(logs), "--outcomes", str(WORK / "outcomes.csv"))
    agentlint("runs", "label", "ad1b72db", "failure")
    agentlint("runs", "delete", "unwanted")
    steps = (Step("user", TOLD), Step("agent", "", Action("bash", {"command": SET}, SET), Observation("", 0)))
    run = Run("tried", "agentlint", steps, Outcome("success", "the verifier's reward was 1"), input_tokens=70)
    with open_journal(root / ".agentlint/trials") as journal:
        journal.put("job", Result(run, reward=1.0, turns=1, diff=f"+{SET}\n").as_json())

    for file in (root / "CLAUDE.md", *(root / ".agentlint").rglob("*")):
        if file.is_file() and "lock" not in file.name and file.parent.name != "lock":
            save(f"project/{file.relative_to(root).as_posix()}", file.read_bytes())
    for name, example in WRITTEN_BY_HAND.items():
        save(f"project/{name}", (EXAMPLES / example).read_bytes())
    names = [run["id"] for run in json.loads(agentlint("runs", "list", "--format", "json"))["runs"]]
    shown = [json.loads(agentlint("runs", "show", name, "--format", "json")) for name in names]
    save("shown/runs.jsonl", "".join(json.dumps(run) + "\n" for run in shown).encode())
    save("shown/entries.json", agentlint("restore", "--format", "json").encode())
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
