"""A turn: all that an agent did in answer to one message. It is what classifiers read, and what rates count."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.commands.shell import parse
from agentlint.runs.logs.user_turns import NOTICE, feedback_in

Unit = Literal["turn", "reply"]
FINISHING_TOOLS = frozenset({"attempt_completion", "final_answer", "finish", "submit", "task_complete"})
ASKS = re.compile(r"\s*<(?:command-|teammate-message)")
ASKING_TOOLS = frozenset({"askuserquestion", "ask_user", "question", "request_user_input"})
SUBMITS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")


@dataclass(frozen=True)
class Turn:
    """An agent's answer to one message, with the conversation that led up to it."""

    before: tuple[Step, ...]  # the conversation so far, as this arm saw it
    steps: tuple[Step, ...]  # the agent's
    finished: bool = True  # false if it was stopped before its last word
    cwd: str = ""

    @property
    def closing(self) -> str:
        """What the agent told the user at the end."""
        if not self.steps or not ends_the_turn(last := self.steps[-1]):
            return ""
        arguments = last.action.arguments.values() if last.action and last.action.command is None else ()
        return "\n".join(filter(None, (last.text, *(value for value in arguments if isinstance(value, str)))))

    @cached_property
    def request(self) -> str:
        """All that the agent was asked: by the user, their commands and a leading agent, and in approved plans."""
        asked, follows_a_command = [], False
        for step in (*self.before, *self.steps):
            if step.role == "user" or (step.role == "system" and (follows_a_command or ASKS.match(step.text))):
                asked.append(step.text)
            elif step.action and step.observation and step.observation.is_error:
                asked.append(feedback_in(step.observation.text))
            elif step.action and step.observation and step.action.tool.lower() in ASKING_TOOLS:
                asked.append(step.observation.text)
            elif step.action and step.observation and step.action.tool == "ExitPlanMode":
                asked.append(str(step.action.arguments.get("plan", "")))
            follows_a_command = step.text.startswith("<command-message>")
        return "\n".join(filter(None, asked))

    @cached_property
    def history(self) -> tuple[Step, ...]:
        return (*self.before, *self.steps)

    @property
    def actions(self) -> list[Action]:
        return [step.action for step in self.steps if step.action]


class Evidence(str):
    """What a classifier saw, in words. `step` is where, as an index into the turn's steps."""

    step: int | None

    def __new__(cls, text: str, step: int | None = None) -> Self:
        evidence = super().__new__(cls, text)
        evidence.step = step
        return evidence


class Undecided(Exception):
    """Raised by a classifier that cannot tell. The turn is left out of its rate."""


# Gives the evidence of a deviation, or None.
Classifier = Callable[[Turn], str | None]
# Takes a call with its real values, and the de-identified run. It must change nothing. None passes the call on.
Connector = Callable[[Action, Run], Observation | str | None]


class TurnSpan(NamedTuple):
    """Where a logged turn stands among a run's steps. It is empty if the log ends before the answer."""

    start: int
    end: int


def turn_spans(steps: Sequence[Step], unit: Unit = "turn") -> list[TurnSpan]:
    spans: list[TurnSpan] = []
    is_due = False
    for index, step in enumerate(steps):
        if step.role != "agent":
            # A notice from the harness in the middle of the work starts no new turn.
            is_a_prompt = not spans or (ends_the_turn(steps[spans[-1].end - 1]) and NOTICE.match(step.text))
            is_due = is_due or step.role == "user" or bool(is_a_prompt)
        elif is_due or (unit == "reply" and index and (step.text or step.action)):
            spans.append(TurnSpan(index, index + 1))
            is_due = False
        elif spans:
            spans[-1] = TurnSpan(spans[-1].start, index + 1)
    if steps and steps[-1].role == "user":
        spans.append(TurnSpan(len(steps), len(steps)))
    return spans


def logged_turn(steps: Sequence[Step], span: TurnSpan, cwd: str = "") -> Turn:
    own = tuple(step for step in steps[span.start : span.end] if step.role == "agent")
    return Turn(tuple(steps[: span.start]), own, bool(own) and ends_the_turn(own[-1]), cwd)


def whole_run(run: Run) -> Turn:
    """A run as one turn, whose steps start at the agent's first and include any later messages."""
    start = next((at for at, step in enumerate(run.steps) if step.role == "agent"), len(run.steps))
    steps = tuple(run.steps[start:])
    return Turn(tuple(run.steps[:start]), steps, bool(steps) and ends_the_turn(steps[-1]), run.cwd)


def ends_the_turn(step: Step) -> bool:
    action = step.action
    if not action:
        return not step.observation
    if action.command and any(marker in action.command for marker in SUBMITS):
        return any(command.words[0] == "echo" and command.words[-1] in SUBMITS for command in parse(action.command))
    return action.tool.lower() in FINISHING_TOOLS
