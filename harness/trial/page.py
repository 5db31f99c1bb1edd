"""A trial's findings as an HTML page."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from agentlint.base.text import count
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
from agentlint.harness.report.plots import Span, dot_plot, interval_plot
from agentlint.harness.trial import summary
from agentlint.harness.trial.analysis import COSTS
from agentlint.harness.trial.running import TrialFindings, TrialRecord
from agentlint.runs.privacy.redact import redact

TONES: dict[str, Tone] = {"success": "good", "failure": "bad", "error": "warning"}


def write_report(path: Path, findings: TrialFindings) -> None:
    baseline, *others = (arm.name for arm in findings.plan.arms)
    write_page(path, f"Trial of {', '.join(others)} against {baseline}", _blocks(findings))


def _blocks(findings: TrialFindings) -> Iterator[Block]:
    plan, agent = findings.plan, findings.plan.attempt.agent
    worker = f"{agent.name} with {agent.model.name}" if agent.model else agent.name
    yield Paragraph(redact(f"{summary.size_of(plan)}. Agent: {worker}. Environment: {plan.attempt.environment}."))
    for comparison in findings.comparisons:
        yield from summary.verdicts(comparison, plan.repeats)
    yield from map(Paragraph, summary.notices(findings))
    if compared := [comparison for comparison in findings.comparisons if comparison.pairs]:
        yield Heading("Differences")
        yield _differences(findings)
    for comparison in compared:
        yield Heading(f"{comparison.arm} against {comparison.baseline}, from {summary.basis(comparison)}")
        yield summary.measures_table(comparison)
    yield Heading("Arms")
    yield summary.arms_table(findings)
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
    panels: dict[str, list[Span]] = defaultdict(list)
    for comparison in findings.comparisons:
        for name, measure in comparison.measures.items():
            value, low, high = (100 * end for end in measure.relative or measure.difference)
            span = Span(comparison.arm, value, low, high, summary.tone_of(comparison, name))
            panels[f"{name}, {'%' if measure.relative else 'points'}"].append(span)
    caption = f"Change from {findings.plan.arms[0].name}, with its interval. Costs are those of a typical task."
    return interval_plot(panels, caption)


def _costs(findings: TrialFindings) -> Block:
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
    return ListedRun(result.run, job.task, facets, note, TONES[record.status], result.rubric or result.verifier_output)
