import os
import sys

import click

from agentlint.cli.archiving import entry_json, print_entries
from agentlint.cli.output import count, dry_run_option, format_option, paint, print_diff, print_json, warn
from agentlint.cli.session import repository_for
from agentlint.lint.archive.operations import Archived, discard, find, list_archived, restorable, restore
from agentlint.lint.archive.record import read_records
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.lint.writer import editing

NAMED_FILES = 5


@click.command("restore")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Restore everything in the archive.")
@click.option("--show", is_flag=True, help="Print the archived text instead of restoring it.")
@click.option("--discard", "discards", is_flag=True, help="Delete these entries from the archive instead.")
@click.option("--into", type=click.Path(dir_okay=False), help="Restore to this file, because the old one was renamed.")
@click.option("--or-at-end", is_flag=True, help="Append what has lost its place, instead of stopping.")
@dry_run_option
@format_option
def command(
    ids: tuple[str, ...],
    everything: bool,
    show: bool,
    discards: bool,
    into: str | None,
    or_at_end: bool,
    dry_run: bool,
    output_format: str,
) -> None:
    """Put archived passages back. With no argument, list them."""
    if ids and everything:
        raise click.UsageError("give ids or --all, not both")
    if discards and not ids:
        raise click.UsageError("--discard takes ids")
    repository = repository_for()
    chosen, problems = _choose(repository, ids, everything)
    restores, diff = bool(ids or everything) and not show, ""
    if restores and chosen:
        with editing(repository, dry_run=dry_run) as writer:
            chosen, problems = _choose(repository, ids, everything)  # another process may have got there first
            if into and len({item.record.path for item in chosen}) > 1:
                raise click.UsageError("--into takes the passages of one file; name their ids")
            if discards:
                discard(writer, chosen)
            else:
                restore(writer, chosen, or_at_end=or_at_end, into=into and os.path.relpath(into, repository.root))
            diff = writer.diff() if dry_run else ""
    if output_format == "json":
        entries = [entry_json(item) for item in chosen]
        print_json(
            {"discarded" if discards else "restored": entries, "diff": diff} if restores else {"archived": entries}
        )
    elif not chosen:
        click.echo("The archive is empty.")
    elif restores and discards:
        click.echo(f"{'Would discard' if dry_run else 'Discarded'} {count(len(chosen), 'entry')}.")
    elif restores:
        print_diff(diff)
        paths = dict.fromkeys(into or item.record.path for item in chosen)
        files = ", ".join(paths) if len(paths) <= NAMED_FILES else count(len(paths), "file")
        click.echo(paint(f"{'Would restore' if dry_run else 'Restored'} {count(len(chosen), 'entry')} to {files}."))
    else:
        _list(chosen, show)
    for problem in problems:
        warn(str(problem), "error")
    sys.exit(2 if problems else 0)


def _choose(
    repository: Repository, ids: tuple[str, ...], everything: bool
) -> tuple[list[Archived], list[UnreadableFile]]:
    records, problems = read_records(repository)
    archived = list_archived(records)
    if ids:
        return [find(archived, identifier) for identifier in dict.fromkeys(ids)], problems
    return restorable(archived) if everything else archived, problems


def _list(items: list[Archived], in_full: bool) -> None:
    for item in items:
        print_entries([item])
        if in_full:
            click.echo("".join(f"{paint(line.rstrip())}\n" for line in item.entry.text))
    if not in_full:
        click.echo("Put one back with `agentlint restore ID`, or all with `--all`; `--show` prints them in full.")
