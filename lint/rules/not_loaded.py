"""Rules for files that an agent passes over or cuts short without a word."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from agentlint.lint.agents import (
    CLAUDE_CODE,
    CODEX,
    COMMANDS,
    GEMINI_CLI,
    GEMINI_SETTINGS,
    MEMORY_BYTES,
    MEMORY_LINES,
    RULE_FORMATS,
    SKILL_FOLDERS,
    Agent,
)
from agentlint.lint.discovery import Guidance, once_per_guidance
from agentlint.lint.loading import (
    entry_names,
    folders_above,
    is_excluded,
    is_memory_index,
    loaded_anywhere,
    loaded_paths,
    loads,
    memory_lines_loaded,
)
from agentlint.lint.markdown.parse import own_passages
from agentlint.lint.prose.mentions import is_template
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.lint.rule import repository_rule, rule
from agentlint.plugin.guidance import Finding, GuidanceFile


@rule
def over_byte_limit(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Text past the point at which an agent stops reading.

    Codex joins one AGENTS.md from each folder between the root and its working folder, and cuts the whole at
    32 KiB. The deepest file loses. `project_doc_max_bytes` and `project_doc_fallback_filenames` in
    `.codex/config.toml` are respected. Claude Code loads 200 lines, or 25 KB, of its `MEMORY.md`.

    Flagged: a 10 KiB `api/AGENTS.md` beneath a 28 KiB `AGENTS.md`.
    """
    if is_memory_index(file):
        if (line := memory_lines_loaded(file) + 1) <= len(file.lines):
            message = f"Claude Code loads only {MEMORY_LINES} lines, or {MEMORY_BYTES:,} bytes: it stops at this line."
            yield Finding(line, line, message, "Move details into other files of this folder.")
        return
    codex = guidance.agent(CODEX)
    limit = codex.byte_limit
    for name in guidance.names_of(file.path) if limit and file.kind == "instructions" else ():
        folder = name[: name.rfind("/") + 1]
        if folder + "SKILL.md" in guidance.names:
            continue  # a skill's reference, in a folder where no session starts
        if _chosen(codex, guidance, folder) != [file]:
            continue
        outer = (one for above in folders_above(folder.rstrip("/")) for one in _chosen(codex, guidance, above))
        used = sum(len(one.text.encode()) for one in outer)
        total = used + len(file.text.encode())
        if limit and used <= limit < total and file.lines:  # a file above that is too long alone is reported itself
            ends = list(accumulate(len(line.encode()) for line in file.lines))
            line = min(bisect_right(ends, limit - used) + 1, len(ends))
            chain = "With the files above it, this" if used else "This"
            message = f"{chain} is {total:,} bytes, and Codex reads only {limit:,}: it stops at this line."
            yield Finding(line, line, message, "Shorten it, or move parts into skills or deeper folders.")
        return


