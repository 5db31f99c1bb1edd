"""Fills a folder with tasks, from templates or a file of specifications. An interrupted batch resumes."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Annotated, Any

from pydantic import Field

from agentlint.base.hashing import key_of
from agentlint.factory.candidate import App, Candidate, CandidateOutcome, FactorySettings, make, templates_for
from agentlint.factory.domain import TaskDescription
from agentlint.factory.scenarios.catalogue import MOCK_OFFICE, REAL_OFFICE
from agentlint.factory.skills import skill_of
from agentlint.factory.task_index import TaskIndex
from agentlint.gym_env.desktop.apps import mock_apps
from agentlint.gym_env.desktop.solver import find_solvable_app, schema_apps
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import parse, read_bytes
from agentlint.gym_env.yaml_files.validation import StrictModel, blaming, check_version, under, validate
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.harness.jobs.resumable import ResumableJobs
from agentlint.harness.report.progress import Progress

JOURNAL = ".factory"
SPECS_VERSION = 1
STAGES = ("author", "generator", "reward", "judges", "rollouts", "duplicate", "worker")
_MOST_UNSUITED = 1000  # in a row


@dataclass
class BatchTally:
    """What became of a batch's candidates. A template that no app's data suits was never a candidate."""

    wanted: int
    kept: list[CandidateOutcome] = field(default_factory=list)
    dropped: list[CandidateOutcome] = field(default_factory=list)
    resumed: int = 0  # of those kept, how many an earlier call made

    @property
    def candidates(self) -> int:
        return len(self.kept) + len(self.dropped)

    @property
    def rejected(self) -> dict[str, int]:
        stages = Counter(outcome.stage for outcome in self.dropped)
        return {stage: stages[stage] for stage in STAGES if stages[stage]}

    @property
    def tokens(self) -> int:
        return sum(outcome.tokens for outcome in self.kept + self.dropped)


def generate(
    out: Path,
    settings: FactorySettings,
    executor: Executor,
    *,
    count: int | None = None,
    apps: Sequence[str] = (),
    specs: Path | None = None,
    skills: Sequence[str] = (),
    languages: Sequence[str] = ("en",),
    seed: int = 0,
    max_candidates: int | None = None,
    dry_run: bool = False,
) -> BatchTally:
    """Fills `out` with tasks in `apps`, by default the mock ones, or tries each of a file's `specs` once."""
    if specs:
        written = [
            Candidate((app,), "", int(key_of(seed, description)[:8], 16), settings, description)
            for app, description in load_specs(specs)
        ]
        candidates, count, most = iter(written), count or len(written), len(written)
    else:
        count = count or 20
        names = dict.fromkeys(apps or [*schema_apps(), *(MOCK_OFFICE if settings.cast.allow_scenarios else ())])
        chosen = [name if name in (*MOCK_OFFICE, *REAL_OFFICE) else app_named(name) for name in names]
        candidates, most = (
            _from_templates(_offers(chosen, skills, settings), languages, settings, Random(seed)),
            3 * count + 20,
        )
    with tempfile.TemporaryDirectory() as scratch:
        return _fill(Path(scratch) if dry_run else out, candidates, count, max_candidates or most, executor)


def _offers(apps: Sequence[App], skills: Sequence[str], settings: FactorySettings) -> dict[str, dict[str, list[App]]]:
    """By skill, its templates, each with the apps that have it."""
    offers: dict[str, dict[str, list[App]]] = {}
    for app in apps:
        for template in templates_for(app, settings.cast):
            offers.setdefault(skill_of(template), {}).setdefault(template, []).append(app)
    if unknown := [skill for skill in skills if skill not in offers]:
        raise TaskError(f"these apps have no skill {unknown[0]!r}; they have: {', '.join(sorted(offers))}")
    return {skill: offers[skill] for skill in skills or offers}


def _from_templates(
    offers: dict[str, dict[str, list[App]]], languages: Sequence[str], settings: FactorySettings, random: Random
) -> Iterator[Candidate]:
    """Candidates without end, in an order that the seed decides. Each skill comes up before any repeats."""
    while True:
        for skill in random.sample(list(offers), len(offers)):
            template, apps = random.choice(list(offers[skill].items()))
            shuffled = tuple(random.sample(apps, len(apps)))
            yield Candidate(shuffled, template, random.randrange(2**32), settings, language=random.choice(languages))


