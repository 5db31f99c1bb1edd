"""Turns the flags of `agentlint replay` into a replay's setup, or into an error that names the flag."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import click

from agentlint.harness.replay.results.estimates import Interval, KnownError, binomial
from agentlint.harness.replay.sampling import Sampling
from agentlint.harness.replay.setup import ArmGuidance, ReplayArm, ReplaySetup
from agentlint.harness.replay.thresholds import Threshold
from agentlint.harness.replay.turn import Unit
from agentlint.harness.trial import arms
from agentlint.lint.project import Project
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import unknown
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ModelSpec
from agentlint.runs.privacy.personal.names import analyzer_for


@dataclass(frozen=True)
class Flags:
    logs: tuple[Path, ...]
    model: ModelSpec | None
    system_prompt: Path | None
    guidance: str | None
    baseline: ModelSpec | None
    logged_guidance: str | None
    turns: str
    unit: Unit
    sample: int | None
    seed: int
    require_consent: bool
    name_models: tuple[str, ...]
    max_steps: int
    simulator: ModelSpec | None
    checkout: Path | None
    commit: str | None
    classifiers: tuple[str, ...]
    judge: ModelSpec | None
    deviations: tuple[str, ...]
    discover: int | None
    realism: int | None
    known_errors: tuple[str, ...]
    max_rates: tuple[str, ...]
    max_ratios: tuple[str, ...]
    allow_undecided: bool
    later: tuple[Path, ...]
    budget_tokens: int | None
    budget_minutes: float | None
    workers: int | None
    ray_address: str | None
    output: Path | None
    report: Path | None
    fresh: bool
    dry_run: bool
    preview: str | None
    yes: bool
    output_format: str

    def setup(self, session: Project) -> ReplaySetup:
        if not self.judge and (self.deviations or self.discover or self.realism):
            raise click.UsageError("--deviation, --discover and --realism need --judge")
        known = session.plugins.announced("classifiers")
        for name in self.classifiers:
            _require_known("--classifier", name, list(known))
        for model in self.name_models:
            analyzer_for(model)
        checkout = Repository.around(self.checkout) if self.checkout else session.repository
        if self.checkout and not checkout.is_git:
            raise click.BadParameter(f"{self.checkout} is not a git repository", param_hint="--checkout")
        prompt = _read(self.system_prompt) if self.system_prompt else None
        guidance = self.candidate_guidance(session)
        baseline = self.baseline or (self.model if guidance or prompt is not None else None)
        consent = self.require_consent or session.settings.require_consent
        setup = ReplaySetup(
            ReplayArm(self.model, prompt, guidance) if self.model else None,
            ReplayArm(baseline) if baseline else None,
            _guidance(session.repository, self.logged_guidance),
            Sampling(_turns(self.turns), self.unit, self.sample, consent, self.seed),
            self.max_steps,
            self.simulator,
            self.judge,
            tuple(dict.fromkeys(self.classifiers or known)),
            tuple(map(_sentence, self.deviations)),
            self.realism or 0,
            self.discover or 0,
            checkout.root,
            _commit(checkout, self.commit) if self.commit else "",
            self.name_models,
            tuple(session.settings.disable_plugins),
        )
        if len(set(setup.deviation_names)) < len(setup.deviation_names):
            raise click.BadParameter("each needs a name that nothing else has", param_hint="--deviation")
        return setup

    def candidate_guidance(self, session: Project) -> ArmGuidance | None:
        return _guidance(session.repository, self.guidance)

    def thresholds(self, names: list[str]) -> list[Threshold]:
        rates = [_threshold("rate", text, names) for text in self.max_rates]
        return rates + [_threshold("ratio", text, names) for text in self.max_ratios]

    def errors(self, names: list[str]) -> dict[str, KnownError]:
        return dict(_known_error(text, names) for text in self.known_errors)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise AgentlintError(f"{path}: is not UTF-8 text") from error


def _guidance(repository: Repository, name: str | None) -> ArmGuidance | None:
    if name is None:
        return None
    if name not in (arms.NONE, arms.WORKING) and Path(name).is_file():
        text = _read(Path(name))
        return ArmGuidance(text, (("AGENTS.md", text), ("CLAUDE.md", text)))
    files = arms.files_of(repository, name)
    # A file that this version lacks reads as empty, and not as the commit has it.
    texts = dict.fromkeys(arms.files_of(repository, arms.WORKING), "")
    texts |= {path: content.decode(errors="replace") for path, content in files.items()}
    return ArmGuidance(arms.TrialArm(name, files).briefing("any").text, tuple(texts.items()))


def _commit(checkout: Repository, revision: str) -> str:
    if not (commit := arms.commit_of(checkout, revision)):
        raise click.BadParameter(f"{checkout.root} has no commit '{revision}'", param_hint="--commit")
    return commit


def _turns(text: str) -> Literal["last", "all"] | int:
    if text in ("last", "all"):
        return "last" if text == "last" else "all"
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"'{text}' is not last, all or a number above 0", param_hint="--turns")
    return int(text)


def _sentence(text: str) -> tuple[str, str]:
    """One with no name is named after its words."""
    named = re.fullmatch(r"\s*([\w-]+)\s*=(.*)", text, re.S)
    name, sentence = named.groups() if named else ("-".join(re.findall(r"\w+", text.lower())[:6]), text)
    if not name or not sentence.strip():
        raise click.BadParameter(f"'{text}' is not NAME=SENTENCE", param_hint="--deviation")
    return name, sentence.strip()


def _threshold(measure: Literal["rate", "ratio"], text: str, names: list[str]) -> Threshold:
    name, _, limit = text.rpartition("=")
    if name:
        _require_known(f"--max-{measure}", name, names)
    if not 0 <= (value := _number(limit)) < math.inf:
        raise click.BadParameter(f"'{limit}' is not a number of 0 or more", param_hint=f"--max-{measure}")
    return Threshold(measure, name, value)


def _known_error(text: str, names: list[str]) -> tuple[str, KnownError]:
    name, _, figures = text.partition(":")
    _require_known("--known-error", name, names)
    given = {key.strip(): _proportion(value) for key, _, value in (one.partition("=") for one in figures.split(","))}
    sensitivity = given.pop("sensitivity", Interval(1, 1, 1))
    if len(given) > 1 or given.keys() - {"specificity", "precision"}:
        raise click.BadParameter("give sensitivity, and specificity or precision", param_hint="--known-error")
    if "specificity" in given and sensitivity.value + given["specificity"].value <= 1:
        raise click.BadParameter(f"{name} would be no better than chance", param_hint="--known-error")
    return name, KnownError(sensitivity, **given)


def _proportion(text: str) -> Interval:
    """A count out of a total brings its own uncertainty along."""
    part, is_count, whole = text.partition("/")
    hits, trials = _number(part), _number(whole) if is_count else 1
    if not 0 < hits <= trials < math.inf:
        raise click.BadParameter(f"'{text}' is not a share such as 0.8 or 40/50", param_hint="--known-error")
    return binomial(hits, trials) if is_count else Interval(hits, hits, hits)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _require_known(flag: str, name: str, names: list[str]) -> None:
    if name not in names:
        raise click.BadParameter(unknown("deviation", name, names), param_hint=flag)
