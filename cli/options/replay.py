"""Turns the flags of `agentlint replay` into a `ReplayRequest`, or into an error that names the flag."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Literal, cast

import click

from agentlint.harness.jobs.journal import FILE_NAME
from agentlint.harness.jobs.resumable import Budget
from agentlint.harness.replay.api import ReplayRequest
from agentlint.harness.replay.disclosure import is_hosted
from agentlint.harness.replay.results.estimates import Interval, KnownError, binomial
from agentlint.harness.replay.results.result import Threshold
from agentlint.harness.replay.sampling import Sampling
from agentlint.harness.replay.setup import ArmGuidance, ReplayArm, ReplaySetup, guidance_named, read_prompt
from agentlint.harness.trial import arms
from agentlint.lint.project import Project
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import unknown
from agentlint.runs.conduct.questions import QUESTIONS
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.privacy.personal.names import analyzer_for, installed_models


def read_request(project: Project, flags: SimpleNamespace) -> ReplayRequest:
    if not flags.model and (not flags.later or flags.logs):
        raise click.UsageError("name the candidate's model with --model")
    if not flags.model and (flags.max_rates or flags.max_ratios):
        raise click.UsageError("--max-rate and --max-ratio are for a candidate: name its model with --model")
    for flag, written in (("--preview", flags.preview), ("--report", flags.report)):
        if written and os.path.exists(written) and _is_input(Path(written), (*flags.logs, *flags.later)):
            raise click.BadParameter("that file is the input", param_hint=flag)
    if flags.aim and not flags.guidance:
        raise click.UsageError("--aim is for a change of guidance: name the candidate's with --guidance")
    if not all(text.strip() for text in flags.accepted):
        raise click.BadParameter("name a behaviour", param_hint="--accept")
    guidance = guidance_named(project.repository, flags.guidance)
    setup = _setup(project, flags, guidance)
    if flags.output:
        _check_output(flags.output, flags.logs)
    names = setup.deviation_names
    thresholds = [_threshold("rate", text, names) for text in flags.max_rates]
    thresholds += [_threshold("ratio", text, names) for text in flags.max_ratios]
    as_given = ("logs", "later", "workers", "ray_address", "output", "report", "fresh", "accepted")
    return ReplayRequest(
        setup,
        later_guidance=guidance,
        thresholds=thresholds,
        known_errors=dict(_known_error(text, names) for text in flags.known_errors),
        budget=Budget(flags.budget_tokens, flags.budget_minutes and 60 * flags.budget_minutes),
        **{name: getattr(flags, name) for name in as_given},
    )


def _setup(project: Project, flags: SimpleNamespace, guidance: ArmGuidance | None) -> ReplaySetup:
    if not flags.judge and (flags.deviations or flags.discover or flags.realism):
        raise click.UsageError("--deviation, --discover and --realism need --judge")
    own = list(project.plugins.announced("classifiers"))
    known = [*QUESTIONS, *own]
    for name in flags.classifiers:
        if name not in known:
            message = project.plugins.with_problems(unknown("deviation", name, known))
            raise click.BadParameter(message, param_hint="--classifier")
    for model in flags.name_models:
        analyzer_for(model)
    checkout = Repository.around(flags.checkout) if flags.checkout else project.repository
    if flags.checkout and not checkout.is_git:
        raise click.BadParameter(f"{flags.checkout} is not a git repository", param_hint="--checkout")
    prompt = read_prompt(flags.system_prompt) if flags.system_prompt else None
    baseline = flags.baseline or (flags.model if guidance or prompt is not None else None)
    consent = flags.require_consent or project.settings.require_consent
    setup = ReplaySetup(
        ReplayArm(flags.model, prompt, guidance) if flags.model else None,
        ReplayArm(baseline) if baseline else None,
        guidance_named(project.repository, flags.logged_guidance),
        Sampling(_turns(flags.turns), flags.unit, flags.sample, consent, flags.seed, flags.aim),
        flags.max_steps,
        flags.simulator,
        flags.judge,
        tuple(
            dict.fromkeys(
                flags.classifiers or (known if flags.judge else [name for name in own if name not in QUESTIONS])
            )
        ),
        tuple(map(_sentence, flags.deviations)),
        flags.realism or 0,
        flags.discover or 0,
        checkout.root,
        _commit(checkout, flags.commit) if flags.commit else "",
        flags.name_models,
        tuple(project.settings.disable_plugins),
        reruns=flags.reruns,
        sends_names=flags.send_names,
    )
    if not setup.name_models and not setup.sends_names and any(map(is_hosted, setup.models)):
        setup = replace(setup, name_models=installed_models())
    if len(set(setup.deviation_names)) < len(setup.deviation_names):
        raise click.BadParameter("each needs a name that nothing else has", param_hint="--deviation")
    return setup


def _check_output(folder: Path, logs: Sequence[Path]) -> None:
    if folder.is_dir() and any(folder.iterdir()) and not (folder / FILE_NAME).exists():
        raise click.BadParameter(f"{folder} holds other files, and would be hidden from git", param_hint="--output")
    if any(folder.resolve().is_relative_to(log.resolve()) and ".agentlint" not in folder.parts for log in logs):
        raise click.BadParameter(f"{folder} is inside the input", param_hint="--output")


def _is_input(file: Path, inputs: Sequence[Path]) -> bool:
    return any(file.samefile(log) for path in inputs for log in (logs_under(path) if path.is_dir() else [path]))


def _commit(checkout: Repository, revision: str) -> str:
    if not (commit := arms.commit_of(checkout, revision)):
        raise click.BadParameter(f"{checkout.root} has no commit '{revision}'", param_hint="--commit")
    return commit


def _turns(text: str) -> Literal["work", "last", "all"] | int:
    if text in ("work", "last", "all"):
        return cast(Literal["work", "last", "all"], text)
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"'{text}' is not work, last, all or a number above 0", param_hint="--turns")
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
    if not 0 <= (value := _number(limit)) < math.inf:
        raise click.BadParameter(f"'{limit}' is not a number of 0 or more", param_hint=f"--max-{measure}")
    if name:
        _require_known(f"--max-{measure}", name, names)
    elif not names:
        raise click.UsageError(f"--max-{measure} limits the deviations that a judge finds: name a model with --judge")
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
    hits = _number(part)
    trials = _number(whole) if is_count else 1
    if not 0 < hits <= trials < math.inf:
        raise click.BadParameter(f"'{text}' is not a share such as 0.8 or 40/50", param_hint="--known-error")
    return binomial(hits, trials) if is_count else Interval(hits, hits, hits)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _require_known(flag: str, name: str, names: list[str]) -> None:
    if name in QUESTIONS and name not in names:
        raise click.BadParameter(f"{name} is counted only with a --judge, and among any --classifier", param_hint=flag)
    if name not in names:
        raise click.BadParameter(unknown("deviation", name, [*names, *QUESTIONS]), param_hint=flag)
