"""What the training loop needs of the thing that it trains."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Protocol

import torch
from torch import Tensor, nn

from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.trainers.rows import Kind, Row


class Policy(Protocol):
    """A model that can score its own actions, and be saved."""

    network: nn.Module

    def log_probs(
        self, rows: Sequence[Row], targets: Sequence[Kind], temperature: float
    ) -> Iterator[tuple[slice, Tensor]]:
        """Log-probabilities of the targets, for as many rows at a time as fit in memory.

        Each tensor is [rows, tokens], with 0 at other tokens. `temperature` is the one at which actions were sampled.
        """

    def save(self, folder: Path) -> None:
        """Write what has been trained, so that `folder` can be named as a model."""

    def restore(self, folder: Path) -> None: ...

    def export(self, folder: Path) -> None:
        """Write the whole model. The policy cannot be trained afterwards."""


def trained_weights(policy: Policy) -> dict[str, Tensor]:
    return {name: weight for name, weight in policy.network.named_parameters() if weight.requires_grad}


def padded_kinds(rows: Sequence[Row]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(row.kinds) for row in rows], True, Kind.PROMPT)


def draw(cumulative: Tensor, random: Random) -> int:
    """Sample an index from cumulative probabilities.

    Each rollout brings its own generator, so what it samples does not depend on what it is batched with.
    """
    return min(int(torch.searchsorted(cumulative, random.random() * cumulative[-1], right=True)), len(cumulative) - 1)


class Diverged(AgentlintError):
    """The loss, a gradient or a weight has left the range of sound numbers."""
