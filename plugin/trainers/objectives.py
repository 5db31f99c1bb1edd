"""The losses. Each gives one number for each row, and the loop averages those.

None has a KL term: the shipped configurations of ECHO, GSPO and QUEST have none either.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from agentlint.plugin.trainers.rows import Kind

Clip = tuple[float, float]  # how far the ratio may go below 1, and above


@dataclass(frozen=True)
class Scores:
    """What a loss is worked out from, for one batch of rows."""

    log_probs: Tensor  # [rows, tokens]; 0 where the trainer has no target
    old_log_probs: Tensor  # [rows, tokens], under the weights that sampled the rows
    kinds: Tensor  # [rows, tokens]; padding is PROMPT
    advantages: Tensor  # [rows]

    def mean_over_actions(self, values: Tensor) -> Tensor:
        is_action = self.kinds == Kind.ACTION
        return values.where(is_action, 0).sum(1) / is_action.sum(1).clamp(min=1)


def _one_for_each_row(loss: Tensor, scores: Scores, clip: Clip) -> str:
    """Another shape could be broadcast, and would train at a wrong scale without a word."""
    rows = list(scores.advantages.shape)
    return "" if list(loss.shape) == rows else f"has the shape {list(loss.shape)}, not {rows}: one loss for each row"


@dataclass(frozen=True)
class Trainer:
    """A training method, as a plugin announces it. A recipe may change `clip` and `observation_weight`."""

    action_loss: Callable[[Scores, Clip], Annotated[Tensor, _one_for_each_row]]
    clip: Clip = (0.2, 0.2)
    observation_weight: float = 0.0
    on_policy: bool = True  # False if it learns from demonstrations

    @property
    def targets(self) -> tuple[Kind, ...]:
        return (Kind.ACTION, Kind.OBSERVATION) if self.observation_weight else (Kind.ACTION,)

    def loss(self, scores: Scores) -> Tensor:
        return self.action_loss(scores, self.clip) + self.observation_weight * observation_loss(scores)


def token_ratio_loss(scores: Scores, clip: Clip) -> Tensor:
    """GRPO (arXiv 2402.03300): a clipped ratio for each action token."""
    ratios = (scores.log_probs - scores.old_log_probs).exp()  # [rows, tokens]
    return scores.mean_over_actions(_clipped(ratios, scores.advantages[:, None], clip))


def sequence_ratio_loss(scores: Scores, clip: Clip) -> Tensor:
    """GSPO (arXiv 2507.18071): one clipped ratio for the row, the geometric mean of its action tokens' ratios."""
    ratios = scores.mean_over_actions(scores.log_probs - scores.old_log_probs).exp()  # [rows]
    return _clipped(ratios, scores.advantages, clip)


def imitation_loss(scores: Scores, clip: Clip) -> Tensor:
    return -scores.mean_over_actions(scores.log_probs)


def observation_loss(scores: Scores) -> Tensor:
    """ECHO's term (arXiv 2605.24517). Warnings are no targets, but count in the length, as in its shipped config."""
    is_target = scores.kinds == Kind.OBSERVATION
    length = (is_target | (scores.kinds == Kind.WARNING)).sum(1)
    return -scores.log_probs.where(is_target, 0).sum(1) / length.clamp(min=1)


def _clipped(ratios: Tensor, advantages: Tensor, clip: Clip) -> Tensor:
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip[0], 1 + clip[1]) * advantages)
