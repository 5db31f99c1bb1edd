"""Fills a folder with research tasks. Each is saved as it is made, so an interrupted batch goes on where it stopped."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.gym_env.research.folder import FolderSearch
from agentlint.gym_env.research.synthesis import KINDS, DraftRejected, SynthesisedTask, Synthesiser
from agentlint.gym_env.research.task import VERSION, as_yaml
from agentlint.gym_env.rubrics import Scorer
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.harness.jobs.resumable import ResumableJobs
from agentlint.plugin.model import Model

JOURNAL = ".progress"
TRIES_PER_TASK, TRIES_WITH_A_MODEL = 10, 4


@dataclass
class ResearchBatch:
    files: dict[Path, str] = field(default_factory=dict)  # with each one's template
    resumed: int = 0  # of those, how many an earlier call made
    rejected: Counter[str] = field(default_factory=Counter)
    previews: dict[str, str] = field(default_factory=dict)  # in a dry run, each file's text by its name

    @property
    def tried(self) -> int:
        return len(self.files) + self.rejected.total()


def make_tasks(
    documents: FolderSearch,
    output: Path,
    count: int,
    *,
    tries: int | None = None,
    seed: int = 0,
    kind: str | None = None,
    model: Model | None = None,
    judge: Model | None = None,
    workers: int = 1,
    dry_run: bool = False,
    on_task: Callable[[], None] = lambda: None,
) -> ResearchBatch:
    """Writes tasks about `documents` to `output`, never over a file. `workers` is the number of requests at once."""
    tries = tries or (count * TRIES_WITH_A_MODEL if model else count * TRIES_PER_TASK + 20)
    kinds = [kind] if kind else KINDS if judge else KINDS[:1]
    synthesiser, batch = Synthesiser(documents, model, kinds, Scorer(judge)), ResearchBatch()
    recipe = key_of(
        VERSION, documents.folder, documents.fingerprint(), seed, sorted(kinds), model.name if model else ""
    )

    def attempt(number: int) -> SynthesisedTask | DraftRejected:
        try:
            return synthesiser.make(Random(f"{seed} {number}"))
        except DraftRejected as rejection:
            return rejection

    def note(outcome: dict[str, Any]) -> None:
        if "file" in outcome:
            batch.files[output / outcome["file"]] = outcome["template"]
            on_task()
        else:
            batch.rejected[outcome["rejected"]] += 1

    def save(made: SynthesisedTask | DraftRejected | None) -> dict[str, Any]:
        if not isinstance(made, SynthesisedTask):
            return {"rejected": str(made)}
        file = output / f"{made.task.template.partition('/')[2]}-{made.task.fingerprint()[:10]}.yaml"
        if file in batch.files:
            return {"rejected": "it repeats another task"}
        if not file.exists():
            draft = output / JOURNAL / "draft"
            draft.write_text(as_yaml({"documents": _place(documents.folder, output.resolve()), **made.keys}), "utf-8")
            draft.replace(file)
        if dry_run:
            batch.previews[file.name] = file.read_text("utf-8")
        return {"file": file.name, "template": made.task.template}

    with tempfile.TemporaryDirectory() as scratch, Executor(workers if model else 1, threads=True) as executor:
        output = Path(scratch) if dry_run else output
        with open_journal(output / JOURNAL) as journal:
            jobs, unfinished = ResumableJobs[int](journal, executor, lambda number: f"{recipe} {number}"), []
            for number in range(tries):
                if (saved := jobs.saved(number)) and (output / saved.get("file", "")).exists():
                    note(saved)
                else:
                    unfinished.append(number)
            batch.resumed = len(batch.files)
            for finished in jobs.run(attempt, unfinished, wanted=lambda: len(batch.files) < count):
                if len(batch.files) < count:
                    jobs.save(finished.job, outcome := save(finished.value))
                    note(outcome)
    return batch


def _place(folder: Path, output: Path) -> str:
    """The documents' path as a task gives it: relative if both lie in the working folder, so they move together."""
    here = Path.cwd().resolve()
    together = folder.is_relative_to(here) and output.is_relative_to(here)
    return Path(os.path.relpath(folder, output)).as_posix() if together else str(folder)
