"""`agentlint train`: train a model by a recipe, and print its progress."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.harness import executor_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import COULD_NOT_RUN, paint, print_json, report_errors, warn
from agentlint.lint.project import open_project
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec
    from agentlint.training.loop import Record, TrainingReport

FOLDER = ".agentlint/training"
SHOWN = {
    "success": "success {:.2f}",
    "reward": "reward {:.2f}",
    "observation_nats": "output {:.2f} nats a token",
    "loss": "loss {:.3f}",
    "grad_norm": "gradient {:.2f}",
    "seconds": "{:.1f} s",
}


@click.command("train")
@click.argument("file", metavar="[RECIPE]", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--out", type=Destination(file_okay=False, path_type=Path), help=f"Instead of {FOLDER}/RECIPE.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the recipe: stages.0.steps=40.")
@model_options("judge", help="The model that answers a rubric's questions.")
@click.option("--keep-runs", is_flag=True, help="Put the training rollouts into the run store, for `regenerate`.")
@executor_options
@click.option("--dry-run", is_flag=True, help="Print the whole recipe, with its defaults, and train nothing.")
@format_option
def command(
    file: Path | None,
    out: Path | None,
    changes: tuple[str, ...],
    judge: ModelSpec | None,
    keep_runs: bool,
    workers: int | None,
    ray_address: str | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Train a model on tasks, or on the runs in the store.

    With no RECIPE, ECHO teaches SmolLM2-135M simple shell tasks, in a few minutes on a laptop. If training is
    interrupted, the same command goes on from the last checkpoint.
    """
    require_extra("train", "accelerate", "gymnasium", "matplotlib", "peft", "pydantic", "tensorboard", "torch")
    from agentlint.gym_env.yaml_files.parsing import dump
    from agentlint.training.recipe import read_recipe

    recipe = read_recipe(file, dict(map(_change, changes)))
    if dry_run:
        whole = recipe.model_dump(mode="json")
        print_json(whole) if output_format == "json" else click.echo(paint(dump(whole)), nl=False)
        return

    from agentlint.training.loop import train
    from agentlint.training.session import TrainingContext

    repository, settings, plugins = open_project()
    folder = out or repository.root / repository.real_path(FOLDER) / (file.stem if file else "default")
    context = TrainingContext(
        repository.root, judge, workers or 1, ray_address, settings.disable_plugins, keep_runs, _tell_refused
    )
    steps = sum(stage.steps for stage in recipe.stages)

    def announce(checkpoint: Path | None) -> None:
        start = f", from {checkpoint.name}" if checkpoint else ""
        click.echo(paint(f"Training {recipe.model} for {count(steps, 'step')}, in {folder}{start}"), err=True)

    if report := train(recipe, folder, context, lambda record: _print_record(record, steps), announce):
        _print_report(report, output_format)
        if plugins.problems:  # in the main process alone: a launcher ends them all when one fails
            report_errors(plugins.problems)
            sys.exit(COULD_NOT_RUN)


def _print_report(report: TrainingReport, output_format: str) -> None:
    if report.faults:
        warn(f"{count(report.faults, 'episode')} ended in a fault of the environment, and did not count")
    if not report.has_learned:
        warn("nothing was learned: in every group, all rollouts got the same reward. Try easier tasks, or sft first")
    if output_format == "json":
        print_json({"model": str(report.model), "held_out": report.evaluations, "faults": report.faults})
        return
    if len(report.evaluations) > 1:
        before, *_, after = report.evaluations
        if "success" in before and "success" in after:
            tasks = count(after["scored"], "held-out task")
            click.echo(f"Success on {tasks}: {before['success']:.2f} before, {after['success']:.2f} after.")
        if "observation_nats" in after:
            first, last = before["observation_nats"], after["observation_nats"]
            click.echo(f"Surprise at their output, in nats a token: {first:.2f} before, {last:.2f} after.")
    click.echo(paint(f"The model is in {report.model}. The curve and the logs are beside it."))


def _tell_refused(source: str, number: int) -> None:
    click.echo(paint(f"data {source}: left out {count(number, 'conversation')} whose training was refused."), err=True)


def _change(text: str) -> tuple[str, Any]:
    from agentlint.gym_env.yaml_files.parsing import parse

    key, has_value, value = text.partition("=")
    if not has_value:
        raise click.BadParameter(f"'{text}' is not KEY=VALUE", param_hint="--set")
    return key, parse(value.encode(errors="replace"), f"--set {key}")


def _print_record(record: Record, steps: int) -> None:
    is_held_out = record["kind"] == "held_out"
    shown = (name for name in SHOWN if name in record and (name != "reward" or record[name] != record["success"]))
    figures = ", ".join(SHOWN[name].format(record[name]) for name in shown)
    label = "held out" if is_held_out else record["trainer"]
    click.echo(paint(f"{record['step']:>{len(str(steps))}}/{steps} {label:<8} {figures}", bold=is_held_out), err=True)
