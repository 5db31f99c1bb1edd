"""Prints where the tokens of each request go, and what to do next."""

from collections.abc import Iterator

from agentlint.base.text import count
from agentlint.cli.render.output import paint
from agentlint.lint.discovery import is_users
from agentlint.lint.engine.costs import AgentLoad, Section, Source, heaviest
from agentlint.lint.engine.report import Report
from agentlint.lint.markdown.inline import excerpt

LEAN = 1_000  # tokens; less is not broken down unasked
SOURCES_SHOWN, SECTIONS_SHOWN = 5, 3
SMALL_SHARE = 0.05
LISTED = {"skills": "skill", "sub-agents": "sub-agent", "rules": "rule"}


def cost_lines(loads: list[AgentLoad], *, in_full: bool = False) -> Iterator[str]:
    if not loads:
        return
    yield "Tokens loaded on every request (estimated):"
    for load in loads:
        yield f"  {load.agent:<12}{load.tokens:>7,}{paint(saving(load), fg='green')}"
    if in_full:
        alike: dict[tuple[Source, ...], list[AgentLoad]] = {}
        for load in loads:
            alike.setdefault(tuple(load.sources()), []).append(load)
        for group in alike.values():
            yield from ("", f"{', '.join(load.agent for load in group)}:", *_breakdown(group[0], in_full=True))
        yield ""
    elif (load := heaviest(loads)).tokens >= LEAN:
        yield from (f"The largest parts for {load.agent} (`--tokens` shows all):", *_breakdown(load, in_full=False))


def saving(load: AgentLoad) -> str:
    saved = load.tokens - load.tokens_after_archive
    share = f" (-{saved / load.tokens:.0%})" if saved * 200 > load.tokens else ""  # less would print as -0%
    return f" → {load.tokens_after_archive:,} after archiving{share}" if saved > 0 else ""


def source_name(source: Source) -> str:
    if not source.file:
        return f"what it is told of {count(source.members, LISTED[source.kind])}"
    return source.file.path + (f", imported by {source.imported_by}" if source.imported_by else "")


def section_name(section: Section) -> str:
    return excerpt(section.heading, 60) or "(the opening)"


def next_steps(report: Report) -> list[str]:
    """The most useful first."""
    steps = []
    if fixable := sum(bool(one.fix and one.fix.safe) for one in report.findings if one.severity != "suggestion"):
        steps.append(f"`agentlint check --fix` would mend {count(fixable, 'finding')}.")
    if report.archivable_passages:
        amount = f"{count(report.archivable_passages, 'passage')} ({count(report.archivable_tokens, 'token')})"
        steps.append(f"`agentlint archive` would move {amount} to the archive; add `--dry-run` to see the diff.")
        if report.has_restored:
            steps.append("It passes over those that you restored, unless you add `--include-restored`.")
    if any(finding.removal == "likely" and not is_users(finding.path) for finding in report.findings):
        steps.append("`agentlint archive --interactive` walks through the passages that can probably go.")
    return steps


def _breakdown(load: AgentLoad, *, in_full: bool) -> Iterator[str]:
    sources = load.sources()
    shown = sources if in_full or len(sources) == SOURCES_SHOWN + 1 else sources[:SOURCES_SHOWN]
    for source in shown:
        yield _row(load, source.tokens, source_name(source))
        is_small = source.tokens < load.tokens * SMALL_SHARE * SECTIONS_SHOWN
        sections = [] if is_small and not in_full else sorted(load.sections(source), key=lambda one: -one.tokens)
        largest = [one for one in sections[:SECTIONS_SHOWN] if one.tokens >= load.tokens * SMALL_SHARE / 2]
        for section in (sections if in_full else largest) if len(sections) > 1 else ():
            yield paint(_row(load, section.tokens, f"  {section_name(section)} (line {section.line})"), dim=True)
    if rest := sources[len(shown) :]:
        yield _row(load, sum(source.tokens for source in rest), f"{len(rest):,} more")


def _row(load: AgentLoad, tokens: int, name: str) -> str:
    return paint(f"  {tokens:>7,} {tokens / load.tokens:>4.0%}  {name}").replace("\n", "\\n")
