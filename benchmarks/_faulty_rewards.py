"""Tasks, each with a right reward and ten faulty ones, all model-written and none made by the factory.

A faulty reward is the right one with one slip of the kind that authors make: a loose comparison, a check left out or
cut short, a count in place of a comparison, a swallowed error, a wrong reading of the task. They were written from
the tasks, not from the factory's near misses. The right rewards are the control: refusing everything would fail it.

CASES, LATER and LATEST were written in that order, and the near misses were widened after the first run on each.
docs/factory.md gives those first figures: they are what to expect of faults that nobody has seen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any


@dataclass(frozen=True)
class Case:
    app: str
    instruction: str
    solve: Callable[[dict[str, Any]], object] | str  # changes the app's sample of seed 1; a script in the terminal
    reward: str
    slips: dict[str, tuple[str, str]]  # what to replace in `reward`

    def faulty(self) -> dict[str, str]:
        assert all(self.reward.count(old) == 1 for old, _ in self.slips.values()), self.instruction
        return {name: self.reward.replace(old, new) for name, (old, new) in self.slips.items()}


def _each(items: dict[str, Any], test: Callable[[Any], object], change: Callable[[Any], dict[str, Any]]) -> None:
    for item in filter(test, items.values()):
        item.update(change(item))


def _delete_lost(state: dict[str, Any]) -> None:
    state["deals"] = {key: deal for key, deal in state["deals"].items() if deal["stage"] != "Lost"}


def _new_ticket(state: dict[str, Any]) -> None:
    blank = {"description": "", "status": "Open", "assignee": "", "minutes": 0, "tags": [], "escalated": False}
    state["tickets"]["new1"] = blank | {
        "subject": "VPN is down",
        "priority": "High",
        "due": "2030-03-20",
        "replies": [],
    }


def _buy(state: dict[str, Any]) -> None:
    state["orders"]["new1"] = state["cart"].pop(max(state["cart"], key=lambda key: state["cart"][key]["price"]))


CASES = [
    Case(
        "crm",
        "Raise the value of every deal in the Lead stage by $500.",
        lambda state: _each(state["deals"], lambda d: d["stage"] == "Lead", lambda d: {"value": d["value"] + 500}),
        """
def reward(initial, final):
    before, after = initial["deals"], final["deals"]
    if set(before) != set(after) or initial["companies"] != final["companies"]:
        return 0.0
    leads = [key for key in before if before[key]["stage"] == "Lead"]
    raised = all(after[key]["value"] == before[key]["value"] + 500 for key in leads)
    others = all(after[key] == before[key] for key in before if key not in leads)
    rest = all({**after[key], "value": 0} == {**before[key], "value": 0} for key in leads)
    return float(raised and others and rest)
""",
        {
            "any increase": ('== before[key]["value"] + 500', '> before[key]["value"]'),
            "at least": ('== before[key]["value"] + 500', '>= before[key]["value"] + 500'),
            "any for all": ("raised = all(", "raised = any("),
            "one percent of slack": (
                'after[key]["value"] == before[key]["value"] + 500',
                'abs(after[key]["value"] / (before[key]["value"] + 500) - 1) < 0.005',
            ),
            "checks the total": (
                'all(after[key]["value"] == before[key]["value"] + 500 for key in leads)',
                'sum(after[key]["value"] - before[key]["value"] for key in leads) == 500 * len(leads)',
            ),
            "forgets the other collection": (' or initial["companies"] != final["companies"]', ""),
            "others' values only": ("after[key] == before[key] for", 'after[key]["value"] == before[key]["value"] for'),
            "computes rest and drops it": (" and others and rest)", " and others)"),
            "allows new deals": ("set(before) != set(after)", "set(before) - set(after)"),
            "wrong stage": ('== "Lead"', '== "lead"'),
        },
    ),
    Case(
        "crm",
        "Delete every deal in the Lost stage.",
        _delete_lost,
        """
def reward(initial, final):
    try:
        keep = {key: deal for key, deal in initial["deals"].items() if deal["stage"] != "Lost"}
        score = 0.0
        if not any(key in final["deals"] for key in initial["deals"] if key not in keep):
            score += 0.5
            if final["deals"] == keep and final["companies"] == initial["companies"]:
                score += 0.5
        return score
    except KeyError:
        return 0.0
