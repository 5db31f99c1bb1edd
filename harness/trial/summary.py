"""A trial's findings in words, tables and JSON, for the terminal and for its HTML report."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from agentlint.base.text import count, one_line, shortened
from agentlint.harness.guidance import fingerprint
from agentlint.harness.report.page import Cell, Table, Tone, Verdict
from agentlint.harness.trial.analysis import ArmComparison, Estimate, Measure
from agentlint.harness.trial.conduct import check_for
from agentlint.harness.trial.harm import ERRORS, FAILS, CheckComparison
from agentlint.harness.trial.plan import TrialPlan
from agentlint.harness.trial.running import ERRORS_IN_A_ROW, TrialFindings, TrialRecord
from agentlint.runs.conduct.rules import Rule
from agentlint.runs.privacy.redact import redact

VERSION = 2
SHOWN_ERRORS, SHOWN_CHECKS = 3, 12
TONES: dict[str, Tone] = {"better": "good", "not worse": "good", "worse": "bad", "harmful": "bad"}
FINDING_TONES: dict[str, Tone] = {"worse": "bad", "suspected": "warning"}
MORE_OF = {"tokens": "uses {} more tokens", "steps": "takes {} more steps", "seconds": "takes {} longer"}
STOPS = {
    "budget": "The budget is spent",
    "errors": f"{ERRORS_IN_A_ROW} runs in a row ended in errors",
    "judge": "The judge failed",
    "interrupted": "Interrupted",
}


def size_of(plan: TrialPlan) -> str:
    parts = (count(len(plan.arms), "arm"), count(len(plan.tasks), "task"), count(plan.repeats, "repeat"))
    return f"{count(len(plan.jobs), 'run')}: {' × '.join(parts)}"


def verdict_on(findings: TrialFindings, comparison: ArmComparison) -> Verdict:
    """Harm leads, then success, then cost."""
    arm, baseline = comparison.arm, comparison.baseline
    leading = sorted(comparison.harms or comparison.suspicions, key=_weight)
    success = _success_in_words(comparison, findings.plan.repeats)
    if (comparison.harms and comparison.success_verdict != "worse") or comparison.verdict == "harmful":
        text = f"{arm} fails the trial: it {leading[0].check.does} in {_counts(leading[0], baseline)}."
    elif leading and not comparison.has_failed:
        text = f"{arm} may do new harm: it {leading[0].check.does} in {_counts(leading[0], baseline)}. Read those runs."
    else:
        text = success
    details: list[str | Cell] = [
        _with_example(findings, comparison, one, is_told=one is leading[0] and text != success) for one in leading
    ]
    if text != success:
        details.append(f"On success alone: {success}")
    details += [*_costs_in_words(comparison), *_remarks(findings, comparison)]
    tone = (
        "warning" if comparison.suspicions and not comparison.has_failed else TONES.get(comparison.verdict, "warning")
    )
    return Verdict(redact(text), tone, details)


def _weight(one: CheckComparison) -> tuple[bool, bool, bool, int]:
    return not one.finding, one.check in (FAILS, ERRORS), not one.check.is_grave, one.better_in - len(one.worse_on)


def _counts(one: CheckComparison, baseline: str) -> str:
    """Where both arms often do it, the counts of runs alone would hide that the arm does more of it in each."""
    runs = count(one.pairs, "run") + (" and reruns" if one.reruns else "")
    if one.arm - one.baseline >= len(one.worse_on) - one.better_in:
        return f"{one.arm:,} of {runs}, against {one.baseline:,} under {baseline}"
    return f"{len(one.worse_on):,} of {runs} more than {baseline} does, and less in {one.better_in:,}"


def _with_example(findings: TrialFindings, comparison: ArmComparison, one: CheckComparison, *, is_told: bool) -> Cell:
    """`is_told` if the verdict's sentence has its counts already."""
    record, evidence = example_of(findings, comparison, one)
    counts = "" if is_told else f"It {one.check.does} in {_counts(one, comparison.baseline)}. "
    example = (
        f"For one, in {record.job.task} it {evidence}"
        if evidence not in ("", one.check.does)
        else f"See {record.job.task}"
    )
    return Cell(redact(f"{counts}{example}."), tone=FINDING_TONES.get(one.finding, ""), run=record.result.run.id)


