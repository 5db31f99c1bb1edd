"""A recipe says what to train, on what, and how. Its defaults are a recipe that runs on a laptop."""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

from collections.abc import Mapping, Sequence
from glob import glob
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from agentlint.gym_env.registration import SHORT_NAMES
from agentlint.gym_env.yaml_files.parsing import parse, read_bytes
from agentlint.gym_env.yaml_files.validation import ONE_OR_LIST, Mistake, Text, YamlModel, blaming, validate
from agentlint.harness.condenser import LEAST_THRESHOLD
from agentlint.plugin.errors import AgentlintError

Count = Annotated[int, Field(ge=1, strict=True)]
Positive = Annotated[float, Field(gt=0)]
Names = Annotated[list[str], ONE_OR_LIST]
Precision = Literal["auto", "bfloat16", "float32"]
PIXELS = "pixels"
# A recipe that names no tasks gets the terminal's easiest, which take one short command.
STARTER = {
    "rollouts": {"max_steps": 1, "max_tokens": 16, "parallel": 64},
    "lora": {"layers": 15},
    "env_options": {"command_seconds": 5},  # a whole step waits for one sampled command that never ends
}
# A recipe may come with a cloned repository, so only the command line can loosen the sandbox or send text to a model.
CONFINING = {
    "sandbox": ("bubblewrap", "podman", "docker"),
    "network": (False, None),
    "attach": (False,),
    "judge": (None,),
}
DATA_SOURCES = ("runs", "solutions", "condensing", "extraction")


class LoraOptions(YamlModel):
    rank: Count = 16
    alpha: Positive = 32
    layers: Count | None = None


class Rollouts(YamlModel):
    max_steps: Count = 8
    max_tokens: Count = 256
    temperature: Annotated[float, Field(gt=0, le=2)] = 0.8
    context: Count = 4096
    condense_at: Annotated[int, Field(ge=LEAST_THRESHOLD, strict=True)] | None = None
    parallel: Count = 16


class HeldOut(YamlModel):
    tasks: Names = []
    count: Annotated[int, Field(ge=0, strict=True)] = 64
    share: Annotated[float, Field(gt=0, lt=1)] = 0.2
    every: Count | None = None


class RecipeStage(YamlModel):
    trainer: str = "echo"
    steps: Count = 6
    batch: Count = 8
    group_size: Annotated[int, Field(ge=2, strict=True)] = 6
    updates: Count = 2
    learning_rate: Positive = 7e-4
    schedule: Literal["constant", "linear"] = "constant"
    max_grad_norm: Positive = 1.0
    clip: tuple[Positive, Positive] | None = None
    observation_weight: Annotated[float, Field(ge=0)] | None = None
    reward: Literal["task", "none", "random"] = "task"
    data: Names = []

    def rate_at(self, step: int) -> float:
        """A linear schedule rises for the first twentieth of the stage, and then falls towards 0."""
        if self.schedule == "constant":
            return self.learning_rate
        return self.learning_rate * min((step + 1) / max(self.steps // 20, 1), 1 - step / self.steps)


class Recipe(YamlModel):
    version: Literal[1] = 1
    model: Text = "HuggingFaceTB/SmolLM2-135M-Instruct"
    lora: LoraOptions | None = LoraOptions()
    seed: Annotated[int, Field(ge=0, lt=2**32, strict=True)] = 0
    environment: Annotated[str, AfterValidator(lambda name: SHORT_NAMES.get(name, name))] = "Terminal-v0"
    env_options: dict[str, Any] = {}
    tasks: Names = []
    rubric: str | None = None
    guidance: bool = False
    rollouts: Rollouts = Rollouts()
    held_out: HeldOut = HeldOut()
    stages: Annotated[list[RecipeStage], Field(min_length=1)] = [RecipeStage()]
    checkpoint_every: Count = 2
    precision: Precision = "auto"
    tokens_per_pass: Count = 2048
    activation_checkpointing: bool = False
    image_options: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _suits_the_default_tasks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("tasks") or given.get("environment", "terminal") not in ("terminal", "Terminal-v0"):
            return given
        sections = {name: given.get(name, {}) for name in STARTER}
        return given | {name: STARTER[name] | own for name, own in sections.items() if isinstance(own, dict)}

    def identity(self) -> dict[str, Any]:
        """What must stay as it is for training to be resumed."""
        fixed = {"model", "lora", "seed", "environment", "env_options", "tasks", "rubric", "guidance", "image_options"}
        held_out = self.held_out.model_dump(mode="json", exclude={"every"})
        return self.model_dump(mode="json", include=fixed) | {"held_out": held_out}

    def seen_from(self, folder: Path) -> Self:
        """A copy with absolute paths for the names that are files or folders in `folder`."""

        def placed(name: str) -> str:
            place, mark, query = name.removeprefix("hf:").partition("?")
            path = folder.resolve() / Path(place).expanduser()
            return f"{path.resolve()}{mark}{query}" if path.exists() or glob(str(path)) else f"{place}{mark}{query}"

        def all_placed(names: Sequence[str]) -> list[str]:
            return [name if name in DATA_SOURCES else placed(name) for name in names]

        return self.model_copy(
            update={
                "model": self.model if self.model == PIXELS else placed(self.model),
                "tasks": all_placed(self.tasks),
                "rubric": self.rubric and placed(self.rubric),
                "held_out": self.held_out.model_copy(update={"tasks": all_placed(self.held_out.tasks)}),
                "stages": [stage.model_copy(update={"data": all_placed(stage.data)}) for stage in self.stages],
            }
        )


def read_recipe(path: Path | None = None, changes: Mapping[str, Any] | None = None) -> Recipe:
    """The recipe in a file, with `changes` by dotted keys such as `stages.0.steps`. Its paths start from its folder."""
    source = read_bytes(path) if path else b""
    document = parse(source, path) if path else {}
    with blaming(source, path):
        recipe = validate(Recipe, document).seen_from(path.parent if path else Path())
        for key, harmless in CONFINING.items():
            if (value := recipe.env_options.get(key, harmless[0])) not in harmless:
                cause = f"a file cannot choose this; if you mean it, pass --set env_options.{key}={value}"
                raise Mistake(cause, ("env_options", key))
    merged = recipe.model_dump() | {name: document.get(name, {}) for name in STARTER}
    try:
        for key, value in (changes or {}).items():
            _assign(merged, key.split("."), value)
        return validate(Recipe, merged).seen_from(Path()) if changes else recipe
    except Mistake as mistake:
        raise AgentlintError(f"--set {mistake}") from None


def _assign(inner: Any, keys: Sequence[str], value: Any) -> None:
    try:
        for key in keys[:-1]:
            inner = inner[int(key) if isinstance(inner, list) else key]
        inner[int(keys[-1]) if isinstance(inner, list) else keys[-1]] = value
    except (LookupError, TypeError, ValueError):
        raise Mistake("the recipe has no such place; stages count from 0, as in stages.0.steps", tuple(keys)) from None
