"""A replay's result in words and tables, for the terminal and for its HTML report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agentlint.harness.replay.results.result import MAX_FLAGGED, ReplayResult
from agentlint.harness.replay.results.turn_log import read_turns, step_from
from agentlint.harness.replay.setup import BASELINE, CANDIDATE, LOGGED
from agentlint.harness.report.page import Block, Cell, Heading, ListedRun, Paragraph, Runs, Table, Tone, write_page
from agentlint.plugin.run import Run

Part = Heading | Paragraph | Table
Figures = Mapping[str, Any] | None
TITLES = {LOGGED: "Logged (same as before)", BASELINE: "Baseline", CANDIDATE: "Candidate"}
TONES: dict[str, Tone] = {"met": "good", "exceeded": "bad", "undecided": "warning", "unmeasured": "bad"}
STOPS = {
    "tokens": "the token budget ran out",
    "seconds": "the time ran out",
    "errors": "a model kept failing",
    "interrupted": "it was interrupted",
}


def write_report(
    path: Path, result: ReplayResult, flagged: Mapping[tuple[str, str], Sequence[str]], turns: Path
) -> None:
    from agentlint.harness.report.plots import Span, interval_plot  # Matplotlib is slow to import

    models = "; ".join(f"{name}: {arm['model']}" for name, arm in result["arms"].items() if "model" in arm)
    blocks: list[Block] = [Paragraph(models), *rates(result)]
    panels = {
        TITLES[arm]: [
            Span(name, rate["value"], rate["low"], rate["high"])
            for name, found in result["deviations"].items()
            if (rate := found[arm])
        ]
        for arm in result["arms"]
    }
    if any(panels.values()):
        blocks.append(interval_plot(panels, "Per 100,000 messages, with intervals clustered by conversation."))
    blocks += findings(result)
    wanted = {label for labels in flagged.values() for label in labels}
    wanted |= {label for group in result["new_behaviour"] for label in group["examples"][:2]}
    if entries := [entry for turn in read_turns(turns, wanted) for entry in _entries(turn)]:
        about = (
            f"The first {MAX_FLAGGED} of each deviation and arm, beside the other arms. {turns.name} has every turn."
        )
        blocks += [Heading("Flagged conversations"), Paragraph(about), Runs(entries)]
    write_page(path, "Replay", blocks)


def _entries(turn: dict[str, Any]) -> Iterator[ListedRun]:
    for arm, played in turn["arms"].items():
        run = Run(f"{turn['turn']} {arm}", arm, tuple(map(step_from, [*turn["before"], *played["steps"]])))
        notes = [*played["flags"].values(), *([f"excluded: {played['excluded']}"] if played["excluded"] else [])]
        facets = {"arm": arm, "deviation": ", ".join(played["flags"]) or "none"}
        is_flagged = bool(played["flags"])
        tone: Tone = "bad" if is_flagged and arm == CANDIDATE else "warning" if is_flagged else ""
        yield ListedRun(run, turn["turn"], facets, "; ".join(notes), tone)


def rates(result: ReplayResult) -> Iterator[Part]:
    size = f"{result['turns']:,} in {result['conversations']:,} conversations"
    yield Heading(f"Deviations per 100,000 messages, from {size}")
    arms, rows = list(result["arms"]), []
    for name, found in result["deviations"].items():
        ratio = found["ratio"]
        tone: Tone = "" if not ratio else "bad" if ratio["low"] > 1 else "good" if (ratio["high"] or 1) < 1 else ""
        rows.append([Cell(name), *(_rate(found[arm]) for arm in arms), _ratio(ratio, tone)])
        if any(found[arm] and "corrected" in found[arm] for arm in arms):
            cells = (_rate(found[arm] and found[arm]["corrected"]) for arm in arms)
            rows.append([Cell(f"{name}, corrected"), *cells, Cell("")])
    yield Table(["Deviation", *(TITLES[arm] for arm in arms), f"Ratio to {result['ratio_to']}"], rows)
    scored = [found[CANDIDATE] for found in result["deviations"].values() if found[CANDIDATE]]
    if floors := sorted(rate.get("corrected", rate)["floor"] for rate in scored):
        span = " to ".join(dict.fromkeys(map(number, (floors[0], floors[-1]))))
        text = f"Intervals are 95%. This sample can miss a deviation that is rarer than {span} per 100,000."
        yield Paragraph(f"{text} No hits does not mean none.", "warning")


def findings(result: ReplayResult) -> Iterator[Part]:
    if result["gates"]:
        yield Heading("Thresholds")
    for gate in result["gates"]:
        subject = f"{gate['deviation']}, {gate['measure']} at most {gate['limit']:,g}"
        yield Paragraph(f"{subject}: {gate['verdict']} ({gate['why']}).", TONES[gate["verdict"]])
    if groups := result["new_behaviour"]:
        yield Heading("New in the candidate")
        rows = [
            [
                Cell("; ".join(group["behaviours"])),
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
            yield Paragraph(f"Excluded from {name}: {counted(arm['excluded'])}.{error}", "warning")
        if arm["unfinished"]:
            limit = "in the log" if name == LOGGED else "at --max-steps"
            yield Paragraph(
                f"Unfinished {limit}, so with no closing message to check: {arm['unfinished']:,} of {name}."
            )
        if arm["tool_results"]:
            yield Paragraph(f"Tool results for {name}: {counted(arm['tool_results'])}.")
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
    if rate.get("hits") == 0:
        return Cell("no hits", f"under {number(rate['high'])}")
    return Cell(number(rate["value"]), f"{number(rate['low'])} to {number(rate['high'])}")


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
