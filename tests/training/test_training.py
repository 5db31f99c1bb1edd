import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.gym_env.yaml_files.parsing import dump
from agentlint.harness.attempt import Attempt
from agentlint.harness.scene import Limits
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import Message, ModelSpec
from agentlint.plugin.models import open_model
from agentlint.plugin.trainers import builtins
from agentlint.plugin.trainers.rows import Kind
from agentlint.training import baseline, checkpoints
from agentlint.training.loop import train
from agentlint.training.recipe import read_recipe
from agentlint.training.rollouts import RolloutRequest
from agentlint.training.session import TrainingContext, TrainingSession, split_of
from tests.conftest import PROGRAM
from tests.training.conftest import write_tasks

RUBRIC = """
version: 1
children:
  - {name: Makes b, check: "Path('b').exists()"}
  - {name: Makes c, check: "Path('c').exists()"}
"""


def weights(folder):
    return safetensors.torch.load_file(checkpoints.checkpoints_in(folder)[-1] / "adapter_model.safetensors")


def figures(report, name):
    return [record[name] for record in report.records if record["kind"] == "train"]


@pytest.fixture(scope="module")
def reference(recipe, tmp_path_factory):
    """One undisturbed training, which the others must equal."""
    usual, folder = recipe({"steps": 4}, held_out={"count": 4}), tmp_path_factory.mktemp("reference")
    return usual, train(usual, folder), weights(folder)


@pytest.mark.parametrize("trainer", ["gspo", "echo"])  # ECHO has GRPO's loss in it
def test_rewards_from_a_real_shell_are_learned(trainer, recipe, tmp_path):
    stage = {"trainer": trainer, "steps": 6, "group_size": 6, "updates": 2}
    success = figures(train(recipe(stage, checkpoint_every=99), tmp_path), "success")
    assert success[0] < 0.7 < 0.85 < fmean(success[-2:]), success


def test_echo_learns_with_no_verifier_and_grpo_says_that_it_cannot(recipe, tmp_path):
    tasks = write_tasks(tmp_path / "tasks", verifier="")
    before, after = train(recipe(tasks=tasks, held_out={"count": 1}), tmp_path / "echo").evaluations
    assert "success" not in after
    assert after["observation_nats"] < before["observation_nats"] - 0.5
    with pytest.raises(AgentlintError, match="nothing scores these tasks"):
        train(recipe({"trainer": "grpo"}, tasks=tasks), tmp_path / "grpo")


def test_a_training_leaves_a_model_logs_and_a_picture(reference):
    _, report, _ = reference
    folder = report.model.parent
    assert [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()] == report.records
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("held_out/success")] == [0, 4]
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert [path.name for path in checkpoints.checkpoints_in(folder)] == ["checkpoint-3", "checkpoint-4"]
    merged, adapted = (
        open_model(ModelSpec(f"hf:{path}", temperature=0, max_tokens=9)).reply([Message("user", "Task 1.")])
        for path in (report.model, folder / "checkpoint-4")
    )
    assert merged.message.text == adapted.message.text != ""


def test_a_killed_training_resumes_to_the_same_weights(reference, project):
    usual, report, expected = reference
    project.write("recipe.yaml", dump(usual.model_dump(mode="json")))
    folder = project.root / ".agentlint/training/recipe"
    environment = project.environment | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen([PROGRAM, "train", "recipe.yaml", "--keep-runs"], cwd=project.root, env=environment) as first:
        while first.poll() is None and not (folder / "checkpoint-1").exists():
            time.sleep(0.005)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    assert not (folder / "model").exists()
    resumed = train(usual, folder)
    torch.testing.assert_close(weights(folder), expected)
    assert figures(resumed, "reward") == figures(report, "reward")
    assert resumed.evaluations[-1] == pytest.approx(report.evaluations[-1])
    assert "agentlint" in project.run("runs", "list").stdout
    assert project.git("status", "--porcelain") == "?? recipe.yaml\n"


def test_a_plugin_that_cannot_be_loaded_is_named_and_the_training_still_runs(recipe, project):
    project.write("recipe.yaml", dump(recipe({"steps": 1}).model_dump(mode="json")))
    declared = project.write("../site/gone-1.dist-info/entry_points.txt", "[agentlint]\ngone = no_such_module\n")
    (declared.parent / "METADATA").write_text("Name: gone\nVersion: 1\n")
    project.environment["PYTHONPATH"] = str(declared.parents[1])
    project.environment["OMP_NUM_THREADS"] = "1"
    result = project.run("train", "recipe.yaml", "--format=json", status=2)
    assert result.stderr.count("error: plugin 'gone' cannot be loaded") == 1
    assert (Path(json.loads(result.stdout)["model"]) / "config.json").is_file()


