"""Carries out removals and reports on them, for `archive` and `refresh`."""

from typing import Any, NamedTuple

import click

from agentlint.base.text import count, estimate_tokens
from agentlint.cli.render.output import paint, warn
from agentlint.lint.archive.operations import Archived
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.removal import Removal, archive_removals
from agentlint.lint.markdown.inline import excerpt


class ArchiveResult(NamedTuple):
    removals: list[Removal]
    archived: list[Archived]
    failures: list[str]

    @property
    def skipped(self) -> int:
        return sum(removal.skipped for removal in self.removals)

    @property
    def tokens_saved(self) -> int:
        return sum(estimate_tokens("".join(item.entry.text)) for item in self.archived)

    def as_json(self) -> dict[str, Any]:
        return {
            "archived": [entry_json(item) for item in self.archived],
            "tokens_saved": self.tokens_saved,
            "skipped": self.skipped,
            "held": [{"path": r.cut.before.path, "line": passage.line} for r in self.removals for passage in r.held],
            "left_alone": {r.cut.before.path: r.withheld for r in self.removals if r.withheld},
            "errors": self.failures,
        }

    def print(self, *, dry_run: bool) -> None:
        print_entries(self.archived)
        paths = {item.record.path for item in self.archived}
        done = [removal for removal in self.removals if removal.cut.before.path in paths]
        if self.archived:
            files = count(len(paths), "file")
            passages = sum(len(r.reasons.keys() - {p.position for p in r.cut.survivors}) for r in done)
            amount = f"{count(passages, 'passage')} ({count(self.tokens_saved, 'token')}) from {files}"
            click.echo(paint(f"{'Would archive' if dry_run else 'Archived'} {amount}.", bold=True))
        else:
            click.echo("Nothing was archived." if self.failures else "Nothing to archive.")
        for removal in self.removals:
            if removal.withheld:
                click.echo(paint(f"{removal.cut.before.path}: left alone: it {removal.withheld}."))
            if removal.cut.before.path in paths and not removal.cut.after.passages:
                click.echo(paint(f"{removal.cut.before.path} has nothing else in it, so you may want to delete it."))
            if removal.held:
                lines = excerpt(", ".join(str(passage.line) for passage in removal.held))
                why = "they may guard against harm, are generated or marked to keep, or the text around depends on them"
                click.echo(paint(f"{removal.cut.before.path}: left the passages from lines {lines}: {why}."))
        if self.skipped:
            skipped = count(self.skipped, "passage")
            remedy = "add `--include-restored` to `agentlint archive` to take them again"
            click.echo(f"Skipped {skipped} that you restored or kept; {remedy}.")


def carry_out(writer: Writer, removals: list[Removal]) -> ArchiveResult:
    return ArchiveResult(removals, *archive_removals(writer, removals))


def entry_json(item: Archived) -> dict[str, Any]:
    record, entry = item
    fields = {"id": entry.id, "path": record.path, "line": entry.first_line, "section": entry.section}
    fields |= {"rule": entry.rule, "reason": entry.reason, "text": "".join(entry.text)}
    return fields if entry.replacement is None else fields | {"replacement": "".join(entry.replacement)}


def warn_of_unstaged(writer: Writer) -> None:
    if advice := writer.staging_advice():
        warn(advice)


def print_entries(items: list[Archived]) -> None:
    for record, entry in items:
        rule = f"{entry.rule} (fixed)" if record.holds_fixes else entry.rule
        place = paint(f"{record.path}:{entry.first_line}", bold=True)
        click.echo(f"{paint(entry.id, fg='yellow')} {place} {paint(rule, fg='cyan')}: {paint(entry.reason)}")
        click.echo(f"         {paint(excerpt(''.join(entry.text), 100), dim=True)}")
