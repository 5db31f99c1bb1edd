"""Prints the blocks of a trial's or a replay's report in the terminal."""

from collections.abc import Iterable

import click

from agentlint.cli.render.output import paint
from agentlint.harness.report.page import Cell, Heading, Paragraph, Table, Verdict

COLOURS = {"": None, "good": "green", "bad": "red", "warning": "yellow"}


def print_blocks(blocks: Iterable[Verdict | Heading | Paragraph | Table], *, bold_tones: bool = False) -> None:
    for block in blocks:
        if isinstance(block, Table):
            _print_table(block)
        elif isinstance(block, Verdict):
            click.echo(paint(block.text, fg=COLOURS[block.tone], bold=True))
            for detail in block.details:
                click.echo(paint(f"  - {_text_of(detail)}"))
        elif isinstance(block, Heading):
            click.echo(paint(f"\n{block.text}", bold=True))
        else:
            click.echo(paint(block.text, fg=COLOURS[block.tone], bold=bool(block.tone) if bold_tones else None))


def _print_table(table: Table) -> None:
    rows = [[paint(_text_of(cell)) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        click.echo(paint(f"  {line}", dim=not index))
    click.echo()


def _text_of(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell.text} ({cell.note})" if cell.note else cell.text
