from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from agentlint.base.text import count
from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.options.models import model_options
from agentlint.cli.prompts.offers import offer_options, with_answers
from agentlint.cli.render.archive import warn_of_unstaged
from agentlint.cli.render.output import paint, print_diff, print_json, warn
from agentlint.cli.render.regeneration import Regenerated, regenerate_guidance
from agentlint.lint.editing.writer import editing
from agentlint.lint.project import Project, open_project
from agentlint.lint.repo.databases import run_store
from agentlint.regenerate.lessons.lesson import MIN_RUNS
from agentlint.regenerate.update import BUDGET, RegenerateOptions, Regeneration, remove_sections
from agentlint.regenerate.writing.wording import BRIEFING, Rewording

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec


@click.command("regenerate")
@click.option("--evidence", is_flag=True, help="Show the runs behind each line, and why others were left out.")
@click.option("--since-archive", is_flag=True, help="Learn only from runs made since guidance was last archived.")
@click.option(
    "--min-runs", type=click.IntRange(min=2), default=MIN_RUNS, show_default=True, help="Runs that a line needs."
)
@click.option("--budget", type=click.IntRange(min=1), default=BUDGET, show_default=True, help="Tokens in one file.")
@click.option("--remove", is_flag=True, help="Take every learned section out again. Your own lines in it stay.")
@offer_options
@model_options(help="A model that may polish the wording of learned lines. It can add no claim.")
@dry_run_option
@format_option
def command(
    evidence: bool,
    since_archive: bool,
    min_runs: int,
    budget: int,
    remove: bool,
    accept: tuple[str, ...],
    decline: tuple[str, ...],
    interactive: bool,
    model: ModelSpec | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Write what imported runs teach into the guidance's learned section."""
    if remove and (model or accept or decline or interactive):
        raise click.UsageError("--remove takes no --model, --accept, --decline or --interactive")
    options = with_answers(RegenerateOptions(min_runs, budget, since_archive), accept, decline, interactive)
    session = open_project()
    reword = _rewording(model, session) if model else None
    with editing(session.repository, dry_run=dry_run) as writer:
        if remove:
            regenerated = Regenerated(remove_sections(writer, session.settings))
        else:
            with run_store(session.repository, "scratch" if dry_run else "read") as store:
                regenerated = regenerate_guidance(session, writer, store, options._replace(reword=reword))
    if model and reword and reword.refused:
        lines = count(len(reword.refused), "line")
        regenerated.result.notes.append(f"{model.name}'s wording of {lines} was not used: it may say something else.")
    if output_format == "json":
        print_json(regenerated.as_json() | {"diff": writer.diff()})
    else:
        print_diff(writer.diff() if dry_run else "")
        if remove:
            _print_removal(regenerated.result, dry_run)
        else:
            regenerated.print(dry_run=dry_run, evidence=evidence)
    warn_of_unstaged(writer)
    for error in dict.fromkeys(regenerated.errors):
        warn(error, "error")
    sys.exit(2 if regenerated.errors else 0)


def _rewording(spec: ModelSpec, session: Project) -> Rewording:
    from agentlint.lint.judge.reply_cache import ReplyCache
    from agentlint.plugin.models import open_model

    return Rewording(open_model(spec, session.plugins), ReplyCache(spec, BRIEFING))


def _print_removal(result: Regeneration, dry_run: bool) -> None:
    paths = dict.fromkeys([*(one.path for one in result.decisions), *(path for path, _ in result.hand_edits)])
    removed = f"{'Would remove' if dry_run else 'Removed'} {count(len(result.decisions), 'learned line')}"
    click.echo(paint(f"{removed} from {', '.join(paths)}.") if paths else "There is no learned section.")
    if result.hand_edits:
        click.echo(f"Kept {count(len(result.hand_edits), 'line')} that agentlint has no record of writing.")