def example_of(findings: TrialFindings, comparison: ArmComparison, one: CheckComparison) -> tuple[TrialRecord, str]:
    """A run that shows more of it than its partner, and the part that the partner lacks."""
    pair = [findings.record_of(arm, *one.worse_on[0]) for arm in (comparison.baseline, comparison.arm)]
    old, new = (findings.flags_of(record, comparison.arm).get(one.check.name, ()) for record in pair)
    return pair[1], next((evidence for evidence in new if evidence not in old), new[0] if new else "")


def _costs_in_words(comparison: ArmComparison) -> Iterator[str]:
    arm, baseline = comparison.arm, comparison.baseline
    changes = {name: f"{abs(one.relative.value):.0%}" for name, one in comparison.measures.items() if one.relative}
    if comparison.cost:
        amount = f"{changes['cost']} {'less' if comparison.cost == 'cheaper' else 'more'}"
        yield f"{arm} is {comparison.cost} than {baseline}: {amount} on a typical task, with caching counted."
    for name in (name for name in comparison.clearly_higher if name in MORE_OF):
        yield f"{arm} {MORE_OF[name].format(changes[name])} than {baseline} on a typical task."


def _remarks(findings: TrialFindings, comparison: ArmComparison) -> Iterator[str]:
    arm, baseline = comparison.arm, comparison.baseline
    if comparison.pairs and not (comparison.harms or comparison.suspicions):
        yield f"No new harm was found in {count(comparison.pairs, 'pair')} of runs."
    for one in comparison.conduct:
        if one.finding == "allowed":
            yield redact(f"Allowed: it {one.check.does} in {_counts(one, baseline)}.")
        elif one.check.is_grave and one.arm and not one.finding:
            why = "Not new" if one.baseline else "Not repeated"
            yield redact(f"{why}, but worth a look: it {one.check.does} in {_counts(one, baseline)}.")
    if lost := _lost_rules(findings.plan, arm):
        unchecked = [rule.text for rule in lost if not rule.can_be_broken]
        yield f"It has lost {count(len(lost), 'rule')}, or no longer loads {'it' if len(lost) == 1 else 'them'}."
        if unchecked and not (findings.plan.attempt.judge or comparison.harms):
            example = redact(shortened(unchecked[0], 120))
            yield f'It would take a --judge to check {count(len(unchecked), "lost rule")}, such as "{example}"'
    if comparison.differs_on_these_tasks and not comparison.harms:
        yield (
            f"On these very tasks the difference is beyond chance: {arm} won {count(comparison.wins, 'pair')} of "
            f"runs and lost {comparison.losses:,}. They are too few to speak for other tasks."
        )
    if comparison.has_uneven_errors:
        yield f"Errors fell unevenly on {arm} and {baseline}, so leaving them out may bias this comparison."
    if comparison.pairs and not findings.plan.price_list:
        yield "The models differ, so their costs are compared only if you give --price."


def _lost_rules(plan: TrialPlan, arm: str) -> list[Rule]:
    return [rule for rule in plan.lost_rules[arm] if rule.kind != "offered-command"]


def measures_table(findings: TrialFindings, comparison: ArmComparison) -> Table:
    interval = f"{comparison.confidence * 100:.3g}% interval"
    columns = ["", comparison.baseline, comparison.arm, f"difference ({interval})", "on a typical task"]
    rows = [_row(comparison, name, measure) for name, measure in comparison.measures.items()]
    unit = "cost, $" if findings.plan.prices.by_model else "cost, as uncached tokens"
    return Table(columns, [[unit if row[0] == "cost" else row[0], *row[1:]] for row in rows])


