import sys

import click

from agentlint.base.text import count
from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.render.archive import entry_json, print_entries, warn_of_unstaged
from agentlint.cli.render.output import paint, print_diff, print_json, warn
from agentlint.lint.archive.operations import (
    Archived,
    Restoration,
    discard,
    distinct,
    find,
    list_archived,
    restorable,
    restore,
)
from agentlint.lint.archive.record import read_records
from agentlint.lint.editing.writer import editing
from agentlint.lint.project import repository_for
from agentlint.lint.repo.locations import name_in
from agentlint.lint.repo.repository import Repository, UnreadableFile

NAMED_FILES = 5
KEPT = (
    "Restored passages count as kept: `check` no longer reports them, and `archive` passes over them.\n"
    "To have them reported again, delete their lines from .agentlint/archive/kept.txt (or restore with `--no-keep`)."
)
REPORTED_AGAIN = (
    "`check` reports the restored passages again; `archive` passes over them unless you add `--include-restored`.\n"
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
    """Put archived passages back, or undo fixes. With no argument, list them."""
    if ids and everything:
        raise click.UsageError("give ids or --all, not both")
    if discards and not ids:
        raise click.UsageError("--discard takes ids")
    repository = repository_for()
    chosen, problems = _choose(repository, ids, everything)
    restores, diff = bool(ids or everything) and not show, ""
    keeps = not everything if keep is None else keep
    result = Restoration(chosen, [], [])
    if restores and chosen:
        with editing(repository, dry_run=dry_run) as writer:
            chosen, problems = _choose(repository, ids, everything)  # another process may have got there first
            if into and len({item.record.path for item in chosen}) > 1:
                raise click.UsageError("--into takes the passages of one file; name their ids")
            if discards:
                discard(writer, chosen)
                result = Restoration(chosen, [], [])
            else:
                target = into and name_in(repository, into)
                result = restore(writer, chosen, keep=keeps, or_at_end=or_at_end, into=target)
            diff = writer.diff() if dry_run else ""
            warn_of_unstaged(writer)
    items = distinct(result.restored)
    if output_format == "json":
        entries = [entry_json(item) for item in items]
        if not restores:
            print_json({"archived": entries})
        elif discards:
            print_json({"discarded": entries, "diff": diff})
        else:
            left = {"superseded": [entry_json(item) for item in result.superseded], "errors": result.failures}
            print_json({"restored": entries, "kept": keeps, "diff": diff} | left)
    elif not chosen:
        click.echo("The archive is empty.")
    elif restores and discards:
        click.echo(f"{'Would discard' if dry_run else 'Discarded'} {count(len(items), 'entry')}.")
    elif restores:
        print_diff(diff)
        _tell(items, into, keeps=keeps, dry_run=dry_run)
    else:
        _list(items, show)
    for record, entry in result.superseded:
        warn(
            f"{record.path}:{entry.line}: the fix was not undone, since the line has changed again or the fix is on "
            f"another branch; `agentlint restore {entry.id} --discard` forgets it"
        )
    for problem in (*problems, *result.failures):
        warn(str(problem), "error")
    sys.exit(2 if problems or result.failures else 0)


def _tell(items: list[Archived], into: str | None, *, keeps: bool, dry_run: bool) -> None:
    if not items:
        click.echo("Nothing was restored.")
        return
    paths = dict.fromkeys(into or item.record.path for item in items)
    files = ", ".join(paths) if len(paths) <= NAMED_FILES else count(len(paths), "file")
    click.echo(paint(f"{'Would restore' if dry_run else 'Restored'} {count(len(items), 'entry')} to {files}."))
    if not all(item.record.holds_fixes for item in items):
        click.echo(KEPT if keeps else REPORTED_AGAIN)


def _choose(
    repository: Repository, ids: tuple[str, ...], everything: bool
) -> tuple[list[Archived], list[UnreadableFile]]:
    records, problems = read_records(repository)
    archived = list_archived(records, with_fixes=True)
    if ids:
        return [item for identifier in dict.fromkeys(ids) for item in find(archived, identifier)], problems
    return restorable(archived) if everything else archived, problems


def _list(items: list[Archived], in_full: bool) -> None:
    for item in items:
        print_entries([item])
        if in_full:
            click.echo("".join(f"{paint(line.rstrip())}\n" for line in item.entry.text))
    if not in_full:
        click.echo("Put one back with `agentlint restore ID`, or all with `--all`; `--show` prints them in full.")
