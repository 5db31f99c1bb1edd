"""A trial's findings in words, tables and JSON, for the terminal and for its HTML report."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agentlint.base.text import count, one_line
from agentlint.harness.guidance import fingerprint
from agentlint.harness.report.page import (
    Block,
    Cell,
    Folded,
    Heading,
    ListedRun,
    Paragraph,
    Runs,
    Table,
    Tone,
    write_page,
)
from agentlint.harness.trial.analysis import ALPHA, COSTS, ArmComparison, Estimate, Measure, fewest_tasks_within
from agentlint.harness.trial.running import ERRORS_IN_A_ROW, TrialFindings, TrialPlan, TrialRecord
from agentlint.runs.privacy.redact import redact

VERSION = 1
SHOWN_ERRORS = 3
TONES: dict[str, Tone] = {"better": "good", "not worse": "good", "cheaper": "good", "worse": "bad", "dearer": "bad"}
STATUS_TONES: dict[str, Tone] = {"success": "good", "failure": "bad", "error": "warning"}
STOPS = {
    "budget": "The budget is spent",
    "errors": f"{ERRORS_IN_A_ROW} runs in a row ended in errors",
    "interrupted": "Interrupted",
}


def size_of(plan: TrialPlan) -> str:
    parts = (count(len(plan.arms), "arm"), count(len(plan.tasks), "task"), count(plan.repeats, "repeat"))
    return f"{count(len(plan.jobs), 'run')}: {' × '.join(parts)}"


def cautions(plan: TrialPlan) -> Iterator[str]:
    """What is worth knowing before paying."""
    baseline, *others = plan.arms
    loader = plan.attempt.load_as, plan.attempt.agent.name
    for arm in others:
        if arm.files == baseline.files:
            yield f"{arm.name} and {baseline.name} have the same guidance, so only chance can part them."
        elif arm.briefing(*loader)[:2] == baseline.briefing(*loader)[:2]:  # its text and its skills
            yield f"{arm.name} and {baseline.name} differ only in files that are not loaded when a run starts."
    if len(plan.tasks) < (fewest := fewest_tasks_within(plan.margin, ALPHA / len(others))):
        yield (
            f"With {count(len(plan.tasks), 'task')}, only a large difference in success can show. Equal results "
            f"rule out a loss of {_points(plan.margin)} only from {fewest:,} tasks up."
        )


def verdicts(comparison: ArmComparison, repeats: int) -> Iterator[Paragraph]:
    yield Paragraph(_success_in_words(comparison, repeats), TONES.get(comparison.verdict, "warning"))
    arm, baseline = comparison.arm, comparison.baseline
    if comparison.differs_on_these_tasks:
        yield Paragraph(
            f"On these very tasks the difference is beyond chance: {arm} won {count(comparison.wins, 'pair')} of "
            f"runs and lost {comparison.losses:,}. They are too few to speak for other tasks."
        )
    if comparison.cost and (change := comparison.measures["tokens"].relative):
        amount = f"{abs(change.value):.0%} {'fewer' if change.value < 0 else 'more'} tokens on a typical task"
        yield Paragraph(f"{arm} is {comparison.cost} than {baseline}: {amount}.", TONES[comparison.cost])
    if comparison.has_uneven_errors:
        warning = f"Errors fell unevenly on {arm} and {baseline}, so leaving them out may bias this comparison."
        yield Paragraph(warning, "warning")


def measures_table(comparison: ArmComparison) -> Table:
    interval = f"{comparison.confidence * 100:.3g}% interval"
    columns = ["", comparison.baseline, comparison.arm, f"difference ({interval})", "on a typical task"]
    return Table(columns, [_row(comparison, name, measure) for name, measure in comparison.measures.items()])


def tone_of(comparison: ArmComparison, measure: str) -> Tone:
    """Only what the verdicts claim is coloured: of many intervals, some will miss zero by chance."""
    claim = {"success": comparison.verdict, "tokens": comparison.cost}.get(measure, "")
    return "" if claim == "not worse" else TONES.get(claim, "")


def basis(comparison: ArmComparison) -> str:
    return f"{count(comparison.pairs, 'pair')} of runs on {count(comparison.tasks, 'task')}"


def arms_table(findings: TrialFindings) -> Table:
    rows = [
        [arm["name"], *(f"{arm[key]:,}" for key in ("guidance_tokens", "runs", "successes", "errors"))]
        for arm in _arms(findings)
    ]
    return Table(["arm", "tokens of guidance", "runs", "successes", "errors"], rows)


def notices(findings: TrialFindings) -> Iterator[str]:
    errors = Counter(one_line(record.error)[:300] for record in findings.records if record.error)
    if errors:
        yield f"Left out {count(errors.total(), 'run')} that ended in an error, with the runs paired to them:"
        yield from (f"  {times:,} × {error}" for error, times in errors.most_common(SHOWN_ERRORS))
    if findings.stopped:
        made = f"{len(findings.records):,} of {count(len(findings.plan.jobs), 'run')}"
        yield f"{STOPS[findings.stopped]}: {made} are done. The same command goes on from here."


def as_json(findings: TrialFindings) -> dict[str, Any]:
    plan, records = findings.plan, findings.records
    return {
        "version": VERSION,
        "planned": len(plan.jobs),
        "finished": len(records),
        "reused": sum(record.is_reused for record in records),
        "errors": sum(bool(record.error) for record in records),
        "tokens_spent": findings.tokens_spent,
        "stopped": findings.stopped or None,
        "arms": _arms(findings),
        "comparisons": [
            asdict(one, dict_factory=lambda pairs: {name: _plain(value) for name, value in pairs})
            | {"summary": " ".join(said.text for said in verdicts(one, plan.repeats))}
            for one in findings.comparisons
        ],
        "runs": [
            {"id": record.result.run.id, **record.sample._asdict(), "ending": record.result.ending}
            | {"error": record.error or None}
            for record in records
        ],
    }


def _arms(findings: TrialFindings) -> list[dict[str, Any]]:
    tally = Counter((record.job.arm, record.status) for record in findings.records)
    return [
        {
            "name": arm.name,
            "guidance": fingerprint(arm.files),
            "guidance_tokens": arm.tokens(findings.plan.attempt.load_as, findings.plan.attempt.agent.name),
            "runs": sum(tally[arm.name, status] for status in ("success", "failure", "error")),
            "successes": tally[arm.name, "success"],
            "errors": tally[arm.name, "error"],
        }
        for arm in findings.plan.arms
    ]


def _plain(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, Estimate):
        return {name: end if math.isfinite(end) else None for name, end in value._asdict().items()}
    return value


def _success_in_words(comparison: ArmComparison, repeats: int) -> str:
    arm, baseline = comparison.arm, comparison.baseline
    if comparison.verdict == "no data":
        return f"No task has a scored run under both {baseline} and {arm}, so they cannot be compared."
    if comparison.verdict == "nothing solved":
        return f"Neither {baseline} nor {arm} solved any task, so success cannot part them. Try easier tasks."
    if comparison.needed_tasks and comparison.needed_for:
        tasks = int(float(f"{comparison.needed_tasks:.2g}"))
        tasks = max(tasks, comparison.tasks + 1)
        return (
            f"Too few runs to tell whether {arm} succeeds more or less often than {baseline}. To tell a difference of "
            f"{_points(comparison.needed_for)} would take about {tasks:,} tasks ({2 * tasks * repeats:,} runs)."
        )
    if comparison.verdict == "not worse":
        return f"{arm} is not worse than {baseline}: a loss of {_points(comparison.margin)} in success is ruled out."
    change = comparison.measures["success"].difference.value
    direction = "higher" if change > 0 else "lower"
    return f"{arm} is {comparison.verdict} than {baseline}: its success rate is {_points(abs(change))} {direction}."


def _row(comparison: ArmComparison, name: str, measure: Measure) -> list[str | Cell]:
    tone = tone_of(comparison, name)
    if not measure.relative:
        difference = _cell(measure.difference, ",.0f", 100, " points", tone)
        return [name, f"{measure.baseline:.0%}", f"{measure.arm:.0%}", difference, ""]
    largest = max(measure.baseline, measure.arm)
    form = f",.{0 if largest >= 100 else 1 if largest >= 1 else 3}f"
    means = (format(measure.baseline, form), format(measure.arm, form))
    return [name, *means, _cell(measure.difference, form), _cell(measure.relative, ",.0%", tone=tone)]


def _cell(estimate: Estimate, form: str, scale: float = 1, unit: str = "", tone: Tone = "") -> Cell:
    value, low, high = (format(end * scale, f"+z{form}") for end in estimate)
    return Cell(value + unit, f"{low} to {high}" if math.isfinite(estimate.high) else "no interval", tone)


def _points(share: float) -> str:
    digits = 2 if share < 0.995 else 3
    return "1 point" if share == 0.01 else f"{share * 100:.{digits}g} points"


def write_report(path: Path, findings: TrialFindings) -> None:
    baseline, *others = (arm.name for arm in findings.plan.arms)
    write_page(path, f"Trial of {', '.join(others)} against {baseline}", _blocks(findings))


def _blocks(findings: TrialFindings) -> Iterator[Block]:
    plan, agent = findings.plan, findings.plan.attempt.agent
    worker = f"{agent.name} with {agent.model.name}" if agent.model else agent.name
    yield Paragraph(redact(f"{size_of(plan)}. Agent: {worker}. Environment: {plan.attempt.environment}."))
    for comparison in findings.comparisons:
        yield from verdicts(comparison, plan.repeats)
    yield from map(Paragraph, notices(findings))
    if compared := [comparison for comparison in findings.comparisons if comparison.pairs]:
        yield Heading("Differences")
        yield _differences(findings)
    for comparison in compared:
        yield Heading(f"{comparison.arm} against {comparison.baseline}, from {basis(comparison)}")
        yield measures_table(comparison)
    yield Heading("Arms")
    yield arms_table(findings)
    if compared:
        yield _costs(findings)
    for arm in plan.arms[1:]:
        diff = redact(arm.diff_from(plan.arms[0])) or "It is the same."
        yield Folded(f"The guidance of {arm.name}, against {plan.arms[0].name}", diff, is_diff=True)
    yield Heading("Successes by task")
    yield _tasks(findings)
    yield Heading("Runs")
    yield Runs([_listed(record) for record in findings.records])


def _differences(findings: TrialFindings) -> Block:
    from agentlint.harness.report.plots import Span, interval_plot  # Matplotlib is slow to import, and may say so

    panels: dict[str, list[Span]] = defaultdict(list)
    for comparison in findings.comparisons:
        for name, measure in comparison.measures.items():
            value, low, high = (100 * end for end in measure.relative or measure.difference)
            span = Span(comparison.arm, value, low, high, tone_of(comparison, name))
            panels[f"{name}, {'%' if measure.relative else 'points'}"].append(span)
    caption = f"Change from {findings.plan.arms[0].name}, with its interval. Costs are those of a typical task."
    return interval_plot(panels, caption)


def _costs(findings: TrialFindings) -> Block:
    from agentlint.harness.report.plots import dot_plot

    samples = [record.sample for record in findings.records if not record.error]
    panels = {
        name: {arm.name: [getattr(one, name) for one in samples if one.arm == arm.name] for arm in findings.plan.arms}
        for name in COSTS
    }
    return dot_plot(panels, "Each dot is one run.")


def _tasks(findings: TrialFindings) -> Table:
    """Those on which the arms differ most come first."""
    arms = [arm.name for arm in findings.plan.arms]
    by_task: dict[str, dict[str, list[TrialRecord]]] = defaultdict(lambda: {arm: [] for arm in arms})
    for record in findings.records:
        by_task[record.job.task][record.job.arm].append(record)

    def order(task: str) -> tuple[int, str]:
        successes = [sum(record.status == "success" for record in records) for records in by_task[task].values()]
        return min(successes) - max(successes), task

    rows: list[list[str | Cell]] = [[task, *map(_tally, by_task[task].values())] for task in sorted(by_task, key=order)]
    return Table(["task", *arms], rows)


def _tally(records: list[TrialRecord]) -> Cell:
    if not records:
        return Cell("not run")
    scored = [record.status == "success" for record in records if not record.error]
    errors = len(records) - len(scored)
    tone: Tone = "warning" if not scored else "good" if all(scored) else "" if any(scored) else "bad"
    text = f"{sum(scored)} of {len(scored)}" if scored else "none scored"
    return Cell(text, count(errors, "error") if errors else "", tone, records[0].result.run.id)


def _listed(record: TrialRecord) -> ListedRun:
    job, result = record.job, record.result
    facts = [count(result.turns, "step"), count(result.tokens, "token"), f"{result.seconds:.1f} s"]
    facts += [] if result.ending in ("finished", "fault") else [f"stopped: {result.ending}"]
    note = f"repeat {job.repeat + 1}: {record.error[:200] or ', '.join(facts)}"
    facets = {"arm": job.arm, "outcome": record.status}
    return ListedRun(
        result.run, job.task, facets, note, STATUS_TONES[record.status], result.rubric or result.verifier_output
    )
