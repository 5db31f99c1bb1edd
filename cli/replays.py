"""Runs `agentlint replay`, and prints what it found."""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import orjson

from agentlint.base.text import count
from agentlint.cli.options.replay import Flags
from agentlint.cli.render.output import INTERRUPTED, paint, print_json, warn
from agentlint.cli.render.replay import Input, announce, is_sent, planned, preview
from agentlint.cli.render.report import COLOURS, print_table
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.budget import Budget
from agentlint.harness.jobs.journal import FILE_NAME, open_journal
from agentlint.harness.jobs.resumable import USUAL_WORKERS
from agentlint.harness.replay.model_calls import without_secrets
from agentlint.harness.replay.plan import ReplayPlan
from agentlint.harness.replay.results import summary
from agentlint.harness.replay.results.result import ReplayResult, back_test, read_result, result_of
from agentlint.harness.replay.results.turn_log import write_turn
from agentlint.harness.replay.running import ReplayResources, run_replay
from agentlint.harness.replay.sampling import Sampling, Source, files_source, with_shared_refusals
from agentlint.harness.replay.setup import LOGGED, ReplaySetup
from agentlint.harness.replay.thresholds import check_gates
from agentlint.harness.report.page import Heading, Paragraph, Table
from agentlint.lint.project import Project, open_project
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.run import Run
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.privacy.private_file import private_file

FOLDER = ".agentlint/replay"
RESULT, TURNS = "result.json", "turns.jsonl"


def replay(flags: Flags) -> int:
    """Gives the exit status."""
    if not flags.model and (not flags.later or flags.logs):
        raise click.UsageError("name the candidate's model with --model")
    if not flags.model and (flags.max_rates or flags.max_ratios):
        raise click.UsageError("--max-rate and --max-ratio are for a candidate: name its model with --model")
    for flag, written in (("--preview", flags.preview), ("--report", flags.report)):
        if written and os.path.exists(written) and _is_input(Path(written), (*flags.logs, *flags.later)):
            raise click.BadParameter("that file is the input", param_hint=flag)
    session = open_project()
    setup, folder = flags.setup(session), _folder(session, flags)
    thresholds, errors = flags.thresholds(setup.deviation_names), flags.errors(setup.deviation_names)
    for problem in session.plugins.problems:
        warn(problem)
    forecast = None if flags.model else read_result(folder / RESULT)
    inputs = [] if forecast else [Input(flags.logs, _source(session, flags, flags.logs), setup)]
    if flags.later:
        later = _later(session, flags, setup, forecast)
        inputs.append(Input(flags.later, _source(session, flags, flags.later), later))
    if flags.dry_run or flags.preview:
        preview(session, flags, inputs)
        return 0
    plans = [planned(one) for one in inputs]
    if sending := [(one.setup, plan) for one, plan in zip(inputs, plans, strict=True) if is_sent(one.setup)]:
        for its_setup, plan in sending:
            announce(session, plan, its_setup, to_stderr=True)
        if not flags.yes and sys.stdin.isatty() and not click.confirm("Send?", default=False, err=True):
            return INTERRUPTED
    if forecast:
        with _means(session, flags, setup, folder) as means:
            test = _back_test(inputs[-1], plans[-1], forecast, means)
        _print(flags, test, summary.back_test(test))
        return _failure(test)
    source, plan = inputs[0].source, plans[0]
    with _means(session, flags, setup, folder) as means:
        with private_file(folder / TURNS) as turns:
            tally, stopped = run_replay(source, setup, plan, means, partial(write_turn, turns))
        result = result_of(setup, plan, tally, stopped, errors)
        result["gates"] = check_gates(result, thresholds)
        result["report"] = str(report := flags.report or folder / "report.html")
        if flags.later and not stopped:
            left = flags.budget_tokens and max(flags.budget_tokens - tally.tokens, 1)
            result["back_test"] = _back_test(inputs[-1], plans[-1], result, means._replace(budget=Budget(left)))
        with private_file(folder / RESULT) as file:
            file.write(orjson.dumps(result, option=orjson.OPT_INDENT_2))
        from agentlint.harness.replay.results.page import write_report  # matplotlib is slow to import

        write_report(report, result, tally.flagged, folder / TURNS)
    parts = [*summary.rates(result), *summary.findings(result), Heading("What was counted"), *summary.notices(result)]
    spent = f"Spent {count(result['tokens'], 'token')}. Report: {flags.report or os.path.relpath(report)}"
    _print(flags, result, [*parts, Paragraph(spent)])
    return _exit_status(flags, result)


