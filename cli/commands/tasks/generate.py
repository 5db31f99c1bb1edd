from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.harness import executor_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json

if TYPE_CHECKING:
    from agentlint.factory.batch import BatchTally


@click.command("generate")
@click.option("-o", "--out", type=Destination(file_okay=False, path_type=Path), default="tasks", show_default=True)
@click.option("-n", "--count", type=click.IntRange(1), help="How many tasks to keep.  [default: 20]")
@click.option(
    "--app",
    "apps",
    multiple=True,
    metavar="APP",
    help="An app, a description's path, or terminal. Repeat it for several.  [default: every app with a schema]",
)
@click.option("--specs", type=click.Path(dir_okay=False, path_type=Path), help="Your own instructions, in YAML.")
@click.option("--seed", default=0, show_default=True)
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Tries for each candidate.")
@click.option("--votes", type=click.IntRange(1), default=3, show_default=True, help="How often a judge is asked.")
@click.option("--rollouts", type=click.IntRange(1), default=4, show_default=True, help="Tries for --solver.")
@click.option("--replay/--no-replay", default=True, help="Play each solution in the real environment.  [default: on]")
@click.option("--max-candidates", type=click.IntRange(1), help="Stop after this many.  [default: 3 x count + 20]")
@model_options(help="Plays the author, and each role that has no model of its own.")
@model_options("generator", help="Builds the initial and the golden state.")
@model_options("discriminator", help="Writes the reward.")
@model_options("judge", help="Votes on each task.")
@model_options("solver", help="An agent that has to solve each task at least once.")
@executor_options
@click.option("--dry-run", is_flag=True, help="Make the tasks and list them, but keep nothing.")
@format_option
def command(out: Path, dry_run: bool, output_format: str, **given: Any) -> None:
    """Make tasks whose rewards have been checked. No model is needed.

    Run it again to resume a batch, or with a higher count to extend it.
    """
    require_factory()
    from agentlint.factory.batch import generate
    from agentlint.factory.candidate import FactorySettings, RoleModels
    from agentlint.harness.executor import Executor

    model, specs = given["model"], given["specs"]
    own = {role: given[role] or model for role in ("generator", "discriminator", "judge")}
    models = RoleModels(author=None if specs else model, solver=given["solver"], **own)
    if specs and given["apps"]:
        raise click.UsageError("each task in --specs names its own app, so leave out --app")
    if specs and not (models.generator and models.discriminator):
        raise click.UsageError("--specs are in words, so both roles need a model: name one with --model")
    settings = FactorySettings(models, given["rounds"], given["votes"], given["rollouts"], given["replay"])
    batch = {name: given[name] for name in ("count", "apps", "specs", "seed", "max_candidates")}
    with Executor(given["workers"] or 1, ray_address=given["ray_address"]) as executor:
        tally = generate(out, settings, executor, dry_run=dry_run, **batch)
    if output_format == "json":
        print_json(_as_json(tally, out))
    else:
        _print(tally, out, dry_run)
    if len(tally.kept) < tally.wanted:
        raise click.exceptions.Exit(1)


def _as_json(tally: BatchTally, out: Path) -> dict[str, Any]:
    facts, causes = ("app", "template", "instruction", "rounds", "probes"), ("stage", "reason", "app", "instruction")
    return {
        "wanted": tally.wanted,
        "kept": len(tally.kept),
        "resumed": tally.resumed,
        "candidates": tally.candidates,
        "yield": len(tally.kept) / max(1, tally.candidates),
        "templates": len({task.template for task in tally.kept}),
        "tokens": tally.tokens,
        "rejected": tally.rejected,
        "tasks": [{"path": str(out / task.name)} | {key: getattr(task, key) for key in facts} for task in tally.kept],
        "rejections": [{key: getattr(outcome, key) for key in causes} for outcome in tally.dropped],
    }


def _print(tally: BatchTally, out: Path, dry_run: bool) -> None:
    kept = tally.kept
    for task in kept if dry_run else ():
        click.echo(f"{paint(task.name, bold=True)}  {paint(task.instruction)}")
    for stage, number in tally.rejected.items():
        example = next(outcome.reason for outcome in tally.dropped if outcome.stage == stage)
        click.echo(f"{paint(f'{number:,} rejected', fg='yellow')} ({stage}), such as: {paint(example[:200])}")
    summary = f"Kept {len(kept):,} of {count(tally.candidates, 'candidate')}"
    if tally.resumed:
        summary += f", {tally.resumed:,} of them from an earlier run"
    if kept:
        templates, probes = count(len({task.template for task in kept}), "template"), sum(task.probes for task in kept)
        summary += f": {templates}, checked against {probes:,} near misses and valid variants. "
        summary += "Nothing was written" if dry_run else f"They are in {paint(str(out))}"
    if tally.tokens:
        summary += f". Models read and wrote {count(tally.tokens, 'token')}"
    click.echo(f"{summary}.")
    if len(kept) < tally.wanted:
        advice = "--format json gives every reason; --max-candidates allows more tries."
        click.echo(f"That is short of {tally.wanted:,}. {advice}")
