"""Parts for a Stirrup agent: an environment as its tools, the recorder as its logger, and a model as its client."""

import asyncio
import base64
import json
import sys
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

import gymnasium
import pydantic
import stirrup
from stirrup.utils.logging import AgentLoggerBase

from agentlint.harness.attempt import Attempt, set_scene
from agentlint.harness.episode import Episode
from agentlint.harness.executor import in_background
from agentlint.harness.scene import AgentSpec, Ending, Limits, Result, Scene
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ContextOverflow, Message, Model, Reply, Tool, ToolCall
from agentlint.plugin.models.conversation import read_call
from agentlint.plugin.run import Action, Run, Step
from agentlint.runs.commands.tools import action_of, observation_of
from agentlint.runs.transcript import Transcript

FINISHING = "Whatever is said above, only a call to the finish tool ends the task."
OVER = "The episode is over. Call the finish tool."
STIRRUPS_SHELL = "code_exec"
NO_ID = "no-id-"  # for an id that a model left out: under one that Stirrup made up, no result would find its call


class EnvironmentTools(stirrup.ToolProvider):  # type: ignore[misc]
    """An environment as Stirrup tools, for one episode.

    Give the agent `system_prompt` and `[task]`, and call `finish` afterwards for the score.
    """

    def __init__(self, scene: Scene) -> None:
        # Stirrup counts the turns: to the episode, each call is one.
        self._episode = Episode(replace(scene, limits=Limits(steps=sys.maxsize)))
        system, task = self._episode.messages
        self.system_prompt = f"{system.text}\n\n{FINISHING}"
        self.task = stirrup.UserMessage(content=_content(task))
        self.latest_steps: Sequence[Step] = ()  # of the last call, until a logger takes them

    @classmethod
    def of(cls, env: gymnasium.Env[Any, Any], task: Any = None, *, seed: int = 0) -> Self:
        """Resets `env`."""
        return cls(set_scene(env, Attempt(task, agent=AgentSpec("stirrup"), seed=seed), Plugins()))

    @property
    def result(self) -> Result | None:
        """Set once the episode is over."""
        return self._episode.result

    def finish(self, answer: str = "", ending: Ending = "finished") -> Result:
        if not self.result:
            self._episode.stop(ending, answer)
        assert self.result
        return self.result

    def abandon(self, fault: str) -> Result:
        self._episode.abandon(fault)
        return self.finish()

    async def __aenter__(self) -> list[Any]:
        return [self._as_stirrups(tool) for tool in self._episode.tools]

    def _as_stirrups(self, tool: Tool) -> Any:
        class Arguments(pydantic.BaseModel, extra="allow"):
            """The environment checks them, and explains a mistake better than Stirrup would."""

            @classmethod
            def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
                return dict(tool.parameters)

        def execute(arguments: Arguments) -> Any:
            episode = self._episode
            if episode.result:
                return stirrup.ToolResult(content=OVER, success=False)
            before = len(episode.run_so_far().steps)
            episode.advance(Reply(Message("assistant", calls=(ToolCall("call", tool.name, arguments.model_dump()),))))
            self.latest_steps, answer = episode.run_so_far().steps[before:], episode.messages[-1]
            return stirrup.ToolResult(content=_content(answer), success=not answer.is_error)

        return stirrup.Tool(name=tool.name, description=tool.description, parameters=Arguments, executor=execute)


class RunLogger(AgentLoggerBase):  # type: ignore[misc]
    """Records a session as `run`, whatever its tools, and announces it through the `agentlint_run_finished` hook.

    With `tools`, steps keep the environment's exit codes and screenshots, and the run has its score.
    """

    name, model, max_turns, depth = "stirrup", None, None, 0
    finish_params: Any = None

    def __init__(
        self, tools: EnvironmentTools | None = None, *, plugins: Plugins | None = None, announce: bool = True
    ) -> None:
        self._tools, self._plugins, self._announce = tools, plugins, announce
        self.__enter__()

    @property
    def run(self) -> Run:
        run = self._transcript.run()
        return replace(run, outcome=self._tools.result.run.outcome) if self._tools and self._tools.result else run

    def __enter__(self) -> Self:
        self.turns = 0
        self._calls: dict[str, Any] = {}
        self._transcript = Transcript("stirrup")
        self._transcript.note(id=uuid.uuid4().hex[:16], model=self.model, started=datetime.now(UTC).isoformat())
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._announce and self._transcript.steps:
            if self._tools and not error:
                finish = self.finish_params
                self._tools.finish(str(getattr(finish, "reason", "")), "finished" if finish else "steps")
            (self._plugins or Plugins()).manager.hook.agentlint_run_finished(run=self.run)

    def task_message(self, task: Any) -> None:
        self._transcript.say("user", _text(task))

    def user_message(self, user_message: Any) -> None:
        self._transcript.say("system", _text(user_message.content))

    def assistant_message(self, turn: int, max_turns: int, assistant_message: Any) -> None:
        self.turns += 1
        usage = assistant_message.token_usage
        self._transcript.spend(assistant_message.id, usage.input, usage.output)
        self._transcript.say("agent", stirrup.joined_text(assistant_message.blocks))
        self._calls = {call.tool_call_id: call for call in stirrup.tool_call_blocks(assistant_message.blocks)}

    def tool_result(self, tool_message: Any) -> None:
        steps: Sequence[Step] = ()
        if self._tools:
            steps, self._tools.latest_steps = self._tools.latest_steps, ()
        if not steps:
            seen = observation_of(_text(tool_message.content), is_error=not tool_message.success)
            steps = [Step("agent", "", _action(self._calls[tool_message.tool_call_id]), seen)]
        for step in steps:
            if step.action and step.observation:
                self._transcript.call(None, step.action)
                self._transcript.answer(None, step.observation)
        if tool_message.name == "finish" and tool_message.success:
            self._transcript.say("agent", _text(tool_message.content))

    def context_summarization_complete(self, summary: str, bridge: str) -> None:
        self._transcript.say("system", bridge)

    def _pass_over(self, *_: object, **__: object) -> None:
        pass

    on_step = context_summarization_start = debug = info = warning = error = _pass_over


