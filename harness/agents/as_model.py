"""A coding agent in the sandbox, where a model is expected."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentlint.harness.scene import AgentSpec, Limits, Result
from agentlint.plugin.extras import require_extra
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ContextOverflow, Message, Model, ModelUnavailable, Reply, Stop, Tool
from agentlint.plugin.models.hosted import OVERFLOW
from agentlint.plugin.models.own_agent import as_one_prompt

ANSWER_FILE = "answer.txt"
HOW_TO_ANSWER = (
    "All that you need is above, and the folder is empty. Give the answer, and nothing else, as your last message. "
    f"If you can finish only by running a command, first write the answer to {ANSWER_FILE}."
)
LIMITS = Limits(steps=8, seconds=900)


def agent_as_model(agent: AgentSpec, *, sandbox: str | None = None, plugins: Plugins | None = None) -> Model:
    """Wrap an agent as a `Model`. Each reply is one run in an empty workspace; it never sees the repository."""
    require_extra("harness", "gymnasium", "httpx2")
    plugins = plugins or Plugins()
    plugins.load("agents", agent.name)
    return _Agent(f"{agent.name} with {agent.model.name}" if agent.model else agent.name, agent, sandbox, plugins)


@dataclass
class _Agent:
    name: str
    agent: AgentSpec
    sandbox: str | None
    plugins: Plugins

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        result, answer = self._ask(f"{as_one_prompt(self.name, messages, tools)}\n\n{HOW_TO_ANSWER}", seed or 0)
        if result.ending == "context" or OVERFLOW.search(result.fault):
            raise ContextOverflow(f"{self.name}: the question is too long")
        if result.ending == "fault":
            raise ModelUnavailable(result.fault)
        stops: dict[str, Stop] = {"finished": "done" if answer else "empty", "refused": "refused"}
        run = result.run
        return Reply(
            Message("assistant", answer), stops.get(result.ending, "cut_off"), run.input_tokens, run.output_tokens
        )

    def _ask(self, question: str, seed: int) -> tuple[Result, str]:
        from agentlint.gym_env.terminal.task import TerminalTask
        from agentlint.harness.agents.confinement import text_in
        from agentlint.harness.agents.outside import last_answer
        from agentlint.harness.attempt import Attempt, open_environment, set_scene

        options = {"sandbox": self.sandbox} if self.sandbox else {}
        task = TerminalTask(question.replace("\0", ""))
        attempt = Attempt(task, env_options=options, agent=self.agent, limits=LIMITS, seed=seed)
        # Not through `carry_out`: this is no run to keep or learn from.
        with open_environment(attempt, self.plugins) as env:
            result: Result = self.plugins.load("agents", self.agent.name)(set_scene(env, attempt, self.plugins))
            written = text_in(env.get_wrapper_attr("workspace").resolve() / ANSWER_FILE)
        return result, (written or last_answer(result.run)).strip()
