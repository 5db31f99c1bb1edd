"""Plays many episodes at once with the policy that is being trained, in this process or in workers."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any, Self

import gymnasium
import safetensors.torch
import torch

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.harness.attempt import Attempt, open_environment, set_scene
from agentlint.harness.condenser import Condenser
from agentlint.harness.episode import Episode
from agentlint.harness.executor import Executor
from agentlint.harness.scene import Result
from agentlint.plugin.cores.loading import best_device, source_of
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Message, Reply, ToolCall
from agentlint.plugin.models.text_commands import as_text, with_commands
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training import checkpoints
from agentlint.training.baseline import Decoding
from agentlint.training.policies import pixels
from agentlint.training.policies.chat import ChatTokenizer
from agentlint.training.policies.language import Cursor, LanguagePolicy, Sampler
from agentlint.training.policies.pixels import PixelPolicy
from agentlint.training.policies.policy import Policy, trained_weights
from agentlint.training.recipe import PIXELS, Recipe, Rollouts

# Episodes that stay in step share more of their work, but a slow command must not hold up the rest.
PATIENCE_SECONDS = 1.0


@dataclass(frozen=True)
class RolloutRequest:
    attempt: Attempt
    seed: str  # of the policy's choices
    decoding: Decoding | None = None  # in place of the recipe's


@dataclass(frozen=True)
class PlayedEpisode:
    rows: Sequence[Row] = ()
    result: Result | None = None  # None if the episode could not begin
    fault: str = ""


class RolloutRunner:
    """Plays episodes in parallel. Use it in a `with` block: its environments stay open from one call to the next."""

    def __init__(self, policy: LanguagePolicy | PixelPolicy, settings: Rollouts, plugins: Plugins) -> None:
        self.policy, self._settings, self._plugins = policy, settings, plugins
        self._envs: list[gymnasium.Env[Any, Any]] = []
        self._threads = futures.ThreadPoolExecutor(settings.parallel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with contextlib.ExitStack() as stack:
            for env in self._envs:
                stack.callback(env.close)

    def play(
        self, requests: Sequence[RolloutRequest], on_progress: Callable[[int], object] = lambda _: None
    ) -> list[PlayedEpisode]:
        """The episodes, in the order of `requests`, which all name the same environment and decoding.

        `on_progress` is told how many have ended.
        """
        played: list[PlayedEpisode] = []
        for start in range(0, len(requests), self._settings.parallel):
            wave = requests[start : start + self._settings.parallel]
            envs = self.environments(wave[0].attempt, len(wave))
            if isinstance(self.policy, PixelPolicy):
                played += self._threads.map(self._play_with_clicks, envs, wave)
            else:
                played += self._play_with_text(self.policy, envs, wave, on_progress, start)
            on_progress(len(played))
        return played

    def environments(self, attempt: Attempt, count: int) -> list[gymnasium.Env[Any, Any]]:
        self._envs += [open_environment(attempt, self._plugins) for _ in range(count - len(self._envs))]
        return self._envs[:count]

    def begin(self, env: gymnasium.Env[Any, Any], attempt: Attempt) -> Episode | PlayedEpisode:
        """Reset the environment. If that fails, the episode is over already."""
        limit = attempt.limits.condense_at
        try:
            return Episode(set_scene(env, attempt, self._plugins), Condenser(limit) if limit else None)
        except EnvironmentFault as fault:
            return PlayedEpisode(fault=str(fault))

    def _play_with_text(
        self,
        policy: LanguagePolicy,
        envs: Sequence[gymnasium.Env[Any, Any]],
        requests: Sequence[RolloutRequest],
        on_progress: Callable[[int], object],
        earlier: int,
    ) -> Iterator[PlayedEpisode]:
        context = min(self._settings.context, policy.context)
        begun = self._threads.map(self.begin, envs, [request.attempt for request in requests])
        episodes = [
            each
            if isinstance(each, PlayedEpisode)
            else TokenizedEpisode(each, policy.chat, Random(request.seed), self._settings, context, request.decoding)
            for each, request in zip(begun, requests, strict=True)
        ]
        sampler = Sampler(policy, (requests[0].decoding or self._settings).temperature)
        writing = [each for each in episodes if isinstance(each, TokenizedEpisode)]
        acting: dict[futures.Future[None], TokenizedEpisode] = {}
        while writing or acting:
            on_progress(earlier + len(episodes) - len(writing) - len(acting))
            if writing:
                sampler.step([each.cursor for each in writing])
            replies = [(each, each.reply()) for each in writing]
            writing = [each for each, reply in replies if not reply]
            started = {self._threads.submit(each.episode.advance, reply): each for each, reply in replies if reply}
            futures.wait(started, PATIENCE_SECONDS)
            acting |= started
            if not writing:
                futures.wait(acting, return_when=futures.FIRST_COMPLETED)
            for future in [future for future in acting if future.done()]:
                future.result()
                if (each := acting.pop(future)).take_in():
                    writing.append(each)
        return (each if isinstance(each, PlayedEpisode) else _played(each.rows, each.episode) for each in episodes)

    def _play_with_clicks(self, env: gymnasium.Env[Any, Any], request: RolloutRequest) -> PlayedEpisode:
        if isinstance(episode := self.begin(env, request.attempt), PlayedEpisode):
            return episode
        assert isinstance(self.policy, PixelPolicy)
        row, random = Row(), Random(request.seed)
        while not episode.result:
            if not (screenshots := [image for message in episode.messages for image in message.images]):
                raise AgentlintError(
                    f"the pixel policy needs screenshots, and {request.attempt.environment} gives none"
                )
            x, y = self.policy.click(row, screenshots[-1], (request.decoding or self._settings).temperature, random)
            call = ToolCall("click", episode.tools[0].name, {"type": "click", "x": x, "y": y})
            episode.advance(Reply(Message("assistant", calls=(call,))))
        return _played([row], episode)


def _played(rows: Sequence[Row], episode: Episode) -> PlayedEpisode:
    assert episode.result
    return PlayedEpisode(rows, episode.result, episode.result.fault)


class TokenizedEpisode:
    """An episode, and its tokens so far. Each condensation starts a new row."""

    def __init__(
        self,
        episode: Episode,
        chat: ChatTokenizer,
        random: Random,
        settings: Rollouts,
        context: int,
        decoding: Decoding | None = None,
    ) -> None:
        self._decoding = decoding or Decoding(settings.temperature, settings.max_tokens)
        self.episode, self._chat, self._settings, self._context = episode, chat, settings, context
        self.rows: list[Row] = []
        self._read = self._reply_start = 0  # among the messages, and among the row's tokens
        self._start_row(random)
        if not self._has_room():
            raise AgentlintError(
                f"a task's prompt takes {len(self.cursor.row.tokens):,} tokens, which leaves no room for a reply of "
                f"{settings.max_tokens:,} in a context of {context:,}: raise rollouts.context"
            )

    def reply(self) -> Reply | None:
        """The reply, if the token just sampled has ended it."""
        tokens = self.cursor.row.tokens[self._reply_start :]
        is_ended = tokens[-1] in self._chat.stops
        is_full = len(tokens) >= min(self._decoding.max_tokens, self._context - self._reply_start)
        if not (is_ended or is_full or "`" in self._chat.read(tokens[-1:])):
            return None
        text = self._chat.read(tokens).strip()
        stop: Any = "cut_off" if not is_ended else "done" if text else "empty"
        reply = Reply(Message("assistant", text), stop, self._reply_start, len(tokens))
        reply = with_commands(reply, self.episode.tools)
        # What follows a command is dropped, so it need not be sampled. A here-document may hold a fence, though.
        return reply if is_ended or is_full or (reply.message.calls and "<<" not in text) else None

    def take_in(self) -> bool:
        """Add what the episode said to the last reply. False if it is over."""
        if answers := self._messages[self._read + 1 :]:
            self._chat.add_input(self.cursor.row, as_text(answers, ()))
        self._read, self._reply_start = len(self._messages), len(self.cursor.row.tokens)
        if not self.episode.result and self.episode.messages is not self._messages:
            self._close_row()
            self._start_row(self.cursor.random)
        if not self.episode.result and not self._has_room():
            self.episode.stop("context")
        if self.episode.result:
            self._close_row()
        return not self.episode.result

    def _start_row(self, random: Random) -> None:
        self._messages = self.episode.messages
        plain = as_text(self._messages, self.episode.tools)
        for messages in (self._decoding.prompt(plain), plain):  # a longer prompt must not crowd out the reply
            self.cursor = Cursor(random)
            self._chat.add_input(self.cursor.row, messages)
            if self._has_room():
                break
        self._read, self._reply_start = len(self._messages), len(self.cursor.row.tokens)

    def _close_row(self) -> None:
        row = self.cursor.row
        row.trim(self._context)
        if Kind.ACTION in row.kinds:
            self.rows.append(row)

    def _has_room(self) -> bool:
        return len(self.cursor.row.tokens) + self._settings.max_tokens <= self._context


def open_policy(recipe: Recipe, device: torch.device) -> LanguagePolicy | PixelPolicy:
    """Load the recipe's model as a policy. Every process starts from the same weights."""
    torch.manual_seed(recipe.seed)
    if (is_saved := Path(recipe.model, pixels.FILE_NAME).is_file()) or recipe.model == PIXELS:
        policy = PixelPolicy(device)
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
        precision=recipe.precision,
    )


@dataclass(frozen=True)
class _Job:
    """One worker's share of a batch. A worker opens the model once, so a job brings only the trained weights."""

    recipe: str  # JSON
    weights: bytes
    start: int
    requests: Sequence[RolloutRequest]
    threads: int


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
