"""Prints where the tokens of each request go, and what to do next."""

from collections.abc import Iterator

from agentlint.base.text import count, roughly
from agentlint.cli.render.output import paint
from agentlint.lint.discovery import is_users
from agentlint.lint.engine.costs import AgentLoad, Section, Source, heaviest
from agentlint.lint.engine.report import Report
from agentlint.lint.markdown.inline import excerpt

LEAN = 1_000  # tokens; less is not broken down unasked
SOURCES_SHOWN, SECTIONS_SHOWN = 5, 3
SMALL_SHARE, NEARLY_ALL = 0.05, 0.98
LISTED = {"skills": "skill", "sub-agents": "sub-agent", "rules": "rule"}


def cost_lines(loads: list[AgentLoad], *, in_full: bool = False) -> Iterator[str]:
    if not loads:
        return
    yield "Tokens loaded on every request (estimated):"
    for load in loads:
        yield f"  {load.agent:<12}{load.tokens:>7,}{paint(saving(load), fg='green')}"
    if in_full:
        alike: dict[tuple[Source, ...], list[AgentLoad]] = {}
        for load in (load for load in loads if load.tokens):
            alike.setdefault(tuple(load.sources()), []).append(load)
        for group in alike.values():
            yield from ("", f"{', '.join(load.agent for load in group)}:", *_breakdown(group[0], in_full=True))
        yield ""
    elif (load := heaviest(loads)).tokens >= LEAN:
        yield from (
            f"The largest parts for {load.agent} (`--tokens` shows all, and what slim takes):",
            *_breakdown(load, in_full=False),
        )


def saving(load: AgentLoad) -> str:
    is_exact, moves = load.lines_after_slim is not None, _is_worth_slimming(load)
    after = load.tokens_after_slim if moves else load.tokens_after_archive
    saved = load.tokens - after
    share = f" (-{saved / load.tokens:.0%})" if saved * 200 > load.tokens else ""  # less would print as -0%
    figure = f"about {roughly(after):,}" if moves and not is_exact else f"{after:,}"
    return f" → {figure} after {'slimming' if moves else 'archiving'}{share}" if saved > 0 else ""


def unloading(load: AgentLoad, source: Source, section: Section | None = None) -> str:
    """What `slim` would do with it, if that is known and worth saying."""
    tokens = load.unloaded(source, section)
    if not tokens or tokens < (section or source).tokens * SMALL_SHARE:
        return ""
    return "slim takes all" if tokens >= (section or source).tokens * NEARLY_ALL else f"slim takes {tokens:,}"


def _is_worth_slimming(load: AgentLoad) -> bool:
    return load.tokens_after_slim < load.tokens_after_archive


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
    if any(map(_is_worth_slimming, report.loads)):
        steps.append("`agentlint slim --dry-run` shows what would be archived, and what would load on demand.")
        return steps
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
        yield _row(load, source.tokens, source_name(source), unloading(load, source))
        is_small = source.tokens < load.tokens * SMALL_SHARE * SECTIONS_SHOWN
        sections = [] if is_small and not in_full else sorted(load.sections(source), key=lambda one: -one.tokens)
        largest = [one for one in sections[:SECTIONS_SHOWN] if one.tokens >= load.tokens * SMALL_SHARE / 2]
        for section in (sections if in_full else largest) if len(sections) > 1 else ():
            name = f"  {section_name(section)} (line {section.line})"
            yield _row(load, section.tokens, name, unloading(load, source, section))
    if rest := sources[len(shown) :]:
        yield _row(load, sum(source.tokens for source in rest), f"{len(rest):,} more")


def _row(load: AgentLoad, tokens: int, name: str, remark: str = "") -> str:
    row = paint(f"  {tokens:>7,} {tokens / load.tokens:>4.0%}  {name}").replace("\n", "\\n")
    return row + paint(remark and f" → {remark}", fg="green")
