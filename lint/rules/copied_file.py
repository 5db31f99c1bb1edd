"""The rule for one agent's file that is a copy of another's."""

from collections.abc import Iterator

from agentlint.lint.agents import ROOT_NAMES
from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.parse import own_passages
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile

SHARE = 0.7  # of the longer file's text
SMALLEST = 200  # characters
IMPORTERS = ("CLAUDE.md", "GEMINI.md")


@rule
def copied_file(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A whole file that was copied for another agent.

    The copies drift apart, and then each agent is told something else. Some agents load both. A link, an import, and
    a file that a tool generates are accepted.

    Flagged: a `GEMINI.md` with the text of the `AGENTS.md` beside it.
    """
    if not (original := original_of(file, guidance)):
        return
    from agentlint.lint.editing.obstacles import owned_elsewhere

    if not any(owned_elsewhere(guidance.repository, one) for one in (file, original)):
        differing = max(len(_texts(file) - _texts(original)), len(_texts(original) - _texts(file)))
        drift = f", and {differing:,} passages differ by now" if differing > 1 else ""
        means = "an `@` import of it" if file.path.endswith(IMPORTERS) else "a link to it"
        message, advice = f"This is a copy of {original.path}{drift}.", f"Replace what they share with {means}."
        yield Finding(1, 1, message, advice, "suggestion", quotes=False)


def original_of(file: GuidanceFile, guidance: Guidance) -> GuidanceFile | None:
    """The file for the same folder, under a name that more agents read, of which this is a copy."""
    own = max((name for name in ROOT_NAMES if f"/{file.path}".endswith(f"/{name}")), key=len, default="")
    for name in ROOT_NAMES[: ROOT_NAMES.index(own)] if own and len(file.text) >= SMALLEST else ():
        other = guidance.named(file.path.removesuffix(own) + name)
        if other and other is not file and SHARE <= len(other.text) / len(file.text) <= 1 / SHARE:
            ours, theirs = _texts(file), _texts(other)
            if sum(map(len, ours & theirs)) > SHARE * max(sum(map(len, ours)), sum(map(len, theirs))):
                return other
    return None


def _texts(file: GuidanceFile) -> set[str]:
    return {passage.text for passage in own_passages(file) if passage.position or passage.kind != "heading"}
