"""One page of a usage report, in the style of `check`'s. It holds no script, and loads nothing."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from agentlint.base.text import count
from agentlint.cli.render.elements import tag, with_code
from agentlint.cli.render.page import SECTIONS_SHOWN, document, folded
from agentlint.cli.render.usage import Group, Row, cost_note, paid, scope, sections, show_command, size_note
from agentlint.regenerate.usage.cost import Cost
from agentlint.regenerate.usage.report import Usage
from agentlint.regenerate.usage.sighting import Sighting

RUNS_LISTED = 25  # behind one count, the newest first; the JSON has all


def usage_page(usage: Usage, name: str, steps: Sequence[str], price: float | None) -> str:
    return document(f"Use of guidance in {name}", *_parts(usage, steps, price))


def _parts(usage: Usage, steps: Sequence[str], price: float | None) -> Iterator[Element]:
    advice = [tag("ol", *(tag("li", *with_code(step)) for step in steps))] if steps else []
    yield tag("section", tag("p", tag("b", usage.verdict)), *advice, kind="next verdict")
    yield tag("p", *with_code(" ".join(scope(usage))), kind="dim")
    if usage.runs == usage.unguided:
        return
    yield tag("h2", "Cost" if price else "Cost, in full-price tokens")
    yield tag("p", cost_note(usage, price), kind="dim")
    yield from folded([_source(one, usage, price) for one in usage.cost.sources])
    for section in sections(usage):
        yield tag("h2", section.title)
        if section.note:
            yield tag("p", *with_code(section.note), kind="dim")
        yield from map(_group, section.groups)


def _source(source: Cost, usage: Usage, price: float | None) -> Element:
    def bar(cost: Cost) -> Element:
        share = f"{cost.paid / max(usage.cost.paid, 1):.0%}"
        label = tag("span", cost.name, " ", tag("small", size_note(cost, usage)))
        figures = tag("span", paid(cost, price)), tag("span", share, kind="dim")
        return tag("div", label, *figures, kind="bar", style=f"--share:{share}")

    rows = folded([bar(one) for one in source.sections], SECTIONS_SHOWN) if len(source.sections) > 1 else []
    return tag("div", bar(source), tag("div", *rows, kind="sections"), kind="source")


def _group(group: Group) -> Element:
    title = tag("summary", tag("b", group.title), " ", tag("span", f"{len(group.rows):,}", kind="dim"), kind=group.tone)
    state = {"open": ""} if group.is_open and group.tone != "good" else {}
    return tag(
        "details", title, tag("div", *folded([_row(row) for row in group.rows]), kind="text"), kind="file", **state
    )


def _row(row: Row) -> Element:
    title = tag("p", *with_code(row.title), " ", tag("small", row.place))
    quote = (
        [tag("blockquote", *with_code(row.quote), kind="dim")] if row.quote.strip("`") != row.title.strip("`") else []
    )
    runs = (_runs(verb, seen) for verb, seen in row.runs.items() if seen)
    return tag("div", title, *(quote if row.quote else ()), tag("p", row.counts), *runs, kind="row")


def _runs(verb: str, seen: Sequence[Sighting]) -> Element:
    newest = seen[: -RUNS_LISTED - 1 : -1]
    items = (tag("li", *with_code(one.what), tag("pre", show_command(one))) for one in newest)
    rest = [tag("li", f"and {len(seen) - RUNS_LISTED:,} more, in the JSON")] if len(seen) > RUNS_LISTED else []
    title = tag("summary", f"{verb.capitalize()}: {count(len(seen), 'run')}")
    return tag("details", title, tag("ul", *items, *rest), kind="plain dim-title")
