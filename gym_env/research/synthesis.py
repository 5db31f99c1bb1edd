"""Makes research tasks from indexed documents, and keeps those that pass their checks."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.checking import problems_of
from agentlint.gym_env.research.drafts import Draft
from agentlint.gym_env.research.index import PassageIndex
from agentlint.gym_env.research.task import ResearchTask, as_yaml, parse_task
from agentlint.gym_env.research.templates import OBJECTIVE, OPEN_ENDED, Material, Template
from agentlint.gym_env.research.writing import DraftRejected, written_question, written_report
from agentlint.plugin.model import Model

KINDS = ("objective", "open-ended")
PASSAGES_TRIED = 60  # for one that suits the template
DRAWS = 50
FOUND_WITHIN = 10  # results


@dataclass(frozen=True)
class SynthesisedTask:
    """A task that has passed its checks."""

    task: ResearchTask
    keys: dict[str, Any]  # of its file


class Synthesiser:
    """Makes tasks from an index: by template or, given a `model`, by having that write them."""

    def __init__(self, index: PassageIndex, model: Model | None = None, kinds: Collection[str] = KINDS) -> None:
        self._index, self._sources = index, index.sources()
        by_kind: list[dict[str, Template]] = [OBJECTIVE, OPEN_ENDED]
        if model:
            by_kind = [{"question": partial(written_question, model)}, {"report": partial(written_report, model)}]
        chosen = (templates for kind, templates in zip(KINDS, by_kind, strict=True) if kind in kinds)
        self._templates = {f"research/{name}": make for templates in chosen for name, make in templates.items()}

    def make(self, random: Random) -> SynthesisedTask:
        """One try at a task. Raises `DraftRejected`."""
        name = random.choice(list(self._templates))
        drafts = (self._templates[name](self._material(random)) for _ in range(PASSAGES_TRIED if self._sources else 0))
        if not (draft := next(filter(None, drafts), None)):
            raise DraftRejected(f"no passage suits {name}")
        keys = {"template": name, **draft.keys}
        try:
            task = parse_task(as_yaml(keys), name)
        except TaskError:
            raise DraftRejected("it is not a valid task") from None
        if problems := problems_of(task, self._index):
            raise DraftRejected(problems[0])
        if not self._can_be_found(draft):
            raise DraftRejected("a search for the question does not find its source")
        return SynthesisedTask(task, keys)

    def draw(self, random: Random) -> ResearchTask:
        """A task, after as many tries as it takes, up to `DRAWS`."""
        for _ in range(DRAWS):
            try:
                return self.make(random).task
            except DraftRejected:
                continue
        raise TaskError("no task could be made from these documents: they need whole sentences of prose")

    def _material(self, random: Random) -> Material:
        position = random.randrange(len(self._sources))
        passage, *following = map(self._index.passage, self._sources[position : position + 2])
        neighbour = next((other for other in following if other.path == passage.path), None)
        return Material(
            passage, self._index, random, lambda: self._index.passage(random.choice(self._sources)), neighbour
        )

    def _can_be_found(self, draft: Draft) -> bool:
        lines = draft.keys["instruction"].splitlines()[:-1]
        found = {passage.path for line in lines for passage in self._index.matches(line, FOUND_WITHIN)}
        return all(found.intersection(fact.documents) for fact in draft.facts)
