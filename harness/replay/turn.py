"""A turn: all that an agent did in answer to one message. It is what classifiers read, and what rates count."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.commands.shell import parse
from agentlint.runs.logs.user_turns import NOTICE

Unit = Literal["turn", "reply"]
FINISHING_TOOLS = frozenset({"attempt_completion", "final_answer", "finish", "submit", "task_complete"})
ASKS = re.compile(r"\s*<(?:command-|teammate-message)")
REFUSAL = "To tell you how to proceed, the user said:"
SUBMITS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")


@dataclass(frozen=True, slots=True)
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

    @property
    def request(self) -> str:
        """All that the agent was asked: by the user, their commands and a leading agent, and in approved plans."""
        asked, follows_a_command = [], False
        for step in (*self.before, *self.steps):
            if step.role == "user" or (step.role == "system" and (follows_a_command or ASKS.match(step.text))):
                asked.append(step.text)
            elif step.action and step.observation and step.observation.is_error:
                asked.append(step.observation.text.partition(REFUSAL)[2])
            elif step.action and step.observation and step.action.tool == "ExitPlanMode":
                asked.append(str(step.action.arguments.get("plan", "")))
            follows_a_command = step.text.startswith("<command-message>")
        return "\n".join(filter(None, asked))

    @property
    def actions(self) -> list[Action]:
        return [step.action for step in self.steps if step.action]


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


def ends_the_turn(step: Step) -> bool:
    action = step.action
    if not action:
        return not step.observation
    if action.command and any(marker in action.command for marker in SUBMITS):
        return any(command.words[0] == "echo" and command.words[-1] in SUBMITS for command in parse(action.command))
    return action.tool.lower() in FINISHING_TOOLS