def test_two_processes_train_as_one_does(reference, project):
    usual, report, expected = reference
    project.write("recipe.yaml", dump(usual.model_dump(mode="json")))
    apart = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "env", "GLOO_SOCKET_IFNAME=lo"]
    launch = [
        Path(sys.executable).with_name("torchrun"),
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--no-python",
    ]
    shown = project.call(*apart, *launch, PROGRAM, "train", "recipe.yaml", "--out", "out", "--format", "json").stdout
    assert json.loads(shown)["held_out"][0] == pytest.approx(report.evaluations[0], abs=1e-3)
    assert json.loads(shown)["gain_over_best_decoding"] == report.evaluations[-1]["gain_over_best_decoding"]
    assert json.loads(shown)["held_out"][-1] == pytest.approx(report.evaluations[-1], abs=1e-3)
    torch.testing.assert_close(weights(project.root / "out"), expected, atol=2e-4, rtol=0)


def test_workers_sample_what_the_trainer_would(reference, tmp_path):
    usual, report, expected = reference
    assert figures(train(usual, tmp_path, TrainingContext(workers=2)), "reward") == figures(report, "reward")
    torch.testing.assert_close(weights(tmp_path), expected)


def test_a_diverging_loss_stops_with_a_sound_checkpoint(recipe, tmp_path):
    with pytest.raises(AgentlintError, match=r"after step 1, .*Lower the stage's learning_rate.*checkpoint-0"):
        train(recipe({"learning_rate": 1e30}), tmp_path)
    assert len(figures(train(recipe(), tmp_path), "loss")) == 3


