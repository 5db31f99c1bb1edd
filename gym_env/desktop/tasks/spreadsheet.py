"""Spreadsheet: its sample data and tasks."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import COLLEAGUES, ME, PROJECTS
from agentlint.gym_env.desktop.script import click, press, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_HEADER = ["Item", "Buyer", "Quantity", "Price", "Cost"]
_ITEMS = [
    *("Desk lamp", "Monitor arm", "Keyboard", "Headset", "Webcam", "Whiteboard", "Notebook", "Cable tray"),
    *("Footrest", "Label printer", "Stapler", "Projector", "Router", "Bookshelf", "무선 마우스", "전기 주전자"),
]
_FORMULA = re.compile("=.+")
_TOTALS: list[tuple[str, str, Callable[[list[int]], int]]] = [
    ("SUM", "total", sum),
    ("MAX", "largest", max),
    ("MIN", "smallest", min),
]
Rows = list[list[str]]


def _rows(random: Random) -> Rows:
    count = random.randint(8, 13)
    columns = random.sample(_ITEMS, count), random.sample(range(2, 60), count), random.sample(range(5, 200), count)
    return [
        [item, random.choice(COLLEAGUES), str(number), str(price)] for item, number, price in zip(*columns, strict=True)
    ]


def _cells(rows: Rows) -> dict[str, str]:
    table = enumerate([_HEADER, *rows], 1)
    return {f"{column}{number}": text for number, row in table for column, text in zip("ABCDE", row, strict=False)}


def _workbook(random: Random, rows: Rows) -> State:
    sheets = {
        "orders": {"name": "Orders", "cells": _cells(rows), "bold": {}},
        "earlier": {"name": "Last year", "cells": _cells(_rows(random)), "bold": {}},
    }
    return {"me": ME, "title": f"{random.choice(PROJECTS)} office supplies", "sheets": sheets}


def sample(random: Random) -> State:
    return _workbook(random, _rows(random))


def _task(random: Random, rows: Rows, instruction: str, solution: list[Action], **changes: Any) -> Task:
    goal = Goal({"sheets.orders": changes})
    return Task(f"On the Orders sheet, {instruction}", MockApp("spreadsheet"), _workbook(random, rows), goal, solution)


def _computing(
    random: Random, rows: Rows, instruction: str, solution: list[Action], results: Callable[[Rows], Mapping[str, int]]
) -> Task:
    """A task that any formulas solve which give `results` of these rows, and of the same rows with other numbers."""
    others: dict[str, Rows] = {}
    for index, extreme in ((index, extreme) for index in range(len(rows)) for extreme in (-5000, 5000)):
        other = [[*row[:2], str(random.randint(-99, 999)), str(random.randint(1, 999))] for row in rows]
        other[index][2] = str(extreme)  # so that no row can be left out of a range
        others[f"set{len(others) + 1}"] = other
    task = _task(
        *(random, rows, instruction, solution),
        cells=dict.fromkeys(results(rows), _FORMULA),
        results=results(rows),
        other_results={key: results(other) for key, other in others.items()},
    )
    assert task.state
    task.state["sheets"]["orders"]["other_inputs"] = {
        key: {name: text for name, text in _cells(other).items() if name[0] in "CD"} for key, other in others.items()
    }
    return task


def _becomes(before: Rows, after: Rows) -> dict[str, str | None]:
    return dict.fromkeys(_cells(before)) | _cells(after)


def change_price(random: Random) -> Task:
    rows, price = _rows(random), str(random.randrange(200, 400))
    index = random.randrange(len(rows))
    cell = f"D{index + 2}"
    solution = [click(cell), write(f"{price}\n")]
    return _task(random, rows, f'change the price of "{rows[index][0]}" to {price}.', solution, cells={cell: price})


def add_row(random: Random) -> Task:
    *rows, new = _rows(random)
    instruction = 'add "{}" in the first empty row, with the buyer {}, quantity {} and price {}.'.format(*new)
    solution = [click(f"A{len(rows) + 2}"), write("\t".join(new) + "\n")]
    return _task(random, rows, instruction, solution, cells=_cells([*rows, new]))


def delete_row(random: Random) -> Task:
    rows = _rows(random)
    index = random.randrange(len(rows))
    solution = [click(f"Row {index + 2}", button="right"), click("Delete row")]
    cells = _becomes(rows, rows[:index] + rows[index + 1 :])
    return _task(random, rows, f'delete the row of "{rows[index][0]}", leaving no gap.', solution, cells=cells)


def sort(random: Random) -> Task:
    rows, column = _rows(random), random.choice([2, 3])
    descending = int(rows[0][column]) < int(rows[1][column])  # So that they are not sorted already.
    direction = "descending" if descending else "ascending"
    ordered = sorted(rows, key=lambda row: int(row[column]), reverse=descending)
    solution = [click(_HEADER[column]), click(f"Sort {direction}")]
    return _task(random, rows, f"sort the orders by {_HEADER[column]}, {direction}.", solution, cells=_cells(ordered))


def total(random: Random) -> Task:
    rows = _rows(random)
    cell = f"C{len(rows) + 2}"
    name, words, function = random.choice(_TOTALS)
    solution = [click(cell), write(f"={name}(C2:C{len(rows) + 1})\n")]
    instruction = f"put a formula for the {words} quantity in {cell}."
    return _computing(random, rows, instruction, solution, lambda rows: {cell: function([int(row[2]) for row in rows])})


def fill_formula(random: Random) -> Task:
    rows = _rows(random)
    solution = [
        click("E2"),
        write("=C2*D2\n"),
        click("E2"),
        click(f"E{len(rows) + 1}", modifiers="shift"),
        press("ctrl+d"),
    ]
    instruction = "fill the Cost column with formulas that multiply each order's quantity by its price."
    return _computing(random, rows, instruction, solution, _costs)


def _costs(rows: Rows) -> dict[str, int]:
    return {f"E{number}": int(row[2]) * int(row[3]) for number, row in enumerate(rows, 2)}


def bold_row(random: Random) -> Task:
    rows = _rows(random)
    number = random.randint(2, len(rows) + 1)
    instruction = f'make the item, buyer, quantity and price of "{rows[number - 2][0]}" bold.'
    goal = Goal(
        {f"sheets.orders.bold.{column}{number}": True for column in "ABCD"},
        ignore=[f"sheets.orders.bold.[E-J]{number}"],  # Choosing the whole row is fine.
    )
    solution = [click(f"A{number}"), click(f"D{number}", modifiers="shift"), click("Bold")]
    return replace(_task(random, rows, instruction, solution), reward=goal)


TEMPLATES = (change_price, add_row, delete_row, sort, total, fill_formula, bold_row)
