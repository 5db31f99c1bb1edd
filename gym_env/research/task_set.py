"""The research environment's `TaskSet`: question files, and the built-in tasks.

For those, each seed invents the archive of a survey of islands, so no answer can be known or learnt.
"""

import fnmatch
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.fingerprints import content_key
from agentlint.gym_env.research.bad_answers import bad_answers
from agentlint.gym_env.research.synthesis import validate
from agentlint.gym_env.research.task import ResearchTask, as_yaml, find_tasks, is_task_file, load_task, parse_task
from agentlint.gym_env.research.templates import Draft, Fact, objective
from agentlint.gym_env.rubrics import Scorer
from agentlint.plugin.task_set import TaskEntry, TaskSet, Validity

TaskSource = str | Path | ResearchTask | Sequence["TaskSource"]
Template = Callable[[Random], ResearchTask]
STATIONS = 12  # in the survey
STARTS = "Bar Cor Dun El Fen Gal Hal Ism Jor Kel Lum Mor Nor Os Pel Quin Ros Sel Tor Ul Var Wen Yar Zel".split()
ENDS = "ath berg by dale ek ey ford holm is lin mere ness ock ra sund vik".split()
SUBJECTS = "tides fog seabirds lichens currents ice whales lightning plankton dunes seals magnetism".split()


