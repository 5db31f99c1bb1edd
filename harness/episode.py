"""The agent loop: ask the model, act, record, check the limits, and ask again.

`drive` is the loop. `Episode` is its state, and a trainer that writes the replies itself uses that directly.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from agentlint.gym_env.errors import InvalidAction
from agentlint.gym_env.recording import outcome_of
from agentlint.harness.scene import Ending, Result, Scene
from agentlint.harness.workbench import EDIT_TOOL, about_shell, edit_for, terminal_of
from agentlint.plugin.controls import Controls
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ContextOverflow, Message, Model, ModelError, ModelUnavailable, Reply, Tool, ToolCall
from agentlint.plugin.models import open_model
from agentlint.plugin.run import Action, Observation, Outcome, Run, Step

# Takes the context and gives the same list, or a shorter one to go on with.
Condense = Callable[[list[Message]], list[Message]]
MAX_WASTED_TURNS = 3
COMPLAINTS = {
    "cut_off": "Your reply was cut off at the length limit, so nothing was done. Reply more briefly.",
    "empty": "Your reply was empty. Act, or say that you have finished.",
}
NOT_DONE = "Not done, because an earlier action in this turn failed."
SKILL_TOOL = Tool(
    "skill",
    "Read a skill's instructions.",
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
)


def drive(model: Model, scene: Scene) -> Result:
    """Have `model` work on the scene's task until it finishes or reaches a limit."""
    episode: Episode = Episode(scene, _condenser_for(scene, lambda reply: episode.charge(reply)), is_equipped=True)
    while not episode.result:
        try:
            reply = model.reply(episode.messages, episode.tools, seed=scene.seed)
        except ContextOverflow:
            episode.stop("context")
        except ModelError as error:
            if spoils_every_run(error, episode.turns):
                raise
            episode.abandon(str(error))
        else:
            episode.advance(reply)
            if scene.on_progress:
                scene.on_progress(episode.run_so_far())
    return episode.result


