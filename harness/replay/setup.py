"""What a replay compares, and how."""

from dataclasses import dataclass, field
from pathlib import Path

from agentlint.harness.replay.aim import Aim
from agentlint.harness.replay.sampling import Sampling
from agentlint.harness.replay.simulator.answering import ExampleCall
from agentlint.harness.reruns import RERUNS
from agentlint.harness.trial import arms
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ModelSpec
from agentlint.runs.conduct.questions import QUESTIONS

LOGGED, BASELINE, CANDIDATE = "logged", "baseline", "candidate"
IGNORES_REMOVED = "ignores-removed-guidance"


@dataclass(frozen=True)
class ArmGuidance:
    text: str  # what is loaded at the start of a session
    files: tuple[tuple[str, str], ...] = ()  # what a read of each path gives


@dataclass(frozen=True)
class ReplayArm:
    """A model that answers the turns again, with its system prompt and guidance. None keeps the log's."""

    model: ModelSpec
    system_prompt: str | None = None
    guidance: ArmGuidance | None = None


@dataclass(frozen=True)
class ReplaySetup:
    """The arms, sample, classifiers and judge of a replay. With no candidate, the logged turns are only classified."""

    candidate: ReplayArm | None
    baseline: ReplayArm | None = None
    logged_guidance: ArmGuidance | None = None  # what was in force, for logs that do not hold it
    sampling: Sampling = field(default_factory=Sampling)
    max_steps: int = 50
    simulator: ModelSpec | None = None  # the baseline's model, or else the candidate's
    judge: ModelSpec | None = None
    classifiers: tuple[str, ...] = ()  # plugins', and the built-in questions for the judge
    deviations: tuple[tuple[str, str], ...] = ()  # names, and sentences for the judge
    realism: int = 0  # how many turns to check
    discover: int = 0  # how many turns the judge compares
    checkout: Path = Path()
    commit: str = ""  # for runs that name none
    name_models: tuple[str, ...] = ()
    disabled_plugins: tuple[str, ...] = ()
    examples: tuple[ExampleCall, ...] = ()
    reruns: int = RERUNS  # turns, to settle a difference between the arms
    sends_names: bool = False  # to hosted models, where they cannot be hidden

    def __post_init__(self) -> None:
        if not self.judge and (asked := [name for name in self.classifiers if name in QUESTIONS]):
            raise AgentlintError(f"{asked[0]} is a question for a judge: name a model with --judge")

    @property
    def arms(self) -> dict[str, ReplayArm]:
        return {name: arm for name, arm in ((BASELINE, self.baseline), (CANDIDATE, self.candidate)) if arm}

    @property
    def models(self) -> list[ModelSpec]:
        return list(filter(None, (*(arm.model for arm in self.arms.values()), self.simulator, self.judge)))

    @property
    def asks_models(self) -> bool:
        return bool(self.arms or self.deviations or self.judged)

    @property
    def deviation_names(self) -> list[str]:
        removed = [IGNORES_REMOVED] if self.asks_about_removed_lines else []
        return [*self.classifiers, *(name for name, _ in self.deviations), *removed]

    @property
    def judged(self) -> list[str]:
        """The built-in deviations that the judge decides."""
        return [name for name in self.classifiers if name in QUESTIONS]

    @property
    def aim(self) -> Aim | None:
        """The candidate's change of guidance, if it has one."""
        if not (self.candidate and self.candidate.guidance):
            return None
        return Aim(self.candidate.guidance.text, self.logged_guidance.text if self.logged_guidance else None)

    @property
    def asks_about_removed_lines(self) -> bool:
        return bool(self.judge and self.aim and "breaks-guidance" in self.classifiers)

    @property
    def simulating_model(self) -> ModelSpec | None:
        return self.simulator or next((arm.model for arm in self.arms.values()), None)


def guidance_named(repository: Repository, name: str | None) -> ArmGuidance | None:
    """The guidance in the file `name`, or else that of the trial arm of that name."""
    if name is None:
        return None
    if name not in (arms.NONE, arms.WORKING) and Path(name).is_file():
        text = read_prompt(Path(name))
        return ArmGuidance(text, (("AGENTS.md", text), ("CLAUDE.md", text)))
    files = arms.files_of(repository, name)
    # A file that this version lacks reads as empty, and not as the commit has it.
    texts = dict.fromkeys(arms.files_of(repository, arms.WORKING), "")
    texts |= {path: content.decode(errors="replace") for path, content in files.items()}
    return ArmGuidance(arms.TrialArm(name, files).briefing("any").text, tuple(texts.items()))


def read_prompt(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise AgentlintError(f"{path}: is not UTF-8 text") from error
