"""Words a usage report as sections of rows, which the terminal and the page both show, and prints it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import click

from agentlint.base.text import count, dollars, one_line, roughly, shortened
from agentlint.cli.render.output import paint
from agentlint.regenerate.usage.changes import GuidanceChange, Period
from agentlint.regenerate.usage.cost import Cost
from agentlint.regenerate.usage.on_demand import ENOUGH_RUNS, OnDemand
from agentlint.regenerate.usage.report import IDLE, Usage
from agentlint.regenerate.usage.rules import RuleUsage
from agentlint.regenerate.usage.sighting import Sighting
from agentlint.regenerate.usage.traps import Trap

OBSERVATION = "This is observation, not a trial: tasks, models and tools changed too. `agentlint trial` tests a change."
SHOWN = 5  # rows of a group, without --all
WIDTH = 110
COLOURS = {"error": "red", "warning": "yellow", "good": "green"}
ASKS = {
    "banned-command": "never `{subject}`",
    "required-command": "`{subject}` before each {detail}",
    "only-command": "always `{subject}`",
    "offered-command": "`{subject}`",
    "prefix": "`{subject}` before every command",
    "banned-tool": "never the tool {subject}",
    "banned-code": "no `{subject}` in code",
    "protected-path": "no edit of `{subject}`",
    "kept-path": "no deletion of `{subject}`",
    "protected-branch": "no {detail} to {subject}",
    "commit-format": "{subject}",
    "banned-commit-text": "no {subject} in commits",
    "no-emoji": "no emoji",
}
RULE_GROUPS = {
    "impossible": ("Impossible: the command fails", "error"),
    "broken": ("Broken", "warning"),
    "obeyed": ("Obeyed", "good"),
    "no occasion": ("Never came up", ""),
    "no runs": ("Newer than every run", ""),
    "unchecked": ("Unchecked: code cannot tell", ""),
}
USE_GROUPS = {
    "never": ("Never {}", "warning"),
    "most": ("{} by most runs", "warning"),
    "some": ("{} by some runs", "good"),
    "too few runs": (f"Too early to say: fewer than {ENOUGH_RUNS} runs had them", ""),
}
TRAP_GROUPS = {
    "continues": ("Learned traps that continue", "warning"),
    "stopped": ("Learned traps that stopped", "good"),
    "too few runs": ("Learned traps with too few runs to say", ""),
}


class Row(NamedTuple):
    title: str  # with code in backticks
    counts: str = ""
    place: str = ""
    quote: str = ""  # the guidance's own words
    runs: Mapping[str, Sequence[Sighting]] = {}  # those behind the counts, the gravest first


class Group(NamedTuple):
    title: str
    tone: str
    rows: list[Row]
    is_open: bool = True  # or else only its size is given unasked


class Section(NamedTuple):
    title: str
    note: str
    groups: list[Group]


def scope(usage: Usage) -> list[str]:
    """Which runs were counted, and which were not."""
    notes = [f"Runs from {usage.first[:10]} to {usage.last[:10]}."] if usage.first else []
    if usage.runs and usage.options.assume_current:
        notes.append("Every run is taken to have had today's guidance.")
    elif usage.runs:
        notes.append("Each counts only for the guidance that it had, by git's history.")
    if 0 < usage.unguided < usage.runs:
        notes.append(f"{usage.unguided:,} of {usage.runs:,} loaded no guidance.")
    notes += (f"Left out {count(number, 'run')}: {reason}." for reason, number in usage.left_out.items())
    if usage.left_out.keys() - {IDLE} or (usage.runs and usage.unguided == usage.runs and usage.cost.sources):
        notes.append("If they had today's guidance, pass `--assume-current`.")
    elif not usage.runs:
        notes.append("Name your agents' logs with `--logs FOLDER`.")
    return notes


def cost_note(usage: Usage, price: float | None) -> str:
    cost = usage.cost
    money = f", or {dollars(cost.paid * price / 1e6)}" if price else ""
    note = (
        f"About {roughly(cost.sent):,} tokens were sent in {count(cost.requests, 'request')}, of which"
        f" {cost.cached_requests:,} read the guidance from the cache at {usage.options.cached_price:g} of the price."
        f" That is like {roughly(cost.paid):,} at full price{money}. Sub-agents' requests are not counted."
    )
    unrecorded = f" The logs of {count(cost.estimated_runs, 'run')} record no requests, so those are estimated."
    return note + (unrecorded if cost.estimated_runs else "")


def paid(cost: Cost, price: float | None) -> str:
    return dollars(cost.paid * price / 1e6) if price else f"{cost.paid:,.0f}"


def size_note(cost: Cost, usage: Usage) -> str:
    size = f"{count(cost.tokens, 'token')} now" if cost.tokens else "no longer loaded"
    return f"{size}; in {cost.runs:,} of {count(usage.runs, 'run')}"


def sections(usage: Usage) -> Iterator[Section]:
    """All but the costs."""
    rules = [
        Group(title, tone, [_rule_row(one) for one in usage.rules if one.verdict == verdict], bool(tone))
        for verdict, (title, tone) in RULE_GROUPS.items()
    ]
    traps = [
        Group(title, tone, [_trap_row(one) for one in usage.traps if one.verdict == verdict])
        for verdict, (title, tone) in TRAP_GROUPS.items()
    ]
    changes = Group("Changes of guidance, the newest first", "", [_change_row(one) for one in usage.changes])
    skills, pages = ([one for one in usage.on_demand if one.is_a_page == wanted] for wanted in (False, True))
    for section in (
        Section("Rules", "Of the files that always load. A run counts once, under its worst occasion.", rules),
        Section("Skills, commands and sub-agents", "", _use_groups(skills, "used")),
        Section("Pages that load on demand", "", _use_groups(pages, "read")),
        Section("Before and after", OBSERVATION, [*traps, changes]),
    ):
        if groups := [group for group in section.groups if group.rows]:
            yield section._replace(groups=groups)


def _rule_row(usage: RuleUsage) -> Row:
    rule, place = usage.rule, f"{usage.path}:{usage.rule.line}"
    if rule.kind not in ASKS:
        return Row(rule.text, place=place)
    title = ASKS[rule.kind].format(subject=rule.subject, detail=rule.detail).replace("each finish", "finishing")
    if rule.kind == "commit-format" and rule.detail:
        title += " in the titles of pull requests"
    if rule.subject.startswith("<"):
        title = title.replace(f"`{rule.subject}`", f"the {rule.subject.strip('<>')} checks")
    verbs = {"impossible": "could not run", "broken": "broken", "obeyed": "obeyed" if rule.can_be_broken else "ran"}
    order = sorted((one for one in verbs if usage.runs[one]), key=lambda one: one != usage.verdict)
    if not order:
        return Row(title, f"in none of {count(usage.had, 'run')}" if usage.had else "", place, rule.text)
    first, *others = (f"{verbs[one]} in {len(usage.runs[one]):,}" for one in order)
    first += f" of {count(usage.applied, 'run')} where it came up"
    if usage.verdict == "broken" and (total := usage.occasions.total()) > usage.applied:
        first += f" ({usage.occasions['broken']:,} of {count(total, 'occasion')})"
    counts = f"{', '.join([first, *others])}; {usage.had:,} had it"
    return Row(title, counts, place, rule.text, {verbs[x]: usage.runs[x] for x in order})


def _use_groups(items: list[OnDemand], verb: str) -> list[Group]:
    def row(one: OnDemand) -> Row:
        had = "that used its skill" if one.kind == "reference" else "that had it"
        counts = f"{verb} in {len(one.used):,} of {count(one.had, 'run')} {had}"
        if one.is_a_page:
            return Row(
                one.path, f"{counts}; {count(one.tokens, 'token')}", f"from {one.named_in}", "", {verb: one.used}
            )
        counts += f"; adds {count(one.listed_tokens, 'token')} to every request" if one.listed_tokens else ""
        return Row(f"{one.kind} `{one.name}`", counts, one.path, "", {verb: one.used})

    return [
        Group(title.format(verb).capitalize(), tone, [row(x) for x in items if x.verdict == verdict], bool(tone))
        for verdict, (title, tone) in USE_GROUPS.items()
    ]


def _trap_row(trap: Trap) -> Row:
    before, after = (f"{len(side.fell):,} of {side.runs:,}" for side in (trap.before, trap.after))
    runs = {"fell in, with the line": trap.after.fell, "fell in, without it": trap.before.fell}
    return Row(
        trap.text.removeprefix("- "), f"{before} runs fell in without the line, {after} with it", trap.path, "", runs
    )


def _change_row(change: GuidanceChange) -> Row:
    def opening(period: Period) -> str:
        size = f"{period.opening_tokens:,}" if period.opening_tokens else "unknown"
        return f"{size} ({count(len(period.runs), 'run')})"

    paths = ", ".join(change.paths[:2]) + (f" and {len(change.paths) - 2} more" if len(change.paths) > 2 else "")
    sizes = f"{change.agent} loads {change.before.tokens:,} → {change.after.tokens:,} tokens"
    counts = f"{sizes}; median first request {opening(change.before)} → {opening(change.after)}"
    commits = " ".join(change.commits) if len(change.commits) < 3 else f"{len(change.commits)} commits"
    return Row(f"{change.date[:10]} {paths}".strip(), counts, commits)


def show_command(seen: Sighting) -> str:
    return f"agentlint runs show {shlex.quote(seen.run)} --step {seen.step}"


def print_usage(usage: Usage, steps: Sequence[str], price: float | None, *, in_full: bool) -> None:
    click.echo(paint(usage.verdict, bold=True))
    click.echo(paint(" ".join(scope(usage)), dim=True))
    if usage.runs == usage.unguided:
        return
    for step in steps:
        click.echo(paint(f"  → {step}"))
    _title("Cost", cost_note(usage, price))
    shown = None if in_full else SHOWN
    for source in usage.cost.sources[:shown]:
        click.echo(paint(f"{paid(source, price):>12}  {source.name}", bold=True) + f"  {size_note(source, usage)}")
        for one in source.sections[:shown] if len(source.sections) > 1 else ():
            click.echo(paint(f"{paid(one, price):>12}    {shortened(one.name, 50)}  {size_note(one, usage)}"))
        _more(source.sections, shown, 16)
    _more(usage.cost.sources, shown, 14)
    for section in sections(usage):
        _title(section.title, section.note)
        for group in section.groups:
            click.echo(paint(f"{group.title} ({len(group.rows):,})", bold=True, fg=COLOURS.get(group.tone)))
            if group.is_open or in_full:
                for row in group.rows[:shown]:
                    _print_row(row, in_full or group.tone != "good")
                _more(group.rows, shown, 2)
    if not in_full:
        click.echo(paint("\n`--all` lists every row; `--format html` and `--format json`, every run.", dim=True))


def _title(title: str, note: str) -> None:
    click.echo(f"\n{paint(title, bold=True, underline=True)}")
    if note:
        click.echo(paint(click.wrap_text(note, WIDTH), dim=True))


def _more(rows: Sequence[object], shown: int | None, indent: int) -> None:
    if shown and len(rows) > shown:
        click.echo(f"{'':{indent}}and {len(rows) - shown:,} more")


def _print_row(row: Row, with_a_run: bool) -> None:
    click.echo(f"  {paint(shortened(one_line(row.title), WIDTH))}  {paint(row.place, dim=True)}")
    if row.counts:
        click.echo(paint(f"    {row.counts}"))
    for seen in next(iter(row.runs.values()), ())[-1:] if with_a_run else ():
        click.echo(paint(f"    last: {shortened(seen.what, 80)}  ({show_command(seen)})", dim=True))
