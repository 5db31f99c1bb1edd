"""Prints what was archived, and entries of the archive."""

import click

from agentlint.base.text import count
from agentlint.cli.render.output import paint
from agentlint.lint.archive.operations import Archived
from agentlint.lint.engine.archiving import ArchiveResult
from agentlint.lint.markdown.inline import excerpt
from agentlint.plugin.guidance import Passage

WHY_HELD = {
    "guard": "it may guard against harm. If it does not, name it with `--lines` and add `--overrule-guard`",
    "generated": "a tool writes it. Change its source",
    "marked": "it is marked `agentlint: keep`, points to a moved section, or is in the learned section",
    "list": "the rest of its list stays, and half a list would mislead. `--lines` can divide one",
    "context": "the text that stays depends on it. Archive that too, or edit by hand",
}


def print_archiving(result: ArchiveResult, *, dry_run: bool) -> None:
    print_entries(result.archived)
    paths = {item.record.path for item in result.archived}
    done = [removal for removal in result.removals if removal.cut.before.path in paths]
    if result.archived:
        files = count(len(paths), "file")
        passages = sum(len(r.reasons.keys() - {p.position for p in r.cut.survivors}) for r in done)
        amount = f"{count(passages, 'passage')} ({count(result.tokens_saved, 'token')}) from {files}"
        click.echo(paint(f"{'Would archive' if dry_run else 'Archived'} {amount}.", bold=True))
    else:
        click.echo("Nothing was archived." if result.failures else "Nothing to archive.")
    for removal in result.removals:
        if removal.withheld:
            click.echo(paint(f"{removal.cut.before.path}: left alone: it {removal.withheld}."))
        if removal.cut.before.path in paths and not removal.cut.after.passages:
            click.echo(paint(f"{removal.cut.before.path} has nothing else in it, so you may want to delete it."))
        for cause, why in WHY_HELD.items():
            if lines := [_lines_of(held.passage) for held in removal.held if held.cause == cause]:
                place = f"line {lines[0]}" if len(lines) == 1 else f"lines {excerpt(', '.join(lines))}"
                click.echo(paint(f"{removal.cut.before.path}: left {place}: {why}."))
    if result.skipped:
        skipped = count(result.skipped, "passage")
        remedy = "add `--include-restored` to `agentlint archive` to take them again"
        click.echo(f"Skipped {skipped} that you restored or kept; {remedy}.")


def _lines_of(passage: Passage) -> str:
    return str(passage.line) if passage.line == passage.end_line else f"{passage.line}-{passage.end_line}"


def print_entries(items: list[Archived]) -> None:
    for record, entry in items:
        rule = f"{entry.rule} (fixed)" if record.holds_fixes else entry.rule
        place = paint(f"{record.path}:{entry.first_line}", bold=True)
        reason, text = (f"To {entry.page}.", entry.section) if entry.page else (entry.reason, "".join(entry.text))
        click.echo(f"{paint(entry.id, fg='yellow')} {place} {paint(rule, fg='cyan')}: {paint(reason)}")
        click.echo(f"         {paint(excerpt(text, 100), dim=True)}")
