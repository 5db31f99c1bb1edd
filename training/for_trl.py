"""ECHO's loss for TRL: `EchoTrainer` takes the place of `trl.GRPOTrainer`."""

from typing import Any

import torch
import trl
from torch import Tensor

from agentlint.plugin.trainers.builtins import echo
from agentlint.plugin.trainers.objectives import Scores, observation_loss
from agentlint.plugin.trainers.rows import Kind

KINDS = "token_kinds"


class EchoTrainer(trl.GRPOTrainer):  # type: ignore[misc]
    """GRPO, plus `observation_weight` times the cross-entropy on the environment's output, from the same forward pass.

    A `rollout_func` marks that output by returning `token_kinds`: a `Kind` for each token of each completion. Otherwise
    it is all that TRL masks as not the model's, with the chat template's tokens around it. TRL scores every token at
    the sampling temperature, so this is the paper's loss only at 1, which is TRL's default.
    """

    def __init__(self, *arguments: Any, observation_weight: float = echo.observation_weight, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.observation_weight = observation_weight

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        if "tool_mask" not in batch:
            raise ValueError("ECHO needs an environment's output: give tools, or a rollout_func that returns env_mask")
        kinds = torch.where(batch["tool_mask"].bool(), Kind.ACTION, Kind.OBSERVATION)
        for row, example in zip(kinds, inputs, strict=True):  # TRL has copied the rollout's fields into the examples
            if marked := example.get(KINDS):
                row[: len(marked)] = torch.tensor(marked)
        return batch | {KINDS: kinds.where(batch["completion_mask"].bool(), Kind.PROMPT)}

    def _get_per_token_logps_and_entropies(self, *arguments: Any, **options: Any) -> Any:
        scored = super()._get_per_token_logps_and_entropies(*arguments, **options)
        self._log_probs = scored[0]
        return scored

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Tensor:
        loss: Tensor = super()._compute_loss(model, inputs)
        log_probs = self._log_probs  # [rows, tokens]
        del self._log_probs
        kinds = inputs[KINDS][:, : log_probs.shape[1]]  # TRL trims the padding from its own tensors alone
        surprise = observation_loss(Scores(log_probs, log_probs, kinds, inputs["advantages"])).mean()
        is_training = self.model.training
        logged = self.accelerator.gather(surprise.detach()).mean().item()
        self._metrics["train" if is_training else "eval"]["observation_loss"].append(logged)
        parts: int = self.current_gradient_accumulation_steps if is_training else 1
        return loss + self.observation_weight * surprise / parts