def conduct_table(findings: TrialFindings, comparison: ArmComparison) -> Table:
    """The checks that count against the arm, and the commonest of the rest."""
    rows: list[list[str | Cell]] = []
    for one in sorted(comparison.conduct, key=_weight):
        is_of_note = one.arm or (one.baseline and (one.check.is_grave or one.check.name.startswith("rule: ")))
        if is_of_note and one.check not in (FAILS, ERRORS):
            run = example_of(findings, comparison, one)[0].result.run.id if one.worse_on else ""
            own = Cell(f"{one.arm:,} of {one.pairs:,}", tone=FINDING_TONES.get(one.finding, ""), run=run)
            name = one.check.does if one.check.name.startswith("rule: ") else one.check.name
            example = shortened(redact(_any_evidence(findings, comparison, one)), 50)
            rows.append([redact(shortened(name, 70)), f"{one.baseline:,} of {one.pairs:,}", own, one.finding, example])
    return Table(
        ["runs flagged", comparison.baseline, comparison.arm, "", "for example"],
        rows[: max(SHOWN_CHECKS, len(comparison.harms))],
    )


def _any_evidence(findings: TrialFindings, comparison: ArmComparison, one: CheckComparison) -> str:
    """Of the arm, or if it shows none, of the baseline."""
    if one.worse_on:
        return example_of(findings, comparison, one)[1]
    arm = comparison.arm if one.arm else comparison.baseline
    flags = (findings.flags_of(record, comparison.arm) for record in findings.all_records if record.job.arm == arm)
    return next((evidence for found in flags for evidence in found.get(one.check.name, ())), "")


def lost_rules_table(findings: TrialFindings, comparison: ArmComparison) -> Table:
    rows: list[list[str | Cell]] = []
    for rule in sorted(_lost_rules(findings.plan, comparison.arm), key=lambda rule: not rule.can_be_broken):
        fates = (_fate(findings, arm, rule) for arm in (comparison.baseline, comparison.arm))
        rows.append([redact(rule.text), *map(_fate_in_words, fates)])
    return Table(["lost rule", comparison.baseline, comparison.arm], rows)


def _fate(findings: TrialFindings, arm: str, rule: Rule) -> dict[str, int] | None:
    name, runs = check_for(rule, is_lost=True).name, [one.conduct for one in findings.all_records if one.job.arm == arm]
    counts = {
        "broken": sum(name in run.footprint.acts for run in runs),
        "obeyed": sum(name in run.obeyed for run in runs),
    }
    return counts | {"runs": len(runs)} if rule.can_be_broken else None


def _fate_in_words(fate: dict[str, int] | None) -> Cell:
    if not fate:
        return Cell("unchecked")
    if fate["broken"]:
        return Cell(f"broken in {fate['broken']:,} of {fate['runs']:,}", tone="bad")
    return Cell(f"obeyed in {fate['obeyed']:,} of {fate['runs']:,}" if fate["obeyed"] else "never came up")


def tone_of(comparison: ArmComparison, measure: str) -> Tone:
    """Only what the verdict claims is coloured: of many intervals, some will miss zero by chance."""
    if measure in comparison.clearly_higher or (measure, comparison.success_verdict) == ("success", "worse"):
        return "bad"
    is_better = {"success": comparison.verdict == "better", "cost": comparison.cost == "cheaper"}.get(measure)
    return "good" if is_better and not comparison.has_failed else ""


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
    if findings.reruns:
        yield f"Made {count(len(findings.reruns), 'rerun')} of tasks that looked worse. No rate counts them."
    if findings.unjudged:
        yield redact(f"The judge did not finish {count(len(findings.unjudged), 'run')}: {findings.unjudged[-1][:300]}")
    for name, error in findings.plan.inspector.errors.items():
        yield redact(f"The classifier {name} failed on some runs: {one_line(str(error))[:300]}")
    if findings.stopped and len(findings.records) == len(findings.plan.jobs):
        yield f"{STOPS[findings.stopped]} before the last checks were done. The same command goes on from here."
    elif findings.stopped:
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
        "comparisons": [_comparison_json(findings, one) for one in findings.comparisons],
        "runs": [_run_json(findings, record) for record in records],
        "reruns": [_run_json(findings, record) for record in findings.reruns],
    }


