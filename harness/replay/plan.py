"""A first pass over the input, which asks no model: how much would be sent, and exactly what."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agentlint.base.text import estimate_tokens
from agentlint.harness.replay.context import messages_of
from agentlint.harness.replay.model_calls import tokens_of
from agentlint.harness.replay.prepared_turn import PreparedTurn
from agentlint.harness.replay.sampling import InputCounts, SampledTurn, Source, sample_turns
from agentlint.harness.replay.setup import ReplaySetup
from agentlint.harness.replay.simulator.examples import ExampleCall, ExampleCollector
from agentlint.plugin.model import Message
from agentlint.plugin.run import Step


@dataclass
class ReplayPlan:
    """One input, how it is to be replayed, and how much that will send."""

    source: Source
    setup: ReplaySetup
    counts: InputCounts = field(default_factory=InputCounts)
    conversations: int = 0
    turns: int = 0
    first_tokens: int = 0  # in each arm's first request of each turn
    whole_tokens: int = 0  # read by the arms, were every turn to take as many steps as the logged one
    hidden: Counter[str] = field(default_factory=Counter)  # known only if the requests were shown
    examples: tuple[ExampleCall, ...] = ()


def make_plan(source: Source, setup: ReplaySetup, show: Callable[[dict[str, Any]], object] | None = None) -> ReplayPlan:
    """Reads the input once. `show` is given all the logged text that any model could be sent, as it would be sent."""
    plan, collection, last_run = ReplayPlan(source, setup), ExampleCollector(setup.name_models), None
    for chosen in sample_turns(source, setup.sampling, plan.counts):
        plan.turns += 1
        if chosen.run is not last_run:
            plan.conversations += 1
            if setup.arms and (setup.sampling.unit == "turn" or setup.realism):
                collection.take(chosen.run)
        if show:
            prepared = PreparedTurn(chosen, setup)
            sizes = _show(chosen, prepared, setup, show)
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
    logged = sum(map(_tokens, run.steps[: chosen.span.start])) + (len(str(run.tools)) // 4 if run.tools else 0)
    sizes = []
    for arm in setup.arms.values():
        guidance = arm.guidance or setup.logged_guidance
        sizes.append(logged + estimate_tokens((guidance.text if guidance else "") + (arm.system_prompt or "")))
    return sizes


def _tokens(step: Step) -> int:
    arguments = str(step.action.arguments) if step.action else ""
    return estimate_tokens(step.text + arguments + (step.observation.text if step.observation else ""))


def _show(
    chosen: SampledTurn, prepared: PreparedTurn, setup: ReplaySetup, show: Callable[[dict[str, Any]], object]
) -> list[int]:
    sent = {name: messages_of(prepared.before(arm), fenced=prepared.is_fenced) for name, arm in setup.arms.items()}
    show(
        {
            "turn": chosen.label,
            "requests": {
                name: {"model": arm.model.name, "messages": list(map(_as_json, sent[name]))}
                for name, arm in setup.arms.items()
            },
            "tools": [tool.as_function() for tool in prepared.tools],
            "rest_of_the_log": list(map(_as_json, messages_of(prepared.run.steps[chosen.span.start if sent else 0 :]))),
        }
    )
    return [tokens_of(messages, prepared.tools) for messages in sent.values()]


def _as_json(message: Message) -> dict[str, Any]:
    calls = [{"name": call.name, "arguments": call.arguments} for call in message.calls]
    return {"role": message.role, "content": message.text, **({"tool_calls": calls} if calls else {})}