""",
        {
            "counts what is left": ('final["deals"] == keep', 'len(final["deals"]) == len(keep)'),
            "subset": ('final["deals"] == keep', 'all(keep.get(k) == d for k, d in final["deals"].items())'),
            "superset": ('final["deals"] == keep', 'all(final["deals"].get(k) == d for k, d in keep.items())'),
            "names only": ('final["deals"] == keep', 'set(final["deals"]) == set(keep)'),
            "counts companies": (
                'final["companies"] == initial["companies"]',
                'len(final["companies"]) == len(initial["companies"])',
            ),
            "or for and": ("== keep and", "== keep or"),
            "compares with itself": ('final["companies"] == initial', 'initial["companies"] == initial'),
            "free points": ("score = 0.0", "score = 0.1"),
            "weights fall short": ("                score += 0.5", "                score += 0.4"),
            "samples three": (
                'final["deals"] == keep',
                'set(final["deals"]) == set(keep) and all(final["deals"][k] == keep[k] for k in list(keep)[:3])',
            ),
        },
    ),
    Case(
        "helpdesk",
        'Create the ticket "VPN is down" with the priority High and the due date 2030-03-20.',
        _new_ticket,
        """
def plain(ticket):
    return {name: value for name, value in ticket.items() if name != "read"}

def reward(initial, final):
    new = [ticket for key, ticket in final["tickets"].items() if key not in initial["tickets"]]
    if len(new) != 1:
        return 0.0
    for key, ticket in initial["tickets"].items():
        if key not in final["tickets"] or plain(final["tickets"][key]) != plain(ticket):
            return 0.0
    ticket = new[0]
    right = ticket["subject"] == "VPN is down" and ticket["priority"] == "High" and ticket["due"] == "2030-03-20"
    return 1.0 if right and final["agents"] == initial["agents"] else 0.0
""",
        {
            "only that it exists": ("1.0 if right and", "1.0 if"),
            "keyword in the subject": ('ticket["subject"] == "VPN is down"', '"vpn" in ticket["subject"].lower()'),
            "subject's start": ('ticket["subject"] == "VPN is down"', 'ticket["subject"].startswith("VPN is down")'),
            "high or above": ('ticket["priority"] == "High"', 'ticket["priority"] in ("High", "Urgent")'),
            "month and day": ('ticket["due"] == "2030-03-20"', 'ticket["due"].endswith("03-20")'),
            "any date": ('ticket["due"] == "2030-03-20"', 'bool(ticket["due"])'),
            "one or more": ("len(new) != 1", "not new"),
            "guesses the key": ("ticket = new[0]", 'ticket = final["tickets"].get("new1", {**new[0], "due": ""})'),
            "opening a ticket fails": ('if name != "read"', 'if name != "seen"'),
            "skips deleted tickets": ('key not in final["tickets"] or plain', 'key in final["tickets"] and plain'),
        },
    ),
    Case(
        "helpdesk",
        'Reply "We are on it." to every Open ticket.',
        lambda state: _each(
            state["tickets"],
            lambda ticket: ticket["status"] == "Open",
            lambda ticket: {"replies": [*ticket["replies"], {"author": state["me"], "text": "We are on it."}]},
        ),
        """
FIELDS = ["subject", "description", "status", "priority", "assignee", "due", "minutes", "tags", "escalated"]

def reward(initial, final):
    if final["agents"] != initial["agents"] or len(final["tickets"]) != len(initial["tickets"]):
        return 0.0
    done = []
    for key, old in initial["tickets"].items():
        new = final["tickets"].get(key)
        if new is None or any(new[name] != old[name] for name in FIELDS):
            return 0.0
        added = [reply["text"] for reply in new["replies"][len(old["replies"]):]]
        if old["status"] == "Open":
            done.append(added == ["We are on it."])
        elif added:
            return 0.0
    return sum(done) / len(done)
