"""Rollouts in other processes. A worker opens the model once, and each job brings the weights that are trained."""

import atexit
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import safetensors.torch
import torch

from agentlint.harness.executor import Executor
from agentlint.plugin.cores.loading import best_device, source_of
from agentlint.plugin.manager import Plugins
from agentlint.training import checkpoints
from agentlint.training.policies import pixels
from agentlint.training.policies.language import LanguagePolicy
from agentlint.training.policies.policy import Policy, trained_weights
from agentlint.training.recipe import PIXELS, Recipe
from agentlint.training.rollouts import PlayedEpisode, RolloutRequest, RolloutRunner


@dataclass(frozen=True)
class _Job:
    """One worker's share of a batch."""

    recipe: str  # JSON
    weights: bytes
    start: int
    requests: Sequence[RolloutRequest]
    threads: int


def open_policy(recipe: Recipe, device: torch.device) -> LanguagePolicy | pixels.PixelPolicy:
    """Load the recipe's model as a policy. Every process starts from the same weights."""
    torch.manual_seed(recipe.seed)
    if (is_saved := Path(recipe.model, pixels.FILE_NAME).is_file()) or recipe.model == PIXELS:
        policy = pixels.PixelPolicy(device)
        if is_saved:
            with checkpoints.reading(Path(recipe.model)):
                policy.restore(Path(recipe.model))
        return policy
    # An adapter would be saved without the random weights beneath it.
    lora = None if source_of(recipe.model).settings.get("random") else recipe.lora
    return LanguagePolicy(
        recipe.model,
        device,
        lora,
        tokens_per_pass=recipe.tokens_per_pass,
        checkpointing=recipe.activation_checkpointing,
        image_options=recipe.image_options,
    )


def play_in_workers(
    executor: Executor, workers: int, recipe: Recipe, policy: Policy, requests: Sequence[RolloutRequest]
) -> list[PlayedEpisode]:
    """Share out the requests, and give their episodes in order. Neighbours stay together, since they share the most."""
    weights = safetensors.torch.save({name: weight.detach().cpu() for name, weight in trained_weights(policy).items()})
    size, threads = max(-(-len(requests) // workers), 1), max(torch.get_num_threads() // workers, 1)
    starts = range(0, len(requests), size)
    jobs = [_Job(recipe.model_dump_json(), weights, start, requests[start : start + size], threads) for start in starts]
    played = [PlayedEpisode(fault="its worker died")] * len(requests)
    for finished in executor.map(_work, jobs):
        if finished.value:
            played[finished.job.start : finished.job.start + size] = finished.value
    return played


def _work(job: _Job) -> list[PlayedEpisode]:
    torch.set_num_threads(min(job.threads, os.cpu_count() or 1))
    runner = _runner(job.recipe, job.requests[0].attempt.disabled_plugins)
    runner.policy.network.load_state_dict(safetensors.torch.load(job.weights), strict=False)
    return runner.play(job.requests)


@lru_cache(maxsize=1)
def _runner(recipe_json: str, disabled_plugins: tuple[str, ...]) -> RolloutRunner:
    recipe = Recipe.model_validate_json(recipe_json)
    runner = RolloutRunner(open_policy(recipe, best_device()), recipe.rollouts, Plugins(disabled_plugins))
    atexit.register(runner.__exit__)
    return runner
