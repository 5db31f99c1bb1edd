"""`agentlint train`: train a model by a recipe, and print its progress."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.harness import executor_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.heartbeat import Heartbeat
from agentlint.cli.render.output import COULD_NOT_RUN, paint, print_json, report_errors, warn
from agentlint.lint.project import open_project
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec
    from agentlint.training.logs import Record
    from agentlint.training.loop import TrainingReport
    from agentlint.training.recipe import Recipe

FOLDER = ".agentlint/training"
SHOWN = {
    "success": "success {:.2f}",
    "best_untrained_success": "at its best decoding {:.2f}",
    "gain_over_best_decoding": "gain {:+.2f}",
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
    if dry_run:
        from agentlint.gym_env.yaml_files.parsing import dump

        whole = _recipe(file, changes).model_dump(mode="json")
        print_json(whole) if output_format == "json" else click.echo(paint(dump(whole)), nl=False)
        return

    # On a busy machine the imports alone take a minute. A launcher's processes are numbered by RANK.
    with Heartbeat("reading the recipe", is_shown=os.environ.get("RANK", "0") == "0") as heartbeat:
        recipe = _recipe(file, changes)
        repository, settings, plugins = open_project()
        folder = out or repository.root / repository.real_path(FOLDER) / (file.stem if file else "default")
        steps = sum(stage.steps for stage in recipe.stages)
        heartbeat.say(f"Training {recipe.model} for {count(steps, 'step')}, in {folder}")
        heartbeat.doing("loading PyTorch and transformers")
        from agentlint.training.loop import train
        from agentlint.training.session import TrainingContext

        def announce(checkpoint: Path | None) -> None:
            if checkpoint:
                heartbeat.say(f"Going on from {checkpoint.name}")

        def show(record: Record) -> None:
            heartbeat.say(_line(record, steps), bold=record["kind"] == "held_out")

        disabled = settings.disable_plugins
        context = TrainingContext(
            repository.root, judge, workers or 1, ray_address, disabled, keep_runs, _tell_refused, heartbeat.doing
        )
        report = train(recipe, folder, context, show, announce)
    if report:
        _print_report(report, output_format)
        if plugins.problems:  # in the main process alone: a launcher ends them all when one fails
            report_errors(plugins.problems)
            sys.exit(COULD_NOT_RUN)


def _recipe(file: Path | None, changes: tuple[str, ...]) -> Recipe:
    from agentlint.training.recipe import read_recipe

    return read_recipe(file, dict(map(_change, changes)))


def _print_report(report: TrainingReport, output_format: str) -> None:
    from agentlint.training.baseline import GAIN

    if report.faults:
        warn(f"{count(report.faults, 'episode')} ended in a fault of the environment, and did not count")
    if not report.has_learned:
        warn("nothing was learned: in every group, all rollouts got the same reward. Try easier tasks, or sft first")
    if output_format == "json":
        gain = report.evaluations[-1].get(GAIN) if report.evaluations else None
        facts = {"model": str(report.model), "held_out": report.evaluations, "faults": report.faults}
        print_json(facts | {GAIN: gain, "shares_templates": report.shares_templates})
        return
    if len(report.evaluations) > 1:
        before, *_, after = report.evaluations
        if "success" in before and "success" in after:
            _print_success(before, after, shares_templates=report.shares_templates)
        if "observation_nats" in after:
            first, last = before["observation_nats"], after["observation_nats"]
            click.echo(f"Surprise at their output, in nats a token: {first:.2f} before, {last:.2f} after.")
    click.echo(paint(f"The model is in {report.model}. The curve and the logs are beside it."))


def _print_success(before: Record, after: Record, *, shares_templates: bool) -> None:
    from agentlint.training.baseline import DESCRIPTIONS, GAIN, best_of

    click.echo(f"Success on {count(after['scored'], 'held-out task')}:")
    for name, description in DESCRIPTIONS.items():
        if name in before:
            click.echo(f"  {before[name]:.2f}  untrained, {description}")
    click.echo(f"  {after['success']:.2f}  trained, {DESCRIPTIONS['success']}")
    if GAIN in after:
        click.echo(f"{GAIN}: {after[GAIN]:+.2f}, against the untrained model ({DESCRIPTIONS[best_of(before)]}).")
    else:
        click.echo("No gain is stated: this training began under a release that tried no other decoding.")
    if shares_templates:
        click.echo(
            "Held-out tasks come from templates that were trained on. Name others in held_out.tasks to test transfer."
        )


def _tell_refused(source: str, number: int) -> None:
    click.echo(paint(f"data {source}: left out {count(number, 'conversation')} whose training was refused."), err=True)


def _change(text: str) -> tuple[str, Any]:
    from agentlint.gym_env.yaml_files.parsing import parse

    key, has_value, value = text.partition("=")
    if not has_value:
        raise click.BadParameter(f"'{text}' is not KEY=VALUE", param_hint="--set")
    return key, parse(value.encode(errors="replace"), f"--set {key}")


def _line(record: Record, steps: int) -> str:
    is_held_out = record["kind"] == "held_out"
    shown = (name for name in SHOWN if name in record and (name != "reward" or record[name] != record["success"]))
    figures = ", ".join(SHOWN[name].format(record[name]) for name in shown)
    label = "held out" if is_held_out else record["trainer"]
    return f"{record['step']:>{len(str(steps))}}/{steps} {label:<8} {figures}"
