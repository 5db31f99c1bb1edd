"""Tasks that take two programs, or a program and a web app."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import ADDRESSES, COLLEAGUES, PROJECTS
from agentlint.gym_env.desktop.program_tasks import calc, files, impress, records, writer
from agentlint.gym_env.desktop.program_tasks.files import FILE_MANAGER
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, find, go_to, keys, repeat, switch_to
from agentlint.gym_env.desktop.programs.app import NativeApp, Workspace
from agentlint.gym_env.desktop.programs.formats import documents, presentations, workbooks
from agentlint.gym_env.desktop.programs.formats.presentations import Slide
from agentlint.gym_env.desktop.programs.formats.printouts import SamePrintout
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import click, press, write
from agentlint.gym_env.desktop.state import Goal
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.tasks import SAMPLES


def _editor(name: str) -> NativeApp:
    return NativeApp(["mousepad", "--disable-server", name])


def _workbook(**sheets: Any) -> bytes:
    return workbooks.to_bytes(workbooks.workbook(sheets))


def _document(blocks: Sequence[documents.Block]) -> bytes:
    return documents.to_bytes(documents.document(blocks))


def _slides(slides: Sequence[Slide]) -> bytes:
    return presentations.to_bytes(presentations.presentation(slides))


def _is_amount(amount: int, text: object) -> bool:
    return str(text).strip().removeprefix("$").replace(",", "").removesuffix(".00") == str(amount)


def mail_a_total(random: Random) -> Task:
    table, region = records.orders(random, random.randint(10, 16)), random.choice(records.REGIONS)
    amount, to = sum(row[4] for row in table if row[2] == region), ADDRESSES[random.choice(COLLEAGUES)]
    subject = f"{region} sales"
    sent = {"folder": "Sent", "to": [to], "cc": [], "subject": subject, "body": partial(_is_amount, amount)}
    reward = Saved(page=Goal(adds=[("messages", sent)], ignore=["messages.*.read"]))
    instruction = (
        f'Add up the {region} region\'s orders in the workbook, and email the sum to {to} with the subject "{subject}" '
        "and only the number as the message. Do not save any changes to the workbook."
    )
    solution = [*go_to("G1"), write(f'=SUMIF(C2:C99,"{region}",E2:E99)\n'), switch_to(1), click("Compose")]
    solution += [write(f"{to}\t\t{subject}\t{amount}"), click("Send")]
    state = {"files": {"orders.xlsx": _workbook(Orders=table)}, "page": SAMPLES["mail"](random)}
    return Task(instruction, Workspace([calc.calc("orders.xlsx"), MockApp("mail")]), state, reward, solution)


def log_references(random: Random) -> Task:
    mail = SAMPLES["mail"](random)
    letters = random.sample([letter for letter in mail["messages"].values() if letter["folder"] == "Inbox"], 3)
    numbers = [int(letter["body"].partition("Reference: ")[2].split()[0]) for letter in letters]
    heading, name = ["Subject", "Reference"], "references.xlsx"
    rows: records.Table = [[letter["subject"], number] for letter, number in zip(letters, numbers, strict=True)]
    start, reward = calc.rewritten(name, {"Log": [heading, *(row[:1] for row in rows)]}, {"Log": [heading, *rows]})
    reward = replace(
        reward,
        ignore=[f"{name}:Log.B*.style.{taste}" for taste in workbooks.TASTES],
        page=Goal(ignore=["messages.*.read"]),
    )
    solution: list[Action] = []
    for row, (subject, number) in enumerate(rows, 2):
        solution += [
            switch_to(1),
            click(subject),
            click("Back"),
            switch_to(0),
            *go_to(f"B{row}"),
            write(f"{number}\n"),
        ]
    instruction = (
        "The workbook lists three emails. Find each one's reference number in my inbox, fill it in, and save the "
        "workbook."
    )
    app = Workspace([calc.calc(name), MockApp("mail")])
    return Task(instruction, app, {"files": {name: start}, "page": mail}, reward, [*solution, SAVE])


def fill_in_letter(random: Random) -> Task:
    table = records.orders(random, random.randint(10, 16))
    order, customer, _, product, amount = random.choice(table[1:])

    def letter(*values: object) -> bytes:
        body = "Our records show that order {} ({}) is still unpaid. Please send {} dollars within ten days."
        return _document([f"Dear {customer},", body.format(*values), "Kind regards,", "Alex Example"])

    gaps = {"[order]": order, "[product]": product, "[amount]": amount}
    solution = [
        switch_to(1),
        switch_to(0),
        *(step for gap, value in gaps.items() for step in (*find(gap), write(str(value)))),
    ]
    instruction = (
        "Complete the reminder letter: replace the three gaps in square brackets with this customer's details, just as "
        "they stand in the workbook. Save the letter."
    )
    state = {"files": {"reminder.docx": letter(*gaps), "orders.xlsx": _workbook(Orders=table)}}
    app = Workspace([writer.writer("reminder.docx"), calc.calc("orders.xlsx")])
    return Task(
        instruction,
        app,
        state,
        Saved(
            {"reminder.docx": letter(*gaps.values())}, ignore=["reminder.docx:*.look.font", "reminder.docx:*.look.size"]
        ),
        [*solution, SAVE],
    )


def notes_to_slide(random: Random) -> Task:
    slides, actions = impress.deck(random)[:3], random.sample(records.ACTIONS, random.randint(3, 5))
    notes = f"Present: {', '.join(records.people(random, 3))}\n\nAgreed actions:\n" + "\n".join(actions)
    name, number = impress.NAME, len(slides) + 1
    free = [f"{name}:{pattern}" for pattern in impress.new_slide(number)]
    reward = Saved({name: _slides([*slides, Slide("Actions", actions)])}, ignore=free)
    solution = [*keys("ctrl+end shift+home"), *repeat("shift+up", len(actions) - 1), press("ctrl+c"), switch_to(1)]
    solution += [
        *impress.go_to(len(slides) - 1),
        press("ctrl+m"),
        *impress.EDIT_TITLE,
        write("Actions"),
        *impress.LEAVE,
    ]
    solution += [click_at(350, 271), press("ctrl+v"), *impress.LEAVE, SAVE]
    instruction = (
        'End the talk with a new slide titled "Actions", with the agreed actions from the notes as its bullet points. '
        "Save it."
    )
    state = {"files": {"notes.txt": notes, name: _slides(slides)}}
    return Task(instruction, Workspace([_editor("notes.txt"), impress.impress(name)]), state, reward, solution)


def paste_orders(random: Random) -> Task:
    table, known = records.orders(random, random.randint(12, 18)), random.randint(5, 8)
    start, reward = calc.rewritten("orders.xlsx", {"Orders": table[:known]}, {"Orders": table})
    reward = replace(reward, ignore=["orders.xlsx:*.style.size", "orders.xlsx:*.style.font"])
    export = "".join("\t".join(map(str, row)) + "\n" for row in table[known:])
    solution = [*keys("ctrl+a ctrl+c"), switch_to(1), *go_to(f"A{known + 1}"), *keys("ctrl+v enter"), SAVE]
    instruction = (
        "The text file has this week's orders. Add them right below those in the workbook, in the same columns, and "
        "save it."
    )
    app = Workspace([_editor("new-orders.txt"), calc.calc("orders.xlsx")])
    return Task(instruction, app, {"files": {"new-orders.txt": export, "orders.xlsx": start}}, reward, solution)


def file_paid_invoices(random: Random) -> Task:
    heading, *rows = records.orders(random, random.randint(7, 10))
    paid = sorted(random.sample([row[0] for row in rows], 3))
    ledger = [
        [*heading, "Status"],
        *([*row, "Paid" if row[0] in paid else "Open"] for row in random.sample(rows, len(rows))),
    ]
    home: dict[str, str | bytes] = {
        f"Invoices/{row[0]}.txt": f"Invoice {row[0]}\nTo: {row[1]}\nDue: {row[4]}\n" for row in rows
    }
    home |= {"Paid/": "", "ledger.xlsx": _workbook(Ledger=ledger)}
    paths = [f"Invoices/{order}.txt" for order in paid]
    solution = [
        switch_to(1),
        *files.visit("Invoices"),
        *files.select(home, paths),
        press("ctrl+x"),
        *files.visit("Paid"),
        press("ctrl+v"),
    ]
    instruction = "Move the invoices that the ledger shows as paid from the Invoices folder to the Paid folder."
    app = Workspace([calc.calc("ledger.xlsx"), FILE_MANAGER])
    return Task(instruction, app, {"files": home}, Saved(files.moved(home, paths, "Paid")), solution)


def publish_latest(random: Random) -> Task:
    versions = {number: writer.report(random)[2] for number in sorted(random.sample(range(1, 10), 3))}
    home: dict[str, str | bytes] = {
        f"Reports/status-v{number}.docx": _document(blocks) for number, blocks in versions.items()
    }
    latest, name = max(versions), f"Outbox/{random.choice(records.MONTHS).lower()}.pdf"
    reward = Saved({"Outbox/": None}, judges={name: SamePrintout(_document(versions[latest]))})
    solution = [
        *files.visit("Reports"),
        files.row(home, f"Reports/status-v{latest}.docx", 2),
        click_at(161, 64),
        write(f"~/{name}"),
        press("enter"),
    ]
    instruction = (
        "Open the highest version of the status report in Reports, and export it as a PDF. Name that "
        f"{name.partition('/')[2]}, and put it in the Outbox folder."
    )
    app = replace(FILE_MANAGER, package="libreoffice-writer libreoffice-gtk3")
    return Task(instruction, app, {"files": home | {"Outbox/": ""}}, reward, solution)


def minutes_to_board(random: Random) -> Task:
    board, project = SAMPLES["board"](random), random.choice(PROJECTS)
    actions = random.sample(records.ACTIONS, 5)
    owners = random.sample(["Alex", "Alex", *random.choices(records.FIRST_NAMES, k=3)], 5)
    table = [["Action", "Owner"], *([action, owner] for action, owner in zip(actions, owners, strict=True))]
    minutes = _document(
        [
            ("Title", f"{project} meeting"),
            " ".join(records.sentences(random, project, 2)),
            table,
            "Next meeting in a week.",
        ]
    )
    mine = [action for action, owner in table if owner == "Alex"]
    goal = Goal(
        adds=[("cards", {"title": action, "column": "Backlog", "archived": False}) for action in mine],
        ignore=["cards.*.rank"],
    )
    solution = [switch_to(1)]
    for action in mine:
        solution += [click("Add a card", near="Backlog"), write(f"{action}\n")]
    instruction = (
        "For each action that the minutes give to Alex, add a card with the action as its title to the board's Backlog "
        "column."
    )
    app = Workspace([writer.writer("minutes.docx"), MockApp("board")])
    return Task(instruction, app, {"files": {"minutes.docx": minutes}, "page": board}, Saved(page=goal), solution)


def refresh_slide(random: Random) -> Task:
    sales = {region: random.randint(200, 990) for region in records.REGIONS}
    wrong = random.sample(records.REGIONS, 2)
    shown = {region: amount + random.choice([-90, -27, 18, 54]) * (region in wrong) for region, amount in sales.items()}
    others, name = impress.deck(random)[:2], impress.NAME

    def talk(figures: dict[str, int]) -> bytes:
        return _slides(
            [*others, Slide("Sales by region", [f"{region}: {amount}" for region, amount in figures.items()])]
        )

    solution = [switch_to(1), switch_to(0), *impress.go_to(len(others)), *impress.EDIT_BODY]
    for region in wrong:
        solution += [
            press("ctrl+home"),
            *repeat("down", records.REGIONS.index(region)),
            *keys("end ctrl+shift+left"),
            write(str(sales[region])),
        ]
    instruction = (
        "Some figures on the Sales by region slide are out of date. Correct them from the workbook, and save the talk."
    )
    state = {"files": {name: talk(shown), "sales.xlsx": _workbook(Sales=[["Region", "Sales"], *sorted(sales.items())])}}
    app = Workspace([impress.impress(name), calc.calc("sales.xlsx")])
    return Task(instruction, app, state, Saved({name: talk(sales)}), [*solution, *impress.LEAVE, SAVE])


def report_an_error(random: Random) -> Task:
    chat, codes = (
        SAMPLES["chat"](random),
        [f"E{number}-{random.randbytes(3).hex()}" for number in random.sample(range(100, 999), 3)],
    )
    lines = [
        f"INFO  {random.choice(['copied', 'checked', 'skipped'])} {random.randint(2, 900)} files" for _ in range(40)
    ]
    for place, code in zip(sorted(random.sample(range(len(lines)), 3)), codes, strict=True):
        lines[place] = f"ERROR backup failed with code {code}"
    log = "".join(f"02:{minute:02} {line}\n" for minute, line in enumerate(lines))
    key, channel = random.choice(
        [(key, channel["name"]) for key, channel in chat["channels"].items() if not channel["direct"]]
    )
    goal = Goal(adds=[("messages", {"channel": key, "thread": None, "text": codes[-1]})])
    lines_above = max(index for index, line in enumerate(lines) if "ERROR" in line)
    solution = [
        press("ctrl+home"),
        *repeat("down", lines_above),
        press("end"),
        *repeat("shift+left", len(codes[-1])),
        press("ctrl+c"),
        switch_to(1),
    ]
    solution += [click(channel, near="Direct messages"), click(f"Message #{channel}"), *keys("ctrl+v enter")]
    instruction = f"Find the code of the last error in the backup log, and post just that code in #{channel}."
    app = Workspace([_editor("backup.log"), MockApp("chat")])
    return Task(instruction, app, {"files": {"backup.log": log}, "page": chat}, Saved(page=goal), solution)


TEMPLATES = (
    mail_a_total,
    log_references,
    fill_in_letter,
    notes_to_slide,
    paste_orders,
    file_paid_invoices,
    publish_latest,
    minutes_to_board,
    refresh_slide,
    report_an_error,
)