@rule
def hidden_file(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An AGENTS.md that another file keeps an agent from loading.

    Claude Code reads AGENTS.md only where there is no CLAUDE.md or CLAUDE.local.md, beside it or in the root. Codex
    reads AGENTS.override.md in its place. Nothing is reported if one file is a copy of the other, or points to it.

    Flagged: an `AGENTS.md` with the test command, beside a `CLAUDE.md` that never mentions it; or `api/AGENTS.md`
    with no `api/CLAUDE.md`, beneath a `CLAUDE.md`.
    """
    for name in (name for name in guidance.names_of(file.path) if posixpath.basename(name) == "AGENTS.md"):
        folder = name.removesuffix("AGENTS.md")
        override = guidance.named(folder + "AGENTS.override.md")
        if override and _hides([override], file):
            message = f"Codex never reads this file, because {override.path} takes its place."
            advice = "Merge the two, unless that is what you want."
            yield Finding(1, 1, message, advice, "suggestion" if override.text.strip() else "warning", quotes=False)
        if finding := _hidden_from_claude(file, guidance, name):
            yield finding


@repository_rule
def link_as_text(guidance: Guidance) -> Iterator[Finding]:
    """A link that has become a text file, so that an agent is sent a path instead of guidance.

    Git checks links out so under `core.symlinks=false`, which is usual on Windows. agentlint follows such a link: it
    counts, lints and edits the target. A link can also be committed as text by mistake.

    Flagged: a `CLAUDE.md` that holds only the word `AGENTS.md`.
    """
    for path, target in guidance.stubs.items():
        is_a_link = guidance.repository.link_as_text(path)
        cause = "Git checked this link out as text" if is_a_link else "This file holds only a path"
        mend = "Check it out again with `core.symlinks=true`" if is_a_link else "Make it a link"
        if posixpath.basename(path) in ("CLAUDE.md", "GEMINI.md"):
            relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(path)}")
            mend += f", or replace it with a plain file that holds `@{relative}`, which works on every system"
        yield Finding(1, 1, f"{cause}, so an agent that reads it does not get {target}.", f"{mend}.", path=path)


@repository_rule
def ignored_setting(guidance: Guidance) -> Iterator[Finding]:
    """A setting that names guidance for an agent, to no effect.

    Gemini CLI once took `contextFileName` in `.gemini/settings.json`, and now reads only `context.fileName`.
    OpenCode says nothing if a file in `instructions` is missing.

    Flagged: `{"contextFileName": "AGENTS.md"}`.
    """
    yield from _missing_instructions(guidance)
    if not guidance.repository.exists(GEMINI_SETTINGS):
        return
    from agentlint.lint.agent_settings import parsed, paths_among, settings_text, value_at

    text = settings_text(guidance.repository, GEMINI_SETTINGS)
    named = paths_among(value_at(parsed(GEMINI_SETTINGS, text), "contextFileName"))
    loaded, listed = loaded_paths(guidance.agent(GEMINI_CLI), guidance), ", ".join(f'"{name}"' for name in named)
    for name in named:
        if (path := guidance.repository.file_at(name)) and path not in loaded:
            line = text.partition("contextFileName")[0].count("\n") + 1
            message = f"Gemini CLI no longer reads `contextFileName`, so it does not load {name}."
            advice = f'Write `"context": {{"fileName": [{listed}]}}`.'
            yield Finding(line, line, message, advice, path=GEMINI_SETTINGS, quotes=False)
            return


@repository_rule
def unreadable_file(guidance: Guidance) -> Iterator[Finding]:
    """A guidance file that cannot be read as text.

    Agents skip it or load it garbled. It must be UTF-8, with at most 4 MiB and 20,000 lines. A link to a file outside
    the repository is only a suggestion: agents may load it, but agentlint does not follow it.

    Flagged: a `CLAUDE.md` saved as UTF-16, or linked to a file that has been deleted; and a link to a skill or a
    folder of rules that has been deleted.
    """
    for path, error in guidance.unreadable.items():
        if error.cause.startswith("leads outside"):
            message = "This link leads outside the repository, so its text is neither checked nor counted."
            advice = "If that is what you want, add it to the `exclude` setting."
            yield Finding(1, 1, message, advice, "suggestion", path=path)
        else:
            advice = "Repair it, or add it to the `exclude` setting."
            cause = error.cause.replace("\n", "\\n")  # an editor leaves one at the end of a link's target
            yield Finding(1, 1, f"This file {cause}.", advice, "error", path=path)
    for link in filter(_stands_for_a_folder, _dot_paths(guidance)):
        if target := _missing_target(guidance, link):
            message = f"This link leads to {target}, which does not exist, so agents find nothing here."
            yield Finding(1, 1, message, "Repair it or delete it.", path=link, quotes=False)


@repository_rule
def misnamed_file(guidance: Guidance) -> Iterator[Finding]:
    """A file that was meant for agents, under a name that they do not look for.

    Names are case-sensitive on Linux, each rules folder has its own ending, and a skill is a folder.

    Flagged: `claude.md` in the root, `.claude/skills/ship/skill.md`, `.claude/skills/ship.md`, or
    `.cursor/rules/style.md`.
    """
    for right, path in guidance.miscased.items():
        message = "Where the case of names counts, as on Linux, most agents do not find this file."
        yield Finding(1, 1, message, f"Rename it to {right}.", "suggestion", path=path)
    for path in sorted(path for path in _dot_paths(guidance) if path.endswith((".md", ".mdc"))):
        is_known = path in guidance.names or path in guidance.unreadable or path in guidance.miscased.values()
        if not is_known and (right := _right_name(guidance, path)) and not guidance.repository.has_file(right):
            message = "Agents do not look for a file of this name."
            yield Finding(1, 1, message, f"Rename it to {right}.", "suggestion", path=path)


@once_per_guidance
def _dot_paths(guidance: Guidance) -> list[str]:
    """Only for rules about the whole repository, which are never cached."""
    return [path for path in guidance.repository.listed if path[0] == "."]


def _missing_instructions(guidance: Guidance) -> Iterator[Finding]:
    repository = guidance.repository
    for agent in guidance.agents:
        plain = (path for path in agent.also if set(path).isdisjoint("*?[{"))
        for missing in (path for path in plain if not repository.can_read(path) and not repository.is_ignored(path)):
            from agentlint.lint.agent_settings import settings_text

            for path in agent.settings_files:
                before, found, _ = settings_text(repository, path).partition(missing)
                if found:
                    line = before.count("\n") + 1
                    message = f"{agent.name} is told to load {missing}, which does not exist."
                    yield Finding(line, line, message, "Correct the path or remove it.", path=path, quotes=False)


def _right_name(guidance: Guidance, path: str) -> str:
    folder, base = posixpath.split(path)
    stem = posixpath.splitext(path)[0]
    if base.lower() in ("readme.md", "rule.md"):
        return ""
    if f"{folder}/" in SKILL_FOLDERS:
        return f"{stem}/SKILL.md" if _has_frontmatter(guidance, path) else ""
    for rules in RULE_FORMATS:
        if path.startswith(rules.folder) and not path.endswith(rules.ending):
            # Markdown without frontmatter may be a document that other guidance refers to.
            stands_for_rules = rules.ending == ".mdc" and not any(name.endswith(".mdc") for name in guidance.names)
            if stands_for_rules or _has_frontmatter(guidance, path):
                return stem.removesuffix(".instruction") + rules.ending
    return ""


def _has_frontmatter(guidance: Guidance, path: str) -> bool:
    return guidance.repository.text_of(path).startswith("---")


def _stands_for_a_folder(path: str) -> bool:
    folders = (*SKILL_FOLDERS, COMMANDS, *(rules.folder for rules in RULE_FORMATS))
    return f"{path}/" in folders or path[: path.rfind("/") + 1] in SKILL_FOLDERS


def _missing_target(guidance: Guidance, link: str) -> str:
    """Nothing for one that a build, a submodule or a wider checkout would supply, or that is outside the repository."""
    repository = guidance.repository
    try:
        target = repository.real_path(link, to_read=True)
    except UnreadableFile:
        return ""
    if target == link or link in guidance.names or repository.can_read(target):
        return ""
    return "" if repository.is_ignored(f"{target}/") else target.replace("\n", "\\n")


def _chosen(agent: Agent, guidance: Guidance, folder: str) -> list[GuidanceFile]:
    return [file for name in entry_names(agent, guidance.names, folder) if (file := guidance.named(name))]


def _hidden_from_claude(file: GuidanceFile, guidance: Guidance, name: str) -> Finding | None:
    claude, folder = guidance.agent(CLAUDE_CODE), name.removesuffix("AGENTS.md")
    beside = entry_names(claude, guidance.names, folder)
    if name in beside or not (beside or _is_where_work_is_done(guidance, folder)):
        return None
    at_start = next((load.files for load in loads(guidance) if load.agent.id == claude.id), ())
    if beside:
        if not _hides(_chosen(claude, guidance, folder), file):
            return None
        cause, advice = f"{beside[0]} takes its place", f"To load both, import it from {beside[0]} with `@`."
    else:
        if is_template(file) or not own_passages(file) or any(name in other.text for other in at_start):
            return None
        cause = f"{entry_names(claude, guidance.names)[0]} in the root turns every AGENTS.md off"
        advice = f"To load it, add a {folder}CLAUDE.md that holds `@AGENTS.md`."
    if file.path in loaded_anywhere(guidance, claude.name) or is_excluded(claude, guidance, name):
        return None
    return Finding(1, 1, f"Claude Code never reads this file, because {cause}.", advice, "suggestion", quotes=False)


def _is_where_work_is_done(guidance: Guidance, folder: str) -> bool:
    """Not a skill's folder, whose AGENTS.md is a reference, nor another tool's."""
    return "/." not in f"/{folder}" and folder + "SKILL.md" not in guidance.names


def _hides(others: list[GuidanceFile], hidden: GuidanceFile) -> bool:
    if any("AGENTS.md" in other.text or other is hidden for other in others):
        return False
    shown = {passage.text for other in others for passage in other.passages}
    names_another = any(posixpath.basename(other.path) in hidden.text for other in others)
    is_deliberate = names_another or "Codex" in hidden.text[:200]
    unseen = [p for p in own_passages(hidden) if p.kind != "heading" and not p.is_comment and p.text not in shown]
    return not is_deliberate and len(unseen) > len(hidden.passages) / 10
