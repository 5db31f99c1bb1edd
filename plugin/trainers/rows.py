"""What is trained on: token sequences in which every token knows who wrote it."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

STD_FLOOR = 1e-4


class Kind(IntEnum):
    """Who wrote a token."""

    PROMPT = 0  # the task, and everything that the chat template adds
    WARNING = 1  # the harness's complaint
    OBSERVATION = 2
    ACTION = 3


@dataclass
class Row:
    """One context: a whole episode, or a stretch between condensations."""

    tokens: list[int] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    pictures: dict[int, bytes] = field(default_factory=dict)  # PNG, by the index of its first token

    def add(self, tokens: Sequence[int], kind: Kind) -> None:
        self.tokens += tokens
        self.kinds += [kind] * len(tokens)

    def trim(self, limit: int) -> None:
        """Drop what lies past `limit`, and then what follows the last action or observation."""
        length = min(limit, len(self.tokens))
        while length and self.kinds[length - 1] < Kind.OBSERVATION:
            length -= 1
        del self.tokens[length:], self.kinds[length:]
        self.pictures = {start: picture for start, picture in self.pictures.items() if start < length}


@dataclass(frozen=True)
class Rollout:
    """One attempt at a task, as rows to train on, with its reward."""

    rows: Sequence[Row]
    group: int = 0  # attempts at the same task share one
    reward: float | None = None  # None if nothing scored it
    succeeded: bool = False


def advantages(rollouts: Sequence[Rollout]) -> list[float]:
    """Each reward's distance from its group's mean, in standard deviations. Rollouts count, not rows."""
    groups = defaultdict(list)
    for rollout in rollouts:
        if rollout.reward is not None:
            groups[rollout.group].append(rollout.reward)
    scales = {
        group: (statistics.mean(rewards), statistics.stdev(rewards) + STD_FLOOR)
        for group, rewards in groups.items()
        if len(rewards) > 1
    }
    return [
        (rollout.reward - scales[rollout.group][0]) / scales[rollout.group][1]
        if rollout.reward is not None and rollout.group in scales
        else 0.0
        for rollout in rollouts
    ]
