"""What training gains on held-out tasks."""

from pathlib import Path
from typing import Any

from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.baseline import BEST
from agentlint.training.recipe import read_recipe
from agentlint.training.session import TrainingSession

EXAMPLES = Path(__file__).parents[2] / "examples" / "training"
METHODS = {
    "echo": {},
    "random_reward": {"stages.0.reward": "random"},
    "grpo": {"stages.0.trainer": "grpo"},
    "gspo": {"stages.0.trainer": "gspo"},
}


def learn(training: TrainingSession) -> list[dict[str, float]]:
    steps = []
    for number, stage in enumerate(training.recipe.stages):
        learner, roll_out = training.learner(number), training.rollout_function(number)
        steps += [learner.step(step, roll_out) for step in range(stage.steps)]
    return steps


def untrained_at_each_decoding(seed: int) -> dict[str, Any]:
    with TrainingSession(read_recipe(None, {"seed": seed})) as training:
        return training.evaluate_untrained() | {
            "transcripts": [(row.tokens, row.kinds) for row in training.transcripts]
        }


def trained(method: str, seed: int, transcripts: list[Any]) -> dict[str, Any]:
    """The default recipe, but for the method."""
    with TrainingSession(read_recipe(None, {"seed": seed, **METHODS[method]})) as training:
        training.transcripts = [Row(tokens, list(map(Kind, kinds))) for tokens, kinds in transcripts]
        steps = learn(training)
        return training.evaluate() | {"curve": [step["success"] for step in steps]}


def pixels(seed: int) -> dict[str, float]:
    with TrainingSession(read_recipe(EXAMPLES / "pixels.yaml", {"seed": seed})) as training:
        before = training.evaluate_untrained()[BEST]
        learn(training)
        return {"best_untrained": before, "after": training.evaluate()["success"]}


def smolvlm(seed: int) -> list[dict[str, float]]:
    """Its GRPO steps."""
    with TrainingSession(read_recipe(EXAMPLES / "smolvlm.yaml", {"seed": seed})) as training:
        return [step for step in learn(training) if "success" in step]