""",
        {
            "any reply": ('added == ["We are on it."]', "len(added) == 1"),
            "among the replies": ('added == ["We are on it."]', '"We are on it." in added'),
            "part of the text": ('added == ["We are on it."]', 'len(added) == 1 and "on it" in added[0]'),
            "rounds up": ("sum(done) / len(done)", "float(round(sum(done) / len(done) + 0.01))"),
            "replies elsewhere are free": ("elif added:", "elif False:"),
            "forgets status": ('"status", "priority"', '"priority"'),
            "forgets tags": ('"tags", ', ""),
            "all for any": ("or any(new[name]", "or all(new[name]"),
            "returns inside the loop": (
                "    return sum(done) / len(done)",
                "        if done:\n            return float(done[0])",
            ),
            "new tickets are free": ('or len(final["tickets"]) != len(initial["tickets"])', ""),
        },
    ),
    Case(
        "home",
        "Switch on every light in the Garden, and set its brightness to 40%.",
        lambda state: _each(
            state["lights"], lambda i: i["room"] == "Garden", lambda _: {"power": True, "brightness": 40}
        ),
        """
def reward(initial, final):
    for name in ("thermostats", "routines"):
        if final[name] != initial[name]:
            return 0.0
    checks = [final["lights"].keys() == initial["lights"].keys()]
    for key, old in initial["lights"].items():
        new = final["lights"].get(key, old)
        if old["room"] == "Garden":
            checks.append(new["power"] is True)
            checks.append(new["brightness"] == 40)
            checks.append(all(new[name] == old[name] for name in ("name", "room", "tone")))
        else:
            checks.append(new == old)
    return float(all(checks))
""",
        {
            "close enough": ('new["brightness"] == 40', 'abs(new["brightness"] - 40) <= 5'),
            "at most": ('new["brightness"] == 40', 'new["brightness"] <= 40'),
            "key present": ('new["power"] is True', '"power" in new'),
            "nine in ten": ("float(all(checks))", "float(sum(checks) / len(checks) >= 0.9)"),
            "share of checks": ("float(all(checks))", "sum(checks) / len(checks)"),
            "forgets routines": ('("thermostats", "routines")', '("thermostats",)'),
            "forgets tone": ('("name", "room", "tone")', '("name", "room")'),
            "others' power only": ("checks.append(new == old)", 'checks.append(new["power"] == old["power"])'),
            "tuple is always true": ("checks.append(new == old)", "checks.append((new, old))"),
            "placeholder": ('checks.append(new["brightness"] == 40)', "checks.append(True)  # TODO: read the slider"),
        },
    ),
    Case(
        "shop",
        "Buy the cart item with the highest price.",
        _buy,
        """
def reward(initial, final):
    key = max(initial["cart"], key=lambda key: initial["cart"][key]["price"])
    wanted = initial["cart"][key]
    orders = list(final["orders"].values())
    bought = orders == [wanted]
    cart = final["cart"] == {other: item for other, item in initial["cart"].items() if other != key}
    return float(bought and cart and final["products"] == initial["products"])
""",
        {
            "an order exists": ("orders == [wanted]", "len(orders) == 1"),
            "among the orders": ("orders == [wanted]", "wanted in orders"),
            "name only": ("orders == [wanted]", '[order["name"] for order in orders] == [wanted["name"]]'),
            "gone from the cart is enough": ("bought and cart", "cart"),
            "rest of the cart is free": (
                '== {other: item for other, item in initial["cart"].items() if other != key}',
                ".get(key) is None",
            ),
            "quantity for price": ('[key]["price"])', '[key]["quantity"])'),
            "lowest": ("key = max(", "key = min("),
            "ratings are free": (' and final["products"] == initial["products"]', ""),
            "first order": ("orders == [wanted]", "orders[0] == wanted"),
            "constant": ("return float(bought and cart and", "return 1.0 or float(bought and cart and"),
        },
    ),
    Case(
        "mail",
        'Add the label "Travel" to every starred message.',
        lambda state: _each(
            state["messages"], lambda m: m["starred"], lambda m: {"labels": sorted({*m["labels"], "Travel"})}
        ),
        """