class Episode:
    """One conversation between a model and an environment.

    While `result` is None, give a model `messages` and `tools`, and pass its reply to `advance`.
    `messages` only grows, unless the condenser replaces it. The run keeps every step either way.

    In a terminal, one that `is_equipped` tells the model of its surroundings, and offers it the edit tool.
    """

    def __init__(self, scene: Scene, condenser: Condense | None = None, *, is_equipped: bool = False) -> None:
        self._scene, self._condenser = scene, condenser
        self._controls: Controls = scene.env.get_wrapper_attr("controls")
        self._hooks = scene.plugins.manager.hook
        # In a workspace, a skill is a file that the agent can read for itself.
        self._skills = {} if scene.env.has_wrapper_attr("workspace") else {s.name: s for s in scene.briefing.skills}
        self.tools: Sequence[Tool] = (*self._controls.tools, *([SKILL_TOOL] if self._skills else []))
        spec, surroundings = scene.agent.model, ""
        # Local weights keep the prompt that `train` gives them, and text commands are plainest with one tool.
        self._terminal = terminal_of(scene) if is_equipped and not (spec and spec.provider == "hf") else None
        if self._terminal:
            surroundings = about_shell(self._terminal, scene)
            self.tools = self.tools if spec and spec.text_commands else (*self.tools, EDIT_TOOL)
        parts = (self._controls.briefing, surroundings, scene.briefing.as_prompt(not self._skills))
        system = "\n\n".join(filter(None, parts))
        opening = self._controls.seen(scene.observation, scene.info)
        task = "\n\n".join(filter(None, (scene.observation["instruction"], opening.text)))
        self.messages = [Message("system", system), Message("user", task, _images(opening))]
        self.result: Result | None = None
        self._steps = [Step("system", system), Step("user", task, observation=opening if opening.screenshot else None)]
        self.turns = self._wasted = self._read = self._cached = self._written = 0
        self._started = time.monotonic()

    def advance(self, reply: Reply) -> None:
        """Take one turn: act on the reply, record what happened, check the limits, and condense the context."""
        if self.result:  # a second try must not replace the score
            return
        self.turns += 1
        self.charge(reply)
        self.messages.append(reply.message)
        acted = self._act(reply)
        self._wasted = 0 if acted else self._wasted + 1
        if not self.result and (limit := self._limit_reached()):
            self.stop(limit)
        if not self.result and self._condenser:
            self.messages = self._condenser(self.messages)

    def charge(self, reply: Reply) -> None:
        """Count a reply's tokens against this run."""
        self._read += reply.input_tokens
        self._cached += reply.cached_tokens or 0
        self._written += reply.output_tokens

    def _act(self, reply: Reply) -> bool:
        """Make the reply's tool calls, or else take it as the last word. True if any call was carried out."""
        text, calls = reply.message.text, reply.message.calls
        if reply.stop != "done" or not calls:
            self._record(Step("agent", text))
            if reply.stop in COMPLAINTS:
                self._complain(COMPLAINTS[reply.stop], calls)
            else:
                self.stop("refused" if reply.stop == "refused" else "finished", text)
            return False
        acted = False
        for index, call in enumerate(calls):
            # Computer actions in one turn are planned as a sequence.
            if index and call.dialect and self.messages[-1].is_error:
                self.messages.append(Message("tool", call_id=call.id, is_error=True, warning=NOT_DONE))
            elif not self.result:
                acted |= self._answer(call, "" if index else text)
        return acted

    def _complain(self, complaint: str, calls: Sequence[ToolCall]) -> None:
        self._record(Step("system", complaint))
        # Providers reject a conversation in which a call has no answer.
        answers = [Message("tool", call_id=call.id, is_error=True, warning=complaint) for call in calls]
        self.messages += answers or [Message("user", warning=complaint)]

    def _answer(self, call: ToolCall, text: str) -> bool:
        """Carry out one call. False if it was refused."""
        try:
            seen = self._carry_out(call, text)
        except InvalidAction as refusal:
            observation = Observation(str(refusal), is_error=True)
            self._record(Step("agent", text, Action(call.name, call.arguments), observation))
            self.messages.append(Message("tool", call_id=call.id, is_error=True, warning=str(refusal)))
            return False
        status = f"[exit status {seen.exit_code}]" if seen.exit_code else ""
        shown = "\n".join(filter(None, (seen.text.rstrip("\n"), status)))
        self.messages.append(Message("tool", shown, _images(seen), call_id=call.id, is_error=seen.is_error))
        return True

    def _carry_out(self, call: ToolCall, text: str) -> Observation:
        names = [tool.name for tool in self.tools]
        if call.problem or call.name not in names:
            raise InvalidAction(call.problem or f"There is no tool {call.name!r}. The tools: {', '.join(names)}.")
        if self._skills and call.name == SKILL_TOOL.name:
            if not (skill := self._skills.get(str(call.arguments.get("name")))):
                raise InvalidAction(f"The skills are: {', '.join(self._skills)}.")
            self._record(Step("agent", text, Action(call.name, call.arguments), seen := Observation(skill.text)))
            return seen
        if self._terminal and call.name == EDIT_TOOL.name:
            actions = [edit_for(call, self._terminal.directory)]
        else:
            actions = [(action, self._controls.recorded(action)) for action in self._controls.actions(call)]
        for _, recorded in actions:
            if veto := self._hooks.agentlint_before_action(action=recorded):
                raise InvalidAction(f"That was not allowed: {veto}")
        seen = Observation()
        for action, recorded in actions:
            observation, reward, terminated, truncated, info = self._scene.env.step(action)
            seen = self._controls.seen(observation, info)
            self._record(Step("agent", text, recorded, seen))
            text = ""
            if terminated or truncated:
                self._end("finished" if terminated else "steps", float(reward), terminated, info)
            if self.result or seen.is_error:
                break
        return seen

    def _record(self, step: Step) -> None:
        self._steps.append(step)
        self._hooks.agentlint_after_step(step=step)

    def _limit_reached(self) -> Ending | None:
        limits = self._scene.limits
        used: dict[Ending, tuple[float, float | None]] = {
            "steps": (self.turns, limits.steps),
            "tokens": (self._read + self._written, limits.tokens),
            "seconds": (time.monotonic() - self._started, limits.seconds),
            "stuck": (self._wasted, MAX_WASTED_TURNS),
        }
        return next((name for name, (amount, limit) in used.items() if limit is not None and amount >= limit), None)

    def stop(self, ending: Ending, answer: str = "") -> None:
        """Have the work so far scored."""
        if self.result:
            return
        _, reward, terminated, _, info = self._scene.env.step(self._controls.finish(answer))
        self._end(ending, float(reward), terminated, info)

    def abandon(self, fault: str) -> None:
        """End with no score, through no fault of the agent's."""
        self._settle(Outcome("unknown", fault), 0.0, "fault", fault)

    def _end(self, ending: Ending, reward: float, terminated: bool, info: Mapping[str, Any]) -> None:
        outcome, fault = outcome_of(reward, terminated, info), info["fault"]
        self._settle(outcome, reward, "fault" if fault else ending, fault, str(info.get("rubric") or ""))

    def _settle(self, outcome: Outcome, reward: float, ending: Ending, fault: str, rubric: str = "") -> None:
        run = replace(self.run_so_far(), outcome=outcome)
        seconds = time.monotonic() - self._started
        self.result = Result(run, reward, ending, fault, self.turns, seconds, rubric, cached_tokens=self._cached)

    def run_so_far(self) -> Run:
        tools = tuple(tool.as_function() for tool in self.tools)
        spent: dict[str, Any] = {"input_tokens": self._read, "output_tokens": self._written}
        return replace(self._scene.blank, steps=tuple(self._steps), tools=tools, **spent)


def _condenser_for(scene: Scene, on_reply: Callable[[Reply], None]) -> Condense | None:
    if not scene.limits.condense_at:
        return None
    from agentlint.harness.condenser import Condenser

    model = kept_model(scene.agent.condense_with, scene.plugins) if scene.agent.condense_with else None
    return Condenser(scene.limits.condense_at, model, on_reply=on_reply)


def spoils_every_run(error: ModelError, turns: int) -> bool:
    """Whether every other run would fail alike, as after a rejected first request. Later, there is work to keep."""
    return not (turns or isinstance(error, ModelUnavailable))


def _images(seen: Observation) -> tuple[bytes, ...]:
    return (seen.screenshot,) if seen.screenshot else ()


def work(scene: Scene) -> Result:
    """The agent that `--agent loop` names: `drive`, with the scene's model."""
    if not scene.agent.model:
        raise AgentlintError("the agent loop needs a model: name one with --model PROVIDER:MODEL")
    return drive(kept_model(scene.agent.model, scene.plugins), scene)


# A worker keeps its connection, or its weights, from one run to the next.
kept_model = lru_cache(maxsize=2)(open_model)
