"""Makes tasks until a folder has enough. Every finished candidate is noted, so an interrupted batch resumes."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count as counting
from pathlib import Path
from random import Random

from agentlint.base.hashing import key_of
from agentlint.factory import task_index
from agentlint.factory.candidate import App, Candidate, CandidateOutcome, FactorySettings, domain_for, make
from agentlint.factory.domain import TaskDescription
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.harness.report.progress import Progress

NOTES = ".factory"
STAGES = ("unsuited", "author", "generator", "reward", "judges", "rollouts", "duplicate", "worker")


@dataclass(frozen=True)
class BatchRequest:
    apps: tuple[App, ...]
    count: int
    settings: FactorySettings = field(default_factory=FactorySettings)
    seed: int = 0
    most_candidates: int | None = None
    briefs: Sequence[tuple[App, TaskDescription]] = ()  # the user's; each is tried once


@dataclass
class BatchTally:
    outcomes: list[CandidateOutcome] = field(default_factory=list)
    resumed: int = 0

    @property
    def kept(self) -> list[CandidateOutcome]:
        return [outcome for outcome in self.outcomes if outcome.stage == "kept"]

    @property
    def candidates(self) -> list[CandidateOutcome]:
        """A shape that no app can offer was never a candidate."""
        return [outcome for outcome in self.outcomes if outcome.stage != "unsuited"]

    @property
    def rejected(self) -> dict[str, int]:
        stages = Counter(outcome.stage for outcome in self.candidates)
        return {stage: stages[stage] for stage in STAGES if stages[stage]}

    @property
    def tokens(self) -> int:
        return sum(outcome.tokens for outcome in self.outcomes)


def generate(batch: BatchRequest, folder: Path, executor: Executor) -> BatchTally:
    with open_journal(folder / NOTES) as journal, Progress(batch.count, unit="task") as progress:
        index = task_index.TaskIndex()
        shelved = [index.read(path, path.relative_to(folder).as_posix()) for path in index.paths_in(folder)]
        owners = {key: task.name for task in shelved for key in task.keys}
        tally, running, kept = BatchTally(), 0, set[str]()
        most = batch.most_candidates or len(batch.briefs) or 3 * batch.count + 20
        waiting, tried, unsuited_in_a_row = _candidates(batch), 0, 0

        def note(outcome: CandidateOutcome) -> None:
            nonlocal tried, unsuited_in_a_row
            tally.outcomes.append(outcome)
            tried += outcome.stage != "unsuited"
            unsuited_in_a_row = unsuited_in_a_row + 1 if outcome.stage == "unsuited" else 0
            if outcome.stage == "kept":
                kept.add(outcome.name)
                progress.advance(candidates=tried)

        def wanted() -> Iterator[Candidate]:
            nonlocal running
            while len(kept) + running < batch.count and tried + running < most and unsuited_in_a_row < 1000:
                if not (candidate := next(waiting, None)):
                    return
                if not (saved := journal.get(key_of(candidate))):
                    running += 1
                    yield candidate
                elif saved["stage"] != "kept" or (folder / saved["name"]).exists():  # What the user removed stays so.
                    tally.resumed += saved["stage"] == "kept"
                    note(CandidateOutcome(**saved))

        # The executor stops drawing once `wanted` ends, and some of the last jobs may then be rejected.
        has_worked = True
        while has_worked:
            has_worked = False
            for finished in executor.map(make, wanted()):
                running, has_worked = running - 1, True
                outcome = _shelve(finished.value or CandidateOutcome("worker", "its worker died"), folder, owners, kept)
                if finished.value:
                    journal.put(key_of(finished.job), asdict(outcome))
                note(outcome)
        return tally


def _candidates(batch: BatchRequest) -> Iterator[Candidate]:
    """The same in the same order for the same settings, whatever the count. Each shape comes up before any repeats."""
    random = Random(batch.seed)
    if batch.briefs:
        for app, brief in batch.briefs:
            yield Candidate((app,), "", int(key_of(batch.seed, brief)[:8], 16), batch.settings, brief)
        return
    offers: dict[str, list[App]] = {}
    for app in batch.apps:
        for shape in domain_for(app).templates:
            offers.setdefault(shape, []).append(app)
    for _ in counting():
        for shape in random.sample(list(offers), len(offers)):
            apps = random.sample(offers[shape], len(offers[shape]))
            yield Candidate(tuple(apps), shape, random.randrange(2**32), batch.settings)


def _shelve(outcome: CandidateOutcome, folder: Path, owners: dict[str, str], kept: set[str]) -> CandidateOutcome:
    """Writes a kept task, whole or not at all, unless the folder has it already."""
    if outcome.stage != "kept":
        return outcome
    staging = folder / NOTES / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    for name, (content, mode) in outcome.files.items():
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).write_bytes(content)
        (staging / name).chmod(mode)
    outcome, task = replace(outcome, files={}), task_index.TaskIndex().read(staging / outcome.name, outcome.name)
    if task.problem:
        return replace(outcome, stage="generator", reason=task.problem)
    twin = next((owners[key] for key in task.keys if key in owners), None)
    if twin == outcome.name and twin not in kept:  # It was written just before an interruption.
        return outcome
    if twin or (folder / outcome.name).exists():
        return replace(outcome, stage="duplicate", reason=f"the same as {twin or outcome.name}")
    (folder / outcome.name).parent.mkdir(exist_ok=True)
    task.path.rename(folder / outcome.name)
    owners |= dict.fromkeys(task.keys, outcome.name)
    return outcome
