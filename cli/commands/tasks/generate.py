from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks._shared import executor_for, require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.harness import executor_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json

if TYPE_CHECKING:
    from agentlint.factory.batch import BatchTally
    from agentlint.plugin.model import ModelSpec


@click.command("generate")
@click.option("-o", "--out", type=Destination(file_okay=False, path_type=Path), default="tasks", show_default=True)
@click.option("-n", "--count", "wanted", type=click.IntRange(1), help="How many tasks to keep.  [default: 20]")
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
def command(
    out: Path,
    wanted: int | None,
    apps: tuple[str, ...],
    specs: Path | None,
    model: ModelSpec | None,
    dry_run: bool,
    output_format: str,
    **given: Any,
) -> None:
    """Make tasks whose rewards have been checked. No model is needed.

    Run it again to resume a batch, or with a higher count to extend it.
    """
    require_factory()
    import tempfile

    from agentlint.factory.batch import BatchRequest, generate
    from agentlint.factory.candidate import FactorySettings, RoleModels
    from agentlint.factory.specs import app_named, load_specs
    from agentlint.gym_env.desktop.solver.solvable import schema_apps

    players = {role: given[role] or model for role in ("generator", "discriminator", "judge")}
    if specs and apps:
        raise click.UsageError("each task in --specs names its own app, so leave out --app")
    briefs = load_specs(specs) if specs else []
    if specs and not (players["generator"] and players["discriminator"]):
        raise click.UsageError("--specs are in words, so both roles need a model: name one with --model")
    cast = RoleModels(None if specs else model, solver=given["solver"], **players)
    settings = FactorySettings(cast, given["rounds"], given["votes"], given["rollouts"], given["replay"])
    chosen = tuple(map(app_named, dict.fromkeys(apps or schema_apps())))
    batch = BatchRequest(chosen, wanted or len(briefs) or 20, settings, given["seed"], given["max_candidates"], briefs)
    with executor_for(given["workers"], given["ray_address"]) as executor, tempfile.TemporaryDirectory() as scratch:
        tally = generate(batch, Path(scratch) if dry_run else out, executor)
    if output_format == "json":
        print_json(_as_json(tally, batch.count, out))
    else:
        _print(tally, batch.count, out, dry_run)
    if len(tally.kept) < batch.count:
        raise click.exceptions.Exit(1)


def _as_json(tally: BatchTally, wanted: int, out: Path) -> dict[str, Any]:
    facts = ("app", "template", "instruction", "rounds", "probes")
    return {
        "wanted": wanted,
        "kept": len(tally.kept),
        "resumed": tally.resumed,
        "candidates": len(tally.candidates),
        "yield": len(tally.kept) / max(1, len(tally.candidates)),
        "templates": len({task.template for task in tally.kept}),
        "tokens": tally.tokens,
        "rejected": tally.rejected,
        "tasks": [{"path": str(out / task.name)} | {key: getattr(task, key) for key in facts} for task in tally.kept],
        "rejections": [
            {key: getattr(outcome, key) for key in ("stage", "reason", "app", "instruction")}
            for outcome in tally.candidates
            if outcome.stage != "kept"
        ],
    }


def _print(tally: BatchTally, wanted: int, out: Path, dry_run: bool) -> None:
    kept = tally.kept
    for task in kept if dry_run else ():
        click.echo(f"{paint(task.name, bold=True)}  {paint(task.instruction)}")
    for stage, number in tally.rejected.items():
        example = next(outcome.reason for outcome in tally.outcomes if outcome.stage == stage)
        click.echo(f"{paint(f'{number:,} rejected', fg='yellow')} ({stage}), such as: {paint(example[:200])}")
    templates, probes = count(len({task.template for task in kept}), "template"), sum(task.probes for task in kept)
    place = "Nothing was written" if dry_run else f"They are in {paint(str(out))}"
    click.echo(
        f"Kept {len(kept):,} of {count(len(tally.candidates), 'candidate')}"
        + f", {tally.resumed:,} of them from an earlier run" * bool(tally.resumed)
        + f": {templates}, checked against {probes:,} near misses and valid variants. {place}." * bool(kept)
        + "." * (not kept)
        + f" Models read and wrote {count(tally.tokens, 'token')}." * bool(tally.tokens)
    )
    if len(kept) < wanted:
        click.echo(
            f"That is short of {wanted:,}. --format json gives every reason; --max-candidates allows more tries."
        )
