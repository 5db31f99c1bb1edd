"""Our own agent: ask the model, act, and ask again."""

from functools import lru_cache

from agentlint.harness.episode import Episode
from agentlint.harness.scene import Result, Scene
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ContextOverflow, Model, ModelError, ModelUnavailable
from agentlint.plugin.models import open_model

# A worker keeps its connection, or its weights, from one run to the next.
kept_model = lru_cache(maxsize=2)(open_model)


def work(scene: Scene) -> Result:
    if not scene.agent.model:
        raise AgentlintError("the agent loop needs a model: name one with --model PROVIDER:MODEL")
    return drive(kept_model(scene.agent.model, scene.plugins), scene)


def spoils_every_run(error: ModelError, turns: int) -> bool:
    """A first request that is rejected would. After it, there is work to keep."""
    return not (turns or isinstance(error, ModelUnavailable))


def drive(model: Model, scene: Scene) -> Result:
    condenser = None
    if scene.limits.condense_at:
        from agentlint.harness.condenser import Condenser

        folder = kept_model(scene.agent.condense_with, scene.plugins) if scene.agent.condense_with else None
        condenser = Condenser(scene.limits.condense_at, folder, on_reply=lambda reply: episode.charge(reply))
    episode: Episode = Episode(scene, condenser)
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
