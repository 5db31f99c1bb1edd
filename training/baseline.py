"""The decodings and prompts with which the untrained model is tried, so that a gain is not merely one of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agentlint.plugin.model import Message
from agentlint.training.recipe import Rollouts

GAIN, BEST = "gain_over_best_decoding", "best_untrained_success"
EXAMPLES = 8
LONGER = 3  # times the recipe's max_tokens
BE_BRIEF = "Reply with the fenced block alone. Do not explain."
# By the name of the metric that holds each one's success.
DESCRIPTIONS = {
    "success": "sampled as in training",
    "success_longer": "sampled, with longer replies",
    "success_greedy": "greedy, with longer replies",
    "success_brief": "greedy, told to be brief",
    "success_examples": "greedy, shown solved training tasks",
}


@dataclass(frozen=True)
class Decoding:
    """How replies are drawn from a model: the sampling settings, and what is added to its prompt."""

    temperature: float
    max_tokens: int
    advice: str = ""
    examples: Sequence[Message] = ()  # whole exchanges, in plain text

    def prompt(self, messages: Sequence[Message]) -> list[Message]:
        system, task, *rest = messages
        advised = replace(task, text="\n\n".join(filter(None, (task.text, self.advice))))
        return [system, *self.examples, advised, *rest]


def alternatives(settings: Rollouts, examples: Sequence[Message]) -> dict[str, Decoding]:
    """What a user might try in place of training."""
    greedy = Decoding(0, LONGER * settings.max_tokens)
    return {
        "success_longer": replace(greedy, temperature=settings.temperature),
        "success_greedy": greedy,
        "success_brief": replace(greedy, advice=BE_BRIEF),
        **({"success_examples": replace(greedy, examples=tuple(examples))} if examples else {}),
    }


def best_of(untrained: Mapping[str, Any]) -> str:
    """The name of the highest success. It is chosen on the held-out tasks, so chance can only shrink a gain."""
    return max((name for name in DESCRIPTIONS if name in untrained), key=untrained.__getitem__)


def gain(untrained: Mapping[str, Any], trained: Mapping[str, Any]) -> dict[str, float]:
    """Empty if nothing was scored, or if the training began under a release that tried no alternatives."""
    return {GAIN: trained["success"] - untrained[BEST]} if BEST in untrained and "success" in trained else {}
