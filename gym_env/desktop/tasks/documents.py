"""Documents: its sample data and tasks."""

from dataclasses import dataclass
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import ADDRESSES, COLLEAGUES, ME, NOTES, PROJECTS, day, phrases, pick
from agentlint.gym_env.desktop.script import click, press, replace, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_FOLDERS = ["Plans", "Meetings", "Reports"]
_TITLES = ["{} proposal", "{} kickoff notes", "{} quarterly report", "{} risk list"]
_VENDORS = ["Sampleworks", "Mockford", "Placeholdings", "Fixturely"]
_SENTENCES = {
    "deadline": "The deadline for the first release is the end of May.",
    "budget": "We expect the budget to stay within the agreed range.",
    "prototype": "A working prototype goes to five customers next month.",
    "training": "Each team gets two days of training before the switch.",
}


def sample(random: Random) -> State:
    documents = {}
    for index, title in enumerate(phrases(random, _TITLES, 11)):
        vendor = random.choice(_VENDORS)
        documents[f"d{index + 1}"] = {
            "title": title,
            "owner": random.choice([ME, *COLLEAGUES]),
            "modified": day(-1 - 3 * index),
            "folder": random.choice(_FOLDERS),
            "shared": {},
            "body": [
                f"# {title}",
                f"{vendor} supplies the hardware, and our contract with {vendor} runs for two years.",
                "## Details",
                *random.sample(list(_SENTENCES.values()), len(_SENTENCES)),
                "Next steps",
                f"Ask {vendor} for a delivery date.",
            ],
        }
    return {"me": ME, "today": day(0), "folders": [*_FOLDERS], "documents": documents}


class _Subject:
    """One document of a fresh sample."""

    def __init__(self, random: Random) -> None:
        self.state = sample(random)
        self.key, self.document = pick(random, self.state["documents"])
        self.title, self.body = self.document["title"], self.document["body"]

    def task(self, instruction: str, solution: list[Action], **changes: Any) -> Task:
        goal = Goal({f"documents.{self.key}": changes})
        return Task(instruction, MockApp("documents"), self.state, goal, solution)

    def edit(self, request: str, solution: list[Action], old: str, new: str) -> Task:
        body = [line.replace(old, new) for line in self.body]
        return self.task(f'In "{self.title}", {request}', [click(self.title), *solution], body=body)


@dataclass(frozen=True)
class _Appended:
    """A test for a body with one more paragraph. People often leave a blank line before it."""

    body: list[str]
    text: str

    def __call__(self, found: list[str]) -> bool:
        return [line.strip() for line in found] in ([*self.body, self.text], [*self.body, "", self.text])


def rename(random: Random) -> Task:
    subject = _Subject(random)
    title = f"{subject.title} ({random.choice(['final', 'v2', '최종'])})"
    solution = [click("Rename", near=subject.title), write(f"{title}\n")]
    return subject.task(f'Rename the document "{subject.title}" to "{title}".', solution, title=title)


def share(random: Random) -> Task:
    subject = _Subject(random)
    address, role = ADDRESSES[random.choice(COLLEAGUES)], random.choice(["Commenter", "Editor"])
    solution = [click(subject.title), click("Share"), write(address), click("Role"), click(role), click("Save")]
    return subject.task(f'Share "{subject.title}" with {address} in the role {role}.', solution, shared={address: role})


def append_paragraph(random: Random) -> Task:
    subject, text = _Subject(random), random.choice(NOTES)
    solution = [click(subject.title), click(subject.body[-1]), press("ctrl+end"), write(f"\n{text}")]
    instruction = f'At the end of "{subject.title}", add the new paragraph "{text}"'
    return subject.task(instruction, solution, body=_Appended(subject.body, text))


def bold_word(random: Random) -> Task:
    subject, word = _Subject(random), random.choice(list(_SENTENCES))
    return subject.edit(f'make the word "{word}" bold.', [click(word, count=2), click("Bold")], word, f"**{word}**")


def make_heading(random: Random) -> Task:
    solution = [click("Next steps"), click("Style"), click("Heading")]
    return _Subject(random).edit(
        'give the line "Next steps" the style Heading.', solution, "Next steps", "## Next steps"
    )


def replace_name(random: Random) -> Task:
    subject = _Subject(random)
    old = subject.body[1].split()[0]
    new = random.choice([vendor for vendor in _VENDORS if vendor != old])
    solution = [click("Find and replace"), write(f"{old}\t{new}"), click("Replace all")]
    return subject.edit(f'replace every "{old}" with "{new}".', solution, old, new)


def create(random: Random) -> Task:
    state, title, text = sample(random), f"{random.choice(PROJECTS)} ideas", random.choice(NOTES)
    solution = [click("New document"), *replace("Document title", f"{title}\n{text}")]
    goal = Goal(adds=[("documents", {"title": title, "body": [text], "shared": None})])
    instruction = f'Create a document named "{title}" whose only text is "{text}"'
    return Task(instruction, MockApp("documents"), state, goal, solution)


TEMPLATES = (rename, share, append_paragraph, bold_word, make_heading, replace_name, create)