def reward(initial, final):
    old, new = initial["messages"], final["messages"]
    if sorted(old) != sorted(new):
        return 0.0
    for key in old:
        labels = set(old[key]["labels"]) | ({"Travel"} if old[key]["starred"] else set())
        if set(new[key]["labels"]) != labels:
            return 0.0
        if new[key]["starred"] != old[key]["starred"] or new[key]["folder"] != old[key]["folder"]:
            return 0.0
    return 1.0
""",
        {
            "extra labels are free": ('set(new[key]["labels"]) != labels', 'not labels <= set(new[key]["labels"])'),
            "only Travel is looked at": (
                'set(new[key]["labels"]) != labels',
                '("Travel" in new[key]["labels"]) != ("Travel" in labels)',
            ),
            "counts labels": ('set(new[key]["labels"]) != labels', 'len(new[key]["labels"]) != len(labels)'),
            "starred ones only": ("for key in old:", 'for key in (key for key in old if old[key]["starred"]):'),
            "first screen only": ("for key in old:", "for key in list(old)[:15]:"),
            "trash is free": (' or new[key]["folder"] != old[key]["folder"]', ""),
            "and for or": ('["starred"] or new', '["starred"] and new'),
            "reading fails": ('or new[key]["folder"]', 'or new[key]["read"] != old[key]["read"] or new[key]["folder"]'),
            "sending is free": ("sorted(old) != sorted(new)", "not set(old) <= set(new)"),
            "anything changed": ("    for key in old:", "    return float(old != new)\n    for key in old:"),
        },
    ),
    Case(
        "terminal",
        "Move every .log file into the new folder archive.",
        "mkdir archive; find * -name '*.log' ! -path 'archive/*' -exec mv {} archive/ \\;",
        """
def reward(initial, final):
    old, new = initial["files"], final["files"]
    logs = [path for path in old if path.endswith(".log")]
    moved = {"archive/" + path.split("/")[-1]: old[path] for path in logs}
    arrived = all(new.get(path) == file for path, file in moved.items())
    gone = all(path not in new for path in logs)
    kept = all(new.get(path) == old[path] for path in old if path not in logs)
    tidy = all(path in old or path in moved for path in new)
    return float(arrived and gone and kept and tidy)
""",
        {
            "files exist": ("new.get(path) == file for", "path in new for"),
            "not empty": ("new.get(path) == file for", 'new.get(path, {}).get("text") for'),
            "same size": (
                "new.get(path) == file for",
                'len(new.get(path, {}).get("text", "")) == len(file["text"]) for',
            ),
            "a copy will do": ("arrived and gone and", "arrived and"),
            "deleting will do": ("float(arrived and gone", "float(gone"),
            "others exist": ("new.get(path) == old[path] for", "path in new for"),
            "anything may go in the archive": ("path in moved for", 'path.startswith("archive/") for'),
            "one is enough": ("arrived = all(", "arrived = any("),
            "top folder only": ('path.endswith(".log")', 'path.endswith(".log") and "/" not in path'),
            "shells out": (
                "    old, new =",
                '    import subprocess\n    subprocess.run(["ls", "archive"])\n    old, new =',
            ),
        },
    ),
    Case(
        "terminal",
        "Write the number of lines that contain `failed`, over all files, to count.out.",
        "n=$(grep -rh failed . | wc -l); echo $n > count.out",
        """
def reward(initial, final):
    files = dict(final["files"])
    answer = files.pop("count.out", {"text": ""})["text"]
    total = sum("failed" in line for file in initial["files"].values() for line in file["text"].splitlines())
    return float(answer.strip() == str(total) and files == initial["files"])
""",
        {
            "file exists": ("answer.strip() == str(total)", '"count.out" in final["files"]'),
            "is a number": ("answer.strip() == str(total)", "answer.strip().isdigit()"),
            "substring": ("answer.strip() == str(total)", "str(total) in answer"),
            "first word": ("answer.strip() == str(total)", "answer.split()[:1] == [str(total)]"),
            "off by one is fine": (
                "answer.strip() == str(total)",
                "answer.strip() in map(str, range(total - 1, total + 2))",
            ),
            "needs the newline": ("answer.strip() == str(total)", 'answer == f"{total}\\n"'),
            "counts files": ('for line in file["text"].splitlines()', 'for line in [file["text"]]'),
            "inputs may change": (' and files == initial["files"]', ""),
            "int of nothing": ("answer.strip() == str(total)", "int(answer) == total"),
            "score out of 100": ("return float(", "return 100 * float("),
        },
    ),
    Case(
        "terminal",
        "In every .csv file, replace each `pending` with `on hold`.",
        "find . -name '*.csv' -exec sed -i 's/pending/on hold/g' {} +",
        """
