"""Fills a folder with research tasks. Each is saved as it is made, so an interrupted batch goes on where it stopped."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.gym_env.research.folder import FolderSearch
from agentlint.gym_env.research.synthesis import KINDS, SynthesisedTask, Synthesiser
from agentlint.gym_env.research.task import as_yaml
from agentlint.gym_env.research.writing import DraftRejected
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.plugin.model import Model

PROGRESS = ".progress"


@dataclass
class ResearchBatch:
    files: dict[Path, str] = field(default_factory=dict)  # with each one's template
    resumed: int = 0  # of those, how many an earlier call made
    rejected: Counter[str] = field(default_factory=Counter)

    @property
    def tried(self) -> int:
        return len(self.files) + self.rejected.total()


def make_tasks(
    documents: FolderSearch,
    output: Path,
    count: int,
    *,
    tries: int,
    seed: int = 0,
    kinds: Collection[str] = KINDS,
    model: Model | None = None,
    workers: int = 1,
    on_task: Callable[[], None] = lambda: None,
) -> ResearchBatch:
    """Never writes over a file."""
    synthesiser, batch = Synthesiser(documents, model, kinds), ResearchBatch()
    recipe = key_of(documents.folder, documents.fingerprint(), seed, sorted(kinds), model.name if model else "")
    place = _place(documents.folder, output.resolve())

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

    def save(made: SynthesisedTask) -> dict[str, Any]:
        file = output / f"{made.task.template.partition('/')[2]}-{made.task.fingerprint()[:10]}.yaml"
        if file in batch.files:
            return {"rejected": "it repeats another task"}
        if not file.exists():
            draft = output / PROGRESS / "draft"
            draft.write_text(as_yaml({"documents": place, **made.keys}), "utf-8")
            draft.replace(file)
        return {"file": file.name, "template": made.task.template}

    with open_journal(output / PROGRESS) as journal, Executor(workers, threads=True) as executor:
        earlier = {number: journal.get(f"{recipe} {number}") for number in range(tries)}
        done = {number: one for number, one in earlier.items() if one and (output / one.get("file", "")).exists()}
        for outcome in done.values():
            note(outcome)
        batch.resumed = len(batch.files)

        def wanted() -> Iterator[int]:
            return (number for number in range(tries) if number not in done and len(batch.files) < count)

        for finished in executor.map(attempt, wanted()):
            if len(batch.files) < count:
                outcome = (
                    save(finished.value)
                    if isinstance(finished.value, SynthesisedTask)
                    else {"rejected": str(finished.value)}
                )
                journal.put(f"{recipe} {finished.job}", outcome)
                note(outcome)
    return batch


def _place(folder: Path, output: Path) -> str:
    """Relative where both lie in the working folder, so that they can be moved or cloned together."""
    here = Path.cwd().resolve()
    together = folder.is_relative_to(here) and output.is_relative_to(here)
    return Path(os.path.relpath(folder, output)).as_posix() if together else str(folder)
