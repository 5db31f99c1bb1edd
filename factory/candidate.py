"""One candidate task's way through the roles: author, Generator and Discriminator, judges, rollouts."""

import re
import tempfile
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random

from agentlint.base.hashing import key_of
from agentlint.factory import roles
from agentlint.factory.desktop.domain import DesktopDomain
from agentlint.factory.domain import Domain, State, TaskDescription, TaskSpec, TaskStates
from agentlint.factory.orchestrator import CandidateRejected, Discriminator, Generator, VerifiedTask, orchestrate
from agentlint.factory.rollouts import play
from agentlint.factory.terminal.domain import TerminalDomain
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.desktop.solver import find_solvable_app
from agentlint.gym_env.desktop.state import flatten
from agentlint.gym_env.registration import ENVIRONMENTS
from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.scene import AgentSpec
from agentlint.plugin.model import ModelSpec, ModelUnavailable
from agentlint.plugin.models import open_model

App = str | Schema  # a built-in app's name, "terminal", or the schema of a described app
_SAMPLES_TRIED = 4
_MOST_CHARACTERS = 2000
_opened = lru_cache(maxsize=5)(open_model)


@dataclass(frozen=True)
class RoleModels:
    """The model for each role. None leaves the role to its offline version."""

    author: ModelSpec | None = None
    generator: ModelSpec | None = None
    discriminator: ModelSpec | None = None
    judge: ModelSpec | None = None
    solver: ModelSpec | None = None


@dataclass(frozen=True)
class FactorySettings:
    cast: RoleModels = RoleModels()
    rounds: int = 5
    votes: int = 3
    rollouts: int = 4
    replay: bool = True


@dataclass(frozen=True)
class Candidate:
    """One try at a task. Its journal key is a hash of these fields, and of theirs, so none can be renamed."""

    apps: tuple[App, ...]  # the first whose data suits the template is used
    shape: str  # the template
    seed: int
    settings: FactorySettings = FactorySettings()
    brief: TaskDescription | None = None  # the user's, in place of an author's


@dataclass
class CandidateOutcome:
    """What became of a candidate. `stage` is where it was rejected, or "kept"."""

    stage: str
    reason: str = ""
    instruction: str = ""
    app: str = ""
    template: str = ""
    name: str = ""  # below the output folder
    rounds: int = 0
    probes: int = 0
    tokens: int = 0
    files: dict[str, tuple[bytes, int]] = field(default_factory=dict, repr=False)  # each with its mode


def domain_for(app: App) -> Domain:
    return TerminalDomain() if app == "terminal" else DesktopDomain(find_solvable_app(app))


def make(candidate: Candidate) -> CandidateOutcome:
    """Takes a candidate through every stage. The task's files are in the outcome, so that any worker can do it."""
    pipeline = _Pipeline(candidate)
    try:
        pipeline.run()
    except CandidateRejected as rejection:
        pipeline.outcome.stage, pipeline.outcome.reason = rejection.stage, str(rejection)
    pipeline.outcome.tokens += sum(model.tokens for model in pipeline.metered)
    return pipeline.outcome


