"""Checkpoints, which are safetensors and JSON alone. One appears whole or not at all."""

import contextlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from agentlint.plugin.cores.loading import saving
from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.training.policies.policy import Policy

VERSION = 2  # version 1 lacks `held_out`
KEPT = 2
STATE, OPTIMIZER = "training.json", "optimizer.safetensors"


def checkpoints_in(folder: Path) -> list[Path]:
    """The checkpoints in a training's folder, oldest first."""
    found = (path for path in folder.glob("checkpoint-*") if path.name.removeprefix("checkpoint-").isdigit())
    return sorted(found, key=step_of)


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def save(
    folder: Path, step: int, policy: Policy, optimizer: torch.optim.Optimizer | None, state: Mapping[str, Any]
) -> None:
    with replacing(folder / f"checkpoint-{step}") as draft:
        policy.save(draft)
        moments = optimizer.state_dict()["state"] if optimizer else {}
        flat = {f"{index}.{name}": value for index, named in moments.items() for name, value in named.items()}
        safetensors.torch.save_file(flat, draft / OPTIMIZER)
        (draft / STATE).write_text(json.dumps({"version": VERSION, **state}), encoding="utf-8")
    for old in checkpoints_in(folder)[:-KEPT]:
        discard(old)


def state_of(checkpoint: Path) -> dict[str, Any]:
    with reading(checkpoint):
        state: dict[str, Any] = json.loads((checkpoint / STATE).read_bytes())
        if (version := state.pop("version")) > VERSION:
            raise AgentlintError(newer_version(checkpoint, version))
    return state


def restore_optimizer(checkpoint: Path, optimizer: torch.optim.Optimizer) -> None:
    """Load the optimizer's moments alone: the learning rate is the recipe's, which may have changed."""
    moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    with reading(checkpoint):
        for key, value in safetensors.torch.load_file(checkpoint / OPTIMIZER).items():
            index, _, name = key.partition(".")
            moments[int(index)][name] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})


def discard(folder: Path) -> None:
    """Delete a folder. Renamed first, so that a kill cannot leave half of it under its name."""
    aside = folder.with_name(".discarded")
    shutil.rmtree(aside, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(aside))


@contextlib.contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Give a draft folder, which takes the place of `folder` once all of it is on the disk."""
    draft = folder.with_name(".draft")
    discard(draft)
    try:
        with saving(folder):
            draft.mkdir()
            yield draft
            for path in filter(Path.is_file, draft.iterdir()):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            discard(folder)
            draft.rename(folder)
    finally:
        discard(draft)


@contextlib.contextmanager
def reading(checkpoint: Path) -> Iterator[None]:
    """Turn a failure to read a checkpoint into a message."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        raise AgentlintError(f"{checkpoint}: is damaged ({error}); remove it to go on from the one before") from error
