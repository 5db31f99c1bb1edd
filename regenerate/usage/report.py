"""The usage report: one pass over the stored runs, each held against the guidance that it had."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from agentlint.base.text import count
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import LoadedGuidance, is_used_here, loads
from agentlint.lint.project import Project
from agentlint.plugin.run import Run
from agentlint.regenerate.lessons.lesson import listing
from agentlint.regenerate.usage.changes import ChangeCounter, GuidanceChange
from agentlint.regenerate.usage.cost import CACHED_PRICE, CostCounter, Costs
from agentlint.regenerate.usage.history import AGENT_BY_ID, History, Version
from agentlint.regenerate.usage.on_demand import OnDemand, UseCounter
from agentlint.regenerate.usage.rules import RuleCounter, RuleUsage
from agentlint.regenerate.usage.traps import Trap, TrapCounter
from agentlint.runs.store.run_store import Store

UNPLACED = "git's history does not show what guidance there was"
UNKNOWN_AGENT = "it is not known what guidance their agent loads"
IDLE = "the agent never answered"


class UsageOptions(NamedTuple):
    since: str = ""  # ISO 8601, in UTC
    cached_price: float = CACHED_PRICE
    assume_current: bool = False  # take every run to have had today's guidance


class Usage(NamedTuple):
    """What the runs show of the guidance."""

    runs: int
    first: str  # when the first of them started
    last: str
    left_out: dict[str, int]  # further runs, by the reason
    unguided: int  # of the runs, those that loaded no guidance
    options: UsageOptions
    cost: Costs
    rules: list[RuleUsage]
    on_demand: list[OnDemand]
    changes: list[GuidanceChange]
    traps: list[Trap]

    @property
    def verdict(self) -> str:
        """The report in one sentence."""
        if not self.runs:
            return "There are no runs to judge the guidance by."
        if self.unguided == self.runs:
            return f"None of {count(self.runs, 'run')} loaded any guidance from this repository."
        share = self.cost.share
        cost = f"{self.cost.paid:,} full-price tokens" if share is None else f"{percent(share)} of the cost of input"
        findings = listing(its) if (its := list(self._findings())) else ""
        return f"Over {count(self.runs, 'run')}, guidance took {cost}{'; ' if findings else ''}{findings}."

    def _findings(self) -> Iterator[str]:
        rules = Counter(one.verdict for one in self.rules)
        # A command that is only offered cannot be broken, so it would flatter the count.
        if binding := sum(one.rule.can_be_broken and one.verdict in ("broken", "obeyed") for one in self.rules):
            kept = rules["broken"] or binding
            fate = "broken at least once" if rules["broken"] else "always obeyed"
            yield f"{kept} of {count(binding, 'rule')} that came up {_was(kept)} {fate}"
        if rules["impossible"]:
            yield f"{count(rules['impossible'], 'command')} that it names could not run"
        for kinds, noun, verb in ((("skill", "command"), "skill", "used"), (("page",), "page", "read")):
            verdicts = [one.verdict for one in self.on_demand if one.kind in kinds]
            if never := verdicts.count("never"):
                yield f"{never} of {count(len(verdicts), noun)} {_was(never)} never {verb}"

    def as_json(self) -> dict[str, Any]:
        lists = {key: [one.as_json() for one in its] for key, its in self._asdict().items() if isinstance(its, list)}
        parts = {"options": self.options._asdict(), "cost": self.cost.as_json(), **lists}
        return {"verdict": self.verdict, **self._asdict(), **parts}


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def _was(number: int) -> str:
    return "was" if number == 1 else "were"


class GuidedRuns:
    """The stored runs, oldest first, each with the guidance that it had."""

    def __init__(self, project: Project, store: Store, options: UsageOptions) -> None:
        self._store, self._assumes = store, options.assume_current
        usable = (one for one in store.summaries() if not (one.refuses_training or one.set_aside))
        self._summaries = [one for one in usable if one.started >= options.since]
        self.guidance = guidance = Guidance(project.repository, project.settings)
        agents, every_load = {one.agent for one in self._summaries}, loads(guidance)
        usual = sorted(every_load, key=lambda load: (is_used_here(load.agent, guidance), load.tokens()))[-1:]
        own = [load for load in every_load if load.agent.id in agents]
        stands_in = not own or (self._assumes and not agents <= {load.agent.id for load in own})
        self.today: list[LoadedGuidance] = own + (usual if stands_in else [])
        self.uses = UseCounter(guidance, self.today)
        self.history = History(guidance, store, self._summaries, [one.path for one in self.uses.items if one.is_a_page])
        self.left_out = Counter[str]()

    def __iter__(self) -> Iterator[tuple[Run, Version]]:
        current = {load.agent.id: Version(load, self.guidance) for load in self.today}
        for run in (self._store.load(one.id) for one in self._summaries):
            if not any(step.role == "agent" for step in run.steps):
                self.left_out[IDLE] += 1
            elif self._assumes and current:
                yield run, current.get(run.agent) or current[self.today[-1].agent.id]
            elif run.agent not in AGENT_BY_ID:
                self.left_out[UNKNOWN_AGENT] += 1
            elif version := self.history.version_of(run):
                yield run, version
            else:
                self.left_out[UNPLACED] += 1


def usage_of(project: Project, store: Store, options: UsageOptions) -> Usage:
    runs = GuidedRuns(project, store, options)
    costs, rules = CostCounter(options.cached_price), RuleCounter(project.repository, runs.today)
    changes, traps = ChangeCounter(), TrapCounter(project.repository)
    starts, unguided = [], 0
    for run, version in runs:
        starts.append(run.started)
        unguided += not (version.text or version.loaded.listing())
        for counter in (costs, rules, runs.uses, changes, traps):
            counter.add(run, version)
    return Usage(
        runs=len(starts),
        first=min(filter(None, starts), default=""),
        last=max(starts, default=""),
        left_out=dict(runs.left_out),
        unguided=unguided,
        options=options,
        cost=costs.result(runs.today),
        rules=rules.result(),
        on_demand=runs.uses.result(),
        changes=changes.result(runs.history),
        # With that assumption no run is from before a line, not even those that taught it.
        traps=[] if options.assume_current else traps.traps,
    )
