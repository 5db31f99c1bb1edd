"""Chat: its sample data and tasks."""

from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import COLLEAGUES, ME, NOTES, PROJECTS, phrases, pick
from agentlint.gym_env.desktop.script import click, hover, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_TOPICS = {
    "general": "News for everyone",
    "design": "Sketches and reviews",
    "releases": "What ships when",
    "support": "Customer questions",
}
_LINES = [
    "The {} build is green again.",
    "Who has the latest {} figures?",
    "I have uploaded the {} slides.",
    "The {} demo moves to Thursday.",
    "A customer asked about {} pricing.",
    "{} needs one more reviewer.",
    "{} 배포가 끝났습니다.",
]
_PLAIN = {"pinned": False, "reactions": None}  # a new message, with nothing more done to it


def sample(random: Random) -> State:
    channels = {name: {"name": name, "topic": topic, "direct": False} for name, topic in _TOPICS.items()}
    for index, name in enumerate(random.sample(COLLEAGUES, 4)):
        channels[f"direct{index + 1}"] = {"name": name, "topic": "", "direct": True}
    places = [*_TOPICS] * 10 + [key for key in channels if key not in _TOPICS] * 2
    messages = {}
    for index, (place, text) in enumerate(zip(places, phrases(random, _LINES, len(places)), strict=True)):
        other = channels[place]["name"] if channels[place]["direct"] else random.choice(COLLEAGUES)
        messages[f"m{index + 1}"] = {
            "channel": place,
            "thread": None,
            "author": ME if index % 5 == 2 else other,
            "time": f"{9 + index // 12:02}:{index % 12 * 5:02}",
            "order": index,
            "text": text,
            "reactions": {"👀": [other]} if random.random() < 0.15 else {},
            "pinned": False,
        }
    return {"me": ME, "now": "13:30", "channels": channels, "messages": messages}


def _task(instruction: str, state: State, solution: list[Action], **goal: Any) -> Task:
    return Task(instruction, MockApp("chat"), state, Goal(**goal), solution)


def _in_channel(random: Random, state: State, mine: bool) -> tuple[str, Any]:
    return pick(random, state["messages"], lambda line: line["channel"] in _TOPICS and (line["author"] == ME) == mine)


def _use(tool: str, message: dict[str, Any]) -> list[Action]:
    return [click(message["channel"]), hover(message["text"]), click(tool)]


def post(random: Random) -> Task:
    state, text = sample(random), random.choice(NOTES)
    key, channel = pick(random, state["channels"])
    title = channel["name"] if channel["direct"] else f"#{channel['name']}"
    solution = [click(channel["name"], near="Direct messages"), click(f"Message {title}"), write(f"{text}\n")]
    instruction = (
        f'Send "{text}" as a direct message to {title}.' if channel["direct"] else f'Post "{text}" in {title}.'
    )
    return _task(
        instruction, state, solution, adds=[("messages", {"channel": key, "thread": None, "text": text, **_PLAIN})]
    )


def react(random: Random) -> Task:
    state, emoji = sample(random), random.choice(["👍", "🎉", "✅"])
    key, message = _in_channel(random, state, mine=False)
    instruction = f'In #{message["channel"]}, react with {emoji} to "{message["text"]}"'
    solution = [*_use("Add reaction", message), click(emoji)]
    return _task(instruction, state, solution, changes={f"messages.{key}.reactions.{emoji}": [ME]})


def reply_in_thread(random: Random) -> Task:
    state, text = sample(random), random.choice(NOTES)
    key, message = _in_channel(random, state, mine=False)
    instruction = f'In #{message["channel"]}, reply in the thread of "{message["text"]}" with "{text}"'
    solution = [*_use("Reply in thread", message), click("Reply"), write(f"{text}\n")]
    return _task(instruction, state, solution, adds=[("messages", {"thread": key, "text": text, **_PLAIN})])


def edit_message(random: Random) -> Task:
    state, text = sample(random), random.choice(NOTES)
    key, message = _in_channel(random, state, mine=True)
    instruction = f'In #{message["channel"]}, edit your message "{message["text"]}" to say "{text}"'
    solution = [*_use("Edit", message), write(f"{text}\n")]
    return _task(instruction, state, solution, changes={f"messages.{key}.text": text})


def find_and_pin(random: Random) -> Task:
    state = sample(random)
    key, message = _in_channel(random, state, mine=False)
    instruction = f'Someone wrote "{message["text"]}" in one of the channels. Pin that message.'
    solution = [click("Search messages"), write(message["text"]), hover(message["text"]), click("Pin")]
    return _task(instruction, state, solution, changes={f"messages.{key}.pinned": True})


def create_channel(random: Random) -> Task:
    state, project = sample(random), random.choice(PROJECTS)
    name, topic = f"team-{project.lower()}", f"Everything about {project}"
    solution = [click("Add channel"), write(f"{name}\n"), click("Edit topic"), write(f"{topic}\n")]
    adds = [("channels", {"name": name, "topic": topic})]
    return _task(f'Create the channel #{name} and set its topic to "{topic}".', state, solution, adds=adds)


TEMPLATES = (post, react, reply_in_thread, edit_message, find_and_pin, create_channel)
