"""What a replay compares, and how."""

from dataclasses import dataclass, field
from pathlib import Path

from agentlint.harness.replay.sampling import Sampling
from agentlint.harness.replay.simulator.examples import ExampleCall
from agentlint.plugin.model import ModelSpec

LOGGED, BASELINE, CANDIDATE = "logged", "baseline", "candidate"


@dataclass(frozen=True)
class ArmGuidance:
    text: str  # what is loaded at the start of a session
    files: tuple[tuple[str, str], ...] = ()  # what a read of each path gives


@dataclass(frozen=True)
class ReplayArm:
    """None keeps what the log holds."""

    model: ModelSpec
    system_prompt: str | None = None
    guidance: ArmGuidance | None = None


@dataclass(frozen=True)
class ReplaySetup:
    """With no candidate, the logged turns are only classified."""

    candidate: ReplayArm | None
    baseline: ReplayArm | None = None
    logged_guidance: ArmGuidance | None = None  # what was in force, for logs that do not hold it
    sampling: Sampling = field(default_factory=Sampling)
    max_steps: int = 50
    simulator: ModelSpec | None = None  # the baseline's model, or else the candidate's
    judge: ModelSpec | None = None
    classifiers: tuple[str, ...] = ()
    deviations: tuple[tuple[str, str], ...] = ()  # names, and sentences for the judge
    realism: int = 0  # how many turns to check
    discover: int = 0  # how many turns the judge compares
    checkout: Path = Path()
    commit: str = ""  # for runs that name none
    name_models: tuple[str, ...] = ()
    disabled_plugins: tuple[str, ...] = ()
    examples: tuple[ExampleCall, ...] = ()

    @property
    def arms(self) -> dict[str, ReplayArm]:
        return {name: arm for name, arm in ((BASELINE, self.baseline), (CANDIDATE, self.candidate)) if arm}

    @property
    def deviation_names(self) -> list[str]:
        return [*self.classifiers, *(name for name, _ in self.deviations)]

    @property
    def simulating_model(self) -> ModelSpec | None:
        return self.simulator or next((arm.model for arm in self.arms.values()), None)