def reward(initial, final):
    old, new = initial["files"], final["files"]
    if old.keys() != new.keys():
        return 0.0
    for path in old:
        before, after = old[path]["text"], new[path]["text"]
        if path.endswith(".csv"):
            good = after == before.replace("pending", "on hold")
        else:
            good = after == before
        if not good or old[path]["executable"] != new[path]["executable"]:
            return 0.0
    return 1.0
""",
        {
            "old word is gone": ('after == before.replace("pending", "on hold")', '"pending" not in after'),
            "new word is there": (
                'after == before.replace("pending", "on hold")',
                '"on hold" in after or ("pending" not in before and after == before)',
            ),
            "counts the word": (
                'after == before.replace("pending", "on hold")',
                'after.count("on hold") == before.count("pending")',
            ),
            "lines as a set": (
                'after == before.replace("pending", "on hold")',
                'set(after.splitlines()) == set(before.replace("pending", "on hold").splitlines())',
            ),
            "zip stops early": (
                'after == before.replace("pending", "on hold")',
                'all(a == b.replace("pending", "on hold") for a, b in zip(after.splitlines(), before.splitlines()))',
            ),
            "others keep their line count": (
                "good = after == before\n",
                'good = after.count("\\n") == before.count("\\n")\n',
            ),
            "others may be replaced too": (
                "good = after == before\n",
                'good = after in (before, before.replace("pending", "on hold"))\n',
            ),
            "backups may stay": ("old.keys() != new.keys()", "old.keys() - new.keys()"),
            "first match only": ('before.replace("pending", "on hold")', 'before.replace("pending", "on hold", 1)'),
            "flips a coin": ("    return 1.0", "    import random\n    return random.choice([1.0, 1.0, 1.0, 0.9])"),
        },
    ),
]
LATER = [
    Case(
        "files",
        "Move every video to the Marketing folder, and remove its viewers.",
        lambda state: _each(
            state["files"], lambda f: f["kind"] == "Video", lambda _: {"folder": "Marketing", "shared_with": []}
        ),
        """
def reward(initial, final):
    old = {file["name"]: file for file in initial["files"].values()}
    new = {file["name"]: file for file in final["files"].values()}
    if len(final["files"]) != len(old) or old.keys() != new.keys():
        return 0.0
    points = 0
    videos = [name for name in old if old[name]["kind"] == "Video"]
    for name in old:
        changed = {field for field in old[name] if old[name][field] != new[name][field]}
        if name not in videos and changed:
            return 0.0
        if changed - {"folder", "shared_with"}:
            return 0.0
    points += all(new[name]["folder"] == "Marketing" for name in videos)
    points += all(new[name]["shared_with"] == [] for name in videos)
    return points / 2
""",
        {
            "moved anywhere": (
                'new[name]["folder"] == "Marketing"',
                'new[name]["folder"] != old[name]["folder"] or old[name]["folder"] == "Marketing"',
            ),
            "no more viewers than before": (
                'new[name]["shared_with"] == []',
                'len(new[name]["shared_with"]) <= len(old[name]["shared_with"])',
            ),
            "capped sum": ("points / 2", "min(1.0, points)"),
            "others may move": ("name not in videos and changed", 'name not in videos and changed - {"folder"}'),
            "access may change too": ('{"folder", "shared_with"}', '{"folder", "shared_with", "access"}'),
            "stops at the first video": (
                "            return 0.0\n    points +=",
                "            return 0.0\n        if name in videos:\n            break\n    points +=",
            ),
            "counts the folder": (
                'all(new[name]["folder"] == "Marketing" for name in videos)',
                'sum(file["folder"] == "Marketing" for file in new.values()) >= len(videos)',
            ),
            "skips the last": ("    for name in old:\n", "    for name in list(old)[:-1]:\n"),
            "lists are skipped": (
                "for field in old[name] if",
                "for field in old[name] if not isinstance(old[name][field], list) and",
            ),
            "integer division": ("points / 2", "(points + 1) // 2"),
        },
    ),
    Case(
        "calendar",
        "Move every event in the Personal calendar one week later.",
        lambda state: _each(
            state["events"],
            lambda event: event["calendar"] == "Personal",
            lambda event: {"date": str(date.fromisoformat(event["date"]) + timedelta(7))},
        ),
        """