class ResearchTasks(TaskSet):
    """Finds research tasks. An entry's value is a `ResearchTask`, or the name of a built-in template."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        self._content_key = cache(content_key)  # tasks share their documents

    def built_in(self) -> list[TaskEntry]:
        return self.find("*")

    def is_task(self, path: Path) -> bool:
        return is_task_file(path)

    def load(self, path: Path) -> TaskEntry:
        return _entry(load_task(path))

    def fingerprint(self, task: TaskEntry) -> str:
        if task.varies:
            return ""
        question, given = task.value, self.options.get("documents")
        documents = Path(str(given)) if given else question.trusted_documents()
        return key_of(task.instruction, question.rubric, question.texts, documents and self._content_key(documents))

    def identity(self, task: TaskEntry) -> str:
        return str(task.value.fingerprint())

    def find(self, source: str) -> list[TaskEntry]:
        return [_entry(found) for found in select(source)]

    def default_sources(self, *, for_training: bool) -> list[str]:
        has_own_documents = self.options.keys() & {"documents", "search"}
        return ["*"] if for_training and not has_own_documents else []

    def draw(self, task: TaskEntry, random: Random) -> TaskEntry:
        return _entry(sample_task(task.name, random))

    def check(self, task: TaskEntry) -> Validity:
        scorer = Scorer(self.options.get("judge"), self.options.get("sandbox") or "bubblewrap")
        problems = tuple(validate(task.value, scorer))
        return Validity(problems, is_solved=task.has_solution, probes=len(bad_answers(task.value)))

    def copy(self, path: Path, target: Path) -> None:
        """The documents stay where they are, and the copy names them from its new place."""
        if not (documents := load_task(path).documents):
            super().copy(path, target)
            return
        line = f"documents: {json.dumps(os.path.relpath(documents, target.parent.resolve()), ensure_ascii=False)}"
        text = path.read_text(encoding="utf-8-sig")
        target.write_text(re.sub(r"(?m)^documents *:.*(?:\n +\S.*)*", lambda _: line, text, count=1), encoding="utf-8")


def select(source: TaskSource) -> list[ResearchTask | Template]:
    """The tasks and templates that `source` stands for."""
    if isinstance(source, ResearchTask):
        return [source]
    if not isinstance(source, str | Path):
        if found := [task for part in source for task in select(part)]:
            return found
        raise TaskError("the list of tasks is empty")
    if isinstance(source, str) and (names := fnmatch.filter(TEMPLATES, source)):
        return [partial(sample_task, name) for name in names]
    if not Path(source).exists():
        raise TaskError(f"{source}: is no file or folder, and no built-in task: {', '.join(TEMPLATES)}")
    return list(find_tasks([source]))


def _entry(task: ResearchTask | Template) -> TaskEntry:
    if callable(task):
        example = task(Random(0))
        return TaskEntry(example.template, example.template, example.template, example.instruction, varies=True)
    return TaskEntry(
        task.name,
        task,
        task.template,
        task.instruction,
        is_scored=bool(task.rubric),
        has_solution=bool(task.reference),
        app="research",
        keys=(key_of(task.fingerprint(), task.documents),),
    )


def sample_task(name: str, random: Random) -> ResearchTask:
    stations = _stations(random)
    draft = TEMPLATES[name](random.sample(stations, 3))
    return replace(parse_task(as_yaml(draft.keys), name), template=name, texts=_archive(stations))


@dataclass(frozen=True)
class Station:
    """One invented research station, with all that the archive says of it."""

    name: str
    island: str
    keeper: str
    town: str  # where the keeper was born
    vessel: str
    subject: str
    opened: int
    height: int
    length: int  # of the vessel
    old_channel: int
    channel: int
    beds: int

    def fact(self, about: str) -> Fact:
        station, keeper, vessel = f"stations/{self.name}.md", f"people/{self.keeper}.md", f"vessels/{self.vessel}.md"
        sentence, source, answer = {
            "opened": (f"{self.name} Station opened in {self.opened}.", station, self.opened),
            "height": (f"{self.name} Station stands {self.height} metres above the sea.", station, self.height),
            "subject": (f"{self.name} Station studies {self.subject} on {self.island}.", station, self.name),
            "keeper": (f"The keeper of {self.name} Station is {self.keeper}.", station, self.keeper),
            "vessel": (f"Supplies reach {self.name} Station on the {self.vessel}.", station, self.vessel),
            "town": (f"{self.keeper} was born in {self.town}.", keeper, self.town),
            "length": (f"The {self.vessel} is {self.length} metres long.", vessel, self.length),
            "channel": (f"{self.name} Station now uses radio channel {self.channel}.", "notices.md", self.channel),
            "beds": (f"{self.name} 관측소의 숙소에는 침대가 {self.beds}개 있다.", "숙소.md", self.beds),
        }[about]
        return Fact(sentence, source, (str(answer),))

    def text(self, *abouts: str) -> str:
        return " ".join(self.fact(about).sentence for about in abouts)


def _archive(stations: list[Station]) -> dict[str, str]:
    texts = {
        "notices.md": "# Notices\n\nThese replace what a station's own page says.",
        "숙소.md": "# 관측소 숙소 안내",
    }
    for one in stations:
        texts[f"stations/{one.name}.md"] = (
            f"# {one.name} Station\n\n{one.text('subject', 'opened')}\n\n## Site\n\n{one.text('height')}\n\n"
            f"## Running\n\n{one.text('keeper', 'vessel')}\n\n"
            f"## Radio\n\nThe station was given radio channel {one.old_channel}. Changes are given in the notices."
        )
        texts[f"people/{one.keeper}.md"] = f"# {one.keeper}\n\n{one.text('town')} Keepers serve for five years."
        texts[f"vessels/{one.vessel}.md"] = f"# The {one.vessel}\n\n{one.text('length')} She sails twice a month."
        texts["notices.md"] += f"\n\n## {one.name}\n\n{one.text('channel')}"
        texts["숙소.md"] += f"\n\n## {one.name}\n\n{one.text('beds')} 예약은 관리인이 받는다."
    return texts


def _stations(random: Random) -> list[Station]:
    names = iter(random.sample([start + end for start in STARTS for end in ENDS], 6 * STATIONS))
    numbers, years = iter(random.sample(range(11, 400), 5 * STATIONS)), random.sample(range(1880, 2020), STATIONS)
    return [
        Station(
            *(next(names), next(names), f"{next(names)} {next(names)}", next(names), next(names), subject, year),
            *(next(numbers), next(numbers), next(numbers), next(numbers), next(numbers)),
        )
        for subject, year in zip(SUBJECTS, years, strict=True)
    ]


def _ask(question: str, *abouts: str) -> Callable[[list[Station]], Draft]:
    return lambda chosen: objective(question.format(chosen[0]), list(map(chosen[0].fact, abouts)), chained=True)


def _heights(chosen: list[Station]) -> Draft:
    question = f"How high above the sea is each of these stations: {', '.join(one.name for one in chosen)}?"
    return objective(question, [station.fact("height") for station in chosen])


def _profile(chosen: list[Station]) -> Draft:
    question = (
        f"Of {chosen[0].name} Station, give the year it opened, its keeper, its vessel and its radio channel today."
    )
    return objective(question, [chosen[0].fact(about) for about in ("opened", "keeper", "vessel", "channel")])


TEMPLATES: dict[str, Callable[[list[Station]], Draft]] = {
    "survey/look-up": _ask("When did {0.name} Station open?", "opened"),
    "survey/corrected": _ask("Which radio channel does {0.name} Station use today?", "channel"),
    "survey/korean": _ask("{0.name} 관측소 숙소의 침대는 몇 개입니까?", "beds"),
    "survey/two-steps": _ask("Who keeps {0.name} Station, and where were they born?", "keeper", "town"),
    "survey/three-steps": _ask(
        "Which station studies {0.subject}, which vessel supplies it, and how long is she?",
        "subject",
        "vessel",
        "length",
    ),
    "survey/several": _heights,
    "survey/profile": _profile,
}
