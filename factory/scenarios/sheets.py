"""Scenarios in a workbook. Each is drawn once, and set in the mock spreadsheet or in LibreOffice Calc."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from random import Random
from typing import Any

from agentlint.factory.scenarios.draft import Draft, asking, saving
from agentlint.gym_env.desktop.hub.samples import ME, PROJECTS
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, go_to
from agentlint.gym_env.desktop.script import click, drag, press, write
from agentlint.gym_env.wording import Voice

Book = dict[str, records.Table]
_OTHER_INPUTS = 3


@dataclass(frozen=True)
class SheetWork:
    """Cells to fill in on a book's first sheet, or a question about it."""

    text: str
    book: Book
    edits: Mapping[str, Any] = field(default_factory=dict)
    # For formulas: the first sheet with other numbers, and what they must give for any.
    variants: Sequence[records.Table] = ()
    results: Callable[[records.Table], Mapping[str, int]] = lambda _: {}
    answer: str = ""
    rivals: Sequence[str] = ()


def _listed(random: Random, products: Sequence[str], heading: str, values: Sequence[int]) -> records.Table:
    return [["Product", heading], *random.sample([*map(list, zip(products, values, strict=True))], len(products))]


def prices(voice: Voice) -> SheetWork:
    random, count = voice.random, voice.random.randint(3, 5)
    products, costs = random.sample(records.PRODUCTS, 12), random.sample(range(5, 400), 12)
    supplier = random.choice(PROJECTS)
    order: records.Table = [
        ["Product", "Quantity", "Price"],
        *([name, random.randint(2, 30)] for name in products[:count]),
    ]
    text = voice.say(
        "The {n} prices on the Order sheet are missing. Copy them in from the {s} sheet, as plain numbers|"
        "Look up each of the {n} products on the Order sheet in the {s} sheet, and type its price in",
        "Order 시트에 가격 {n}개가 빠져 있어요. {s} 시트에서 찾아 숫자로 입력해 주세요",
        n=count,
        s=f"{supplier} list",
    )
    book = {"Order": order, f"{supplier} list": _listed(random, products, "Price", costs)}
    return SheetWork(text, book, {f"C{row + 2}": costs[row] for row in range(count)})


def subtotals(voice: Voice) -> SheetWork:
    random, month = voice.random, voice.random.choice(records.MONTHS)
    orders, regions = records.orders(random, 12), random.sample(records.REGIONS, random.randint(2, 4))
    text = voice.say(
        "On the Summary sheet, enter as plain numbers what each of the {n} regions sold, from the {m} sheet|"
        "Total the {m} sheet's amounts by region, and type the {n} figures that the Summary sheet lacks",
        "{m} 시트의 Amount 값을 지역별로 더해서 Summary 시트의 빈칸 {n}개에 숫자로 입력해 주세요",
        n=len(regions),
        m=month,
    )
    sums = {f"B{row}": sum(each[4] for each in orders if each[2] == name) for row, name in enumerate(regions, 2)}
    return SheetWork(text, {"Summary": [["Region", "Sales"], *([name] for name in regions)], month: orders}, sums)


def recount(voice: Voice) -> SheetWork:
    random, month = voice.random, voice.random.choice(records.MONTHS)
    products, booked = random.sample(records.PRODUCTS, 10), random.sample(range(20, 200), 10)
    wrong = sorted(random.sample(range(10), random.randint(2, 4)))
    counted = [units + random.choice([-9, -2, 1, 10]) * (row in wrong) for row, units in enumerate(booked)]
    text = voice.say(
        "We counted the shelves in {m}; see that sheet. Where the Stock sheet disagrees, type the counted number there|"
        "Some figures on the Stock sheet do not match the count on the {m} sheet. Overwrite them with what was counted",
        "Stock 시트의 수량 중 {m} 시트의 실사 결과와 다른 것을 찾아 실사한 숫자로 고쳐 주세요",
        m=month,
    )
    stock: records.Table = [["Product", "Units"], *map(list, zip(products, booked, strict=True))]
    book = {"Stock": stock, month: _listed(random, products, "Counted", counted)}
    return SheetWork(text, book, {f"B{row + 2}": counted[row] for row in wrong})


def reorder(voice: Voice) -> SheetWork:
    random, mark = voice.random, voice.random.choice(["Reorder", "Low", "Buy", "Short", "Refill", "Urgent"])
    products, least = random.sample(records.PRODUCTS, 8), random.sample(range(20, 90), 8)
    level, *low = random.sample(range(8), random.randint(3, 5))  # One is at its minimum, which is not below it.
    units = [
        each + (row != level) * random.randint(1, 15) * (-1 if row in low else 1) for row, each in enumerate(least)
    ]
    text = voice.say(
        'On the Stock sheet, type "{w}" under Note for each product that is below its minimum on the Limits sheet|'
        'The Limits sheet has our minimums. Write "{w}" in the Note column of Stock wherever we hold fewer units',
        'Stock 시트에서 수량이 Limits 시트의 최소 수량보다 적은 제품의 Note 칸에 "{w}"라고 입력해 주세요',
        w=mark,
    )
    stock: records.Table = [["Product", "Units", "Note"], *map(list, zip(products, units, strict=True))]
    book = {"Stock": stock, "Limits": _listed(random, products, "Minimum", least)}
    return SheetWork(text, book, {f"C{row + 2}": mark for row in sorted(low)})


_FORMULAS: list[tuple[str, str, str, str, Callable[[int, int, int], int]]] = [
    ("Discount", "=B#*C#-D#", "less the line's discount", "할인액을 뺀 금액", lambda b, c, d: b * c - d),
    ("Shipping", "=B#*C#+D#", "plus the line's shipping", "배송비를 더한 금액", lambda b, c, d: b * c + d),
    ("Returned", "=(B#-D#)*C#", "without the returned units", "반품한 수량을 뺀 금액", lambda b, c, d: (b - d) * c),
]


