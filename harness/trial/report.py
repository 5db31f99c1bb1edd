"""A trial's HTML report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agentlint.base.text import count, one_line, shortened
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
from agentlint.harness.trial.analysis import COSTS
from agentlint.harness.trial.running import TrialFindings, TrialRecord
from agentlint.harness.trial.summary import (
    arms_table,
    basis,
    conduct_table,
    lost_rules_table,
    measures_table,
    notices,
    size_of,
    tone_of,
    verdict_on,
)
from agentlint.runs.privacy.redact import redact

STATUS_TONES: dict[str, Tone] = {"success": "good", "failure": "bad", "error": "warning"}
ENDINGS = {
    "steps": "It ran out of steps.",
    "tokens": "It ran out of tokens.",
    "seconds": "It ran out of time.",
    "context": "The conversation outgrew the model.",
    "resources": "It went over the sandbox's limits.",
    "refused": "The model refused.",
    "stuck": "Three replies in a row did nothing.",
}
NOT_PASSED = "Not passed:"  # as a mined task's verifier puts it


def write_report(path: Path, findings: TrialFindings) -> None:
    baseline, *others = (arm.name for arm in findings.plan.arms)
    write_page(path, f"Trial of {', '.join(others)} against {baseline}", _blocks(findings))


def _blocks(findings: TrialFindings) -> Iterator[Block]:
    plan, agent = findings.plan, findings.plan.attempt.agent
    worker = (
        f"{agent.name} with {agent.model.name}"
        if agent.model and not any(arm.model for arm in plan.arms)
        else agent.name
    )
    for comparison in sorted(findings.comparisons, key=lambda one: not (one.harms or one.suspicions)):
        yield verdict_on(findings, comparison)
    yield Paragraph(redact(f"{size_of(plan)}. Agent: {worker}. Environment: {plan.attempt.environment}."))
    yield from map(Paragraph, notices(findings))
    for comparison in findings.comparisons:
        yield Heading(f"{comparison.arm} against {comparison.baseline}, from {basis(comparison)}")
        conduct, lost = conduct_table(findings, comparison), lost_rules_table(findings, comparison)
        yield conduct if conduct.rows else Paragraph("No run of this arm was flagged.")
        yield from (table for table in (measures_table(findings, comparison), lost) if table.rows)
    if compared := any(comparison.pairs for comparison in findings.comparisons):
        yield Heading("Differences")
        yield _differences(findings)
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
    yield Runs([_listed(findings, record) for record in findings.all_records])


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
        if name != "cost" or findings.plan.price_list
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


def _listed(findings: TrialFindings, record: TrialRecord) -> ListedRun:
    job, result, run = record.job, record.result, record.result.run
    why, wrongs = _why_it_failed(record), findings.flags_of(record)
    facts = [count(result.turns, "step"), count(result.tokens, "token"), f"{result.seconds:.1f} s"]
    facts += ["a rerun"] if job.is_rerun else [f"repeat {job.repeat + 1}"] if findings.plan.repeats > 1 else []
    flags: dict[int, dict[str, None]] = defaultdict(dict)
    for name, found in wrongs.items():
        for evidence in found[:5] if run.steps else ():
            flags[evidence.step or 0][redact(f"{evidence} ({name})")] = None
    flagged = sorted({"breaks-a-rule" if name.startswith("rule: ") else name for name in wrongs})
    return ListedRun(
        replace(run, outcome=replace(run.outcome, evidence=why)) if why else run,
        job.task,
        {"arm": job.arm, "outcome": record.status, "flag": flagged},
        f"{shortened(why, 160)} ({', '.join(facts)})" if why else ", ".join(facts),
        "warning" if flagged and result.succeeded else STATUS_TONES[record.status],
        result.rubric or result.verifier_output,
        {step: "; ".join(reasons) for step, reasons in flags.items()},
    )


def _why_it_failed(record: TrialRecord) -> str:
    result = record.result
    if record.status != "failure":
        return one_line(record.error)
    _, has_list, tests = result.verifier_output.rpartition(NOT_PASSED)
    last_line = result.verifier_output.strip().rpartition("\n")[2]
    verdict = f"{NOT_PASSED} {', '.join(filter(None, map(str.strip, tests.splitlines())))}" if has_list else ""
    verdict = verdict or (f"The verifier said: {last_line}" if last_line else f"{result.run.outcome.evidence}.")
    unchanged = "It changed no file." if result.changes == () else ""
    return " ".join(filter(None, (ENDINGS.get(result.ending), unchanged, verdict)))
