"""LibreOffice Calc: tasks that are scored on the saved workbook."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, go_to, keys, repeat
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats import workbooks
from agentlint.gym_env.desktop.programs.formats.formulas import SameResults
from agentlint.gym_env.desktop.programs.formats.precedents import filled
from agentlint.gym_env.desktop.programs.formats.workbooks import cells, fill, to_bytes, workbook
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task


def calc(name: str) -> NativeApp:
    return NativeApp(["localc", name])


def enter(area: str, formula: str) -> list[Action]:
    """Fill a range with one formula."""
    return [*go_to(area), write(formula), press("alt+enter")]


def edited(
    name: str,
    make: Callable[[Random], Any],
    edit: Callable[[Any], object],
    random: Random,
    edges: Sequence[Any] = (),
    counts: str = "",
) -> tuple[bytes, Saved]:
    """The workbook that `make` gives, and the reward for doing `edit` to it.

    Formulas are also tried on a second workbook from `make`, and on `edges`, in which every row is a case at the edge
    of a condition. How newly filled cells look is free, unless `edit` says.
    They may be shown as money, except in the columns `counts`.
    """
    book, variants = make(random), [make(random), *edges]
    start, before = to_bytes(book), {(sheet.title, cell.coordinate) for sheet in book for cell in filled(sheet)}
    for each in (book, *variants):
        edit(each)
    model = to_bytes(book)
    new_cells = [
        f"{name}:{sheet.title}.{cell.coordinate}.style.{taste}"
        for sheet in book
        for cell in filled(sheet)
        if (sheet.title, cell.coordinate) not in before and not cell.has_style
        for taste in (*workbooks.TASTES, *["number"] * (cell.column_letter not in counts))
    ]
    results = SameResults(model, list(map(to_bytes, variants)))
    return start, Saved({name: model}, ignore=[f"{name}:*.formula", *new_cells], checks={name: results})


def task(instruction: str, name: str, work: tuple[bytes, Saved], solution: Sequence[Action]) -> Task:
    start, reward = work
    return Task(f"{instruction} Save the file.", calc(name), {"files": {name: start}}, reward, [*solution, SAVE])


def rewritten(name: str, before: dict[str, Any], after: dict[str, Any]) -> tuple[bytes, Saved]:
    """A workbook of plain values, and the reward for turning it into another, by formulas or not."""
    read = {name: partial(workbooks.facts, results=True)}
    return to_bytes(workbook(before)), Saved({name: to_bytes(workbook(after))}, read)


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


def line_costs(random: Random) -> Task:
    count, heading = random.randint(8, 14), random.choice(["Cost", "Line total", "Value"])
    area = f"D2:D{count + 1}"

    def edit(book: Any) -> None:
        book.active["D1"] = heading
        fill(book.active, area, "=B2*C2")

    name = "purchases.xlsx"
    work = edited(name, lambda random: workbook({"Purchases": records.purchases(random, count)}), edit, random)
    instruction = f'Add a column headed "{heading}" after Unit price, with formulas for what each line costs in all.'
    return task(instruction, name, work, [*go_to("D1"), write(f"{heading}\n"), *enter(area, "=B2*C2")])


def sum_by_region(random: Random) -> Task:
    count, regions = random.randint(12, 20), random.sample(records.REGIONS, 4)
    where, amounts = f"Orders!$C$2:$C${count + 1}", f"Orders!$E$2:$E${count + 1}"
    formulas = {"B2:B5": f"=COUNTIF({where},A2)", "C2:C5": f"=SUMIF({where},A2,{amounts})"}
    summary: records.Table = [["Region", "Orders", "Sales"], *([region] for region in regions)]

    def edit(book: Any) -> None:
        for area, formula in formulas.items():
            fill(book["Summary"], area, formula)

    name = "sales.xlsx"
    work = edited(
        name,
        lambda random: workbook({"Orders": records.orders(random, count), "Summary": summary}),
        edit,
        random,
        counts="B",
    )
    instruction = (
        "Fill in the Summary sheet with each region's number of orders and its sales. Use formulas that stay right if "
        "an order's amount or region is corrected."
    )
    steps = [step for area, formula in formulas.items() for step in enter(area, formula.replace("!", "."))]
    return task(instruction, name, work, [press("ctrl+pagedown"), *steps])


def look_up_prices(random: Random) -> Task:
    count, listed = random.randint(6, 12), sorted(records.PRODUCTS)
    area, formula = f"C2:C{count + 1}", f"=VLOOKUP(A2,Prices!$A$2:$B${len(listed) + 1},2,0)"

    def make(random: Random) -> Any:
        heading, *rows = records.purchases(random, count)
        prices: records.Table = [["Product", "Price"], *([product, records.price(random)] for product in listed)]
        return workbook({"Quote": [heading, *(row[:2] for row in rows)], "Prices": prices})

    work = edited("quote.xlsx", make, lambda book: fill(book["Quote"], area, formula), random)
    instruction = (
        "The quote's unit prices are missing. Look them up from the Prices sheet, so that they follow when a price "
        "changes or a line gets another product."
    )
    return task(instruction, "quote.xlsx", work, enter(area, formula.replace("!", ".")))


def flag_low_stock(random: Random) -> Task:
    count, word = random.randint(9, 14), random.choice(["Reorder", "Low", "Buy"])
    area, formula = f"D2:D{count + 1}", f'=IF(B2<C2,"{word}","OK")'

    def stock(rows: records.Table) -> Any:
        return workbook({"Stock": [["Product", "In stock", "Minimum", "Status"], *rows]})

    def make(random: Random) -> Any:
        gaps = random.sample([-4, 0, 7, *(random.randint(-9, 9) for _ in range(count - 3))], count)
        levels = [random.randint(10, 60) for _ in gaps]
        lines = zip(random.sample(records.PRODUCTS, count), levels, gaps, strict=True)
        return stock([[product, level + gap, level] for product, level, gap in lines])

    edges = [
        stock([[product, *pair] for product in records.PRODUCTS[:count]]) for pair in ((0, 1), (99, 99), (100, 99))
    ]
    work = edited("stock.xlsx", make, lambda book: fill(book.active, area, formula), random, edges)
    instruction = (
        f'Make the Status column say "{word}" whenever a product\'s stock is below its minimum, and "OK" otherwise.'
    )
    return task(f"{instruction} It must update as the stock changes.", "stock.xlsx", work, enter(area, formula))


def sort_orders(random: Random) -> Task:
    heading, *rows = table = records.orders(random, random.randint(12, 20))
    descending = random.random() < 0.5
    ordered = sorted(rows, key=lambda row: (row[2], -row[4] if descending else row[4]))
    work = rewritten("orders.xlsx", {"Orders": table}, {"Orders": [heading, *ordered]})
    first = "largest" if descending else "smallest"
    instruction = f"Sort the orders by region from A to Z, with the {first} amount first within each region."
    # The toolbar's sort keeps the order of equal rows.
    solution = [*go_to("E2"), click_at(791 if descending else 759, 44), *go_to("C2"), click_at(759, 44)]
    return task(instruction, "orders.xlsx", work, solution)


def tidy_headings(random: Random) -> Task:
    count, italic = random.randint(18, 24), random.random() < 0.4

    def edit(book: Any) -> None:
        for cell in cells(book.active, "A1:E1"):
            cell.font = Font(size=11, bold=True, italic=italic)
        book.active.freeze_panes = "A2"

    work = edited("orders.xlsx", lambda random: workbook({"Orders": records.orders(random, count)}), edit, random)
    instruction = (
        f"Make the heading row bold{' and italic' * italic}, and freeze it so that it stays in view when I scroll down."
    )
    solution = [*go_to("A1:E1"), *keys(f"ctrl+b {'ctrl+i' * italic}"), *go_to("A2"), *keys("alt+v r")]
    return task(instruction, "orders.xlsx", work, solution)


def format_numbers(random: Random) -> Task:
    count = random.randint(7, 14)
    prices, discounts = f"C2:C{count + 1}", f"D2:D{count + 1}"

    def make(random: Random) -> Any:
        heading, *rows = records.purchases(random, count)
        return workbook({"Offer": [[*heading, "Discount"], *([*row, random.randint(2, 30) / 100] for row in rows)]})

    def edit(book: Any) -> None:
        for area, code in ((prices, "$#,##0.00"), (discounts, "0%")):
            for cell in cells(book.active, area):
                cell.number_format = code

    instruction = "Show the unit prices in dollars and cents, and the discounts as percentages with no decimals."
    solution = [*go_to(prices), press("ctrl+shift+4"), *go_to(discounts), press("ctrl+shift+5")]
    return task(
        instruction, "offer.xlsx", edited("offer.xlsx", make, edit, random), [*solution, *[click_at(1104, 83)] * 2]
    )


def delete_cancelled(random: Random) -> Task:
    count = random.randint(10, 16)
    cancelled = sorted(random.sample(range(2, count + 2), random.randint(2, 4)), reverse=True)

    def make(random: Random) -> Any:
        heading, *rows = records.orders(random, count)
        states = ["Cancelled" if row in cancelled else random.choice(["Paid", "Sent"]) for row in range(2, count + 2)]
        rows = [[*row, state] for row, state in zip(rows, states, strict=True)]
        return workbook(
            {"Orders": [[*heading, "Status"], *rows, ["Total", None, None, None, f"=SUM(E2:E{count + 1})"]]}
        )

    def edit(book: Any) -> None:
        for row in cancelled:
            book.active.delete_rows(row)
        last = count + 1 - len(cancelled)
        book.active[f"E{last + 1}"] = f"=SUM(E2:E{last})"

    solution = [step for row in cancelled for step in (*go_to(f"{row}:{row}"), press("ctrl+-"))]
    instruction = "Delete the rows of the cancelled orders, leaving no gaps. The total must keep working."
    return task(instruction, "orders.xlsx", edited("orders.xlsx", make, edit, random), solution)


def start_next_month(random: Random) -> Task:
    index = random.randrange(len(records.MONTHS) - 1)
    month, following = records.MONTHS[index : index + 2]
    heading, *rows = table = records.purchases(random, random.randint(6, 12))
    emptied = [heading, *([product, None, price] for product, _, price in rows)]
    work = rewritten("supplies.xlsx", {month: table}, {month: table, following: emptied})
    instruction = (
        f"Add a sheet called {following} after {month}. It should be a copy of {month} with the quantities cleared."
    )
    solution = [press("alt+s"), click_at(380, 593), press("alt+s"), click_at(380, 492), write(f"{following}\n")]
    return task(instruction, "supplies.xlsx", work, [*solution, *go_to(f"B2:B{len(table)}"), press("delete")])


def chart_sales(random: Random) -> Task:
    months, title = records.MONTHS[: random.randint(5, 10)], f"{random.choice(PROJECTS)} sales"

    def make(random: Random) -> Any:
        return workbook({"Sales": [["Month", "Sales"], *([month, random.randint(200, 990)] for month in months)]})

    def edit(book: Any) -> None:
        chart, sheet = BarChart(), book.active
        chart.title = title
        chart.add_data(Reference(sheet, 2, 1, 2, len(months) + 1), titles_from_data=True)
        chart.set_categories(Reference(sheet, 1, 2, 1, len(months) + 1))
        sheet.add_chart(chart, "D2")

    instruction = f'Add a column chart of the sales by month to this sheet, with the title "{title}".'
    solution = [
        *go_to(f"A1:B{len(months) + 1}"),
        *keys("alt+i c alt+n alt+n alt+n shift+tab"),
        write(title),
        *keys("alt+f esc esc"),
    ]
    return task(instruction, "sales.xlsx", edited("sales.xlsx", make, edit, random), solution)


def export_csv(random: Random) -> Task:
    tables = {month: records.orders(random, random.randint(6, 10)) for month in records.MONTHS[:3]}
    index = random.choice([1, 2])
    month = records.MONTHS[index]
    name = f"{month.lower()}.csv"
    model = "".join(",".join(map(str, row)) + "\n" for row in tables[month])
    reward = Saved({name: model}, {name: lambda content: list(csv.reader(content.decode("utf-8-sig").splitlines()))})
    instruction = (
        f"Accounting needs {month}'s orders as a comma-separated file named {name}. Save it in the workbook's folder."
    )
    solution = [*repeat("ctrl+pagedown", index), press("ctrl+shift+s"), write(f"{name}\n"), *keys("enter enter")]
    return Task(
        instruction, calc("orders.xlsx"), {"files": {"orders.xlsx": to_bytes(workbook(tables))}}, reward, solution
    )


def rename_product(random: Random) -> Task:
    tables = {month: records.orders(random, 10) for month in records.MONTHS[:2]}
    old, new = random.choice(records.PRODUCTS), f"{random.choice(PROJECTS)} Classic"
    for table in tables.values():
        for row, product in zip(random.sample(table[1:], 3), (old, old, f"{old} Pro"), strict=True):
            row[3] = product
    renamed = {
        month: [[new if cell == old else cell for cell in row] for row in table] for month, table in tables.items()
    }
    instruction = (
        f'"{old}" is now sold as "{new}". Change it on both sheets. "{old} Pro" is another product, and keeps its name.'
    )
    solution = [
        press("ctrl+h"),
        write(old),
        click_at(680, 205),
        click_at(791, 205),
        click_at(660, 263),
        write(new),
        press("alt+l"),
    ]
    return task(instruction, "orders.xlsx", rewritten("orders.xlsx", tables, renamed), [*solution, *keys("esc esc")])


def split_names(random: Random) -> Task:
    names, heading = records.people(random, random.randint(8, 12)), ["Guest", "First name", "Last name"]
    before = {"Guests": [heading, *([name] for name in names)]}
    after = {"Guests": [heading, *([name, *name.split()] for name in names)]}
    last = len(names) + 1
    solution = [*enter(f"B2:B{last}", '=LEFT(A2,FIND(" ",A2)-1)'), *enter(f"C2:C{last}", '=MID(A2,FIND(" ",A2)+1,99)')]
    instruction = "Fill in each guest's first and last name from the Guest column, which should stay as it is."
    return task(instruction, "guests.xlsx", rewritten("guests.xlsx", before, after), solution)


def add_drop_down(random: Random) -> Task:
    count = random.randint(6, 12)
    area = f"F2:F{count + 1}"
    choices = random.choice([["Open", "Sent", "Paid"], ["New", "Packed", "Delivered", "Returned"], ["Yes", "No"]])

    def make(random: Random) -> Any:
        heading, *rows = records.orders(random, count)
        return workbook({"Orders": [[*heading, "Status"], *rows]})

    def edit(book: Any) -> None:
        book.active.add_data_validation(DataValidation("list", f'"{",".join(choices)}"', sqref=area))

    instruction = (
        f"Give every order's Status cell a drop-down list with these entries: {', '.join(choices)}. Leave the cells "
        "empty."
    )
    solution = [
        *go_to(area),
        *keys("alt+d v alt+a"),
        *repeat("down", 6),
        click_at(650, 380),
        write("\n".join(choices)),
        press("alt+o"),
    ]
    start, reward = edited("orders.xlsx", make, edit, random)
    reward = replace(reward, ignore=["orders.xlsx:Orders.choices.F1"])  # It comes of selecting the whole column.
    return task(instruction, "orders.xlsx", (start, reward), solution)


def finish_invoice(random: Random) -> Task:
    count = random.randint(5, 8)
    last, name = count + 1, "invoice.xlsx"
    sums = {"Subtotal": f"=SUM(D2:D{last})", "Tax": f"=D{last + 1}*G1", "Total": f"=D{last + 1}+D{last + 2}"}
    money, final_row = f"C2:D{last + 3}", f"A{last + 3}:D{last + 3}"

    def make(random: Random) -> Any:
        heading, *rows = records.purchases(random, count)
        rate = random.randint(500, 2400) / 10_000
        return workbook({"Invoice": [[*heading, "Amount", None, "Tax rate", rate], *rows]})

    def edit(book: Any) -> None:
        sheet = book.active
        fill(sheet, f"D2:D{last}", "=B2*C2")
        for label, formula in sums.items():
            sheet.append([label, None, None, formula])
        for cell in cells(sheet, money):
            cell.number_format = "$#,##0.00"
        for cell in (*cells(sheet, "A1:D1"), *cells(sheet, final_row)):
            cell.font = Font(size=11, bold=True)
        sheet.title = title

    title = f"Invoice {random.randint(100, 999)}"
    start, reward = edited(name, make, edit, random)
    reward = replace(reward, ignore=[f"{name}:*.formula", f"{name}:{title}.[FG]1.style.bold"])
    instruction = (
        "Finish this invoice with formulas. Work out each line's amount. In the three rows right below the lines put "
        "Subtotal, Tax and Total, with the label in column A and the figure under Amount; the tax follows the rate in "
        "G1, without rounding. Show the unit prices and all amounts in dollars and cents, make the invoice's headings "
        f'and the Total row bold, and rename the sheet to "{title}".'
    )
    solution = enter(f"D2:D{last}", "=B2*C2")
    for row, (label, formula) in enumerate(sums.items(), last + 1):
        solution += [*go_to(f"A{row}"), write(f"{label}\n"), *go_to(f"D{row}"), write(f"{formula}\n")]
    for area, chord in ((money, "ctrl+shift+4"), ("A1:D1", "ctrl+b"), (final_row, "ctrl+b")):
        solution += [*go_to(area), press(chord)]
    return task(
        instruction, name, (start, reward), [*solution, press("alt+s"), click_at(380, 492), write(f"{title}\n")]
    )


TEMPLATES = (
    total,
    line_costs,
    sum_by_region,
    look_up_prices,
    flag_low_stock,
    sort_orders,
    tidy_headings,
    format_numbers,
    delete_cancelled,
    start_next_month,
    chart_sales,
    export_csv,
    rename_product,
    split_names,
    add_drop_down,
    finish_invoice,
)
