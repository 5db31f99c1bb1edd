"""What each stage of `explore.yaml` gains on terminal tasks of several turns, in words that training never met."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import filter as matching
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.explorations import EXPLORATIONS
from agentlint.gym_env.terminal.lookups import LOOKUPS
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
_RECIPE = read_recipe(RECIPE)
HELD_OUT = [kind for pattern in _RECIPE.held_out.tasks for kind in matching(LOOKUPS, pattern)]
NEW_KINDS = [name for name in _RECIPE.held_out.tasks if name in LOOKUPS]
CURRICULUM = [kind for pattern in _RECIPE.tasks for kind in matching(LOOKUPS, pattern) if kind not in HELD_OUT]
KEPT_BACK = 2  # wordings, at the end of each list
METHODS = {"echo": {}, "random_reward": {"stages.1.reward": "random"}, "grpo": {"stages.1.trainer": "grpo"}}
Successes = dict[str, dict[str, float]]  # by test set, and then by kind


class TrainingVoice(Voice):
    """Never uses the last wordings of a list."""

    def pick(self, wordings: str) -> str:
        return super().pick("|".join(wordings.split("|")[:-KEPT_BACK]))


class HeldOutVoice(Voice):
    """Uses only those."""

    def pick(self, wordings: str) -> str:
        return super().pick("|".join(wordings.split("|")[-KEPT_BACK:]))


class Curriculum:
    """Stands in for a session's split, to keep wordings back as well as kinds."""

    def __init__(self, base: Attempt, seed: int) -> None:
        self.base, self._seed = base, seed

    def training(self, index: int) -> Attempt:
        draw = LOOKUPS[shuffled(CURRICULUM, index, f"{self._seed}")]
        return replace(self.base, task=draw(TrainingVoice(Random(f"{self._seed}/{index}"))))


def held_out_tasks() -> Iterator[tuple[str, str, TerminalTask]]:
    """Each task with its test set and kind. They are the same for every seed, so one baseline serves all."""

    def worded(kinds: Iterable[str]) -> dict[str, Callable[[Random], TerminalTask]]:
        draws = LOOKUPS | EXPLORATIONS
        return {kind: lambda random, draw=draws[kind]: draw(HeldOutVoice(random)) for kind in sorted(kinds)}

    tests = (
        ("new_kinds", worded(NEW_KINDS), 6),
        ("trained_kinds", worded(set(CURRICULUM)), 1),
        ("new_parts", worded(set(HELD_OUT) - set(NEW_KINDS)), 1),
        ("other_kinds", worded(EXPLORATIONS) | blind_kinds.KINDS, 1),
    )
    for name, kinds, draws in tests:
        for kind, draw in kinds.items():
            yield from ((name, kind, draw(Random(f"held-out/{kind}/{number}"))) for number in range(draws))


@contextmanager
def session(seed: int, changes: Mapping[str, Any] | None = None) -> Iterator[TrainingSession]:
    with TrainingSession(read_recipe(RECIPE, {"seed": seed, **(changes or {})})) as training:
        training.split = Curriculum(training.split.held_out[0], seed)
        yield training


def successes(training: TrainingSession, decoding: baseline.Decoding | None = None, tests: str = "") -> Successes:
    """Greedy and on every test set, by default. An episode that ends in a fault counts as a failure."""
    tasks = [each for each in held_out_tasks() if tests in ("", each[0])]
    decoding = decoding or baseline.Decoding(0, training.recipe.rollouts.max_tokens)
    attempts = [replace(training.split.base, task=task) for *_, task in tasks]
    played = training.play([RolloutRequest(attempt, f"{index}", decoding) for index, attempt in enumerate(attempts)])
    found = defaultdict(lambda: defaultdict(list))
    for (name, kind, _), each in zip(tasks, played, strict=True):
        found[name][kind].append(bool(each.result and each.result.succeeded))
    return {name: {kind: fmean(values) for kind, values in kinds.items()} for name, kinds in found.items()}


def means(found: Successes) -> dict[str, float]:
    return {name: fmean(kinds.values()) for name, kinds in found.items()}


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
        return successes(training, tests="new_kinds" if METHODS[method] else "")
