"""A report's tables and tones in the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from agentlint.cli.render.output import paint

if TYPE_CHECKING:
    from agentlint.harness.report.page import Table

COLOURS = {"": None, "good": "green", "bad": "red", "warning": "yellow"}


def print_table(table: Table) -> None:
    rows = [
        [paint(c if isinstance(c, str) else c.text + f" ({c.note})" * bool(c.note)) for c in row]
        for row in (table.columns, *table.rows)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        click.echo(paint(f"  {line}", dim=not index))
    click.echo()
