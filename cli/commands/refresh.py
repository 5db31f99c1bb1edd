"""`agentlint refresh`: import logs, slim and regenerate, perhaps behind a trial."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from agentlint.base.text import estimate_tokens
from agentlint.cli.options.common import EXISTING, dry_run_option, format_option, offer_options
from agentlint.cli.options.harness import GATE_OPTIONS, read_setup
from agentlint.cli.render.import_summary import print_import
from agentlint.cli.render.output import (
    COULD_NOT_RUN,
    paint,
    print_diff,
    print_json,
    progress_bar,
    report_errors,
    warn_of_unreadable,
    warn_of_unstaged,
)
from agentlint.cli.render.regeneration import print_regeneration, with_answers
from agentlint.cli.render.slim import print_slimming
from agentlint.cli.render.usage_offers import ask_about, print_offers
from agentlint.lint.editing import data_folders
from agentlint.lint.project import open_project
from agentlint.regenerate.api import Refresh, refreshing
from agentlint.regenerate.log_import import import_logs
from agentlint.regenerate.update import RegenerateOptions
from agentlint.regenerate.writing import ledger
from agentlint.runs.workers import useful_workers

RECORDS = (f"{data_folders.SHARED}/", ledger.LOCATION)  # the archive, and the list of learned lines


class RefreshCommand(click.Command):
    """A command whose help leaves the trial's options to `trial --help`. Hidden options would not be completed."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = (option.get_help_record(ctx) for option in self.get_params(ctx) if option not in GATE_OPTIONS)
        with formatter.section("Options"):
            formatter.write_dl([record for record in records if record])


@click.command(
    "refresh",
    cls=RefreshCommand,
    epilog="With --trial, it also takes the options in `agentlint trial --help`, except --arm and --keep-runs.",
)
@click.option("--logs", multiple=True, type=EXISTING, help="Logs to import, instead of those in the agents' folders.")
@click.option("--outcomes", type=EXISTING, metavar="CSV", help="Which runs succeeded: `run,outcome` on each row.")
@click.option("--team", is_flag=True, help="Also import the team's sessions, from Entire's checkpoint refs.")
@offer_options
@dry_run_option
@format_option
@click.option("--trial", is_flag=True, help="Adopt the changes only if a trial passes.")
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
    """The main job: import logs, slim the guidance, and regenerate.

    To undo it: `agentlint regenerate --remove && agentlint restore --all`.
    """
    if trial and (decline or interactive):
        raise click.UsageError("--trial takes no --decline or --interactive; answer with `agentlint regenerate`")
    if setup := read_setup(trial, given):  # these need the harness's extra
        from agentlint.cli.render import trial as render
        from agentlint.harness.trial.adoption import set_gate, untested_in
    options = with_answers(RegenerateOptions(workers=useful_workers()), accept, decline, interactive)
    project = open_project()
    progress = partial(progress_bar, "Importing")
    import_into = partial(
        import_logs, project, paths=logs, outcomes=outcomes, team=team, may_spawn=True, progress=progress
    )
    untested = partial(untested_in, setup=setup) if setup else None
    ask = ask_about if interactive else None
    with refreshing(project, import_into, options, dry_run=dry_run, untested_in=untested, ask=ask) as (result, store):
        gate = setup and set_gate(project, setup, result.writer, store.runs(), result.untested)
    if output_format == "text":
        _print_steps(result, dry_run)
        if gate:
            _title("\nTrial")
    if gate:
        render.announce_gate(gate, dry_run=dry_run)
        if not dry_run:
            gate.decide()
            render.warn_of_failure(gate.findings)
    if output_format == "json":
        print_json(result.as_json() | ({"trial": render.gate_json(gate)} if gate else {}))
    else:
        if gate:
            render.print_gate(gate)
        if result.changes and (dry_run or not gate or gate.is_adopted):
            _print_outcome(result, dry_run)
    warn_of_unstaged(result.writer)
    warn_of_unreadable(result.archived.unreadable)
    status = report_errors([*result.archived.failures, *result.regenerated.errors, *project.plugins.problems])
    if result.imported.errors:  # printed with their step
        sys.exit(COULD_NOT_RUN)
    sys.exit(status or (render.gate_status(gate) if gate else 0))


command.params += GATE_OPTIONS


def _print_steps(result: Refresh, dry_run: bool) -> None:
    is_proposal = result.writer.dry_run  # as it is before a trial, too
    _title("Import")
    print_import(result.imported)
    _title("\nSlim")
    print_slimming(result.slimmed, dry_run=is_proposal, is_last_step=False)
    if any(result.usage):
        _title("\nUsage")
        print_offers(result.usage, dry_run=is_proposal)
    _title("\nRegenerate")
    # A dry run keeps no runs, so only `refresh` can find these offers again.
    answering = "agentlint refresh" if dry_run else "agentlint regenerate"
    print_regeneration(result.regenerated, dry_run=is_proposal, command=answering)
    if result.changes and (is_proposal or not result.slimmed.moved):  # moved text would fill the screen twice
        _title("\nChanges")
        print_diff(result.writer.diff())


def _title(text: str) -> None:
    click.echo(paint(text, bold=True, underline=True))


def _print_outcome(result: Refresh, dry_run: bool) -> None:
    click.echo()
    for path, before, after in result.changes:
        sizes = f"{estimate_tokens(before or ''):,} → {estimate_tokens(after or ''):,} tokens"
        click.echo(f"{paint(path, bold=True)}: {sizes}")
    if dry_run:
        click.echo("This was a dry run: nothing was changed.")
    else:
        undo = "To undo: `agentlint regenerate --remove && agentlint restore --all`."
        click.echo(paint(f"{_commit_advice(result)} {undo}"))


def _commit_advice(result: Refresh) -> str:
    paths = [change.path for change in result.changes]
    ignored = result.writer.repository.ignored_among([*paths, *RECORDS])
    records = "" if ignored.issuperset(RECORDS) else " with .agentlint/"
    shared = [path for path in paths if path not in ignored]
    private = [path for path in paths if path in ignored]
    if not private:
        return f"Commit these{records}."
    if not shared:
        return "Git ignores these, so there is no guidance to commit."
    return f"Commit {', '.join(shared)}{records}; git ignores {', '.join(private)}."
