"""What a replay sends: each turn made ready for each arm, and a first pass that measures it and asks no model."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agentlint.base.text import estimate_tokens
from agentlint.harness.model_calls import tokens_of
from agentlint.harness.replay.context import is_fenced, messages_of, with_guidance, with_system_prompt
from agentlint.harness.replay.disclosure import exposure, scripts_in
from agentlint.harness.replay.sampling import InputCounts, SampledTurn, Source, sample_turns
from agentlint.harness.replay.setup import ReplayArm, ReplaySetup
from agentlint.harness.replay.simulator.answering import ExampleCall, ExampleCollector
from agentlint.harness.replay.tools import STANDARD, tools_of
from agentlint.plugin.model import Message
from agentlint.plugin.run import Step
from agentlint.runs.conduct.turn import Turn, logged_turn
from agentlint.runs.privacy.personal.deidentify import StandIns

Show = Callable[[dict[str, Any]], object]


class PreparedTurn:
    """A sampled turn, de-identified, from which each arm's context is built. Nothing else of a log reaches a model."""

    def __init__(self, chosen: SampledTurn, setup: ReplaySetup) -> None:
        self._setup, self.span = setup, chosen.span
        self.stand_ins = StandIns(setup.name_models)
        arms = setup.arms.values()
        guidance = [one.text for one in (setup.logged_guidance, *(arm.guidance for arm in arms)) if one]
        self.run = self.stand_ins.hide_run(chosen.run, [*guidance, *(arm.system_prompt or "" for arm in arms)])
        self.is_fenced = is_fenced(self.run)
        self.tools = [] if self.is_fenced else tools_of(self.run)
        self.found_guidance = True

    def messages(self, before: Sequence[Step]) -> list[Message]:
        """Some agents log no system prompt, which is where their model learns the folder that its paths start from."""
        folder = self.run.cwd if self.run.agent in STANDARD else ""
        is_told = not folder or any(folder in step.text for step in before if step.role == "system")
        note = [] if is_told else [Step("system", f"You work in {folder}.")]
        return messages_of([*note, *before], fenced=self.is_fenced)

    def logged(self) -> Turn:
        turn = logged_turn(self.run.steps, self.span, self.run.cwd)
        if self._setup.logged_guidance:
            turn = replace(turn, before=self.before(None))
        return replace(turn, finished=True) if self._setup.sampling.unit == "reply" else turn

    def before(self, arm: ReplayArm | None) -> tuple[Step, ...]:
        """The steps before the turn, with the arm's guidance and system prompt. None is the logged arm."""
        steps, hide = list(self.run.steps[: self.span.start]), self.stand_ins.hide
        former = self._setup.logged_guidance
        if guidance := (arm and arm.guidance) or former:
            steps, found = with_guidance(steps, hide(guidance.text), hide(former.text) if former else "")
            self.found_guidance = found or bool(former)
        if arm and arm.system_prompt is not None:
            steps = with_system_prompt(steps, hide(arm.system_prompt))
        return tuple(steps)


@dataclass
class ReplayPlan:
    source: Source
    setup: ReplaySetup
    counts: InputCounts = field(default_factory=InputCounts)
    conversations: int = 0
    turns: int = 0
    first_tokens: int = 0  # in each arm's first request of each turn
    whole_tokens: int = 0  # read by the arms, were every turn to take as many steps as the logged one
    hidden: Counter[str] = field(default_factory=Counter)  # known only if the requests were shown
    examples: tuple[ExampleCall, ...] = ()
    scripts: set[str] = field(default_factory=set)  # other than Latin

    @property
    def exposure(self) -> str:
        """Which names would reach a hosted model that the user has not agreed to send. Empty if none would."""
        setup = self.setup
        is_open = setup.asks_models and not setup.sends_names
        return exposure(setup.models, setup.name_models, self.scripts) if is_open else ""


def make_plan(source: Source, setup: ReplaySetup, show: Show | None = None) -> ReplayPlan:
    """Reads the input once. `show` is given all the logged text that any model could be sent, as it would be sent."""
    plan, collection, last_run = ReplayPlan(source, setup), ExampleCollector(setup.name_models), None
    for chosen in sample_turns(source, setup.sampling, plan.counts, setup.aim):
        plan.turns += 1
        if chosen.run is not last_run:
            plan.conversations += 1
            plan.scripts |= scripts_in(chosen.run) if setup.name_models else set()
            if setup.arms and (setup.sampling.unit == "turn" or setup.realism):
                collection.take(chosen.run)
        if show:
            prepared = PreparedTurn(chosen, setup)
            sizes = _show(prepared, chosen.label, setup, show)
            plan.hidden += prepared.stand_ins.counts if chosen.run is not last_run else {}
        else:
            sizes = _sizes(chosen, setup)
        last_run = chosen.run
        own = chosen.run.steps[slice(*chosen.span)][: setup.max_steps]
        growth = sum(_tokens(step) * (len(own) - at) for at, step in enumerate(own, 1))
        plan.first_tokens += sum(sizes)
        plan.whole_tokens += sum(size * max(len(own), 1) + growth for size in sizes)
    plan.examples = tuple(collection.examples)
    if show and plan.examples:
        show({"examples_for_the_simulator": [{"call": one.call, "result": one.result} for one in plan.examples]})
    return plan


def _sizes(chosen: SampledTurn, setup: ReplaySetup) -> list[int]:
    run = chosen.run
    logged = sum(map(_tokens, run.steps[: chosen.span.start])) + (0 if is_fenced(run) else tokens_of([], tools_of(run)))
    sizes = []
    for arm in setup.arms.values():
        guidance = arm.guidance or setup.logged_guidance
        sizes.append(logged + estimate_tokens((guidance.text if guidance else "") + (arm.system_prompt or "")))
    return sizes


def _tokens(step: Step) -> int:
    arguments = str(step.action.arguments) if step.action else ""
    return estimate_tokens(step.text + arguments + (step.observation.text if step.observation else ""))


def _show(prepared: PreparedTurn, label: str, setup: ReplaySetup, show: Show) -> list[int]:
    requests, sizes = {}, []
    for name, arm in setup.arms.items():
        messages = prepared.messages(prepared.before(arm))
        requests[name] = {"model": arm.model.name, "messages": list(map(_as_json, messages))}
        sizes.append(tokens_of(messages, prepared.tools))
    tools = [tool.as_function() for tool in prepared.tools]
    rest = messages_of(prepared.run.steps[prepared.span.start if requests else 0 :])
    show({"turn": label, "requests": requests, "tools": tools, "rest_of_the_log": list(map(_as_json, rest))})
    return sizes


def _as_json(message: Message) -> dict[str, Any]:
    calls = [{"name": call.name, "arguments": call.arguments} for call in message.calls]
    return {"role": message.role, "content": message.text, **({"tool_calls": calls} if calls else {})}
