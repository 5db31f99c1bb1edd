"""Stirrup, which is a library: it runs in this process, and acts only through the environment."""

import asyncio
import logging
import sys
import time
from dataclasses import replace

from agentlint.harness.episode import kept_model, spoils_every_run
from agentlint.harness.scene import Ending, Result, Scene
from agentlint.plugin.errors import AgentlintError, SetupError
from agentlint.plugin.extras import require_extra
from agentlint.plugin.model import ModelError

LEAST_PYTHON = (3, 12)


class _AtLimit(Exception):
    """Raised through Stirrup's loop, to stop it at one of our limits."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


def work(scene: Scene) -> Result:
    if sys.version_info < LEAST_PYTHON:
        raise SetupError("Stirrup needs Python 3.12 or later: install agentlint there, with its 'stirrup' extra")
    require_extra("stirrup", "stirrup")
    if not (log := logging.getLogger("stirrup")).hasHandlers():  # or its advice on its own settings would be printed
        log.addHandler(logging.NullHandler())
    # Not `asyncio.run`, which puts Ctrl+C off until the agent's command has ended.
    with asyncio.Runner() as runner:
        return runner.get_loop().run_until_complete(_work(scene))


async def _work(scene: Scene) -> Result:
    import stirrup

    from agentlint.harness.agents.for_stirrup import EnvironmentTools, ModelClient, RunLogger

    if not scene.agent.model or scene.agent.options:
        raise AgentlintError("stirrup takes a model, named with --model PROVIDER:MODEL, and no options")
    limits, started = scene.limits, time.monotonic()

    def check_limits() -> None:
        if scene.on_progress and logger.turns:
            scene.on_progress(replace(scene.blank, steps=logger.run.steps))
        if tools.result:
            raise _AtLimit(tools.result.ending)
        if limits.tokens is not None and client.read + client.written >= limits.tokens:
            raise _AtLimit("tokens")
        if limits.seconds is not None and time.monotonic() - started >= limits.seconds:
            raise _AtLimit("seconds")

    tools = EnvironmentTools(scene)
    logger = RunLogger(tools, announce=False)
    client = ModelClient(kept_model(scene.agent.model, scene.plugins), seed=scene.seed, before_asking=check_limits)
    agent = stirrup.Agent(
        client,
        "stirrup",
        max_turns=limits.steps,
        system_prompt=tools.system_prompt,
        tools=[tools],
        logger=logger,
        text_only_tool_responses=False,
        run_sync_in_thread=False,
    )
    ending: Ending
    answer = fault = ""
    try:
        # Its cache would keep the conversation, unredacted, in the user's home.
        async with agent.session(cache_on_interrupt=False, clear_cache_on_success=False) as session:
            finish, _, _ = await session.run([tools.task])
        ending, answer = ("finished", finish.reason) if finish else ("steps", "")
    except _AtLimit as stop:
        ending = stop.ending
    except stirrup.ContextOverflowError:
        ending = "context"
    except stirrup.IncompleteResponseError:
        ending = "refused"
    except ModelError as error:
        if spoils_every_run(error, logger.turns):
            raise
        ending, fault = "fault", str(error)
    result = tools.abandon(fault) if fault else tools.finish(answer, ending)
    run = replace(
        result.run,
        steps=(result.run.steps[0], *logger.run.steps),
        input_tokens=client.read,
        output_tokens=client.written,
    )
    return replace(result, run=run, turns=logger.turns)
