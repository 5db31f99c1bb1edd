"""One step of training, the same for every trainer and policy: draw, compare within groups, score, update."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from time import perf_counter
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor

from agentlint.plugin.trainers.objectives import Scores, Trainer
from agentlint.plugin.trainers.rows import Kind, Rollout, Row, advantages
from agentlint.training.policies.policy import Diverged, Policy, padded_kinds, trained_weights

# Takes the step's number, and gives this process's share of its rollouts or demonstrations, in whole groups.
RolloutFunction = Callable[[int], Sequence[Rollout]]
# Guessing blindly among a million tokens costs 14 nats.
MAX_NATS_PER_TOKEN = 50


@dataclass(frozen=True)
class Learner:
    """Updates a policy by a trainer's loss.

    Under `accelerate launch`, each process holds the whole policy, and their gradients are summed.
    """

    policy: Policy
    trainer: Trainer
    optimizer: torch.optim.Optimizer
    accelerator: Any
    temperature: float = 1.0
    updates: int = 1  # a step's groups are dealt into this many parts, with an update after each
    max_grad_norm: float = 1.0
    rate_at: Callable[[int], float] | None = None  # the learning rate of each step, in place of the optimizer's

    def step(self, number: int, roll_out: RolloutFunction) -> dict[str, float]:
        started = perf_counter()
        rollouts = roll_out(number)
        sampled = perf_counter()
        if self.rate_at:
            self.optimizer.param_groups[0]["lr"] = self.rate_at(number)
        groups = {group: index for index, group in enumerate(dict.fromkeys(each.group for each in rollouts))}
        count = max(min(self.updates, max(gather_object([len(groups)]))), 1)
        parts: list[tuple[list[Row], list[float]]] = [([], []) for _ in range(count)]
        for rollout, advantage in zip(rollouts, advantages(rollouts), strict=True):
            rows, row_advantages = parts[groups[rollout.group] % count]
            rows += rollout.rows
            row_advantages += [advantage] * len(rollout.rows)

        # The first part is scored before any update, so it is its own reference.
        olds = [self._before_update(rows) if index else None for index, (rows, _) in enumerate(parts)]
        updates = [self._update(*part, old) for part, old in zip(parts, olds, strict=True)]

        facts = gather_object([(each.reward, each.succeeded) for each in rollouts])
        metrics = {name: fmean(update[name] for update in updates) for name in updates[0]}
        if scored := [(reward, succeeded) for reward, succeeded in facts if reward is not None]:
            metrics |= dict(zip(("reward", "success"), map(fmean, zip(*scored, strict=True)), strict=True))
        return metrics | {"sampling_seconds": sampled - started, "seconds": perf_counter() - started}

    @torch.no_grad()
    def _before_update(self, rows: Sequence[Row]) -> list[Tensor] | None:
        if not self.trainer.on_policy:
            return None
        return [scored for _, scored in self.policy.log_probs(rows, [Kind.ACTION], self.temperature)]

    def _update(self, rows: Sequence[Row], advantages: Sequence[float], old: list[Tensor] | None) -> dict[str, float]:
        count = max(sum(gather_object([len(rows)])), 1)
        sums: dict[str, float] = dict.fromkeys(("loss", "nats", "targets"), 0.0)
        self.optimizer.zero_grad()
        for taken, log_probs in self.policy.log_probs(rows, self.trainer.targets, self.temperature):
            kinds = padded_kinds(rows[taken]).to(log_probs.device)  # [rows, tokens]
            reference = log_probs.detach().where(kinds != Kind.ACTION, old.pop(0) if old else log_probs.detach())
            scores = Scores(log_probs, reference, kinds, log_probs.new_tensor(advantages[taken]))
            loss = self.trainer.loss(scores).sum() / count
            loss.backward()  # type: ignore[no-untyped-call]
            sums["loss"] += loss.item()
            sums["nats"] -= log_probs.sum().item()
            sums["targets"] += sum(int((kinds == kind).sum()) for kind in self.trainer.targets)

        weights = list(trained_weights(self.policy).values())
        if self.accelerator.num_processes > 1:
            for weight in weights:
                weight.grad = self.accelerator.reduce(torch.zeros_like(weight) if weight.grad is None else weight.grad)
        norm = float(torch.nn.utils.clip_grad_norm_(weights, self.max_grad_norm))
        totals = Counter[str]()
        for each in gather_object([sums]):
            totals.update(each)
        nats = totals["nats"] / max(totals["targets"], 1)
        if not (nats < MAX_NATS_PER_TOKEN and norm < float("inf")):  # NaN fails both
            raise Diverged(f"the loss diverged ({nats:.3g} nats a token, with a gradient norm of {norm:.3g})")
        self.optimizer.step()
        return {"loss": totals["loss"], "nats_per_token": nats, "grad_norm": norm}
