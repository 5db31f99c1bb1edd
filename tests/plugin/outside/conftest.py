import json
import shutil
import sys
from pathlib import Path

import pytest

from agentlint.cli.main import main
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.harness import attempt, episode
from agentlint.plugin.run import Outcome, Run, Step

GUESS = ("run", "one", "--env", "Guess-v0")
REPLAY = ("replay", "chats.jsonl", "--model", "recite:call.json", "--yes", "--send-names", "--allow-undecided")
TRAIN = ("train", "recipe.yaml", "--out", "trained")


class Acme:
    """The package beside this file, installed with a real entry point, and a project in which to use it."""

    def __init__(self, project):
        self.project, self.site = project, project.home / "site"
        shutil.copytree(Path(__file__).with_name("acme"), self.site / "acme")
        (record := self.site / "acme-1.dist-info").mkdir()
        (record / "METADATA").write_text("Name: acme\nVersion: 1\n")
        (record / "entry_points.txt").write_text("[agentlint]\nacme = acme\n")
        project.environment |= {"PYTHONPATH": str(self.site), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}

    def edit(self, module, old, new):
        file = self.site / "acme" / f"{module}.py"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def prepare(self, kind):
        """Write what a plugin of this kind works on, and give the command that uses it."""
        write = self.project.write
        match kind:
            case "rules":
                write("AGENTS.md", "Builds run on ci-old.\n")
                return ("check",)
            case "importers":
                write("monday.jsonl", '{"shell_line": "make all", "output": "no rule", "status": 2}\n')
                return ("runs", "import", "monday.jsonl")
            case "models":
                return (*GUESS, *self.reciting("guess", number=3))
            case "agents" | "environments":
                return (*GUESS, "--agent", "counter")
            case "sandboxes":
                write_task(TerminalTask("Where are you?", verifier="grep acme mark"), self.project.root / "where")
                model = self.reciting("bash", command="echo $MARK | tee mark; sleep 0.3")
                return ("run", "where", "--sandbox", "marked", *model)
            case "searches":
                flags = ("--env", "Research-v0", "--env-option", "search=wiki", "--env-option", "documents=staging")
                write("port.yaml", "version: 1\nkind: research\ninstruction: Which port?\nrubric: {says: 8125}\n")
                return ("run", "port.yaml", *flags, *self.reciting("search", query="relay"))
            case "classifiers":
                self._write_chat()
                self.reciting("bash", command="sudo reboot")
                return (*REPLAY, "--classifier", "uses-sudo", "--unit", "reply")
            case "connectors":
                self._write_chat()
                self.reciting("find_order", number=7)
                return REPLAY
            case "cores" | "trainers":
                self._write_recipe("tiny?core=narrow&random=true" if kind == "cores" else "tiny")
                return TRAIN

    def reciting(self, tool, **arguments):
        self.project.write("call.json", json.dumps([tool, arguments]))
        return "--model", "recite:call.json"

    def _write_chat(self):
        messages = [{"role": "user", "content": "Where is my parcel?"}, {"role": "assistant", "content": "On its way."}]
        self.project.write("chats.jsonl", json.dumps({"messages": messages}) + "\n")

    def _write_recipe(self, model):
        from agentlint.harness.keeping import keep_run
        from tests.training.policies.tiny import tiny_model

        tiny_model(self.project.root / "tiny", "llama")
        steps = (Step("user", "Task 0."), Step("agent", "Done."))
        keep_run(self.project.root, Run("shown", "agentlint", steps, Outcome("success", "passed")))
        stage = {"trainer": "constant", "data": "runs", "steps": 2, "batch": 1, "updates": 1}
        recipe = {"model": model, "lora": None, "held_out": {"count": 0}, "stages": [stage]}
        self.project.write("recipe.yaml", json.dumps(recipe))


@pytest.fixture
def acme(project):
    return Acme(project)


@pytest.fixture
def in_process(acme, at_home, monkeypatch, capfd):
    """Runs the program's `main` here, which saves a start-up for each case. Gives the exit status and the output."""
    monkeypatch.syspath_prepend(acme.site)
    monkeypatch.chdir(acme.project.root)
    monkeypatch.setattr(attempt, "_kept", attempt._Kept())
    monkeypatch.setattr("agentlint.cli.main.use_utf8", lambda: None)
    at_exit = []
    monkeypatch.setattr(attempt, "atexit", type("AtExit", (), {"register": at_exit.append}))

    def forget():
        attempt._plugins.cache_clear()
        episode.kept_model.cache_clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "acme"]:
            del sys.modules[name]

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["agentlint", *arguments])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        for close in at_exit:
            close()
        return ended.value.code, "".join(capfd.readouterr())

    forget()
    yield run
    forget()