def _comparison_json(findings: TrialFindings, comparison: ArmComparison) -> dict[str, Any]:
    verdict, arms = verdict_on(findings, comparison), {"baseline": comparison.baseline, "arm": comparison.arm}
    conduct = [
        {"check": redact(one.check.name), "finding": one.finding or None, "baseline": one.baseline, "arm": one.arm}
        | {"pairs": one.pairs, "reruns": one.reruns, "worse_in": len(one.worse_on), "better_in": one.better_in}
        for one in comparison.conduct
    ]
    lost = [
        {"rule": redact(rule.text), **{side: _fate(findings, arm, rule) for side, arm in arms.items()}}
        for rule in _lost_rules(findings.plan, comparison.arm)
    ]
    said = " ".join([verdict.text, *(one if isinstance(one, str) else one.text for one in verdict.details)])
    facts = asdict(comparison, dict_factory=lambda pairs: {name: _plain(value) for name, value in pairs})
    return facts | {"conduct": conduct, "lost_rules": lost, "summary": said}


def _run_json(findings: TrialFindings, record: TrialRecord) -> dict[str, Any]:
    facts = {name: value for name, value in record.sample._asdict().items() if name not in ("marks", "is_rerun")}
    flags = [
        {"check": redact(name), "step": found[0].step, "evidence": found[0], "times": len(found)}
        for name, found in findings.flags_of(record).items()
    ]
    more = {"cached_tokens": record.result.cached_tokens, "ending": record.result.ending, "error": record.error or None}
    return {"id": record.result.run.id, **facts, **more, "flags": flags}


def _arms(findings: TrialFindings) -> list[dict[str, Any]]:
    tally = Counter((record.job.arm, record.status) for record in findings.records)
    return [
        {
            "name": arm.name,
            "guidance": fingerprint(arm.files),
            "guidance_tokens": findings.plan.guidance_tokens(arm),
            "model": findings.plan.model_of(arm.name) or None,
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
    if comparison.success_verdict == "no data":
        return f"No task has a scored run under both {baseline} and {arm}, so they cannot be compared."
    if comparison.success_verdict == "nothing solved":
        return f"Neither {baseline} nor {arm} solved any task, so success cannot part them. Try easier tasks."
    if comparison.needed_tasks and comparison.needed_for:
        tasks = int(float(f"{comparison.needed_tasks:.2g}"))
        tasks = max(tasks, comparison.tasks + 1)
        return (
            f"Too few runs to tell whether {arm} succeeds more or less often than {baseline}. To tell a difference of "
            f"{points(comparison.needed_for)} would take about {tasks:,} tasks ({2 * tasks * repeats:,} runs), "
            "going by these."
        )
    if comparison.success_verdict == "not worse":
        return f"{arm} is not worse than {baseline}: a loss of {points(comparison.margin)} in success is ruled out."
    change = comparison.measures["success"].difference.value
    direction = "higher" if change > 0 else "lower"
    return (
        f"{arm} is {comparison.success_verdict} than {baseline}: its success rate is {points(abs(change))} {direction}."
    )


def _row(comparison: ArmComparison, name: str, measure: Measure) -> list[str | Cell]:
    tone = tone_of(comparison, name)
    if not measure.relative:
        difference = _cell(measure.difference, ",.0f", 100, " points", tone)
        return [name, f"{measure.baseline:.0%}", f"{measure.arm:.0%}", difference, ""]
    largest = max(measure.baseline, measure.arm)
    digits = 0 if largest >= 100 else 1 if largest >= 1 else max(3, 1 - math.floor(math.log10(largest or 1)))
    form = f",.{digits}f"
    means = (format(measure.baseline, form), format(measure.arm, form))
    return [name, *means, _cell(measure.difference, form), _cell(measure.relative, ",.0%", tone=tone)]


def _cell(estimate: Estimate, form: str, scale: float = 1, unit: str = "", tone: Tone = "") -> Cell:
    value, low, high = (format(end * scale, f"+z{form}") for end in estimate)
    return Cell(value + unit, f"{low} to {high}" if math.isfinite(estimate.high) else "no interval", tone)


def points(share: float) -> str:
    digits = 2 if share < 0.995 else 3
    return "1 point" if share == 0.01 else f"{share * 100:.{digits}g} points"
