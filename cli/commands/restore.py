"""`agentlint restore`: list the archive, or put its entries back."""

import sys

import click

from agentlint.base.text import count
from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.render.archive import print_entries
from agentlint.cli.render.output import paint, print_diff, print_json, report_errors, warn, warn_of_unstaged
from agentlint.lint.archive.operations import Archived, choose_entries, distinct, entry_as_json, restore_entries
from agentlint.lint.project import repository_for

NAMED_FILES = 5
EMPTY = "The archive is empty."
LINE_HAS_CHANGED = "the fix was not undone, since the line has changed again or the fix is on another branch"
PAGE_IS_GONE = "the move was not undone, since {} and its pointer have both been deleted"
KEPT = (
    "Restored passages count as kept: `check` no longer reports them, and `slim` and `archive` pass over them.\n"
    "To have them reported again, delete their lines from .agentlint/archive/kept.txt (or restore with `--no-keep`)."
)
REPORTED_AGAIN = (
    "`check` reports the restored passages again; `slim` and `archive` skip them without `--include-restored`.\n"
    "To silence their findings, answer `n` in `agentlint archive --interactive` (or restore with `--keep`)."
)


@click.command("restore")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Restore everything in the archive.")
@click.option("--show", is_flag=True, help="Print the archived text instead of restoring it.")
@click.option("--discard", "discards", is_flag=True, help="Delete these entries from the archive instead.")
@click.option("--into", type=click.Path(dir_okay=False), help="Restore to this file, because the old one was renamed.")
@click.option("--or-at-end", is_flag=True, help="Append what has lost its place, instead of stopping.")
@click.option(
    "--keep/--no-keep", default=None, help="Whether `check` stops reporting them.  [default: with ids, not with --all]"
)
@dry_run_option
@format_option
def command(
    ids: tuple[str, ...],
    everything: bool,
    show: bool,
    discards: bool,
    into: str | None,
    or_at_end: bool,
    keep: bool | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Put archived or moved text back, or undo fixes. With no argument, list them."""
    if ids and everything:
        raise click.UsageError("give ids or --all, not both")
    if discards and not ids:
        raise click.UsageError("--discard takes ids")
    if show or not (ids or everything):
        chosen, unreadable = choose_entries(repository_for(), ids, with_retired=not everything)
        _list(distinct(chosen), show, output_format)
        sys.exit(report_errors(unreadable))
    keeps = not everything if keep is None else keep
    result, writer, unreadable = restore_entries(
        repository_for(), ids, dry_run=dry_run, keep=keeps, discards=discards, or_at_end=or_at_end, into=into
    )
    warn_of_unstaged(writer)
    items = distinct(result.restored)
    diff = writer.diff() if dry_run else ""
    entries = [entry_as_json(item) for item in items]
    if output_format == "json" and discards:
        print_json({"discarded": entries, "diff": diff})
    elif output_format == "json":
        left = {"superseded": [entry_as_json(item) for item in result.superseded], "errors": result.failures}
        print_json({"restored": entries, "kept": keeps, "diff": diff} | left)
    elif not any(result):
        click.echo(EMPTY)
    elif discards:
        click.echo(f"{'Would discard' if dry_run else 'Discarded'} {count(len(items), 'entry')}.")
    else:
        print_diff(diff)
        _tell(items, into, keeps=keeps, dry_run=dry_run)
    for record, entry in result.superseded:
        cause = PAGE_IS_GONE.format(entry.page) if entry.page else LINE_HAS_CHANGED
        warn(f"{record.path}:{entry.line}: {cause}; `agentlint restore {entry.id} --discard` forgets it")
    sys.exit(report_errors([*unreadable, *result.failures]))


def _tell(items: list[Archived], into: str | None, *, keeps: bool, dry_run: bool) -> None:
    if not items:
        click.echo("Nothing was restored.")
        return
    paths = dict.fromkeys(into or item.record.path for item in items)
    files = ", ".join(paths) if len(paths) <= NAMED_FILES else count(len(paths), "file")
    click.echo(paint(f"{'Would restore' if dry_run else 'Restored'} {count(len(items), 'entry')} to {files}."))
    if not all(item.record.holds_fixes for item in items):
        click.echo(KEPT if keeps else REPORTED_AGAIN)


def _list(items: list[Archived], in_full: bool, output_format: str) -> None:
    if output_format == "json":
        print_json({"archived": [entry_as_json(item) for item in items]})
        return
    for item in items:
        print_entries([item])
        if in_full:
            click.echo("".join(f"{paint(line.rstrip())}\n" for line in item.entry.text))
    if not items:
        click.echo(EMPTY)
    elif not in_full:
        click.echo("Put one back with `agentlint restore ID`, or all with `--all`; `--show` prints them in full.")
