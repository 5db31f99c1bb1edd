"""What each stage of `explore.yaml` gains on terminal tasks of several turns, in words that training never met."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.errands import ERRANDS
from agentlint.gym_env.terminal.explorations import EXPLORATIONS
from agentlint.gym_env.wording import Voice
from agentlint.harness.attempt import Attempt
from agentlint.training import baseline
from agentlint.training.held_out import shuffled
from agentlint.training.recipe import read_recipe
from agentlint.training.rollouts import RolloutRequest
from agentlint.training.session import TrainingSession
from benchmarks.training import blind_kinds
from benchmarks.training.learning import EXAMPLES, learn_stage

RECIPE = EXAMPLES / "explore.yaml"
KINDS = EXPLORATIONS | ERRANDS
HELD_OUT = read_recipe(RECIPE).held_out.tasks
TRAINED = sorted(KINDS.keys() - set(HELD_OUT))
# A long kind costs twice the tokens of a short one, and teaches less that carries over.
CURRICULUM = [kind for kind in TRAINED for _ in range(2 if kind in ERRANDS else 1)]
METHODS = {"echo": {}, "random_reward": {"stages.1.reward": "random"}, "grpo": {"stages.1.trainer": "grpo"}}
Successes = dict[str, dict[str, float]]  # by test set, and then by kind


class TrainingVoice(Voice):
    """Never uses the last wording of a list."""

    def pick(self, wordings: str) -> str:
        return super().pick(wordings.rpartition("|")[0] or wordings)


class HeldOutVoice(Voice):
    """Uses only the last."""

    def pick(self, wordings: str) -> str:
        return super().pick(wordings.rpartition("|")[2])


class Curriculum:
    """Stands in for a session's split, to keep wordings back as well as kinds."""

    def __init__(self, base: Attempt, seed: int) -> None:
        self.base, self._seed = base, seed

    def training(self, index: int) -> Attempt:
        draw = KINDS[shuffled(CURRICULUM, index, f"{self._seed}")]
        return replace(self.base, task=draw(TrainingVoice(Random(f"{self._seed}/{index}"))))


def held_out_tasks() -> Iterator[tuple[str, str, TerminalTask]]:
    """Each task with its test set and kind. They are the same for every seed, so one baseline serves all."""

    def worded(kinds: Sequence[str]) -> dict[str, Callable[[Random], TerminalTask]]:
        return {kind: lambda random, draw=KINDS[kind]: draw(HeldOutVoice(random)) for kind in kinds}

    tests = (
        ("new_wordings", worded(TRAINED), 1),
        ("new_kinds", worded(HELD_OUT), 5),
        ("blind_kinds", blind_kinds.KINDS, 2),
    )
    for name, kinds, draws in tests:
        for kind, draw in kinds.items():
            yield from ((name, kind, draw(Random(f"held-out/{kind}/{number}"))) for number in range(draws))


@contextmanager
def session(seed: int, changes: Mapping[str, Any] | None = None) -> Iterator[TrainingSession]:
    with TrainingSession(read_recipe(RECIPE, {"seed": seed, **(changes or {})})) as training:
        training.split = Curriculum(training.split.held_out[0], seed)
        yield training


def successes(training: TrainingSession, decoding: baseline.Decoding | None = None) -> Successes:
    """Greedy by default. An episode that ends in a fault counts as a failure."""
    tasks, decoding = list(held_out_tasks()), decoding or baseline.Decoding(0, training.recipe.rollouts.max_tokens)
    attempts = [replace(training.split.base, task=task) for *_, task in tasks]
    played = training.play([RolloutRequest(attempt, f"{index}", decoding) for index, attempt in enumerate(attempts)])
    found = defaultdict(lambda: defaultdict(list))
    for (name, kind, _), each in zip(tasks, played, strict=True):
        found[name][kind].append(bool(each.result and each.result.succeeded))
    return {name: {kind: fmean(values) for kind, values in kinds.items()} for name, kinds in found.items()}


def means(found: Successes) -> dict[str, float]:
    """By test set, with the new kinds also divided into the long and the short."""
    parts = {
        f"{length}_new_kinds": {kind: success for kind, success in found["new_kinds"].items() if kind in kinds}
        for length, kinds in (("short", ERRANDS), ("long", EXPLORATIONS))
    }
    return {name: fmean(kinds.values()) for name, kinds in (found | parts).items()}


def untrained(decoding: str) -> Successes:
    with session(0, {"lora.layers": 1}) as training:  # a new adapter changes nothing, and takes time
        settings = training.recipe.rollouts
        decodings = baseline.alternatives(settings, training.worked_examples())
        as_in_training = baseline.Decoding(settings.temperature, settings.max_tokens)
        return successes(training, (decodings | {"success": as_in_training})[decoding])


def fine_tune(seed: int, folder: Path) -> list[float]:
    """Leaves the weights in `folder`, and gives every tenth loss."""
    with session(seed) as training:
        steps = learn_stage(training, 0)
        training.policy.save(folder / f"fine-tuned-{seed}")
        return [step["loss"] for step in steps[::10]]


def fine_tuned(seed: int, folder: Path) -> Successes:
    with session(seed) as training:
        training.policy.restore(folder / f"fine-tuned-{seed}")
        return successes(training)


def reinforced(method: str, seed: int, folder: Path) -> Successes:
    with session(seed, METHODS[method]) as training:
        training.policy.restore(folder / f"fine-tuned-{seed}")
        learn_stage(training, 1)
        return successes(training)