class _Pipeline:
    """The stages of one candidate, which fill in its outcome as they pass."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate, self.settings, self.models = candidate, candidate.settings, candidate.settings.cast
        self.metered: list[roles.MeteredModel] = []
        self.outcome = CandidateOutcome("kept")

    def run(self) -> None:
        outcome = self.outcome
        domain, spec = self._specify()
        outcome.instruction, outcome.app = spec.description.instruction + domain.instruction_suffix, domain.name
        spec = replace(spec, description=replace(spec.description, instruction=outcome.instruction))
        verified = self._verify(domain, spec)
        spec = replace(spec, template=spec.template or domain.template_of(verified.states))
        outcome.template, outcome.rounds, outcome.probes = spec.template, verified.rounds, verified.probes
        self._vote(domain, spec, verified)
        stem = re.sub(r"\W+", "-", spec.template.removeprefix("files."))
        name = f"{domain.name}/{stem}-{key_of(outcome.instruction, verified.states.initial)[:8]}"
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, domain.name).mkdir()
            path = domain.write(spec, verified.states, verified.reward, Path(scratch, name))
            self._roll_out(domain, path)
            outcome.name = path.relative_to(scratch).as_posix()
            for file in filter(Path.is_file, Path(scratch).rglob("*")):
                outcome.files[file.relative_to(scratch).as_posix()] = file.read_bytes(), file.stat().st_mode & 0o777

    def _open(self, model: ModelSpec) -> roles.MeteredModel:
        seed = self.candidate.seed % 2**30 + 100 * len(self.metered)
        self.metered.append(roles.MeteredModel(_opened(model), seed))
        return self.metered[-1]

    def _specify(self) -> tuple[Domain, TaskSpec]:
        candidate, first = self.candidate, domain_for(self.candidate.apps[0])
        if candidate.brief:
            return first, TaskSpec(candidate.brief, candidate.seed)
        if self.models.author:
            return first, roles.author(self._open(self.models.author), first, candidate.seed, candidate.shape)
        random = Random(candidate.seed)
        for domain in map(domain_for, candidate.apps):
            for _ in range(_SAMPLES_TRIED):
                if spec := domain.instantiate(candidate.shape, random.randrange(2**32)):
                    return domain, spec
        raise CandidateRejected("unsuited", f"no app's data suits the template {candidate.shape}")

    def _verify(self, domain: Domain, spec: TaskSpec) -> VerifiedTask:
        generator: Generator = lambda spec, *_: domain.draft(spec)  # noqa: E731
        discriminator: Discriminator = lambda description, *_: domain.write_reward(description)  # noqa: E731
        if self.models.generator:
            generator = partial(roles.generator, self._open(self.models.generator), domain)
        if self.models.discriminator:
            discriminator = partial(roles.discriminator, self._open(self.models.discriminator), domain.state_format)
        # The offline roles would give the same answers again.
        rounds = self.settings.rounds if self.models.generator or self.models.discriminator else 1
        return orchestrate(domain, spec, generator, discriminator, rounds)

    def _vote(self, domain: Domain, spec: TaskSpec, verified: VerifiedTask) -> None:
        if reason := offline_objection(domain, spec.description, verified.states):
            raise CandidateRejected("judges", reason)
        if not self.models.judge:
            return
        judge, votes = self._open(self.models.judge), self.settings.votes
        ballots: list[str] = []
        while ballots.count("") <= votes // 2:
            ballots.append(roles.vote(judge, domain.state_format, spec.description, verified.states, verified.reward))
            if len(against := list(filter(None, ballots))) >= (votes + 1) // 2:
                raise CandidateRejected("judges", f"{len(against)} of {votes} voted against it: {against[0]}")

    def _roll_out(self, domain: Domain, path: Path) -> None:
        if self.settings.replay:
            if (played := play(domain.environment, path)).reward < 1:
                reason = f"its own solution scores {played.reward:g}. {played.problem}"
                raise CandidateRejected("rollouts", reason.strip())
            if play(domain.environment, path, is_idle=True).reward:
                raise CandidateRejected("rollouts", "an agent that does nothing is rewarded")
        if not (solver := self.models.solver):
            return
        attempt = Attempt(path, domain.environment, agent=AgentSpec(model=solver))
        for seed in range(self.settings.rollouts):
            result = carry_out(replace(attempt, seed=seed))
            self.outcome.tokens += result.tokens
            # A fault says nothing about the task, so the candidate is left for a resumed batch.
            if result.ending == "fault":
                raise ModelUnavailable(result.fault)
            if result.succeeded:
                return
        raise CandidateRejected("rollouts", f"{solver.name} solved it in none of {self.settings.rollouts} tries")


def offline_objection(domain: Domain, description: TaskDescription, states: TaskStates) -> str:
    """The offline judge's objection, or "". It checks only that an agent has what it needs, not the sense."""
    limit = ENVIRONMENTS[domain.environment][1]
    if states.steps > limit * 0.8:  # The rest is for looking and scrolling.
        return f"the solution takes {states.steps} steps, too near the limit of {limit}"
    if len(description.instruction) > _MOST_CHARACTERS:
        return f"the instruction is longer than {_MOST_CHARACTERS} characters"
    before, after = _text_of(states.initial), _text_of(states.golden)
    known = _words(f"{before} {description.instruction} {domain.state_format}")
    if unknown := sorted(_words(after) - known):
        return f'the golden state has the word "{unknown[0]}", which the agent has no way to know'
    if not _words(description.instruction) & _words(f"{before} {after} {domain.state_format}"):
        return "the instruction names nothing that is in the app"
    return ""


def _text_of(state: State) -> str:
    return " ".join(f"{path} {value}" for path, value in flatten(state).items() if value is not None)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", text.lower())) - {"new", "true", "false", "author", "text"}