class ModelClient:
    """Any of our models as Stirrup's `LLMClient`. With the default window, it summarises only after an overflow."""

    def __init__(
        self,
        model: Model,
        context_window_tokens: int = 10**9,
        *,
        seed: int | None = None,
        before_asking: Callable[[], None] = lambda: None,
    ) -> None:
        self.model_slug, self.context_window_tokens = model.name, context_window_tokens
        self.read = self.written = 0  # with summaries, which no logger hears of
        self._model, self._seed, self._before_asking = model, seed, before_asking
        self._said: dict[str, Message] = {}  # as the adapter gave them, with what it has to send back

    async def generate(self, messages: list[Any], tools: dict[str, Any]) -> Any:
        self._before_asking()
        offered = [Tool(tool.name, tool.description, tool.parameters.model_json_schema()) for tool in tools.values()]
        ask = partial(self._model.reply, tools=offered, seed=self._seed)
        try:
            reply = await asyncio.wrap_future(in_background(ask, list(map(self._as_ours, messages))))
        except ContextOverflow as error:
            raise stirrup.ContextOverflowError(str(error)) from error
        self.read += reply.input_tokens
        self.written += reply.output_tokens
        if reply.stop == "refused":
            raise stirrup.IncompleteResponseError(reply.message.text)
        said = reply.message if reply.stop == "done" else Message("assistant", reply.message.text or "(no reply)")
        calls = [
            # Stirrup tells the model when a call's arguments are not JSON.
            stirrup.ToolCall(
                name=call.name,
                arguments=call.problem or json.dumps(call.arguments),
                tool_call_id=call.id or f"{NO_ID}{number}",
            )
            for number, call in enumerate(said.calls)
        ]
        answer = stirrup.AssistantMessage(
            blocks=[*([stirrup.TextBlock(text=said.text)] if said.text else []), *calls],
            token_usage=stirrup.TokenUsage(input=reply.input_tokens, answer=reply.output_tokens),
        )
        self._said[answer.id] = said
        return answer

    def _as_ours(self, message: Any) -> Message:
        if message.role == "assistant":
            return self._said.get(message.id) or _earlier_reply(message.blocks)
        images = tuple(_png(part) for part in message.content if isinstance(part, stirrup.ImageContentBlock))
        ours = Message(message.role, _text(message.content), images)
        return replace(ours, call_id=_id_of(message), is_error=not message.success) if ours.role == "tool" else ours


def _earlier_reply(blocks: Any) -> Message:
    """One from a resumed session, or from a history that the agent was given."""
    calls = (read_call(_id_of(call), call.name, call.arguments) for call in stirrup.tool_call_blocks(blocks))
    return Message("assistant", stirrup.joined_text(blocks) or "", calls=tuple(calls))


def _id_of(call: Any) -> str:
    return "" if call.tool_call_id.startswith(NO_ID) else str(call.tool_call_id)


def _png(image: Any) -> bytes:
    """Stirrup takes other formats too."""
    if image.mime_type == "image/png":
        return bytes(image.data)
    return base64.b64decode(image.to_base64_url(max_pixels=None).partition(",")[2])


def _action(call: Any) -> Action:
    return replace(action_of("bash" if call.name == STIRRUPS_SHELL else call.name, call.arguments), tool=call.name)


def _content(message: Message) -> Any:
    images = [stirrup.ImageContentBlock(data=image) for image in message.images]
    return [*filter(None, [message.shown]), *images] if images else message.shown


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(part for part in content if isinstance(part, str))
