"""Rules for what is loaded on every request."""

from collections.abc import Iterator

from agentlint.base.text import estimate_tokens
from agentlint.lint.discovery import MARKDOWN, Guidance
from agentlint.lint.loading import LoadedGuidance, import_depths, is_used_here, loads
from agentlint.lint.rule import repository_rule, rule
from agentlint.plugin.guidance import Finding, GuidanceFile

DOCUMENTS = (*MARKDOWN, ".txt", ".rst", ".mdx")
HEAVY_DOCUMENT, HEAVY_CODE = 2_000, 500  # tokens


@rule
def heavy_import(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An `@` import that puts a long document, or source code, into every request.

    An import is not a link: the whole file is sent each time, with all that it imports. Importing another agent's
    guidance, as `@AGENTS.md` does, is accepted.

    Flagged, in `CLAUDE.md`, when the file has 500 tokens or more (2,000 for Markdown):

        The tables are in @db/schema.sql
    """
    imports = guidance.written_imports(file.path) if file.kind != "skill" else []
    for path, found in {found.path: found for found in reversed(imports) if found.path not in guidance.names}.items():
        load = next((load for load in loads(guidance) if load.importers.get(path) == file.path), None)
        brought = filter(None, map(guidance.file, import_depths(load.agent, guidance, [path]))) if load else ()
        tokens = sum(estimate_tokens(one.text) for one in brought if one.path not in guidance.names)
        if load and tokens >= (HEAVY_DOCUMENT if path.endswith(DOCUMENTS) else HEAVY_CODE):
            message = f"`@{found.word.target}` adds {tokens:,} tokens to every request of {load.agent.name}."
            advice = "Put the path in backticks, without the `@`, and say when to read it."
            is_code = "." in path.rpartition("/")[2] and not path.endswith(DOCUMENTS)  # `slim` may keep a document
            yield Finding(found.line, found.line, message, advice, "suggestion", saves=tokens if is_code else 0)


@repository_rule
def over_budget(guidance: Guidance) -> Iterator[Finding]:
    """More tokens on every request than the `max-tokens` setting allows.

    It holds for each agent that the repository shows a sign of, `AGENTS.md` being Codex's; with no sign of any, for
    all. It is reported on the largest file. A baseline does not accept it.

    Flagged, with `max-tokens = 2000`: a `CLAUDE.md` that has 2,500 with its imports.
    """
    if (budget := guidance.settings.max_tokens) is None:
        return
    used = [load for load in loads(guidance) if is_used_here(load.agent, guidance)] or loads(guidance)
    over: dict[tuple[str, int], list[str]] = {}
    for load in used:
        if (tokens := load.tokens()) > budget:
            over.setdefault((_largest(load, guidance), tokens), []).append(load.agent.name)
    for (path, tokens), agents in over.items():
        who = f"{', '.join(agents[:-1])} and {agents[-1]} load" if agents[1:] else f"{agents[0]} loads"
        message = f"{who} {tokens:,} tokens on every request, {tokens - budget:,} over the budget of {budget:,}."
        advice = "`agentlint check --tokens` shows where they go."
        yield Finding(1, 1, message, advice, "error", quotes=False, path=path)


def _largest(load: LoadedGuidance, guidance: Guidance) -> str:
    """A finding needs a file that is not excluded."""
    sizes = {one.file.path: len(one.entry) for one in (*load.skills, *load.sub_agents)}
    sizes |= {file.path: len(file.text) for file in load.files}
    ours = (path for path in sizes if guidance.is_ours(path))
    return max(ours, key=sizes.__getitem__, default=guidance.settings.source or "agentlint.toml")
