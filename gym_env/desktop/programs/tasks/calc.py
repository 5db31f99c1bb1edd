"""LibreOffice Calc: tasks that are scored on the saved workbook."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats import workbooks
from agentlint.gym_env.desktop.programs.formats.workbooks import SameResults, to_bytes, workbook
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.programs.tasks import records
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

SAVE = press("ctrl+s")


def calc(name: str) -> NativeApp:
    return NativeApp(["localc", name])


def go_to(area: str) -> list[Action]:
    """Select cells through the Name Box."""
    return [press("ctrl+shift+f5"), write(f"{area}\n")]


def edited(
    name: str, make: Callable[[Random], Any], edit: Callable[[Any], object], random: Random
) -> tuple[bytes, Saved]:
    """The workbook that `make` gives, and the reward for doing `edit` to it.

    Formulas are also tried on a second workbook from `make`. How newly filled cells look is free, unless `edit` says.
    """
    book, variant = make(random), make(random)
    start = to_bytes(book)
    edit(book)
    edit(variant)
    model = to_bytes(book)
    before, after = workbooks.facts(start), workbooks.facts(model)
    new_cells = [
        f"{name}:{sheet}.{cell}.style.*"
        for sheet in after["sheets"]
        for cell, held in after[sheet].items()
        if cell[0].isupper() and cell not in before.get(sheet, {}) and "style" not in held
    ]
    results = SameResults(model, to_bytes(variant))
    return start, Saved({name: model}, ignore=[f"{name}:*.formula", *new_cells], checks={name: results})


def task(instruction: str, name: str, work: tuple[bytes, Saved], solution: Sequence[Action]) -> Task:
    start, reward = work
    return Task(f"{instruction} Save the file.", calc(name), {"files": {name: start}}, reward, [*solution, SAVE])


def total(random: Random) -> Task:
    count = random.randint(8, 18)
    word, function = random.choice([("Total", "SUM"), ("Average", "AVERAGE"), ("Largest", "MAX")])
    row, formula = count + 2, f"={function}(E2:E{count + 1})"

    def edit(book: Any) -> None:
        book["Orders"][f"D{row}"], book["Orders"][f"E{row}"] = word, formula

    work = edited("orders.xlsx", lambda random: workbook({"Orders": records.orders(random, count)}), edit, random)
    instruction = (
        f'In the row right below the last order, put "{word}" in the Product column, and beside it a formula for the '
        f"{word.lower()} amount."
    )
    return task(instruction, "orders.xlsx", work, [*go_to(f"D{row}"), write(f"{word}\t{formula}\n")])


TEMPLATES = (total,)
