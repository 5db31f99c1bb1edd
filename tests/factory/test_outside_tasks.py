"""An outside package's tasks, through the real program. The model is scripted."""

import json
import re
from pathlib import Path

import pytest

from agentlint.gym_env.terminal.task import TerminalTask, write_task

SOURCE = Path(__file__).with_name("sums.py").read_text()


def install(project, source=SOURCE):
    site = project.home / "site"
    (site / "sums-1.dist-info").mkdir(parents=True, exist_ok=True)
    (site / "sums-1.dist-info/METADATA").write_text("Name: sums\nVersion: 1\n")
    (site / "sums-1.dist-info/entry_points.txt").write_text("[agentlint]\nsums = sums\n")
    (site / "sums.py").write_text(source)
    project.environment["PYTHONPATH"] = str(site)


@pytest.fixture
def report(project, stand_in):
    """Runs a command among four sums of two families, and gives its JSON."""
    install(project)
    for number in range(4):
        task = {"add": [number, 10], "answer": number + 10, "family": "odd" if number % 2 else "even"}
        project.write(f"tasks/t{number}.sum.yaml", json.dumps(task))
    stand_in.otherwise = lambda request: str(sum(map(int, re.findall(r"\d+", request.body["messages"][-1]["content"]))))
    return lambda *arguments, status=0: json.loads(project.run(*arguments, "--format=json", status=status).stdout)


def test_they_are_listed_beside_built_in_ones(project, report):
    write_task(TerminalTask("Wait."), project.root / "tasks/wait")
    listed = [(task["environment"], task["template"]) for task in report("tasks", "list", "tasks")["tasks"]]
    assert listed[:4] == [("Sums-v0", "even"), ("Sums-v0", "odd")] * 2
    assert [environment for environment, _ in listed[4:]] == ["Terminal-v0"]
    built_in = {task["name"]: task["environment"] for task in report("tasks", "list")["tasks"]}
    assert (built_in["sums/any"], built_in["easy/copy-file"]) == ("Sums-v0", "Terminal-v0")
    project.write("agentlint.toml", 'disable-plugins = ["sums"]')
    assert "sums/any" not in project.run("tasks", "list").stdout
    project.write("agentlint.toml", 'disable-plugins = ["sums", "agentlint.gym_env.builtin"]')
    assert project.run("tasks", "list").stdout == "0 tasks.\n"
    assert "is no task of any environment" in project.run("tasks", "list", "tasks/t0.sum.yaml", status=1).stderr


def test_they_are_validated_in_their_environment(project, report):
    project.write("tasks/u.sum.yaml", "{add: [1, 1], answer: 3, family: odd}")
    project.write("tasks/v.sum.yaml", "{family: odd}")
    project.write("tasks/w.sum.yaml", "{add: [1, 2], family: odd}")
    *good, wrong, empty, unsolved = report("tasks", "validate", "tasks", "-j2", status=1)["tasks"]
    assert [(task["problems"], task["is_solved"]) for task in good] == [([], True)] * 4
    assert wrong["problems"] == ["its solution scores 0."]
    assert empty["problems"] == ["tasks/v.sum.yaml: has nothing to add"]
    assert (unsolved["problems"], unsolved["is_solved"]) == ([], False)
    install(project, SOURCE.replace("def solution(", "def solve("))
    assert "Sums-v0 has no method solution()" in project.run("tasks", "validate", "tasks", status=1).stdout


def test_they_are_split_by_family_and_deduplicated(project, report):
    project.write("tasks/twin.sum.yaml", "{add: [0, 10], family: odd}")
    assert report("tasks", "split", "tasks", "-o", "sets")["duplicates"] == 1
    sides = {"".join(sorted(path.name[1] for path in side.iterdir())) for side in (project.root / "sets").iterdir()}
    assert sides == {"02", "13"}
    assert report("tasks", "dedupe", "tasks")["kept"] == 4
    assert (project.root / "tasks/.duplicates/twin.sum.yaml").exists()


def test_they_are_run_and_a_trial_notices_one_that_changed(project, stand_in, report):
    chosen = ("--env", "Sums-v0", *stand_in.flags())
    assert report("run", "tasks", "sums/*", *chosen, "--no-keep")["success"] == 5
    assert "holds none of its tasks" in project.run("run", "nothing", *chosen, status=2).stderr
    project.write("AGENTS.md", "Add with care.\n")
    project.commit()
    requests = []
    for _ in range(2):
        stand_in.requests.clear()
        project.run("trial", "--tasks", "tasks", *chosen, "--arm=none", "--arm=working", "-j1", "--yes")
        requests.append(len(stand_in.requests))
        project.write("tasks/t0.sum.yaml", "{add: [5, 5], family: even}")
    assert requests == [8, 2]


def test_they_are_trained_on_with_one_family_held_out(project, report, tmp_path):
    from tests.training.policies.tiny import tiny_model

    stage = {"trainer": "grpo", "steps": 1, "batch": 2, "group_size": 2}
    recipe = {"model": tiny_model(tmp_path / "tiny"), "environment": "Sums-v0", "tasks": "tasks", "stages": [stage]}
    project.write("recipe.yaml", json.dumps(recipe | {"lora": None, "rollouts": {"max_steps": 1, "max_tokens": 4}}))
    assert [each["scored"] for each in report("train", "recipe.yaml", "--keep-runs")["held_out"]] == [2, 2]
    runs = report("runs", "list")["runs"]
    assert len(runs) == 4
    shown = "".join(project.run("runs", "show", run["id"]).stdout for run in runs)
    assert set(re.findall(r"Add \[(\d)", shown)) in ({"0", "2"}, {"1", "3"})


def test_an_environment_with_no_task_set_takes_names_and_is_named_where_one_is_needed(project, stand_in, report):
    runs = report("run", "one", "tasks", "--env", "Bare-v0", *stand_in.flags())["runs"]
    assert [(run["task"], run["outcome"]) for run in runs] == [("one", "success"), ("tasks", "success")]
    project.write("bare/one.txt", "1 + 1")
    for path, status in (("bare", 2), ("bare/one.txt", 1)):
        assert "Tasks of Bare-v0, Shell-v0 cannot be read" in project.run("tasks", "list", path, status=status).stderr


@pytest.mark.parametrize(
    ("sound", "broken", "complaint", "status"),
    [
        ('task["family"]', 'task["kin"]', "load() raised KeyError('kin')", 2),
        ("return TaskEntry(name,", "return name or TaskEntry(name,", "is not a TaskEntry", 2),
        ("def load(", "def read(", "SumTasks has no method load", 2),
        ("def fingerprint(", "def mark(", "fingerprint", 1),
        ("task_set = SumTasks", "task_set = SumTasks({})", "must be the class SumTasks, not an instance", 1),
        ("    def load(", "    built_in = []\n\n    def load(", "built_in must be a method", 1),
    ],
)
def test_a_broken_task_set_gets_a_message(sound, broken, complaint, status, project, report):
    install(project, SOURCE.replace(sound, broken))
    assert complaint in project.run("tasks", "list", "tasks", status=status).stderr
