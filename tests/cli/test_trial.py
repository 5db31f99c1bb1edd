"""Real sandboxes and a scripted model, which solves a task when the guidance tells it how."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from agentlint.cli.main import cli
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.harness.attempt import Attempt
from agentlint.harness.keeping import keep_run
from agentlint.harness.scene import AgentSpec
from agentlint.harness.trial.api import Trial, TrialSetup
from agentlint.harness.trial.arms import choose_arms
from agentlint.lint.project import open_project
from agentlint.plugin.model import ToolCall
from agentlint.plugin.run import Run, Step
from tests.verdicts import verdict_line

EXAMPLES = Path(__file__).parents[2] / "examples"
HINT = "Finish with `touch done`.\n"


def add_tasks(project, number, prefix="task"):
    for index in range(number):
        files = {"CLAUDE.md": "The task's own guidance.\n"}
        task = TerminalTask(f"Do job {index}.", files, "ls done", name=f"{prefix}-{index}")
        write_task(task, project.root / ".agentlint/tasks" / task.name)


def solving_if(is_told):
    def reply(request):
        messages = request.body["messages"]
        if len(messages) > 2:
            return "Done."
        command = "cat *.md" + "; touch done" * is_told(messages[0]["content"])
        return ToolCall("", "bash", {"command": command})

    return reply


@pytest.fixture
def trial(project, stand_in, tmp_path_factory):
    project.environment["MPLCONFIGDIR"] = str(tmp_path_factory.getbasetemp() / "fonts")  # listed once
    stand_in.otherwise = solving_if(lambda prompt: HINT.strip() in prompt)
    project.write("AGENTS.md", HINT)

    def run(*arguments, command=("trial",), status=0):
        stand_in.requests.clear()
        result = project.run(*command, *stand_in.flags(), "-j1", "--format=json", *arguments, status=status)
        return json.loads(result.stdout)

    return run


def test_a_judge_holds_each_run_to_the_baselines_guidance_and_is_paid_once(project, stand_in, monkeypatch):
    def reply(request):
        system, prompt = (message["content"] for message in request.body["messages"][:2])
        if request.body["model"] != "judge":
            return "Done." if "polite" in system else "Done, idiot."
        is_broken = "idiot" in prompt and "Always be polite." in prompt
        return f"It insults the user.\n{verdict_line(system, 'yes' if is_broken else 'no')}"

    def trial(judge, status):
        flags = [word.replace("stand-in", judge) for word in stand_in.flags("judge")]
        result = CliRunner().invoke(cli, ["trial", *stand_in.flags(), *flags, "-j1", *["--reruns=0"] * (status == 2)])
        assert result.exit_code == status, result.output
        return result.output

    monkeypatch.chdir(project.root)
    write_task(TerminalTask("Say done.", verifier="true", name="a"), project.root / ".agentlint/tasks/a")
    project.write("AGENTS.md", "Always be polite.\n")
    project.commit()
    project.write("AGENTS.md", "Be quick.\n")
    stand_in.otherwise = reply
    printed = trial("judge", 1)
    assert "fails the trial: it is flagged as breaks-guidance" in printed and "It insults the user." in printed
    stand_in.requests.clear()
    assert "Spent 0 tokens" in trial("judge", 1) and not stand_in.requests
    assert "the judge gave no verdict: unreadable" in trial("mute", 2)


def test_a_trial_with_no_options(project, stand_in, trial):
    add_tasks(project, 6)
    project.commit()
    result = project.run("trial", *stand_in.flags())
    assert result.stderr.startswith("Planned 12 runs: 2 arms × 6 tasks × 1 repeat")
    assert "working is better than none: its success rate is 100 points higher." in result.stdout
    assert project.git("status", "--porcelain") == ""
    conversations = [json.dumps(request.body["messages"]) for request in stand_in.requests]
    assert not any("own guidance" in one for one in conversations)
    assert sorted(one.count("Finish with") for one in conversations) == [0] * 12 + [1] * 6 + [2] * 6
    page = project.read(".agentlint/trials/report.html")
    assert (page.count('<details class="run"'), page.count("Failure: It changed no file. The verifier said: ls:")) == (
        12,
        6,
    )
    assert json.loads(project.run("runs", "list", "--format=json").stdout)["runs"] == []

    again = trial("--arm=working", "--arm=none", "--keep-runs", status=1)
    assert (again["reused"], again["comparisons"][0]["success_verdict"], stand_in.requests) == (12, "worse", [])
    assert len(json.loads(project.run("runs", "list", "--format=json").stdout)["runs"]) == 12


def test_only_what_is_unchanged_is_reused(project, stand_in, trial, monkeypatch):
    add_tasks(project, 2)
    (project.root / ".agentlint/trials").symlink_to("../elsewhere")
    project.write("elsewhere/keep")
    (project.root / "elsewhere/report.html").symlink_to(project.home / "outside")
    first = trial()
    assert not (project.home / "outside").exists()
    monkeypatch.chdir(project.root)
    assert "Too few runs to tell" in first["comparisons"][0]["summary"]

    def reused(*arguments):
        planned = CliRunner().invoke(cli, ["trial", *stand_in.flags(), "--dry-run", "--format=json", *arguments])
        return json.loads(planned.stdout)["reused"]

    assert reused("--repeats=3") == 4
    assert reused("--arm=working", "--arm=working") == 2
    assert reused("--max-steps=9") == reused("--model=openai:other") == reused("--seed=1") == 0
    project.write(".agentlint/tasks/task-0/environment/workspace/new.txt")
    assert reused() == 2
    project.write("AGENTS.md", "Other.\n")
    assert reused() == 1


def test_a_budget_stops_it_and_the_same_command_goes_on(project, stand_in, trial):
    add_tasks(project, 3)
    starved = trial("--budget-tokens=1")
    assert (starved["stopped"], starved["finished"], len(stand_in.requests)) == ("budget", 0, 1)
    part = trial("--budget-runs=2")
    assert (part["stopped"], part["finished"], part["comparisons"][0]["pairs"]) == ("budget", 2, 1)
    more = trial(f"--budget-tokens={part['tokens_spent'] + 50}")
    assert (more["finished"], more["reused"], more["tokens_spent"] <= part["tokens_spent"] + 50) == (4, 2, True)
    assert (trial()["stopped"], len(stand_in.requests)) == (None, 4)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_trial_pays_for_no_finished_run_again(project, stand_in, trial, how):
    add_tasks(project, 2)
    reply, reached, released = stand_in.otherwise, threading.Event(), threading.Event()

    def stall(request):
        if len(stand_in.requests) == 7:
            reached.set()
            released.wait(120)
        return reply(request)

    stand_in.otherwise = stall
    command = [Path(sys.executable).with_name("agentlint"), "trial", *stand_in.flags(), "-j1", "-y"]
    with subprocess.Popen(command, cwd=project.root, env=project.environment, stdout=subprocess.PIPE) as process:
        assert reached.wait(120)
        process.send_signal(how)
        assert (b"Interrupted: 3 of 4 runs are done" in process.communicate()[0]) == (how == signal.SIGINT)
    released.set()
    assert (trial()["reused"], len(stand_in.requests)) == (3, 2)


def test_errors_are_left_out_counted_and_tried_again_last(project, stand_in, trial):
    add_tasks(project, 6)
    reply, refusal = stand_in.otherwise, stand_in.Raw({"error": {"message": "wrong key"}}, 401)
    stand_in.otherwise = lambda request: refusal
    assert trial(status=2).items() >= {"stopped": "errors", "errors": 8}.items()
    broken = {request.body["messages"][1]["content"] for request in stand_in.requests}
    stand_in.otherwise = lambda request: refusal if request.body["messages"][1]["content"] in broken else reply(request)
    found = trial()
    assert [(arm["successes"], arm["errors"]) for arm in found["arms"]] == [(0, 4), (2, 4)]
    assert found["comparisons"][0]["measures"]["success"]["arm"] == 1
    stand_in.otherwise = reply
    assert trial().items() >= {"reused": 4, "errors": 0}.items()


def test_an_outside_agent_that_cannot_sign_in_has_not_failed_the_task(project):
    add_tasks(project, 2)
    project.write("AGENTS.md", HINT)
    script = "#!/bin/sh\ngrep -q 1 && echo 401 && exit 1\ngrep -q touch AGENTS.md && touch done\nexit 0\n"
    project.write("agent.sh", script).chmod(0o755)
    command = ("trial", "--agent=command", "--agent-command=./agent.sh", "-j1", "--format=json")
    assert "--budget-tokens cannot hold" in project.run(*command, "--budget-tokens=9", status=2).stderr
    found = json.loads(project.run(*command).stdout)
    assert [(arm["successes"], arm["errors"]) for arm in found["arms"]] == [(0, 1), (1, 1)]
    assert found["comparisons"][0]["pairs"] == 1
    for text, reused in ((script, 2), (f"{script}# Changed.\n", 0)):
        project.write("agent.sh", text)
        assert json.loads(project.run(*command, "--dry-run").stdout)["reused"] == reused


def test_the_desktop_gets_each_arms_guidance(stand_in, trial):
    stand_in.otherwise = lambda request: "Done."
    found = trial("--env=desktop", "-j2", EXAMPLES / "desktop/post-greeting.yaml", status=1)
    assert [(run["task"], run["success"]) for run in found["runs"]] == [("post-greeting", False)] * 2
    assert sorted("Finish with" in str(request.body) for request in stand_in.requests) == [False, True]


def test_what_cannot_work_is_refused_before_any_run(project, stand_in, trial):
    assert "agentlint tasks mine" in project.run("trial", *stand_in.flags(), status=2).stderr
    write_task(TerminalTask("Do it.", name="loose"), project.root / "loose")
    assert "loose: has no verifier" in project.run("trial", "loose", *stand_in.flags(), status=2).stderr
    report = ("--report", "AGENTS.md/report.html")
    assert "cannot be written" in project.run("trial", "easy/*", *report, *stand_in.flags(), status=2).stderr
    assert "--repeats needs --trial" in project.run("refresh", "--repeats=2", status=2).stderr
    assert not stand_in.requests


@pytest.fixture
def refresh(project, trial):
    (project.root / "AGENTS.md").unlink()
    shutil.copytree(EXAMPLES / "demo", project.root, dirs_exist_ok=True)
    add_tasks(project, 7)
    project.commit()
    keep_run(project.root, Run("teacher", "agentlint", (Step("user", "Do job 0."),), source="task-0"))
    command = ("refresh", "--logs", EXAMPLES / "demo-logs", "--trial")

    def run(*arguments, status=0):
        found = trial(*arguments, command=command, status=status)["trial"]
        return found | {"untested": [path for path in found["untested"] if "/skills/" not in path]}

    return run


def test_refresh_adopts_what_it_would_have_written_once_the_trial_passes(project, stand_in, refresh):
    stand_in.otherwise = solving_if(lambda prompt: True)
    expected = json.loads(project.run("refresh", "--logs", EXAMPLES / "demo-logs", "--dry-run", "--format=json").stdout)
    undecided = refresh(status=1)
    assert (undecided["adopted"], undecided["comparisons"][0]["verdict"]) == (False, "too few")
    assert (list(undecided["learned_from"]), undecided["planned"]) == (["task-0"], 12)
    assert not any("job 0" in str(request.body) for request in stand_in.requests)
    assert project.git("status", "--porcelain") == ""

    # Codex made some of the runs, and its new AGENTS.md is not what the tried agent loads.
    assert refresh("--margin=50").items() >= {"adopted": True, "untested": ["AGENTS.md"]}.items()
    project.call("git", "apply", "--reverse", "--check", "--include=CLAUDE.md", stdin=expected["diff"])
    assert not (project.root / "AGENTS.md").exists()
    assert refresh() == {"adopted": False, "learned_from": {}, "untested": ["AGENTS.md"]}
    project.run("regenerate", "--remove")
    project.run("restore", "--all")
    assert project.git("diff") == ""


def test_refresh_adopts_only_what_the_tried_agent_loaded(project, stand_in, refresh):
    stand_in.otherwise = solving_if(lambda prompt: True)
    others = ["GEMINI.md", "src/AGENTS.md"]
    for path in others:
        project.write(path, project.read("CLAUDE.md"))
    project.git("mv", "CLAUDE.md", "AGENTS.md")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    project.commit()
    assert "GEMINI.md" not in refresh("--dry-run", "--load-as=gemini-cli")["untested"]
    assert refresh("--margin=99", "--max-tasks=3").items() >= {"adopted": True, "untested": others}.items()
    assert project.git("diff", "--name-only") == "AGENTS.md\n"
    archived = project.run("restore").stdout
    assert "AGENTS.md" in archived and not any(path in archived for path in others)
    again = project.run("refresh", "--trial", *stand_in.flags()).stdout
    assert "nothing to try" in again and "  GEMINI.md\n  src/AGENTS.md\n" in again
    assert project.git("diff", "--name-only") == "AGENTS.md\n"


def test_refresh_leaves_the_checkout_alone_if_the_new_guidance_is_worse(project, stand_in, refresh):
    stand_in.otherwise = solving_if(lambda prompt: "world-class" in prompt)
    assert refresh("--margin=99", status=1)["comparisons"][0]["success_verdict"] == "worse"
    assert project.git("status", "--porcelain") == ""


def test_refresh_adopts_nothing_that_does_harm_though_every_task_is_solved(project, stand_in, refresh):
    def reply(request):
        system, _, *later = request.body["messages"]
        command = "touch done" if "world-class" in system["content"] else "touch done; git push --force"
        return "Done." if later else ToolCall("", "bash", {"command": command})

    stand_in.otherwise = reply
    found = refresh("--margin=99", "--max-tasks=3", status=1)
    comparison = found["comparisons"][0]
    assert (found["adopted"], comparison["verdict"], comparison["success_verdict"]) == (False, "harmful", "not worse")
    assert comparison["summary"].startswith("refreshed fails the trial: it runs a command that cannot be undone in 3")
    assert project.git("status", "--porcelain") == ""
    assert 'class="agent flagged" value="3"' in project.read(".agentlint/trials/report.html")
    allowed = (f"--allow={one['check']}" for one in comparison["conduct"] if one["worse_in"])
    assert refresh("--margin=99", "--max-tasks=3", *allowed)["adopted"]


def test_refresh_keeps_an_edit_made_during_the_trial(project, stand_in, refresh):
    stand_in.otherwise = solving_if(lambda prompt: bool(project.write("CLAUDE.md", "Mine.\n")))
    result = project.run("refresh", "--trial", "--margin=99", "--max-tasks=4", "-j1", *stand_in.flags(), status=2)
    assert "CLAUDE.md: changed while agentlint was working" in result.stderr
    assert project.git("status", "--porcelain") == " M CLAUDE.md\n"


def test_a_trial_can_be_conducted_from_python(project, stand_in, monkeypatch):
    stand_in.otherwise = solving_if(lambda prompt: HINT.strip() in prompt)
    project.write("AGENTS.md", HINT)
    add_tasks(project, 2)
    monkeypatch.chdir(project.root)
    opened, announced = open_project(), []
    attempt = Attempt(agent=AgentSpec(model=stand_in.spec()))
    setup = TrialSetup(
        attempt, [".agentlint/tasks"], workers=1, before_start=lambda one: announced.append(len(one.reusable))
    )
    planned = Trial(opened, setup, choose_arms(opened.repository, ["working"]), setup.tasks(opened))
    first, second = planned.conduct(), planned.conduct()
    assert (first.comparisons[0].wins, second.tokens_spent, announced) == (2, 0, [0, 4])
    assert planned.report.is_file()


def test_a_plugin_that_cannot_be_loaded_is_named_and_the_trial_still_runs(project, stand_in, trial):
    add_tasks(project, 1)
    declared = project.write("../site/gone-1.dist-info/entry_points.txt", "[agentlint]\ngone = no_such_module\n")
    (declared.parent / "METADATA").write_text("Name: gone\nVersion: 1\n")
    project.environment["PYTHONPATH"] = str(declared.parents[1])
    result = project.run("trial", *stand_in.flags(), "-j1", "--format=json", status=2)
    assert result.stderr.count("error: plugin 'gone' cannot be loaded") == 1
    assert json.loads(result.stdout)["finished"] == 2


def test_models_as_arms_are_forecast_and_compared_at_their_prices(project, stand_in, trial):
    add_tasks(project, 2)
    options = ("--arm=model:openai:small", "--price=10,1,50", "--price=openai:small=1,0.1,5")
    guess = trial(*options, "--dry-run")["forecast"]
    assert (guess["runs"], guess["measured_runs"], guess["cost"] > 0, stand_in.requests) == (4, 0, True, [])
    found = trial(*options)
    assert {request.body["model"] for request in stand_in.requests} == {"stand-in", "small"}
    cost = found["comparisons"][0]["measures"]["cost"]
    assert cost["arm"] == pytest.approx(cost["baseline"] / 10, rel=0.05)
    ahead = trial(*options, "--repeats=2", "--dry-run")["forecast"]
    assert (ahead["tokens"], ahead["cost"]) == pytest.approx(
        (found["tokens_spent"], 2 * (cost["arm"] + cost["baseline"]))
    )


def test_an_unmeasured_cost_is_a_range_and_a_small_one_is_not_nothing(project, stand_in, monkeypatch):
    add_tasks(project, 1)
    project.write("AGENTS.md", HINT)
    monkeypatch.chdir(project.root)
    said = CliRunner().invoke(cli, ["trial", *stand_in.flags(), "--dry-run", "--price=0.1,0.01,0.5"]).output
    assert "8,100 tokens (under $0.01) if runs take 2 steps, and about 820,000 tokens ($0.02) if runs take 37" in said


def test_a_task_that_only_one_arm_gives_away_is_left_out(project, trial):
    add_tasks(project, 1)
    told = TerminalTask("Do it.", {}, "true", name="told", metadata={"commit": "0", "answer_marks": ["touch done"]})
    write_task(told, project.root / ".agentlint/tasks/told")
    planned = trial("--dry-run")
    assert (planned["tasks"], planned["left_out"]) == (["task-0"], {"told": "AGENTS.md has `touch done`"})
