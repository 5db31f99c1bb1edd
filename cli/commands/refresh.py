import sys
from pathlib import Path
from typing import Any

import click

from agentlint.base.text import estimate_tokens
from agentlint.cli.gating import GATE_OPTIONS, read_setup, set_gate, untested_in
from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.prompts.offers import offer_options, with_answers
from agentlint.cli.render.archive import carry_out, warn_of_unstaged
from agentlint.cli.render.import_summary import import_runs
from agentlint.cli.render.output import paint, print_diff, print_json, warn
from agentlint.cli.render.regeneration import regenerate_guidance
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.removal import certain_removals
from agentlint.lint.engine.targets import Targets
from agentlint.lint.project import open_project
from agentlint.lint.repo.databases import run_store
from agentlint.regenerate.update import RegenerateOptions

EXISTING = click.Path(exists=True, path_type=Path)


@click.command("refresh")
@click.option("--logs", multiple=True, type=EXISTING, help="Logs to import, instead of those in the agents' folders.")
@click.option("--outcomes", type=EXISTING, metavar="CSV", help="Which runs succeeded: `run,outcome` on each row.")
@click.option("--team", is_flag=True, help="Also import the team's sessions, from Entire's checkpoint refs.")
@offer_options
@dry_run_option
@format_option
@click.option("--trial", is_flag=True, help="Adopt the changes only if a trial passes. The options below are its own.")
def command(
    logs: tuple[Path, ...],
    outcomes: Path | None,
    team: bool,
    accept: tuple[str, ...],
    decline: tuple[str, ...],
    interactive: bool,
    dry_run: bool,
    output_format: str,
    trial: bool,
    **given: Any,
) -> None:
    """The main job: import logs, archive the dead weight, and regenerate."""
    if trial and (decline or interactive):
        raise click.UsageError("--trial takes no --decline or --interactive; answer with `agentlint regenerate`")
    setup = read_setup(trial, given)
    options = with_answers(RegenerateOptions(), accept, decline, interactive)
    session = open_project()
    repository = session.repository
    with (
        editing(repository, dry_run=dry_run or trial) as writer,
        run_store(repository, "scratch" if dry_run else "write") as store,
    ):
        guidance = Guidance(repository, session.settings)
        linter, targets = Linter(guidance, session.plugins), Targets(guidance, ())
        imported = import_runs(session, store, logs, outcomes, team=team)
        removals = certain_removals(linter, list(targets.files()))
        archived = carry_out(writer, removals)
        regenerated = regenerate_guidance(session, writer, store, options)
        if untested := untested_in(writer, setup) if setup else []:
            # Once more without them, so that the archive and the record of learned lines leave them out too.
            only = frozenset(change.path for change in writer.changes()).difference(untested)
            writer = Writer(repository, dry_run=True)
            archived = carry_out(writer, [one for one in removals if repository.real_path(one.cut.before.path) in only])
            regenerated = regenerate_guidance(session, writer, store, options._replace(only=only))
        gate = setup and set_gate(session, setup, writer, store, untested)
    if output_format == "text":
        _title("Import")
        imported.print()
        _title("\nArchive")
        archived.print(dry_run=writer.dry_run)
        _title("\nRegenerate")
        # A dry run keeps no runs, so only `refresh` can find these offers again.
        regenerated.print(dry_run=writer.dry_run, command="agentlint refresh" if dry_run else "agentlint regenerate")
        if writer.changes():
            _title("\nChanges")
            print_diff(writer.diff())
        if gate:
            _title("\nTrial")
    if gate:
        gate.decide(dry_run=dry_run)
    if output_format == "json":
        steps = {"import": imported.as_json(), "archive": archived.as_json(), "regenerate": regenerated.as_json()}
        steps |= {"trial": gate.as_json()} if gate else {}
        print_json(steps | {"unreadable": targets.unreadable(), "diff": writer.diff()})
    else:
        if gate:
            gate.print()
        if writer.changes() and (dry_run or not gate or gate.is_adopted):
            _print_outcome(writer.changes(), dry_run)
    warn_of_unstaged(writer)
    for path, cause in targets.unreadable().items():
        warn(f"{path}: skipped: it {cause}")
    errors = [*archived.failures, *regenerated.errors, *session.plugins.problems]
    for error in dict.fromkeys(errors):
        warn(error, "error")
    sys.exit(2 if errors or imported.errors else gate.exit_status if gate else 0)


command.params += GATE_OPTIONS


def _title(text: str) -> None:
    click.echo(paint(text, bold=True, underline=True))


def _print_outcome(changes: list[Change], dry_run: bool) -> None:
    click.echo()
    for path, before, after in changes:
        sizes = f"{estimate_tokens(before or ''):,} → {estimate_tokens(after or ''):,} tokens"
        click.echo(f"{paint(path, bold=True)}: {sizes}")
    if dry_run:
        click.echo("This was a dry run: nothing was changed.")
    else:
        click.echo(
            "Commit these with .agentlint/. To undo: `agentlint regenerate --remove && agentlint restore --all`."
        )
