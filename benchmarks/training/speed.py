"""Ratios of speed, each measured in turns in one process, in the processor time of one thread."""

import tempfile
import time
from collections.abc import Sequence
from random import Random

import torch

from agentlint.plugin.cores.loading import load_model
from agentlint.plugin.manager import Plugins
from agentlint.plugin.trainers.rows import Kind
from agentlint.training.policies.language import LanguagePolicy
from agentlint.training.recipe import read_recipe
from agentlint.training.rollouts import RolloutRequest, RolloutRunner, TokenizedEpisode
from agentlint.training.session import TrainingSession


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def echo_overheads(seed: int, rounds: int = 4) -> list[tuple[float, float]]:
    """For whole steps, and for their updates alone. Both trainers get the same two-turn rollouts."""
    stages = [{"trainer": name, "batch": 2, "group_size": 4, "learning_rate": 1e-12} for name in ("grpo", "echo")]
    ratios = []
    with TrainingSession(read_recipe(None, {"seed": seed, "stages": stages, "rollouts.max_steps": 2})) as training:
        learners = [training.learner(0), training.learner(1)]
        for step in range(rounds):
            rollouts, sampling = timed(training.rollout_function(0), step)
            seconds = [0.0, 0.0]
            for index in (0, 1, 1, 0) if step % 2 else (1, 0, 0, 1):
                seconds[index] += timed(learners[index].step, step, lambda _, same=rollouts: same)[1] / 2
            ratios.append(((sampling + seconds[1]) / (sampling + seconds[0]), seconds[1] / seconds[0]))
    return ratios


def rollout_rates(seed: int, rounds: int = 3) -> list[tuple[float, float]]:
    """Sampled tokens a second, ours and TRL's, over two groups of eight three-turn episodes in real shells."""
    import datasets
    import trl

    recipe = read_recipe(None, {"seed": seed, "lora": None, "rollouts.max_steps": 3})
    settings = recipe.rollouts
    with TrainingSession(recipe) as training, tempfile.TemporaryDirectory() as scratch:
        policy = training.policy
        options = {"max_completion_length": settings.max_tokens, "temperature": settings.temperature}
        config = trl.GRPOConfig(scratch, use_cpu=policy.device.type == "cpu", bf16=False, report_to="none", **options)
        prompts = datasets.Dataset.from_dict({"prompt": ["unused"]})
        model = load_model(recipe.model)
        peer = trl.GRPOTrainer(model, lambda **_: [], config, prompts, processing_class=policy.chat.tokenizer)
        rates = []
        with RolloutRunner(policy, settings, Plugins()) as player:
            for number in range(rounds):
                plays = [
                    RolloutRequest(training.split.training(2 * number + n // 8), f"{number}/{n}") for n in range(16)
                ]
                played, ours = timed(player.play, plays)
                written, theirs = timed(play_with_trl, peer, player, policy, plays, settings)
                sampled = sum(row.kinds.count(Kind.ACTION) for each in played for row in each.rows)
                rates.append((sampled / ours, written / theirs))
    return rates


@torch.no_grad()
def play_with_trl(
    peer, player: RolloutRunner, policy: LanguagePolicy, plays: Sequence[RolloutRequest], settings
) -> int:
    """One batched call for each turn, as in TRL's own tool loop. Tokens after a command count in its favour."""
    envs = player.environments(plays[0].attempt, len(plays))
    episodes = [player.begin(env, play.attempt) for env, play in zip(envs, plays, strict=True)]
    talks, written = (
        [TokenizedEpisode(episode, policy.chat, Random(), settings, settings.context) for episode in episodes],
        0,
    )
    while talks:
        completions, *_ = peer._generate_single_turn([talk.cursor.row.tokens for talk in talks], None, 1)
        written += sum(map(len, completions))
        for talk, completion in zip(talks, completions, strict=True):
            for token in completion:
                talk.cursor.row.add([token], Kind.ACTION)
                if reply := talk.reply():
                    talk.episode.advance(reply)
                    break
        talks = [talk for talk in talks if talk.take_in()]
    return written