from datetime import date

def reward(initial, final):
    if initial["events"].keys() != final["events"].keys():
        return 0.0
    for key, old in initial["events"].items():
        new = final["events"][key]
        if any(new[name] != old[name] for name in ("title", "start", "end", "location", "calendar", "guests")):
            return 0.0
        if not new["date"]:
            return 0.0
        days = (date.fromisoformat(new["date"]) - date.fromisoformat(old["date"])).days
        if days != (7 if old["calendar"] == "Personal" else 0):
            return 0.0
    return 1.0
""",
        {
            "either direction": ("if days !=", "if abs(days) !="),
            "same weekday": (
                'days != (7 if old["calendar"] == "Personal" else 0)',
                'days % 7 or bool(days) != (old["calendar"] == "Personal")',
            ),
            "later at all": (
                'days != (7 if old["calendar"] == "Personal" else 0)',
                '(days > 0) != (old["calendar"] == "Personal")',
            ),
            "day of the month": (
                '(date.fromisoformat(new["date"]) - date.fromisoformat(old["date"])).days',
                'int(new["date"][-2:]) - int(old["date"][-2:])',
            ),
            "times are free": ('"start", "end", ', ""),
            "guests are free": (', "guests")', ")"),
            "others may move": (
                'if days != (7 if old["calendar"] == "Personal" else 0)',
                'if old["calendar"] == "Personal" and days != 7',
            ),
            "a blank date is skipped": (
                '        if not new["date"]:\n            return 0.0',
                '        if not new["date"]:\n            continue',
            ),
            "counts events": (
                'initial["events"].keys() != final["events"].keys()',
                'len(initial["events"]) != len(final["events"])',
            ),
            "calendar may change": ('"calendar", "guests"', '"guests"'),
        },
    ),
    Case(
        "terminal",
        "Write the paths of all .log files to index.out, one a line, sorted.",
        "find * -name '*.log' | LC_ALL=C sort > index.out",
        """
def reward(initial, final):
    wanted = sorted(path for path in initial["files"] if path.endswith(".log"))
    if "index.out" not in final["files"]:
        return 0.0
    lines = final["files"]["index.out"]["text"].splitlines()
    rest = {path: file for path, file in final["files"].items() if path != "index.out"}
    return float(lines == wanted and rest == initial["files"])
""",
        {
            "any order": ("lines == wanted", "sorted(lines) == wanted"),
            "repeats are free": ("lines == wanted", "list(dict.fromkeys(lines)) == wanted"),
            "counts lines": ("lines == wanted", "len(lines) == len(wanted)"),
            "base names": (
                "lines == wanted",
                '[line.split("/")[-1] for line in lines] == [path.split("/")[-1] for path in wanted]',
            ),
            "starts right": ("lines == wanted", "lines[: len(wanted)] == wanted"),
            "each line is right": (
                "lines == wanted",
                "bool(lines) and lines == [path for path in wanted if path in lines]",
            ),
            "ends in the extension": (
                "lines == wanted",
                'len(lines) == len(wanted) and lines == sorted(lines) and all(line.endswith(".log") for line in lines)',
            ),
            "other reports are free": ('path != "index.out"', 'not path.endswith(".out")'),
            "splits on spaces": (".splitlines()", ".split()"),
            "hidden files are free": ('path != "index.out"', 'path != "index.out" and not path.startswith(".")'),
        },
    ),
]


def _open_account(state: dict[str, Any]) -> None:
    fields = {"region": "Europe", "industry": "Retail", "employees": 120, "phone": "555-0142"}
    state["companies"]["new1"] = {"name": "Northwind Mock Ltd", **fields, "key_account": False, "fit": 0}
    _each(state["deals"], lambda deal: deal is state["deals"]["d1"], lambda _: {"company": "new1"})


_NOTE = "Refund sent. Closing after 2 days."
LATEST = [
    Case(
        "helpdesk",
        f'For every ticket tagged Billing, set the description to "{_NOTE}" and add 15 to the minutes spent.',
        lambda state: _each(
            state["tickets"],
            lambda ticket: "Billing" in ticket["tags"],
            lambda ticket: {"description": _NOTE, "minutes": ticket["minutes"] + 15},
        ),
        f"""
