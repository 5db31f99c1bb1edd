"""Rules for `@` imports of files that exist, and that an agent does not load all the same."""

import re
from collections.abc import Iterator

from agentlint.lint.agents import CLAUDE_CODE, Agent
from agentlint.lint.discovery import MARKDOWN, Guidance, Import
from agentlint.lint.loading import follows, import_depths, is_in_use, loaded_anywhere, starts_imports
from agentlint.lint.markdown.inline import IMPORT
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Severity


@rule
def import_chain(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An import that is too deep to load, or that goes round in a circle.

    Claude Code follows four imports in a row, Gemini CLI five and Copilot eight. A circle loads nothing new.

    Flagged: `@b.md` in `a.md`, when `b.md` holds `@a.md`.
    """
    for found in _in_prose(file, guidance):
        if too_deep := _too_deep_for(file, guidance, found):
            message = f"{found.path} is {too_deep[1]} imports deep, so {too_deep[0]} never loads it."
            yield Finding(found.line, found.line, message, "Import it from a file nearer to the start of the chain.")
        elif _closes_a_circle(file, guidance, found):
            message = f"The import of {found.path} leads back to this file."
            yield Finding(found.line, found.line, message, "Remove this import.")


@rule
def punctuated_import(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An `@` import that loads nothing, because of what touches it.

    Claude Code and Gemini CLI take everything up to the next space for the path, a closing full stop too, and want a
    space before the `@`. Gemini CLI also wants the path to start with a letter or a dot. Nothing is reported for an
    agent that the repository shows no sign of, or that loads the file anyway.

    Flagged, in `CLAUDE.md`:

        Releases are described in @docs/releasing.md.
    """
    for found in _in_prose(file, guidance):
        strict = (agent for agent in guidance.agents if not follows(agent, found))
        missing = [
            agent.name
            for agent in strict
            if _expands_in(agent, file, guidance) and found.path not in loaded_anywhere(guidance, agent.name)
        ]
        if missing:
            before, target, after, _ = found.word
            is_touched = before or after
            right = f"`@{target}` with a space on each side" if is_touched else f"`@./{target}`, with no space in it"
            verb = "does" if len(missing) == 1 else "do"
            message = f"{' and '.join(missing)} {verb} not take `{before}@{target}{after[:1]}` for an import."
            advice = f"To load the file, write {right}. To only name it, put the path in backticks."
            # A source file is more often named in passing than meant to be loaded on every request.
            severity: Severity = "warning" if found.path.endswith(MARKDOWN) else "suggestion"
            yield Finding(found.line, found.line, message, advice, severity)


@rule
def inert_import(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An `@` import in a file for an agent that does not expand imports.

    Codex and OpenCode send the `@` line as it stands, and so does Copilot in `.github/instructions`. That is a warning
    where the import stands alone. In a sentence it is a suggestion, since the model may open the file by itself.
    Nothing is reported for an agent that the repository shows no sign of, or that loads the file anyway.

    Flagged, beside a `.codex` folder: an `AGENTS.md` that holds only `@CLAUDE.md`.
    """
    imports = [found for found in _in_prose(file, guidance) if found.path.endswith(MARKDOWN)]
    for agent in guidance.agents if imports else ():
        if not _is_sent_as_it_stands(agent, file, guidance):
            continue
        unloaded = [found for found in imports if found.path not in loaded_anywhere(guidance, agent.name)]
        if unloaded:
            alone = [found for found in unloaded if _stands_alone(found)]
            first, others = (alone or unloaded)[0], len({found.path for found in unloaded}) - 1
            what = f"{first.path} and {others} more" if others else first.path
            message = f"{agent.name} does not expand imports in this file, so it is not sent {what}."
            advice = "Move the text into this file, or say in words when to read the other."
            yield Finding(first.line, first.line, message, advice, "warning" if alone else "suggestion")
            return


def _in_prose(file: GuidanceFile, guidance: Guidance) -> list[Import]:
    return [one for one in guidance.written_imports(file.path) if one.is_in_prose] if file.kind != "skill" else []


def _stands_alone(found: Import) -> bool:
    """Whether its line has no words that could send the model to the file."""
    line = found.passage.text.split("\n")[found.line - found.passage.line]
    return not any(letter.isalpha() for letter in re.sub(IMPORT, "", line))


def _too_deep_for(file: GuidanceFile, guidance: Guidance, found: Import) -> tuple[str, int] | None:
    """An agent that stops just short of this import, and how deep that is."""
    for agent in guidance.agents if file.path not in guidance.names else ():
        if agent.imports and follows(agent, found) and _expands_in(agent, file, guidance):
            depths = loaded_anywhere(guidance, agent.name)
            if depths[file.path] == agent.imports.hops and found.path not in depths:
                return agent.name, agent.imports.hops + 1
    return None


def _closes_a_circle(file: GuidanceFile, guidance: Guidance, found: Import) -> bool:
    """Of a circle's imports, only the one that leads back towards the start is at fault."""
    if not follows(CLAUDE_CODE, found) or file.path not in import_depths(CLAUDE_CODE, guidance, [found.path]):
        return False
    depths = loaded_anywhere(guidance, CLAUDE_CODE.name)
    return depths.get(found.path, 0) <= depths.get(file.path, 0)


def _expands_in(agent: Agent, file: GuidanceFile, guidance: Guidance) -> bool:
    """Whether the agent is in use, and looks for imports in `file`."""
    if not (agent.imports and agent.imports.hops and is_in_use(agent, guidance, file.path)):
        return False
    depth = loaded_anywhere(guidance, agent.name).get(file.path)
    return any(starts_imports(agent, name) for name in guidance.names_of(file.path)) if depth == 0 else bool(depth)


def _is_sent_as_it_stands(agent: Agent, file: GuidanceFile, guidance: Guidance) -> bool:
    """An agent that also takes in other agents' files has no claim on how those are written."""
    names = guidance.names_of(file.path)
    if agent.imports is None or any(starts_imports(agent, name) for name in names):
        return False
    own_rules = agent.rules.formats[0].folder if agent.rules.formats else None
    is_its_own = not agent.imports.hops or any(own_rules and own_rules in name for name in names)
    return (
        is_its_own
        and is_in_use(agent, guidance, file.path)
        and loaded_anywhere(guidance, agent.name).get(file.path) == 0
    )
