"""Mail: its sample data and tasks."""

from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import ADDRESSES, COLLEAGUES, ME, NOTES, PROJECTS, day, pick
from agentlint.gym_env.desktop.script import click, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_LABELS = ["Finance", "Follow up", "Projects", "Travel"]
_LETTERS = {
    "{} launch checklist": "Two items are still open before we ship. Could you look at them this week?",
    "Invoice for {}": "The invoice for last month is ready. Payment is due within 30 days.",
    "Notes from the {} review": "We agreed to keep the scope and to move the demo by one week.",
    "{} offsite travel": "Trains are booked for the morning. Tell me if you need a hotel.",
    "Feedback on the {} draft": "The opening is clear, but the second half needs more figures.",
    "{} 일정 안내": "다음 주 일정을 공유드립니다. 확인 부탁드립니다.",
}


def sample(random: Random) -> State:
    letters = [(subject.format(project), body) for subject, body in _LETTERS.items() for project in PROJECTS]
    senders = random.sample(COLLEAGUES, len(COLLEAGUES))
    # Every sender has three messages in the inbox.
    names = random.sample(senders * 3, 21) + senders[:5]
    messages = {}
    for index, (name, (subject, body)) in enumerate(zip(names, random.sample(letters, len(names)), strict=True)):
        messages[f"m{index + 1}"] = {
            "name": name,
            "from": ADDRESSES[name],
            "to": [ADDRESSES[ME]],
            "cc": [],
            "subject": subject,
            "body": f"Hi Alex,\n\n{body}\n\nReference: {random.randrange(10_000, 100_000)}\n\n{name}",
            "date": f"{day(-1 - index // 2)}T{16 - 5 * (index % 2)}:{random.randrange(10, 60)}",
            "folder": "Inbox" if index < 21 else "Archive" if index < 24 else "Trash",
            "read": random.random() < 0.6,
            "starred": index % 7 == 3,
            "labels": random.sample(_LABELS, random.random() < 0.3),
        }
    return {"me": ME, "address": ADDRESSES[ME], "now": f"{day(0)}T09:30", "labels": [*_LABELS], "messages": messages}


def _task(instruction: str, state: State, solution: list[Action], **goal: Any) -> Task:
    # Opening a message to look at it does no harm.
    return Task(instruction, MockApp("mail"), state, Goal(**goal, ignore=["messages.*.read"]), solution)


def _in_inbox(random: Random, state: State) -> tuple[str, Any]:
    return pick(random, state["messages"], lambda mail: mail["folder"] == "Inbox" and not mail["starred"])


def _sent(to: str, subject: str, body: Any) -> list[tuple[str, dict[str, Any]]]:
    return [
        (
            "messages",
            {"folder": "Sent", "to": [to], "cc": [], "subject": subject, "body": body, "starred": False, "labels": []},
        )
    ]


def _compose(to: str, subject: str, body: str) -> list[Action]:
    return [click("Compose"), write(f"{to}\t\t{subject}\t{body}"), click("Send")]


def star(random: Random) -> Task:
    state = sample(random)
    key, mail = _in_inbox(random, state)
    solution = [click("Star", near=mail["subject"])]
    return _task(f'Star the message "{mail["subject"]}".', state, solution, changes={f"messages.{key}.starred": True})


def archive_from_sender(random: Random) -> Task:
    state, name = sample(random), random.choice(COLLEAGUES)
    theirs = {key: mail for key, mail in state["messages"].items() if (mail["name"], mail["folder"]) == (name, "Inbox")}
    solution = [*(click("Select", near=mail["subject"]) for mail in theirs.values()), click("Archive", near="Delete")]
    changes = {f"messages.{key}.folder": "Archive" for key in theirs}
    return _task(f"Archive every message from {name} that is in the inbox.", state, solution, changes=changes)


def label(random: Random) -> Task:
    state = sample(random)
    key, mail = _in_inbox(random, state)
    name = random.choice([name for name in _LABELS if name not in mail["labels"]])
    solution = [click(mail["subject"]), click("Label as"), click(name)]
    changes = {f"messages.{key}.labels": sorted([*mail["labels"], name])}
    return _task(f'Add the label "{name}" to the message "{mail["subject"]}".', state, solution, changes=changes)


def restore(random: Random) -> Task:
    state = sample(random)
    key, mail = pick(random, state["messages"], lambda mail: mail["folder"] == "Trash")
    instruction = f'The message "{mail["subject"]}" was deleted by mistake. Move it back to the inbox.'
    solution = [click("Trash"), click(mail["subject"]), click("Move to Inbox")]
    return _task(instruction, state, solution, changes={f"messages.{key}.folder": "Inbox"})


def send(random: Random) -> Task:
    state, to = sample(random), ADDRESSES[random.choice(COLLEAGUES)]
    subject, body = f"{random.choice(PROJECTS)} update", random.choice(NOTES)
    instruction = f'Send an email to {to} with the subject "{subject}" and the message "{body}"'
    return _task(instruction, state, _compose(to, subject, body), adds=_sent(to, subject, body))


def reply(random: Random) -> Task:
    state, body = sample(random), random.choice(NOTES)
    _, mail = _in_inbox(random, state)
    solution = [click(mail["subject"]), click("Reply"), write(body), click("Send")]
    adds = _sent(mail["from"], f"Re: {mail['subject']}", body)
    return _task(f'Reply to "{mail["subject"]}" with the message "{body}"', state, solution, adds=adds)


def pass_on_reference(random: Random) -> Task:
    state, to = sample(random), ADDRESSES[random.choice(COLLEAGUES)]
    _, mail = _in_inbox(random, state)
    number = mail["body"].partition("Reference: ")[2].split()[0]
    instruction = (
        f'Find the reference number in the message "{mail["subject"]}". '
        f'Email it to {to} with the subject "Reference" and only the number as the message.'
    )
    solution = [click(mail["subject"]), *_compose(to, "Reference", number)]
    return _task(instruction, state, solution, adds=_sent(to, "Reference", number))


TEMPLATES = (star, archive_from_sender, label, restore, send, reply, pass_on_reference)
