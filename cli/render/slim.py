"""Prints what `slim` did: by file, and then what each agent loads."""

from itertools import groupby

import click

from agentlint.base.text import count, estimate_tokens
from agentlint.cli.render.output import paint
from agentlint.lint.archive.operations import Archived
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.slim.steps import Slimming


def print_slimming(result: Slimming, *, dry_run: bool, is_last_step: bool = True) -> None:
    items = sorted([*result.edited, *result.moved, *result.archived.archived], key=lambda item: item.record.path)
    sizes = {change.path: change for change in result.writer.changes()}
    for path, of_file in groupby(items, key=lambda item: item.record.path):
        before, after = (estimate_tokens(text or "") for text in sizes[path][1:]) if path in sizes else (0, 0)
        click.echo(f"{paint(path, bold=True)}: {before:,} → {count(after, 'token')}")
        for identifier, what in dict.fromkeys((item.entry.id, _what(item, result)) for item in of_file):
            click.echo(f"  {paint(identifier, fg='yellow')} {paint(what)}")
    withheld = {one.cut.before.path: one.withheld for one in result.archived.removals if one.withheld}
    for path, cause in (withheld | result.left_alone).items():
        click.echo(paint(f"{path}: {cause if cause.startswith('left') else f'left alone: it {cause}'}."))
    if skipped := result.skipped + result.archived.skipped:
        click.echo(f"Skipped {count(skipped, 'part')} that you restored or kept; `slim --include-restored` takes them.")
    if not result.loads and not items:
        click.echo("Nothing was changed: no agent loads any guidance here.")
    elif not items:
        agent, tokens, _ = result.loads[0]
        click.echo(f"Found nothing to move or archive. {agent} loads {count(tokens, 'token')} on every request.")
    for agent, before, after in (load for load in result.loads if load.before != load.after):
        change = f"{before:,} → {count(after, 'token')} on every request ({(after - before) / max(before, 1):+.0%})"
        caveat = "" if is_last_step else ", before regenerating"
        click.echo(paint(f"{agent} {'would load' if dry_run else 'now loads'} {change}{caveat}.", bold=True))


def _what(item: Archived, result: Slimming) -> str:
    record, entry = item
    if entry.page:
        return f"moved    to {entry.page} ({count(result.tokens_on(entry.page), 'token')})"
    if record.holds_fixes:
        return f"edited   {entry.reason}"
    return f"archived {excerpt(''.join(entry.text), 60)} ({entry.rule})"
