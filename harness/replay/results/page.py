"""A replay's HTML report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agentlint.harness.replay.results import summary
from agentlint.harness.replay.results.result import ReplayResult
from agentlint.harness.replay.results.tally import MAX_FLAGGED
from agentlint.harness.replay.results.turn_log import read_turns, step_from
from agentlint.harness.replay.setup import CANDIDATE
from agentlint.harness.report.page import Block, Heading, ListedRun, Paragraph, Runs, Tone, write_page
from agentlint.harness.report.plots import Span, interval_plot
from agentlint.plugin.run import Run


def write_report(
    path: Path, result: ReplayResult, flagged: Mapping[tuple[str, str], Sequence[str]], turns: Path
) -> None:
    models = "; ".join(f"{name}: {arm['model']}" for name, arm in result["arms"].items() if "model" in arm)
    blocks: list[Block] = [Paragraph(models), *summary.rates(result)]
    panels = {
        summary.TITLES[arm]: [
            Span(name, rate["value"], rate["low"], rate["high"])
            for name, found in result["deviations"].items()
            if (rate := found[arm])
        ]
        for arm in result["arms"]
    }
    if any(panels.values()):
        blocks.append(interval_plot(panels, "Per 100,000 messages, with intervals clustered by conversation."))
    blocks += summary.findings(result)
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