def _exit_status(flags: Flags, result: ReplayResult) -> int:
    for part in filter(None, (result, result.get("back_test"))):
        if status := _failure(part):
            return status
    passing = {"met", "undecided"} if flags.allow_undecided else {"met"}
    return int(any(gate["verdict"] not in passing for gate in result["gates"]))


def _failure(result: ReplayResult) -> int:
    """Of a replay or a back-test: the exit status if it did not measure what it was asked to, or else 0."""
    if result["stopped"] == "interrupted":
        return INTERRUPTED
    unscored = [name for name, arm in result.get("arms", {}).items() if name != LOGGED and not arm["scored"]]
    if result["stopped"] == "errors":
        problem = "a model kept failing"
    elif unscored:
        problem = f"no reply of the {' or the '.join(unscored)} could be scored"
    elif result["unanswered"]:
        problem = f"the judge gave no verdict at all for {', '.join(result['unanswered'])}"
    else:
        return 0
    warn(f"{problem}; see what was left out", "error")
    return 2


def _later(session: Project, flags: Flags, setup: ReplaySetup, forecast: ReplayResult | None) -> ReplaySetup:
    """Later logs are sampled and classified as the replayed ones were."""
    sampling = Sampling(**forecast["sampling"]) if forecast else setup.sampling
    sentences = forecast["sentences"] if forecast else dict(setup.deviations)
    if sentences and not setup.judge:
        warn(f"with no --judge, these are not tested: {', '.join(sentences)}")
    consent = setup.sampling.require_consent or sampling.require_consent
    return replace(
        setup,
        candidate=None,
        baseline=None,
        simulator=None,
        logged_guidance=flags.candidate_guidance(session) or setup.logged_guidance,
        sampling=replace(sampling, conversations=None, require_consent=consent),
        deviations=tuple(sentences.items()) if setup.judge else (),
        realism=0,
    )


def _back_test(later: Input, plan: ReplayPlan, forecast: ReplayResult, means: ReplayResources) -> dict[str, Any]:
    tally, stopped = run_replay(later.source, later.setup, plan, means)
    return back_test(forecast, result_of(later.setup, plan, tally, stopped, {}))


def _source(session: Project, flags: Flags, logs: Sequence[Path]) -> Source:
    open_runs = partial(run_store, session.repository, "scratch" if flags.dry_run else "read")

    def stored(left_out: Counter[str]) -> Iterator[Run]:
        with open_runs() as store:
            left_out += {"consent withheld": len(store.refused())}
            left_out += {"set aside": sum(bool(run.set_aside) for run in store.summaries() if not run.refuses_training)}
            yield from store.runs()

    if not logs:
        return stored
    with open_runs() as store:
        refusals = store.refusals()
    return with_shared_refusals(files_source(logs, session.plugins.load_all("importers")), refusals)


@contextlib.contextmanager
def _means(session: Project, flags: Flags, setup: ReplaySetup, folder: Path) -> Iterator[ReplayResources]:
    specs = (*(arm.model for arm in setup.arms.values()), setup.simulator, setup.judge)
    workers = flags.workers or (1 if any(spec and spec.provider == "hf" for spec in specs) else USUAL_WORKERS)
    budget = Budget(flags.budget_tokens, flags.budget_minutes and 60 * flags.budget_minutes)
    with (
        open_journal(folder, without_secrets) as journal,
        Executor(workers, ray_address=flags.ray_address, threads=True) as executor,
    ):
        yield ReplayResources(session.plugins, journal, executor, budget, flags.fresh)


def _folder(session: Project, flags: Flags) -> Path:
    if not (folder := flags.output):
        return session.repository.root / session.repository.real_path(FOLDER)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / FILE_NAME).exists():
        raise click.BadParameter(f"{folder} holds other files, and would be hidden from git", param_hint="--output")
    if any(folder.resolve().is_relative_to(log.resolve()) and ".agentlint" not in folder.parts for log in flags.logs):
        raise click.BadParameter(f"{folder} is inside the input", param_hint="--output")
    return folder


def _is_input(file: Path, inputs: Sequence[Path]) -> bool:
    return any(file.samefile(log) for path in inputs for log in (logs_under(path) if path.is_dir() else [path]))


def _print(flags: Flags, as_json: dict[str, Any], parts: Iterable[summary.Part]) -> None:
    if flags.output_format == "json":
        return print_json(as_json)
    for part in parts:
        if isinstance(part, Table):
            print_table(part)
        elif isinstance(part, Heading):
            click.echo(paint(f"\n{part.text}", bold=True))
        else:
            click.echo(paint(part.text, fg=COLOURS[part.tone]))
    return None
