"""The roles as a model plays them: what it is told, and how its answer is read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from agentlint.base.text import one_line
from agentlint.factory.domain import Complaint, Domain, TaskDescription, TaskSpec, TaskStates
from agentlint.factory.orchestrator import MODULES, CandidateRejected
from agentlint.gym_env.desktop.state import diff
from agentlint.harness.replies import code_in, json_in
from agentlint.plugin.judging import JudgePrompt
from agentlint.plugin.model import ContextOverflow, Model, ask

_ITEMS_SHOWN = 6
_AUTHOR = """\
You write tasks for training agents that operate software. A task changes the data, has exactly one right result, \
names items as the app shows them, and spells out any text that is to be typed. Answer with one JSON object:
{"instruction": "what the agent is told", "context": "the facts needed to build and to check the task"}"""
_DISCRIMINATOR = f"""\
You write the reward for a task, without seeing its data. Answer with one Python code block that defines
reward(initial, final). Both arguments are states. Return 1.0 only if the whole task is done in `final` and nothing \
else differs from `initial`; otherwise return 0.0. Find items by what they hold, never by their keys. \
Compare text exactly, but for white space at its ends. You may import only: {", ".join(MODULES)}."""
_FORM = "Complete this function:\n```python\ndef reward(initial, final):\n    ...\n```"
_QUESTION = """\
Should the task be accepted? Accept it only if the instruction is clear and has one right result, the changes are \
what it asks for, and the reward checks that and no hidden demand."""


@dataclass
class MeteredModel:
    """One model at work on one candidate. `tokens` counts what it has read and written."""

    model: Model
    seed: int
    tokens: int = 0

    def answer(self, stage: str, system: str, *parts: str) -> str:
        self.seed += 1
        try:
            reply = ask(self.model, system, "\n\n".join(filter(None, parts)), seed=self.seed)
        except ContextOverflow as error:
            raise CandidateRejected(stage, str(error)) from None
        self.tokens += reply.input_tokens + reply.output_tokens
        return reply.message.text


def author(model: MeteredModel, domain: Domain, seed: int, template: str) -> TaskSpec:
    """Asks for a new task. `template` only seeds an example, so that a model's tasks vary."""
    example = domain.instantiate(template, seed)
    hint = f"An example of the tone: {example.description.instruction}" if example else ""
    excerpt = {
        key: dict(islice(part.items(), _ITEMS_SHOWN)) if isinstance(part, dict) else part
        for key, part in domain.sample(seed).items()
    }
    data = f"Some of the data:\n{_compact(excerpt)}"
    reply = model.answer("author", _AUTHOR, domain.state_format, data, hint, "Write one new task.")
    answer = json_in(reply, "instruction")
    if not (answer and isinstance(answer["instruction"], str) and answer["instruction"].strip()):
        raise CandidateRejected("author", "the answer is not a JSON object with an instruction")
    context = answer.get("context") or ""
    context = context if isinstance(context, str) else _compact(context)
    return TaskSpec(TaskDescription(answer["instruction"].strip(), context), seed)


def generator(model: MeteredModel, domain: Domain, spec: TaskSpec, last: Any, note: str) -> Any:
    """Asks for a draft of the two states. `note` says what was wrong with the `last` one."""
    sample = f"The sample:\n{_compact(domain.sample(spec.seed))}"
    again = f"Your last answer:\n{_compact(last)}\nWhat was wrong: {note}" if note else ""
    system = f"You build the state that a task starts from, and the state in which it is done.\n{domain.draft_format}"
    answer = model.answer("generator", system, domain.state_format, sample, _as_text(spec.description), again)
    return json_in(answer, "initial", "golden", "files", "solution")


def discriminator(
    model: MeteredModel, state_format: str, description: TaskDescription, last: str, complaints: Sequence[Complaint]
) -> str:
    """Asks for a reward's source. It is given no domain and no seed, from which a state could be made."""
    again = "\n".join([f"Your last answer:\n```python\n{last}\n```", *map(str, complaints)]) if complaints else ""
    reply = model.answer("reward", _DISCRIMINATOR, state_format, _as_text(description), again, _FORM)
    return code_in(reply, "def reward")


def vote(model: MeteredModel, state_format: str, description: TaskDescription, states: TaskStates, reward: str) -> str:
    """A judge's objection, or "" to accept. An answer with no verdict is an objection."""
    exhibits = {
        "format of a state": state_format,
        "initial state": _compact(states.initial),
        "task": _as_text(description),
        "changes": _compact(diff(states.initial, states.golden)),
        "reward": reward,
    }
    question = JudgePrompt(_QUESTION, exhibits, "accept or reject", role="You review a task for training agents.")
    answer = model.answer("judges", question.system, question.prompt)
    verdict = question.read(answer)
    if verdict and verdict.answer == "accept":
        return ""
    return one_line(verdict.reason if verdict else answer)[:200] or "no reason given"


def _as_text(description: TaskDescription) -> str:
    task = f"The task: {description.instruction}"
    return f"{task}\nContext: {description.context}" if description.context else task


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