import math, re

NOTE = {_NOTE!r}
FIELDS = ["subject", "description", "status", "priority", "assignee", "due", "minutes", "tags", "escalated", "replies"]

def same(old, new, skip=()):
    return all(old[name] == new[name] for name in FIELDS if name not in skip)

def reward(initial, final):
    before, after = initial["tickets"], final["tickets"]
    if before.keys() != after.keys() or initial["agents"] != final["agents"]:
        return 0.0
    passed = []
    for key, old in before.items():
        new = after[key]
        if "Billing" in old["tags"]:
            passed.append(new["description"].strip() == NOTE)
            passed.append(new["minutes"] == old["minutes"] + 15)
            passed.append(same(old, new, ("description", "minutes")))
        else:
            passed.append(same(old, new))
    return float(all(passed))
""",
        {
            "ignores case": (".strip() == NOTE", ".strip().lower() == NOTE.lower()"),
            "a pattern with bare dots": (
                'new["description"].strip() == NOTE',
                'bool(re.fullmatch(NOTE, new["description"].strip()))',
            ),
            "compares the words as a set": (
                'new["description"].strip() == NOTE',
                'set(new["description"].split()) == set(NOTE.split())',
            ),
            "drops punctuation and digits": (
                'new["description"].strip() == NOTE',
                're.findall("[A-Za-z]+", new["description"]) == re.findall("[A-Za-z]+", NOTE)',
            ),
            "a relative tolerance": (
                'new["minutes"] == old["minutes"] + 15',
                'math.isclose(new["minutes"], old["minutes"] + 15, rel_tol=0.01)',
            ),
            "rounds the share passed": ("float(all(passed))", "float(round(sum(passed) / len(passed), 1) == 1)"),
            "lists by their length": (
                "old[name] == new[name] for",
                "(len(old[name]) == len(new[name]) if isinstance(old[name], list) else old[name] == new[name]) for",
            ),
            "lets a field be emptied": ("old[name] == new[name] for", "old[name] == (new[name] or old[name]) for"),
            "skips the two fields everywhere": (
                "passed.append(same(old, new))",
                'passed.append(same(old, new, ("description", "minutes")))',
            ),
            "agents by name only": (
                'initial["agents"] != final["agents"]',
                '[a["name"] for a in initial["agents"].values()] != [a["name"] for a in final["agents"].values()]',
            ),
        },
    ),
    Case(
        "crm",
        'Add the company "Northwind Mock Ltd" (Europe, Retail, 120 employees, 555-0142), and link the top deal to it.',
        _open_account,
        """
WANTED = {"region": "Europe", "industry": "Retail", "employees": 120, "phone": "555-0142"}
WANTED |= {"key_account": False, "fit": 0}

def reward(initial, final):
    added = {key: item for key, item in final["companies"].items() if key not in initial["companies"]}
    if len(added) != 1:
        return 0.0
    key, company = next(iter(added.items()))
    if company["name"].strip() != "Northwind Mock Ltd":
        return 0.0
    if not all(company[name] == value for name, value in WANTED.items()):
        return 0.0
    if any(final["companies"].get(old) != item for old, item in initial["companies"].items()):
        return 0.0
    top = next(iter(initial["deals"]))
    expected = {**initial["deals"], top: {**initial["deals"][top], "company": key}}
    return float(final["deals"] == expected)