def _fill(folder: Path, candidates: Iterator[Candidate], count: int, most: int, executor: Executor) -> BatchTally:
    with open_journal(folder / JOURNAL) as journal, Progress(count, unit="task") as progress:
        jobs, store = ResumableJobs[Candidate](journal, executor, key_of), _TaskFolder(folder)
        tally, unsuited = BatchTally(count), 0

        def note(outcome: CandidateOutcome) -> None:
            nonlocal unsuited
            unsuited = unsuited + 1 if outcome.stage == "unsuited" else 0
            if outcome.stage == "kept":
                tally.kept.append(outcome)
                store.kept.add(outcome.name)
                progress.advance(candidates=tally.candidates)
            elif outcome.stage != "unsuited":
                tally.dropped.append(outcome)

        def reuse(_: Candidate, saved: dict[str, Any]) -> bool:
            if saved["stage"] != "kept" or (folder / saved["name"]).exists():  # What the user removed stays so.
                tally.resumed += saved["stage"] == "kept"
                note(CandidateOutcome(**saved))
            return True

        def wanted() -> bool:
            running = jobs.spending.running
            return len(store.kept) + running < count and tally.candidates + running < most and unsuited < _MOST_UNSUITED

        for finished in jobs.run(make, candidates, reuse=reuse, wanted=wanted):
            outcome = finished.value or CandidateOutcome("worker", "its worker died")
            if outcome.stage == "kept":
                outcome = store.add(outcome)
            if finished.value:
                jobs.save(finished.job, asdict(outcome))
            note(outcome)
        return tally


class _TaskFolder:
    """The output folder, which takes no task twice."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.index = folder, TaskIndex()
        self.kept: set[str] = set()  # the names of this batch's tasks
        tasks = (self.index.read(path, path.relative_to(folder).as_posix()) for path in self.index.paths_in(folder))
        self.owners = {key: task.name for task in tasks for key in task.keys}

    def add(self, outcome: CandidateOutcome) -> CandidateOutcome:
        """Writes the task, whole or not at all, or gives an outcome that says why not."""
        staging, target = self.folder / JOURNAL / "staging", self.folder / outcome.name
        shutil.rmtree(staging, ignore_errors=True)
        for name, (content, mode) in outcome.files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
            (staging / name).chmod(mode)
        outcome, task = replace(outcome, files={}), self.index.read(staging / outcome.name, outcome.name)
        if task.problem:
            return replace(outcome, stage="generator", reason=task.problem)
        twin = next((self.owners[key] for key in task.keys if key in self.owners), None)
        if twin == outcome.name and twin not in self.kept:  # It was written just before an interruption.
            return outcome
        if twin or target.exists():
            return replace(outcome, stage="duplicate", reason=f"the same as {twin or outcome.name}")
        target.parent.mkdir(exist_ok=True)
        task.path.rename(target)
        self.owners |= dict.fromkeys(task.keys, outcome.name)
        return outcome


class _SpecKeys(StrictModel):
    app: str
    instruction: str
    context: str = ""


class _FileKeys(StrictModel):
    version: int
    tasks: Annotated[list[_SpecKeys], Field(min_length=1)]


def app_named(name: str, folder: Path = Path()) -> App:
    """The app that `name` stands for: a built-in name, or a description, read now so that workers need no file."""
    if name == "terminal":
        return name
    entry = find_solvable_app(name if name in mock_apps() or not (folder / name).exists() else folder / name)
    return name if entry.is_built_in else entry.schema


def load_specs(path: Path) -> list[tuple[App, TaskDescription]]:
    """The user's own task specifications, which take the author's place, each with its app."""
    source = read_bytes(path)
    document, specs = parse(source, path, prose=("instruction", "context")), []
    with blaming(source, path):
        check_version(document, SPECS_VERSION)
        for index, task in enumerate(validate(_FileKeys, document).tasks):
            with under("tasks", index, "app"):
                app = app_named(task.app, path.parent)
            specs.append((app, TaskDescription(task.instruction.strip(), task.context.strip())))
    return specs