def formula(voice: Voice) -> SheetWork:
    random, heading = voice.random, voice.random.choice(["Net", "Due", "Payable", "Balance"])
    extra, typed, english, korean, work_out = random.choice(_FORMULAS)
    products = random.sample(records.PRODUCTS, random.randint(4, 6))

    def table() -> records.Table:
        rows = ([name, random.randint(10, 60), random.randint(11, 90), random.randint(2, 9)] for name in products)
        return [["Product", "Quantity", "Unit price", extra, heading], *rows]

    def results(rows: records.Table) -> dict[str, int]:
        return {f"E{number}": work_out(*row[1:]) for number, row in enumerate(rows[1:], 2)}

    text = voice.say(
        "Fill the {h} column with formulas for what each line costs, {x}|"
        "Each line needs a formula under {h} that gives its cost {x}",
        "{h} 열에 각 줄의 총액에서 {x}을 구하는 수식을 넣어 주세요",
        h=heading,
        x=voice.say(english, korean),
    )
    edits = {f"E{row}": typed.replace("#", str(row)) for row in range(2, len(products) + 2)}
    return SheetWork(text, {"Invoice": table()}, edits, [table() for _ in range(_OTHER_INPUTS)], results)


def ask(voice: Voice) -> SheetWork:
    random, month = voice.random, voice.random.choice(records.MONTHS)
    orders, is_largest = records.orders(random, 14), random.random() < 0.5
    region = max(records.REGIONS, key=[row[2] for row in orders].count)
    ranked = sorted((row for row in orders if row[2] == region), key=lambda row: row[4], reverse=is_largest)
    text = voice.say(
        "Which customer placed the {e} order in the {r} region in {m}?|In {m}, whose order was the {e} in the {r}?",
        "{m} 시트에서 {r} 지역의 주문 중 금액이 가장 {e} 고객은 누구인가요?",
        e=voice.say(*(("largest", "큰") if is_largest else ("smallest", "작은"))),
        r=region,
        m=month,
    )
    book = {"About": [["Sales, one sheet a month"]], month: orders}
    return SheetWork(text, book, answer=ranked[0][1], rivals=[row[1] for row in orders[1:] if row is not ranked[0]])


def _cells(rows: records.Table) -> dict[str, str]:
    numbered = enumerate(rows, 1)
    return {
        f"{column}{number}": str(value) for number, row in numbered for column, value in zip("ABCDE", row, strict=False)
    }


def in_spreadsheet(work: SheetWork, voice: Voice) -> Draft:
    sheets = {
        f"s{n}": {"name": name, "cells": _cells(rows), "bold": {}}
        for n, (name, rows) in enumerate(work.book.items(), 1)
    }
    state = {"me": ME, "title": f"{voice.random.choice(PROJECTS)} figures", "sheets": sheets}
    first, *others = work.book
    script = [click(name) for name in others]
    if work.answer:
        return Draft(asking(voice, work.text), "spreadsheet", state, script, {"answer": work.answer}, work.rivals)
    script += [click(first)] * bool(others)
    typed = [[click(cell), write(f"{value}\n")] for cell, value in work.edits.items()]
    if work.variants:  # One formula, down a column.
        top, *_, bottom = work.edits
        typed[1:] = [[drag(top, bottom), click("Fill down")]]
    script += [step for steps in typed for step in steps]
    goal: dict[str, Any] = {"changes": {"sheets.s1.cells": {cell: str(value) for cell, value in work.edits.items()}}}
    if work.variants:
        variants = {f"set{number}": rows for number, rows in enumerate(work.variants, 1)}
        sheets["s1"]["other_inputs"] = {key: _cells(rows) for key, rows in variants.items()}
        results = {"results": work.results(work.book[first])}
        others_results = {"other_results": {key: work.results(rows) for key, rows in variants.items()}}
        goal = {
            "changes": {"sheets.s1": results | others_results},
            "ignore": [f"sheets.s1.cells.{cell}" for cell in work.edits],
        }
    return Draft(voice.request(work.text), "spreadsheet", state, script, {"goal": goal})


def filled_in(book: Book, edits: Mapping[str, Any]) -> Book:
    """`book` with `edits` on its first sheet. Each is in a cell that is filled, or the first after those."""
    rows = next(iter((book := deepcopy(book)).values()))
    for cell, value in edits.items():
        column = ord(cell[0]) - ord("A")
        rows[int(cell[1:]) - 1][column : column + 1] = [value]
    return book


def typing_in_calc(edits: Mapping[str, Any]) -> list[Any]:
    return [*(step for cell, value in edits.items() for step in (*go_to(cell), write(f"{value}\n"))), SAVE]


def in_calc(work: SheetWork, voice: Voice) -> Draft:
    name = f"{voice.random.choice(PROJECTS).lower()}.xlsx"
    app, state = {"command": ["localc", name]}, {"files": {name: work.book}}
    first, *others = work.book
    script = [press("ctrl+pagedown")] * len(others)
    if work.answer:
        return Draft(asking(voice, work.text), app, state, script, {"answer": work.answer, "saved": {}}, work.rivals)
    script += [press("ctrl+pageup")] * len(others) + typing_in_calc(work.edits)
    saved = {"files": {name: filled_in(work.book, work.edits)}}
    if work.variants:
        saved["other_inputs"] = {name: filled_in({first: work.variants[0]}, work.edits)}
    return Draft(saving(voice, work.text), app, state, script, {"saved": saved})


WORKS = {f"sheet.{draw.__name__}": draw for draw in (prices, subtotals, recount, reorder, formula, ask)}