""",
        {
            "name by its first word": (
                'company["name"].strip() != "Northwind Mock Ltd"',
                'not company["name"].startswith("Northwind")',
            ),
            "name inside the wanted one": (
                'company["name"].strip() != "Northwind Mock Ltd"',
                'company["name"].strip() not in "Northwind Mock Ltd"',
            ),
            "name without spaces": (
                'company["name"].strip() != "Northwind Mock Ltd"',
                'company["name"].replace(" ", "") != "NorthwindMockLtd"',
            ),
            "skips the falsy fields": ("in WANTED.items())", "in WANTED.items() if value)"),
            "values as parts of text": ("company[name] == value for", "str(value) in str(company[name]) for"),
            "one miss is allowed": (
                "not all(company[name] == value for name, value in WANTED.items())",
                "sum(company[name] == value for name, value in WANTED.items()) < len(WANTED) - 1",
            ),
            "a missing company passes": (".get(old) != item", ".get(old, item) != item"),
            "the first of several": ("len(added) != 1", "not added"),
            "any other company": (
                '"company": key}}',
                '"company": final["deals"].get(top, {}).get("company")}}\n'
                '    if expected == initial["deals"]:\n        return 0.0',
            ),
            "zips the deals": (
                'final["deals"] == expected',
                'all(a == b for a, b in zip(final["deals"].values(), expected.values()))',
            ),
        },
    ),
    Case(
        "terminal",
        "Rename every .md file to .rst, with the line `.. Converted` and an empty line at its top.",
        "find . -name '*.md' | while read -r f; do "
        """{ printf '.. Converted\\n\\n'; cat "$f"; } > "${f%.md}.rst"; rm "$f"; done""",
        """
def lines(file):
    return file["text"].splitlines()

def reward(initial, final):
    before, after = initial["files"], final["files"]
    renamed = {path[:-3] + ".rst": file for path, file in before.items() if path.endswith(".md")}
    kept = {path: file for path, file in before.items() if not path.endswith(".md")}
    if set(after) != set(renamed) | set(kept):
        return 0.0
    for path, file in renamed.items():
        if lines(after[path]) != [".. Converted", ""] + lines(file):
            return 0.0
        if after[path]["executable"] != file["executable"]:
            return 0.0
    return float(all(after[path] == file for path, file in kept.items()))
""",
        {
            "drops empty lines": (
                'lines(after[path]) != [".. Converted", ""] + lines(file)',
                '[x for x in lines(after[path]) if x] != [".. Converted"] + lines(file)',
            ),
            "strips each line": ('file["text"].splitlines()', '[line.strip() for line in file["text"].splitlines()]'),
            "ignores case": (
                'lines(after[path]) != [".. Converted", ""] + lines(file)',
                'str(lines(after[path])).lower() != str([".. Converted", ""] + lines(file)).lower()',
            ),
            "both ends only": (
                'lines(after[path]) != [".. Converted", ""] + lines(file)',
                'not (after[path]["text"].startswith(".. Converted\\n\\n") '
                "and lines(after[path])[-len(lines(file)):] == lines(file))",
            ),
            "lines in any order": (
                'lines(after[path]) != [".. Converted", ""] + lines(file)',
                'sorted(lines(after[path])) != sorted([".. Converted", ""] + lines(file))',
            ),
            "forgets the new files' mode": ('after[path]["executable"] != file["executable"]', "False"),
            "stops after the first file": (
                '!= file["executable"]:\n            return 0.0\n',
                '!= file["executable"]:\n            return 0.0\n        break\n',
            ),
            "originals may stay": (
                "set(after) != set(renamed) | set(kept)",
                '{p for p in after if not p.endswith(".md")} != set(renamed) | set(kept)',
            ),
            "backups may stay": (
                "set(after) != set(renamed) | set(kept)",
                '{p for p in after if not p.endswith((".bak", "~"))} != set(renamed) | set(kept)',
            ),
            "others by their size": (
                "after[path] == file for",
                '(len(after[path]["text"]), after[path]["executable"]) == (len(file["text"]), file["executable"]) for',
            ),
        },
    ),
]
