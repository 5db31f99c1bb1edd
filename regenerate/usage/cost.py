"""What each always-loaded file and section cost, over the requests that carried it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentlint.lint.engine.costs import AgentLoad
from agentlint.lint.loading import LoadedGuidance
from agentlint.plugin.run import Run
from agentlint.regenerate.usage.history import Version

CACHED_PRICE = 0.1  # of a full-price input token
LISTINGS = {"skills": "Skills' descriptions", "sub-agents": "Sub-agents' descriptions", "rules": "Rules' descriptions"}
Part = tuple[str, str | None]  # a file or a listing, and a section's heading


@dataclass
class Cost:
    """One file, listing or section. `paid` is in full-price tokens: a cached one counts as a fraction."""

    name: str
    line: int = 0
    tokens: int = 0  # today
    runs: int = 0
    sent: int = 0
    paid: float = 0.0
    sections: list["Cost"] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        own = {"name": self.name, "line": self.line or None, "tokens": self.tokens, "runs": self.runs}
        return own | {"sent": self.sent, "paid": round(self.paid), "sections": [one.as_json() for one in self.sections]}


class Costs(NamedTuple):
    sources: list[Cost]  # the dearest first, with those that are no longer loaded
    requests: int
    cached_requests: int
    estimated_runs: int  # whose logs do not record requests
    share: float | None  # of all that was paid for input, in the other runs

    @property
    def sent(self) -> int:
        return sum(one.sent for one in self.sources)

    @property
    def paid(self) -> int:
        return round(sum(one.paid for one in self.sources))

    def as_json(self) -> dict[str, Any]:
        sources = [one.as_json() for one in self.sources]
        return self._asdict() | {"sent": self.sent, "paid": self.paid, "sources": sources}


class CostCounter:
    def __init__(self, cached_price: float) -> None:
        self._cached_price = cached_price
        self._by_version: dict[Version, Counter[str]] = defaultdict(Counter)
        self._input_paid = 0.0

    def add(self, run: Run, version: Version) -> None:
        counts = self._by_version[version]
        if run.requests:
            counts.update(measured=run.requests, measured_cached=run.cached_requests)
            self._input_paid += self._priced(run.input_tokens, run.cached_tokens)
            requests, cached = run.requests, run.cached_requests
        else:  # one for each step of the agent's, and all but the first from the cache
            requests = sum(step.role == "agent" and not step.thread for step in run.steps)
            cached = max(requests - 1, 0)
        counts.update(runs=1, requests=requests, cached=cached, estimated=bool(requests and not run.requests))

    def result(self, today: Iterable[LoadedGuidance]) -> Costs:
        costs: dict[Part, Cost] = {}
        for part, line, tokens in (one for loaded in today for one in _parts(loaded)):
            cost = costs.setdefault(part, Cost(_name(part), line))
            cost.tokens = max(cost.tokens, tokens)
        total, measured_paid = Counter[str](), 0.0
        for version, counts in self._by_version.items():
            total += counts
            for part, _, tokens in _parts(version.loaded):
                cost = costs.setdefault(part, Cost(_name(part)))
                cost.runs += counts["runs"]
                cost.sent += tokens * counts["requests"]
                cost.paid += tokens * self._priced(counts["requests"], counts["cached"])
                if part[1] is None:
                    measured_paid += tokens * self._priced(counts["measured"], counts["measured_cached"])
        dearest = sorted(costs.items(), key=lambda item: (-item[1].paid, -item[1].tokens))
        for (source, heading), cost in dearest:
            if heading is not None:
                costs[source, None].sections.append(cost)
        sources = [cost for (_, heading), cost in dearest if heading is None]
        share = min(measured_paid / self._input_paid, 1.0) if self._input_paid > 0 else None
        return Costs(sources, total["requests"], total["cached"], total["estimated"], share)

    def _priced(self, number: int, cached: int) -> float:
        return number - cached + cached * self._cached_price


def _name(part: Part) -> str:
    return part[0] if part[1] is None else part[1] or "(above the first heading)"


def _parts(loaded: LoadedGuidance) -> Iterator[tuple[Part, int, int]]:
    """Each part with its line and its tokens. Sections of one name are one."""
    tokens = loaded.tokens()
    load = AgentLoad(loaded.agent.name, tokens, tokens, [], loaded, True, tokens)
    for source in load.sources():
        name = source.file.path if source.file else LISTINGS[source.kind]
        yield (name, None), 0, source.tokens
        sections: dict[str, tuple[int, int]] = {}
        for one in load.sections(source):
            line, earlier = sections.get(one.heading, (one.line, 0))
            sections[one.heading] = (line, earlier + one.tokens)
        yield from (((name, heading), *facts) for heading, facts in sections.items())
