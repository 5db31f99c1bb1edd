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


def learn_stage(training: TrainingSession, number: int) -> list[dict[str, float]]:
    learner, roll_out = training.learner(number), training.rollout_function(number)
    return [learner.step(step, roll_out) for step in range(training.recipe.stages[number].steps)]


def learn(training: TrainingSession) -> list[dict[str, float]]:
    return [step for number in range(len(training.recipe.stages)) for step in learn_stage(training, number)]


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


def on_screens(recipe: str, seed: int) -> dict[str, float]:
    with TrainingSession(read_recipe(EXAMPLES / recipe, {"seed": seed})) as training:
        before = training.evaluate_untrained()[BEST]
        learn(training)
        return {"best_untrained": before, "after": training.evaluate()["success"]}