def test_exhausted_memory_stops_with_the_last_checkpoint(recipe, tmp_path, monkeypatch):
    def greedy(scores, clip):
        torch.empty(2**60 * (tmp_path / "checkpoint-1").exists(), dtype=torch.uint8)
        return builtins.grpo.action_loss(scores, clip)

    monkeypatch.setattr(builtins, "echo", replace(builtins.echo, action_loss=greedy))
    with pytest.raises(AgentlintError, match=r"memory ran out. Lower tokens_per_pass.*checkpoint-1"):
        train(recipe(), tmp_path)
    assert weights(tmp_path)


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 2 MB, reached through the process that mounted it."""
    mount = ["bwrap", "--dev-bind", "/", "/", "--size", str(2**21), "--tmpfs", tmp_path, "sh", "-c", "echo $$; read _"]
    with subprocess.Popen(mount, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        yield Path(f"/proc/{holder.stdout.readline().strip()}/root{tmp_path}")


@pytest.mark.parametrize("moment", ["at the start", "step 2", "saving a checkpoint", "saving the model"])
def test_a_full_disk_is_a_clear_stop_and_the_training_goes_on_later(moment, recipe, small_disk):
    def fill(activity):
        if activity == moment:
            with pytest.raises(OSError, match="No space left"):
                (small_disk / "filler").write_bytes(bytes(2**22))

    short, folder = recipe({"steps": 2, "batch": 1, "group_size": 2}), small_disk / "out"
    fill("at the start")
    with pytest.raises(AgentlintError, match=r"^a disk is full .*Free some space, and run it again") as stop:
        train(short, folder, TrainingContext(on_activity=fill))
    assert ("to go on from" in str(stop.value)) == (moment in ("step 2", "saving the model"))
    assert not {"model", ".draft"} & {path.name for path in folder.iterdir()}
    (small_disk / "filler").unlink()
    assert len(figures(train(short, folder), "loss")) == 2


def test_the_gain_is_over_the_untrained_model_at_its_best(recipe, tmp_path):
    """Replies that are cut short always fail, though the model can do the task."""
    tasks = write_tasks(tmp_path / "tasks", "[ -f a ] || [ -f b ]")
    cramped = recipe({"steps": 1}, tasks=tasks, held_out={"count": 1}, rollouts={"max_steps": 1, "max_tokens": 5})
    report = train(cramped, tmp_path / "out")
    before, after = report.evaluations
    assert (before["success"], before["success_greedy"], before["best_untrained_success"]) == (0, 1, 1)
    assert (after["success"], after["gain_over_best_decoding"]) == (0, -1)
    assert "success_examples" in before
    assert not report.shares_templates


def test_other_prompts_reach_the_model_and_show_no_held_out_task(recipe):
    with TrainingSession(recipe(held_out={"count": 1})) as training:
        [held], read = training.split.held_out, training.policy.chat.read
        decodings = baseline.alternatives(training.recipe.rollouts, training.worked_examples())
        decodings["crowded"] = baseline.Decoding(0, 9, "word " * 5000)
        seen = {
            name: {
                read(each.rows[0].tokens) for each in training.play([RolloutRequest(held, s, how) for s in "123456"])
            }
            for name, how in decodings.items()
        }
    assert len(seen.pop("success_longer")) > 1
    [greedy], [brief], [shown], [crowded] = seen.values()
    assert baseline.BE_BRIEF in brief
    assert baseline.BE_BRIEF not in greedy
    assert shown.count(held.task.instruction) == 1 < shown.partition(held.task.instruction)[0].count("touch a")
    assert "word word" not in crowded


def test_a_folder_is_never_taken_over(reference, tmp_path):
    usual, report, _ = reference
    with pytest.raises(AgentlintError, match="holds a training with another seed"):
        train(usual.model_copy(update={"seed": 1}), report.model.parent)
    (tmp_path / "model").mkdir()
    with pytest.raises(AgentlintError, match="holds other files"):
        train(usual, tmp_path)


def test_resuming_evaluates_the_last_weights_on_the_same_tasks(recipe, tmp_path):
    def interrupt(record):
        if record["step"] == 2:
            raise KeyboardInterrupt

    same, folder = {"tasks": write_tasks(tmp_path / "tasks", "true"), "held_out": {"count": 1}}, tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        train(recipe(**same), folder, on_record=interrupt)
    shortened = recipe({"steps": 1}, **same)
    assert [record["step"] for record in train(shortened, folder).evaluations] == [0, 1]
    held_out = split_of(shortened, TrainingContext()).held_out[0].task
    shutil.rmtree(tmp_path / f"tasks/t{held_out.instruction.removeprefix('Task ')[0]}")
    with pytest.raises(AgentlintError, match="other tasks would now be held out"):
        train(shortened, folder)
    state = json.loads((file := folder / "checkpoint-1/training.json").read_text())
    del state["held_out"]
    file.write_text(json.dumps(state | {"version": 1}))
    assert len(figures(train(shortened, folder), "loss")) == 1


def test_a_later_batch_with_no_score_does_not_end_the_training(recipe, tmp_path):
    tasks = write_tasks(tmp_path / "scored", "true") + write_tasks(tmp_path / "unscored", "")
    with TrainingSession(recipe({"trainer": "grpo", "batch": 1, "group_size": 2}, tasks=tasks)) as training:
        step = next(step for step in range(1, 10) if not training.split.training(step).task.verifier)
        assert [rollout.reward for rollout in training.rollout_function(0)(step)] == [None, None]


def test_a_solution_that_fails_is_not_imitated(recipe, tmp_path):
    tasks = write_tasks(tmp_path / "right", "[ -f a ]") + write_tasks(tmp_path / "wrong", "[ -f b ]")
    with TrainingSession(recipe({"trainer": "sft", "data": "solutions", "batch": 10}, tasks=tasks)) as training:
        kept = [bool(rollout.rows) for rollout in training.rollout_function(0)(0)]
        assert kept == ["-f a" in training.split.training(index).task.verifier for index in range(10)]
        assert training.faults == kept.count(False) == 5


def test_a_linear_schedule_sets_each_steps_rate(recipe):
    with TrainingSession(recipe({"steps": 40, "learning_rate": 0.4, "schedule": "linear"})) as training:
        learner, rates = training.learner(0), []
        for step in (0, 1, 20, 39):
            learner.step(step, lambda _: [])
            rates.append(learner.optimizer.param_groups[0]["lr"])
    assert rates == pytest.approx([0.2, 0.39, 0.2, 0.01])


def test_a_rubric_gives_the_reward(recipe, tmp_path):
    (rubric := tmp_path / "rubric.yaml").write_text(RUBRIC)
    with TrainingSession(recipe({"group_size": 8}, rubric=str(rubric))) as training:
        rollouts = training.rollout_function(0)(0)
    said = [training.policy.chat.read(rollout.rows[0].tokens) for rollout in rollouts]
    assert {each.reward for each, text in zip(rollouts, said, strict=True) if "\ntouch b\n```" in text} == {0.5}


def test_each_stretch_between_condensations_is_a_row_of_the_same_rollout(recipe):
    noisy = {"bin/touch": "#!/bin/sh\nseq 300\n"}  # so that the context fills
    task = TerminalTask("Task 0.", noisy, "true", environment={"PATH": "/app/bin:/usr/bin:/bin"})
    attempt = Attempt(task, limits=Limits(3, condense_at=200))
    with TrainingSession(recipe()) as training:
        played = max(
            training.play([RolloutRequest(attempt, str(seed)) for seed in range(4)]), key=lambda each: len(each.rows)
        )
    first, second, *_ = played.rows
    read = training.policy.chat.read
    assert "\n300" in read(
        [token for token, kind in zip(first.tokens, first.kinds, strict=True) if kind == Kind.OBSERVATION]
    )
    assert "condensed into these notes" in read(second.tokens[: second.kinds.index(Kind.ACTION)])
    assert played.result.reward == 1


def test_the_pixel_policy_trains_on_a_real_desktop(tmp_path):
    example = Path(__file__).parents[2] / "examples/training/pixels.yaml"
    changes = {"held_out.count": 0, "stages.0.steps": 1, "stages.0.group_size": 4, "stages.0.reward": "random"}
    report = train(read_recipe(example, changes | {"rollouts.parallel": 1}), tmp_path)
    assert figures(report, "nats_per_token") == [pytest.approx(torch.tensor(30 * 30).log().item())]
    assert safetensors.torch.load_file(report.model / "pixels.safetensors")["9.weight"].any()
