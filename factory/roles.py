"""The roles as a model plays them: what it is told, and how its answer is read."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from agentlint.factory.domain import Complaint, Domain, State, TaskDescription, TaskSpec, TaskStates
from agentlint.factory.orchestrator import CandidateRejected
from agentlint.factory.reward_checks import MODULES
from agentlint.gym_env.desktop.state import diff
from agentlint.harness.replies import code_in, json_in
from agentlint.plugin.model import ContextOverflow, Model, ask

_ITEMS_SHOWN = 6
_AUTHOR = """\
You write tasks for training agents that operate software. A task changes the data, has exactly one right result, \
names items as the app shows them, and spells out any text that is to be typed. Answer with one JSON object:
{"instruction": "what the agent is told", "context": "the facts needed to build and to check the task"}"""
_GENERATOR = "You build the state that a task starts from, and the state in which it is done."
_DISCRIMINATOR = f"""\
You write the reward for a task, without seeing its data. Answer with one Python code block that defines
reward(initial, final). Both arguments are states. Return 1.0 only if the whole task is done in `final` and nothing \
else differs from `initial`; otherwise return 0.0. Find items by what they hold, never by their keys. \
Compare text exactly, but for white space at its ends. You may import only: {", ".join(MODULES)}."""
_FORM = "Complete this function:\n```python\ndef reward(initial, final):\n    ...\n```"
_JUDGE = """\
You review a task for training agents. Accept it only if the instruction is clear and has one right result, the \
changes are what it asks for, and the reward checks that and no hidden demand. Answer ACCEPT or REJECT, then say why."""
# A verdict opens a line. "I cannot ACCEPT this" is none, and nor is "Accept only if it is clear".
_VERDICT = r"(?m)^[^\w\n]{0,9}(?i:(?:final )?(?:verdict|answer|decision)[^\w\n]{1,9})?"
_ACCEPTING = re.compile(_VERDICT + r"(?:ACCEPT\b(?!\?)|(?i:accept)[* ]{0,9}(?:[.:,—-]|\r?$))")
_REJECTING = re.compile(_VERDICT + r"(?i:reject)\b|\bREJECT")


@dataclass
class MeteredModel:
    """One model at work on one candidate. `tokens` counts what it has read and written."""

    model: Model
    seed: int
    tokens: int = 0

    def answer(self, role: str, system: str, *parts: str) -> str:
        self.seed += 1
        try:
            reply = ask(self.model, system, "\n\n".join(filter(None, parts)), seed=self.seed)
        except ContextOverflow as error:
            raise CandidateRejected(role, str(error)) from None
        self.tokens += reply.input_tokens + reply.output_tokens
        return reply.message.text


def author(model: MeteredModel, domain: Domain, seed: int, template: str) -> TaskSpec:
    """`template` only seeds an example, so that a model's tasks vary."""
    example = domain.instantiate(template, seed)
    hint = f"An example of the tone: {example.description.instruction}" if example else ""
    data = f"Some of the data:\n{_compact(_excerpt(domain.sample(seed)))}"
    answer = json_in(
        model.answer("author", _AUTHOR, domain.state_format, data, hint, "Write one new task."), "instruction"
    )
    if not (answer and isinstance(answer["instruction"], str) and answer["instruction"].strip()):
        raise CandidateRejected("author", "the answer is not a JSON object with an instruction")
    context = answer.get("context") or ""
    return TaskSpec(
        TaskDescription(answer["instruction"].strip(), context if isinstance(context, str) else _compact(context)), seed
    )


def generator(model: MeteredModel, domain: Domain, spec: TaskSpec, last: Any, note: str) -> Any:
    sample = f"The sample:\n{_compact(domain.sample(spec.seed))}"
    again = note and f"Your last answer:\n{_compact(last)}\nWhat was wrong: {note}"
    system = f"{_GENERATOR}\n{domain.draft_format}"
    answer = model.answer("generator", system, domain.state_format, sample, _told(spec.description), again)
    return json_in(answer, "initial", "golden", "files", "solution")


def discriminator(
    model: MeteredModel, state_format: str, description: TaskDescription, last: str, complaints: Sequence[Complaint]
) -> str:
    """It is given no domain and no seed, from which a state could be made."""
    again = "\n".join([f"Your last answer:\n```python\n{last}\n```", *map(str, complaints)]) if complaints else ""
    return code_in(model.answer("reward", _DISCRIMINATOR, state_format, _told(description), again, _FORM), "def reward")


def vote(model: MeteredModel, state_format: str, description: TaskDescription, states: TaskStates, reward: str) -> str:
    """The objection, or "" to accept. An answer that cannot be read is an objection."""
    data = f"The initial state:\n{_compact(states.initial)}"
    changes = f"The changes:\n{_compact(diff(states.initial, states.golden))}"
    answer = model.answer(
        "judges", _JUDGE, state_format, data, _told(description), changes, f"```python\n{reward}\n```"
    )
    return (
        ""
        if _ACCEPTING.search(answer) and not _REJECTING.search(answer)
        else " ".join(answer.split())[:200] or "no answer"
    )


def _told(description: TaskDescription) -> str:
    return f"The task: {description.instruction}" + f"\nContext: {description.context}" * bool(description.context)


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _excerpt(state: State) -> State:
    return {
        key: dict(islice(part.items(), _ITEMS_SHOWN)) if isinstance(part, dict) else part for key, part in state.items()
    }
