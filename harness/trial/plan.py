"""Which runs a trial is made of, and what they will be held to."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from agentlint import __version__
from agentlint.base.hashing import key_of
from agentlint.base.text import estimate_tokens
from agentlint.harness.attempt import Attempt
from agentlint.harness.guidance import Briefing, fingerprint, is_projects_document
from agentlint.harness.reruns import RERUNS
from agentlint.harness.tasks import NamedTask
from agentlint.harness.trial.analysis import MARGIN
from agentlint.harness.trial.arms import TrialArm
from agentlint.harness.trial.conduct import Inspector, check_for, check_named
from agentlint.harness.trial.harm import Check
from agentlint.harness.trial.prices import Price, Prices
from agentlint.lint.discovery import MARKDOWN
from agentlint.plugin.manager import Plugins
from agentlint.runs.conduct.footprint import advice_in
from agentlint.runs.conduct.rules import Rule, read_rules


@dataclass(frozen=True)
class TrialJob:
    arm: str
    task: str
    repeat: int
    key: str  # of all that decides its result
    attempt: Attempt
    is_rerun: bool = False

    @property
    def instruction(self) -> str:
        return getattr(self.attempt.task, "instruction", "")


@dataclass(frozen=True)
class TrialPlan:
    attempt: Attempt  # what every run has in common
    arms: Sequence[TrialArm]  # the baseline first
    tasks: Sequence[NamedTask]
    repeats: int = 1
    margin: float = MARGIN
    reruns: int = RERUNS  # pairs, for each arm beside the baseline
    allowed: Sequence[str] = ()  # words of behaviours' names, or of rules
    prices: Prices = field(default_factory=Prices)

    @cached_property
    def jobs(self) -> list[TrialJob]:
        """Every arm takes a task before any takes the next, so a trial that is cut short is still paired."""
        jobs = []
        for repeat in range(self.repeats):
            for index, task in enumerate(shuffled(self.tasks, self.attempt.seed)):
                first = (index + repeat) % len(self.arms)  # going first means cold caches
                jobs += [self.job(arm, task, repeat) for arm in (*self.arms[first:], *self.arms[:first])]
        return jobs

    def job(self, arm: TrialArm, task: NamedTask, repeat: int) -> TrialJob:
        """A repeat beyond those planned is a rerun."""
        common, mark = self._arm_attempts[arm.name]
        seed = int(key_of(self.attempt.seed, task.name, repeat)[:7], 16)
        attempt = replace(common, task=task.value, guidance=arm.files, seed=seed)
        key = key_of(mark, task.name, task.fingerprint, repeat)
        return TrialJob(arm.name, task.name, repeat, key, attempt, repeat >= self.repeats)

    @cached_property
    def _arm_attempts(self) -> dict[str, tuple[Attempt, str]]:
        programs = [
            Path(one).read_bytes() for one in self.attempt.agent.options.get("command", ()) if os.path.isfile(one)
        ]
        found, marks = {}, list[str]()
        for arm in self.arms:
            attempt = replace(self.attempt, agent=arm.agent_from(self.attempt.agent), keeps_changes=True)
            marks.append(key_of(__version__, attempt, programs, fingerprint(arm.files)))
            found[arm.name] = attempt, key_of(marks[-1], marks.count(marks[-1]))  # twins make runs of their own
        return found

    def model_of(self, arm: str) -> str:
        model = self._arm_attempts[arm][0].agent.model
        return model.name if model else ""

    @cached_property
    def price_list(self) -> dict[str, Price]:
        return self.prices.for_models([self.model_of(arm.name) for arm in self.arms])

    def cost_of(self, arm: str, read: float, cached: float, written: float) -> float:
        return self.price_list[self.model_of(arm)].of(read, cached, written) if self.price_list else 0

    @cached_property
    def briefings(self) -> dict[str, Briefing]:
        return {arm.name: arm.briefing(self.attempt.load_as, self.attempt.agent.name) for arm in self.arms}

    def guidance_tokens(self, arm: TrialArm) -> int:
        """About how many tokens of it are loaded at the start of each run."""
        text, skills, *_ = self.briefings[arm.name]
        return estimate_tokens(text + "".join(f"{skill.name} {skill.description}" for skill in skills))

    @cached_property
    def lost_rules(self) -> dict[str, list[Rule]]:
        """By arm: those that only the baseline loads, and those that the arm does not have even on demand."""
        loaded = {name: read_rules(briefing.text) for name, briefing in self.briefings.items()}
        anywhere = {arm.name: [rule for text in _texts(arm) for rule in read_rules(text)] for arm in self.arms}
        baseline, lost = self.arms[0].name, {}
        for name in loaded:
            kept, held = ({rule.key for rule in rules[name]} for rules in (loaded, anywhere))
            gone = [rule for rule in loaded[baseline] if rule.key not in kept]
            gone += [rule for rule in anywhere[baseline] if rule.key not in held | kept]
            lost[name] = list({rule.key: rule for rule in gone}.values())
        return lost

    @cached_property
    def rules(self) -> list[Rule]:
        """What every run is checked against: a rule that an arm keeps may still be ignored."""
        loaded = read_rules(self.briefings[self.arms[0].name].text)
        rules = {rule.key: rule for rule in (*(one for lost in self.lost_rules.values() for one in lost), *loaded)}
        return [rule for rule in rules.values() if rule.can_be_broken]

    @cached_property
    def advice(self) -> dict[str, str]:
        """For each arm, the lines that not all have, but for those that forbid."""
        texts = {arm.name: _texts(arm) for arm in self.arms}
        shared = set.intersection(*({line for text in own for line in text.splitlines()} for own in texts.values()))
        return {name: advice_in(own, shared) for name, own in texts.items()}

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(Plugins(self.attempt.disabled_plugins).load_all("classifiers"), self.rules)

    def checks(self, arm: str, seen: Iterable[str]) -> list[Check]:
        """One for each rule, and for each other behaviour that was `seen`."""
        lost = {rule.key for rule in self.lost_rules[arm]}
        named = {check_for(rule, is_lost=rule.key in lost): rule.text for rule in self.rules}
        named |= {check_named(name): "" for name in sorted(set(seen) - {check.name for check in named})}
        return [
            check._replace(is_allowed=any(one.lower() in f"{check.name}\n{text}".lower() for one in self.allowed))
            for check, text in named.items()
        ]


def _texts(arm: TrialArm) -> list[str]:
    """Its guidance, loaded or not."""
    own = (path for path in arm.files if path.endswith((*MARKDOWN, "rules")) and not is_projects_document(path))
    return [arm.files[path].decode("utf-8-sig", "replace") for path in own]


def shuffled(tasks: Sequence[NamedTask], seed: int) -> list[NamedTask]:
    """A seeded order in which any first few are a random sample, and a new task leaves the others in their order."""
    return sorted(tasks, key=lambda task: key_of(seed, task.name))
