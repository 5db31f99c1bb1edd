"""One candidate task's way through the roles: author, Generator and Discriminator, judges, rollouts."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random

from agentlint.base.hashing import key_of
from agentlint.factory import roles
from agentlint.factory.desktop.domain import DesktopDomain
from agentlint.factory.desktop.phrases import Unsuited
from agentlint.factory.domain import Domain, State, TaskDescription, TaskSpec, TaskStates
from agentlint.factory.orchestrator import CandidateRejected, Discriminator, Generator, VerifiedTask, orchestrate
from agentlint.factory.play_out import Checks, play_out
from agentlint.factory.rewording import reword
from agentlint.factory.rollouts import idle_reward, play
from agentlint.factory.scenarios.catalogue import MOCK_OFFICE, REAL_OFFICE, scenarios_for
from agentlint.factory.scenarios.checks import check_draft
from agentlint.factory.scenarios.draft import Draft, write_draft
from agentlint.factory.terminal.domain import TerminalDomain
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.desktop.solver import find_solvable_app
from agentlint.gym_env.desktop.state import flatten
from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.registration import ENVIRONMENTS
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.gym_env.wording import Voice
from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.scene import AgentSpec
from agentlint.harness.tasks import open_task_set
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec, ModelUnavailable
from agentlint.plugin.models import open_model

App = str | Schema  # a built-in app's name, "terminal", or the schema of a described app
_SAMPLES_TRIED = 4
_MOST_CHARACTERS = 2000
_PROBING_SECONDS = 5
_opened = lru_cache(maxsize=5)(open_model)


@dataclass(frozen=True)
class RoleModels:
    """The model for each role. None leaves the role to its offline version."""

    author: ModelSpec | None = None
    generator: ModelSpec | None = None
    discriminator: ModelSpec | None = None
    judge: ModelSpec | None = None
    solver: ModelSpec | None = None
    reworder: ModelSpec | None = None

    @property
    def allow_scenarios(self) -> bool:
        """A scenario brings its own states and reward, so it leaves these roles nothing to do."""
        return not (self.author or self.generator or self.discriminator or self.judge)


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
    language: str = "en"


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
    is_reworded: bool = False
    files: dict[str, tuple[bytes, int]] = field(default_factory=dict, repr=False)  # each with its mode


def domain_for(app: App) -> Domain:
    return TerminalDomain() if app == "terminal" else DesktopDomain(find_solvable_app(app))


def templates_for(app: App, models: RoleModels) -> list[str]:
    scenarios = scenarios_for(app) if models.allow_scenarios else {}
    return [*scenarios, *(() if scenarios and app in (*MOCK_OFFICE, *REAL_OFFICE) else domain_for(app).templates)]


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
        candidate = self.candidate
        with tempfile.TemporaryDirectory() as scratch:
            is_scenario = candidate.shape in scenarios_for(candidate.apps[0])
            path = (self._draw if is_scenario else self._compose)(Path(scratch))
            self.outcome.name = path.relative_to(scratch).as_posix()
            for file in filter(Path.is_file, Path(scratch).rglob("*")):
                content = file.read_bytes(), file.stat().st_mode & 0o777
                self.outcome.files[file.relative_to(scratch).as_posix()] = content

    def _compose(self, scratch: Path) -> Path:
        outcome, language = self.outcome, "en"
        domain, spec = self._specify()
        wording = spec.description.instruction
        outcome.instruction, outcome.app = wording + domain.instruction_suffixes.get("en", ""), domain.name
        spec = replace(spec, description=replace(spec.description, instruction=outcome.instruction))
        verified = self._verify(domain, spec)  # In English, which is what the probes read.
        spec = replace(spec, template=spec.template or domain.template_of(verified.states))
        outcome.template, outcome.rounds, outcome.probes = spec.template, verified.rounds, verified.probes
        self._vote(domain, spec, verified)
        if spec.description.intent and (twin := domain.instantiate(spec.template, spec.seed, self.candidate.language)):
            wording, language = twin.description.instruction, self.candidate.language
        if not self.candidate.brief:
            outcome.instruction = self._reworded(wording, language) + domain.instruction_suffixes.get(language, "")
        spec = replace(spec, description=replace(spec.description, instruction=outcome.instruction))
        path = domain.write(spec, verified.states, verified.reward, self._place(scratch, verified.states.initial))
        self._replay(domain.environment, path)
        self._let_solver_try(domain.environment, path)
        return path

    def _draw(self, scratch: Path) -> Path:
        outcome, draft = self.outcome, self._first_suited()
        answer = draft.scoring.get("answer", "") if isinstance(draft, Draft) else ""
        outcome.instruction = self._reworded(draft.instruction, self.candidate.language, answer)
        draft = replace(draft, instruction=outcome.instruction)
        if isinstance(draft, Draft):
            environment, path = "Desktop-v0", write_draft(draft, outcome.template, self._place(scratch, draft.state))
            outcome.probes = check_draft(draft, load_task_file(path)(Random(0)))
        else:
            environment, path = "Terminal-v0", self._place(scratch, draft.files)
            write_task(replace(draft, name=path.name, template=outcome.template, verifier_seconds=30), path)
        if self.settings.replay and not outcome.probes:  # Its near misses come from what its solution does.
            task = open_task_set(environment, {}, Plugins(installed=False)).load(path)
            try:
                validity = play_out(environment, task, Checks(seconds=_PROBING_SECONDS))
            except TaskError as error:
                raise CandidateRejected("rollouts", str(error)) from None
            if validity.problems:
                raise CandidateRejected("reward" if validity.is_solved else "rollouts", " ".join(validity.problems))
            outcome.probes = validity.probes
        else:
            self._replay(environment, path)
        self._let_solver_try(environment, path)
        return path

    def _first_suited(self) -> Draft | TerminalTask:
        candidate, random = self.candidate, Random(self.candidate.seed)
        for app in candidate.apps:
            with suppress(Unsuited):
                draft = scenarios_for(app)[candidate.shape](Voice(random, candidate.language))
                self.outcome.app, self.outcome.template = app if isinstance(app, str) else app.name, candidate.shape
                return draft
        raise CandidateRejected("unsuited", f"no app's data suits the template {candidate.shape}")

    def _reworded(self, instruction: str, language: str, answer: str = "") -> str:
        if not self.models.reworder:
            return instruction
        wording = reword(self._open(self.models.reworder), instruction, language, answer)
        self.outcome.is_reworded = wording != instruction
        return wording

    def _place(self, scratch: Path, data: object) -> Path:
        outcome = self.outcome
        stem = re.sub(r"\W+", "-", outcome.template.removeprefix("files."))
        (scratch / outcome.app).mkdir()
        return scratch / outcome.app / f"{stem}-{key_of(outcome.instruction, data)[:8]}"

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

    def _replay(self, environment: str, path: Path) -> None:
        if not self.settings.replay:
            return
        if (played := play(environment, path)).reward < 1:
            raise CandidateRejected("rollouts", f"its own solution scores {played.reward:g}. {played.problem}".strip())
        if idle_reward(environment, path, played):
            raise CandidateRejected("rollouts", "an agent that does nothing is rewarded")

    def _let_solver_try(self, environment: str, path: Path) -> None:
        if not (solver := self.models.solver):
            return
        attempt = Attempt(path, environment, agent=AgentSpec(model=solver))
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
