"""The size of a session's first request, before and after each change of the guidance. It is observation only."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median_low
from typing import Any, NamedTuple

from agentlint.plugin.run import Run
from agentlint.regenerate.usage.history import History, Version


@dataclass
class Period:
    """The runs of one agent under one text."""

    version: Version
    started: str
    runs: list[str] = field(default_factory=list)
    openings: list[int] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return self.version.loaded.tokens()

    @property
    def opening_tokens(self) -> int | None:
        """The median of the first requests, which also hold the agent's own prompt, its tools and the task."""
        return median_low(self.openings) if self.openings else None

    def as_json(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "opening_tokens": self.opening_tokens, "runs": self.runs}


class GuidanceChange(NamedTuple):
    """Edits with no run between them are one change, dated by the last."""

    agent: str
    date: str
    commits: list[str]  # none if it is not committed, or if the later runs were on an older branch
    paths: list[str]
    before: Period
    after: Period

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"before": self.before.as_json(), "after": self.after.as_json()}


class ChangeCounter:
    def __init__(self) -> None:
        self._periods: dict[tuple[str, str, str], Period] = {}
        self._by_version: dict[Version, Period] = {}

    def add(self, run: Run, version: Version) -> None:
        if version not in self._by_version:
            key = (version.loaded.agent.name, version.text, version.loaded.listing())
            self._by_version[version] = self._periods.setdefault(key, Period(version, run.started))
        period = self._by_version[version]
        period.runs.append(run.id)
        period.openings += [run.opening_tokens] if run.opening_tokens else []

    def result(self, history: History) -> list[GuidanceChange]:
        """The newest first. Runs come in order of time, and so the periods are in the order of their first runs."""
        changes = []
        for agent, its in groupby(sorted(self._periods.items(), key=lambda one: one[0][0]), lambda one: one[0][0]):
            for before, after in pairwise(period for _, period in its):
                old, new = _texts(before.version), _texts(after.version)
                paths = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
                date, commits = history.edits_between(before.version, after.version, paths)
                changes.append(GuidanceChange(agent, date or after.started, commits, paths, before, after))
        return sorted(changes, key=lambda one: one.date)[::-1]


def _texts(version: Version) -> dict[str, str]:
    loaded = version.loaded
    listed = {one.file.path: one.entry for one in (*loaded.skills, *loaded.sub_agents)}
    return listed | {file.path: text for file, text in loaded.sent_texts()}
