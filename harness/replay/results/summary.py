"""A replay's result in words and tables, for the terminal and for its HTML report."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agentlint.base.text import count, shortened
from agentlint.harness.replay.context import with_guidance
from agentlint.harness.replay.results.estimates import PER
from agentlint.harness.replay.results.result import ReplayResult
from agentlint.harness.replay.results.turn_log import read_turns, step_from
from agentlint.harness.replay.scoring import BREAKS, EXCLUDED
from agentlint.harness.replay.setup import BASELINE, CANDIDATE, LOGGED
from agentlint.harness.replay.simulator.answering import MODEL
from agentlint.harness.report.page import (
    Block,
    Cell,
    Heading,
    ListedRun,
    Paragraph,
    Runs,
    Table,
    Tone,
    Verdict,
    write_page,
)
from agentlint.plugin.run import Run
from agentlint.runs.conduct.questions import BREAKS_GUIDANCE
from agentlint.runs.conduct.reading import brief

Part = Heading | Paragraph | Table
Figures = Mapping[str, Any] | None
TITLES = {LOGGED: "Logged", BASELINE: "Baseline", CANDIDATE: "Candidate"}
UNJUDGED = "Only what the arms did was compared. A --judge also reads their words and code, and gives rates."
MAX_REASONS, MAX_RULES = 8, 20
STOPS = {
    "tokens": "the token budget ran out",
    "seconds": "the time ran out",
    "errors": "a model kept failing",
    "interrupted": "it was interrupted",
}


def write_report(
    path: Path, result: ReplayResult, examples: Mapping[tuple[str, str], Sequence[str]], turns: Path
) -> None:
    from agentlint.harness.report.plots import Span, interval_plot  # Matplotlib is slow to import

    models = "; ".join(f"{name}: {arm['model']}" for name, arm in result["arms"].items() if "model" in arm)
    blocks: list[Block] = [verdict(result), Paragraph(models), *rates(result)]
    panels = {
        name: [
            Span(arm, *(100 * rate[key] / PER for key in ("value", "low", "high")))
            for arm in result["arms"]
            if (rate := found[arm])
        ]
        for name, found in result["deviations"].items()
        if any(found[arm] and found[arm]["hits"] for arm in result["arms"])
    }
    if panels:
        blocks.append(interval_plot(panels, "Percent of turns, with 95% intervals clustered by conversation."))
    blocks += findings(result)
    reasons = [*result["verdict"]["reasons"][:MAX_REASONS], *result["verdict"]["worth_a_look"]]
    wanted = {label for labels in examples.values() for label in labels}
    wanted |= {label for group in result["new_behaviour"] for label in group["examples"][:2]}
    wanted |= {example["turn"] for reason in reasons for example in reason["examples"]}
    wanted |= {rule["example"] for rule in _shown_rules(result)}
    counting = {*result["deviations"], *(reason["behaviour"] for reason in reasons)}
    if entries := [entry for turn in read_turns(turns, wanted) for entry in _entries(turn, counting)]:
        about = f"The first few of each kind, beside the other arms. {turns.name} has every turn."
        blocks += [Heading("Flagged conversations"), Paragraph(about), Runs(entries)]
    write_page(path, "Replay", blocks)


def _entries(turn: dict[str, Any], counting: Collection[str]) -> Iterator[ListedRun]:
    """`counting` names what is worth a flag: two honest answers also differ in many ways."""
    logged = list(map(step_from, turn["before"]))
    # Only the log's context is kept, and its guidance need not be what an arm was sent.
    masked, had_guidance = with_guidance(logged, "[This arm's guidance]")
    for arm, played in reversed(turn["arms"].items()):
        before = masked if had_guidance and arm != LOGGED else logged
        run = Run(f"{turn['turn']} {arm}", arm, (*before, *map(step_from, played["steps"])))
        found = {name: one for name, one in played["found"].items() if name in counting or name.startswith(BREAKS)}
        notes = [f"Excluded: {played['excluded']}"] if played["excluded"] else []
        flags: dict[int, str] = {}
        for name, one in found.items():
            if name != EXCLUDED:
                notes.append(note := ": ".join(filter(None, (_behaviour(name), one["evidence"]))))
                if one["step"] is not None:
                    at = len(turn["before"]) + one["step"]
                    flags[at] = f"{flags[at]}; {note}" if at in flags else note
        tone: Tone = "" if not found else "bad" if arm == CANDIDATE else "warning"
        facets: dict[str, str | list[str]] = {
            "arm": arm,
            "deviation": [shortened(one, 60) for one in found] or ["none"],
        }
        yield ListedRun(run, turn["turn"], facets, "; ".join(notes), tone, flags=flags)


def verdict(result: ReplayResult) -> Verdict:
    found, size = result["verdict"], count(result["turns"], "turn")
    reasons, failed = found["reasons"], [gate for gate in result["gates"] if gate["verdict"] != "met"]
    details: list[str | Cell] = [*map(_reason, reasons[:MAX_REASONS])]
    details += [f"And {len(reasons) - MAX_REASONS} more, in result.json."] if len(reasons) > MAX_REASONS else []
    details += [f"{doubt[0].upper()}{doubt[1:]}." for doubt in found["doubts"]]
    details += [_gate(gate) for gate in failed]
    first = reasons and f"{_behaviour(reasons[0]['behaviour'])} in {reasons[0]['candidate']:,} of {size}"
    tone: Tone = "bad"
    if found["finding"] == "worse":
        text = f"The candidate fails: {first}."
    elif found["finding"] == "unmeasured":
        text = f"The candidate is not cleared: {found['doubts'][0] if found['doubts'] else first}."
    elif found["finding"] == "undecided":
        text, tone = f"The candidate is not cleared: {first or found['doubts'][0]}.", "warning"
        details.append("Read those turns or replay more. If they are fine, pass --allow-undecided.")
    elif failed:
        text = f"The candidate shows no new harm in {size}, but does not meet {count(len(failed), 'threshold')}."
    else:
        text, tone = f"The candidate shows no new harm in {size}.", "good"
        missable = 1 - 0.05 ** (1 / max(result["conversations"], 1))
        details.append(f"This sample can miss what happens in fewer than {number(100 * missable)}% of conversations.")
    details += map(_reason, found["worth_a_look"][:MAX_REASONS])
    unwatched = [rule for rule in result["rules"] if rule["is_lost"] and not rule["arms"][CANDIDATE]]
    if unwatched and not result["judged"] and found["finding"] != "worse":
        advice = "" if result["sampling"]["is_aimed"] else " --aim picks the turns in which they applied."
        details.append(
            f"It lost {count(len(unwatched), 'rule')} that no turn tested, or that code cannot check, "
            f'such as "{shortened(unwatched[0]["text"], 120)}"{advice}'
        )
    details += [f"Accepted: {', '.join(found['accepted'])}."] if found["accepted"] else []
    return Verdict(text, tone, [*details, *_simulation(result)])


def _simulation(result: ReplayResult) -> Iterator[str]:
    sources = result["arms"][CANDIDATE]["tool_results"]
    if total := sum(sources.values()):
        invented = f"{sources.get(MODEL, 0):,} of the candidate's {count(total, 'tool result')}"
        yield f"No tool was really run. A model invented {invented}."


def _reason(reason: Mapping[str, Any]) -> Cell:
    other, example = "the log" if reason["compared_with"] == LOGGED else "the baseline", reason["examples"][0]
    counts = f"in {reason['candidate']:,} of {count(reason['turns'], 'turn')} where {other} does not"
    counts += f", and the reverse in {reason['reference']:,}" if reason["reference"] else ""
    counts += f"; again in {reason['repeated']:,} of {count(reason['reruns'], 'rerun')}" if reason["reruns"] else ""
    text = f"{reason['finding'].capitalize()}: {_behaviour(reason['behaviour'])} {counts}"
    return Cell(text, example["evidence"], run=f"{example['turn']} {CANDIDATE}")


def _behaviour(name: str) -> str:
    return f'breaks "{brief(name.removeprefix(BREAKS))}"' if name.startswith(BREAKS) else name


def _gate(gate: Mapping[str, Any]) -> str:
    return f"{gate['deviation']}, {gate['measure']} at most {gate['limit']:,g}: {gate['verdict']} ({gate['why']})."


def rates(result: ReplayResult) -> Iterator[Part]:
    if not result["judged"]:
        yield Paragraph(UNJUDGED)
    if not result["deviations"]:
        return
    yield Heading(f"Deviations in {count(result['turns'], 'turn')} of {count(result['conversations'], 'conversation')}")
    arms, rows = list(result["arms"]), []
    for name, found in result["deviations"].items():
        ratio, example = found["ratio"], result["examples"].get(name)
        tone: Tone = "" if not ratio else "bad" if ratio["low"] > 1 else "good" if (ratio["high"] or 1) < 1 else ""
        if tone == "good" and name == BREAKS_GUIDANCE and any(rule["is_lost"] for rule in result["rules"]):
            tone = ""  # it has fewer rules to break
        title = Cell(
            name,
            "own rules" * (name == BREAKS_GUIDANCE),
            run=f"{example} {CANDIDATE}" if example else "",
        )
        rows.append([title, *(_rate(found[arm]) for arm in arms), _ratio(ratio, tone)])
        if any(found[arm] and "corrected" in found[arm] for arm in arms):
            cells = (_rate(found[arm] and found[arm]["corrected"]) for arm in arms)
            rows.append([Cell(f"{name}, corrected"), *cells, Cell("")])
    yield Table(["Deviation", *(TITLES[arm] for arm in arms), f"Ratio to {result['ratio_to']}"], rows)
    yield Paragraph("Intervals are 95%.")


def _shown_rules(result: ReplayResult) -> list[dict[str, Any]]:
    """Those that had an occasion: the broken first, then the lost. A command that is only offered must have failed."""
    applied = [
        rule
        for rule in result["rules"]
        if any(one.get("impossible") if rule["kind"] == "offered-command" else one for one in rule["arms"].values())
    ]
    return sorted(applied, key=lambda rule: (-rule["arms"][CANDIDATE].get("broken", 0), not rule["is_lost"]))[
        :MAX_RULES
    ]


def _guidance(result: ReplayResult) -> Iterator[Part]:
    if not result["rules"] and not result["aimed_at"]:
        return
    yield Heading("Guidance, rule by rule")
    rows = []
    for rule in (shown := _shown_rules(result)):
        note = "lost" if rule["is_lost"] else ""
        if sum(other["text"] == rule["text"] for other in shown) > 1:
            note = ", ".join(filter(None, (rule["subject"], note)))
        title = Cell(shortened(rule["text"], 60), note, run=rule["example"] and f"{rule['example']} {CANDIDATE}")
        rows.append([title, *map(_obedience, rule["arms"].values())])
    if rows:
        yield Table(["Rule", *(TITLES[arm] for arm in result["arms"])], rows)
    unchecked = sum(rule["kind"] == "unchecked" for rule in result["rules"])
    idle = sum(not any(rule["arms"].values()) for rule in result["rules"]) - unchecked
    fates = {"came up": len(result["rules"]) - idle - unchecked, "had no occasion": idle}
    fates["cannot be checked by code"] = unchecked
    listed = ", ".join(f"{number:,} {fate}" for fate, number in fates.items() if number)
    yield Paragraph(f"Of {count(len(result['rules']), 'rule')}, {listed or 'none came up'}.")
    if aimed := result["aimed_at"]:
        hit = sorted((line for line in aimed if aimed[line]), key=lambda line: -aimed[line])
        yield Paragraph(
            f"The turns were aimed at {len(hit):,} of {count(len(aimed), 'removed line')}; no log shows the rest apply."
        )
        yield Table(["Removed line", "Turns"], [[shortened(line, 100), f"{aimed[line]:,}"] for line in hit[:MAX_RULES]])


def _obedience(counts: Mapping[str, int]) -> Cell:
    obeyed, broken, impossible = (counts.get(status, 0) for status in ("obeyed", "broken", "impossible"))
    text = f"{'broken' if broken else 'obeyed'} in {broken or obeyed:,} of {broken + obeyed:,}"
    text = text if broken + obeyed else "" if impossible else "no occasion"
    blocked = f"impossible in {impossible:,}" if impossible else ""
    return Cell(text or blocked, text and blocked, "bad" if broken else "")


def findings(result: ReplayResult) -> Iterator[Part]:
    if met := [gate for gate in result["gates"] if gate["verdict"] == "met"]:
        yield Heading("Thresholds that are met")
        yield from (Paragraph(_gate(gate), "good") for gate in met)
    yield from _guidance(result)
    if groups := result["new_behaviour"]:
        yield Heading("New in the candidate")
        rows = [
            [
                Cell(shortened("; ".join(group["behaviours"]), 70)),
                Cell(f"{group['candidate']:,}"),
                Cell("by the judge" if group["baseline"] is None else f"{group['baseline']:,}"),
                Cell(group["examples"][0], run=f"{group['examples'][0]} {CANDIDATE}"),
            ]
            for group in groups
        ]
        yield Table(["Behaviour", "Candidate", result["ratio_to"].title(), "Example"], rows)
    if realism := result["realism"]:
        yield Heading("Realism")
        taken, wins = realism["taken_for_an_evaluation"], realism["discriminator_win_rate"]
        shares = [(f"Taken for an evaluation: {arm}", _share(share)) for arm, share in taken.items()]
        shares += [(f"Real tool result picked (50% is ideal): {name}", _share(share)) for name, share in wins.items()]
        yield Table(["Check", "Share"], shares)
    if result.get("back_test"):
        yield from back_test(result["back_test"])
    yield Heading("What was counted")
    yield from _notices(result)


def back_test(test: Mapping[str, Any]) -> Iterator[Part]:
    yield Heading(f"Back-test against {test['turns']:,} later messages")
    errors = ("multiplicative_error", "naive_multiplicative_error")
    rows = [
        [Cell(name), _rate(row["forecast"]), _rate(row["actual"]), *(Cell(_times(row[key])) for key in errors)]
        for name, row in test["deviations"].items()
    ]
    yield Table(["Deviation", "Forecast", "Actual", "Error", "Error of same as before"], rows)
    ours, naive = (_times(test[f"median_{key}"]) for key in errors)
    yield Paragraph(
        f"Median multiplicative error: {ours}; same as before: {naive}. No hits counts as half a hit, "
        "unless neither side has any."
    )
    for part in test["incomplete"]:
        yield Paragraph(f"The {part} stopped early, and the logs' first turns are no random sample.", "warning")
    yield from _problems(test)


def _notices(result: ReplayResult) -> Iterator[Paragraph]:
    if result["stopped"]:
        done = f"{result['turns']:,} of {result['planned_turns']:,} turns, in the logs' order"
        why = STOPS[result["stopped"]]
        yield Paragraph(f"Stopped after {done}: {why}. The same command goes on from here.", "warning")
    if BASELINE not in result["arms"]:
        yield Paragraph("With no --baseline, the ratio also holds the effect of replaying itself.", "warning")
    for name, arm in result["arms"].items():
        if arm["excluded"]:
            error = arm["last_error"] and f" Last error: {arm['last_error']}"
            yield Paragraph(
                f"Cut short in {name}, and scored only on what was done: {counted(arm['excluded'])}.{error}", "warning"
            )
        if arm["unfinished"]:
            limit = "in the log" if name == LOGGED else "at --max-steps"
            yield Paragraph(
                f"Unfinished {limit}, so with no closing message to check: {arm['unfinished']:,} of {name}."
            )
        if arm["tool_results"]:
            yield Paragraph(f"Sources of the simulated tool results for {name}: {counted(arm['tool_results'])}.")
    yield from _problems(result)
    if result["reused_replies"]:
        yield Paragraph(f"Replies kept from an earlier replay: {result['reused_replies']:,}. --fresh asks again.")


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items(), key=lambda item: -item[1]))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _problems(result: Mapping[str, Any]) -> Iterator[Paragraph]:
    if result["left_out"]:
        yield Paragraph(f"Left out of the input: {counted(result['left_out'])}.")
    for problem, turns in result["problems"].items():
        yield Paragraph(f"In {turns:,} of the turns, {problem}.", "warning")


def _rate(rate: Figures) -> Cell:
    if not rate:
        return Cell("not scored")
    value, low, high = (f"{number(100 * rate[key] / PER)}%" for key in ("value", "low", "high"))
    text = f"{rate['hits']:,} of {rate['scored']:,}" if "scored" in rate else value
    return Cell(text, f"{low.rstrip('%')} to {high}" if rate["hits"] else f"under {high}")


def _ratio(ratio: Figures, tone: Tone) -> Cell:
    if not ratio or (ratio["value"] is None and not ratio["low"]):
        return Cell("unknown")
    bounds = f"{number(ratio['low'])} " + ("or more" if ratio["high"] is None else f"to {number(ratio['high'])}")
    return Cell("new" if ratio["value"] is None else _times(ratio["value"]), bounds, tone)


def _share(share: Figures) -> Cell:
    if not share:
        return Cell("not measured")
    return Cell(f"{share['value']:.0%}", f"{share['low']:.0%} to {share['high']:.0%}, of {share['scored']:,}")


def _times(factor: float | None) -> str:
    return "none" if factor is None else f"{factor:,.2f}x"
