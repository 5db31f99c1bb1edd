"""Rules for guidance that an agent drops without a word."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from agentlint.lint.discovery import Guidance, kind_of, once_per_guidance
from agentlint.lint.frontmatter import GLOB_KEYS, frontmatter_of, line_of
from agentlint.lint.loading import (
    CLAUDE_FILES,
    CLAUDE_IMPORT_HOPS,
    CODEX_BYTE_LIMIT,
    CODEX_FILES,
    folders_above,
    import_depths,
)
from agentlint.lint.manifests import structured
from agentlint.lint.mentions import is_template
from agentlint.lint.repository import Repository
from agentlint.lint.rule import repository_rule, rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Severity

LIBRARY_RULES = 3
MAX_GLOBS = 1_000  # as in Claude Code
LONGEST_GLOBS = 4_000  # characters; each expansion copies them


@rule
def over_byte_limit(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Text past the point at which Codex stops reading.

    Codex joins one AGENTS.md from each folder between the root and its working folder, and cuts the whole at
    32 KiB. The deepest file loses. A `project_doc_max_bytes` in `.codex/config.toml` is respected.

    Flagged: a 10 KiB `api/AGENTS.md` beneath a 28 KiB `AGENTS.md`.
    """
    for name in guidance.names_of(file.path):
        folder = posixpath.dirname(name)
        if posixpath.join(folder, "SKILL.md") in guidance.names:
            continue  # a skill's reference, in a folder where no session starts
        if _codex_file(guidance, name.removesuffix(posixpath.basename(name))) is not file or not name.endswith(
            CODEX_FILES
        ):
            continue
        used = sum(
            len(outer.text.encode()) for above in folders_above(folder) if (outer := _codex_file(guidance, above))
        )
        total = used + len(file.text.encode())
        if total > CODEX_BYTE_LIMIT and total > (limit := _codex_limit(guidance.repository)) and file.lines:
            ends = list(accumulate(len(line.encode()) for line in file.lines))
            line = min(bisect_right(ends, limit - used) + 1, len(ends))
            chain = "With the files above it, this" if used else "This"
            message = f"{chain} is {total:,} bytes, and Codex reads only {limit:,}: it stops at this line."
            yield Finding(line, line, message, "Shorten it, or move parts into skills or deeper folders.")
        return


@rule
def hidden_file(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An AGENTS.md that another file keeps an agent from loading.

    Claude Code reads AGENTS.md only where there is no CLAUDE.md, and Codex reads AGENTS.override.md in its place.
    Nothing is reported if one file is a copy of the other, or mentions it.

    Flagged: an `AGENTS.md` with the test command, beside a `CLAUDE.md` that never mentions it.
    """
    for name in (name for name in guidance.names_of(file.path) if posixpath.basename(name) == "AGENTS.md"):
        folder = name.removesuffix("AGENTS.md")
        override = guidance.named(folder + CODEX_FILES[0])
        if override and _hides([override], file):
            message = f"Codex never reads this file, because {override.path} takes its place."
            advice = "Merge the two, unless that is what you want."
            yield Finding(1, 1, message, advice, "suggestion" if override.text.strip() else "warning", quotes=False)
        claude_files = [found for base in CLAUDE_FILES if (found := guidance.named(folder + base))]
        if claude_files and _hides(claude_files, file):
            message = f"Claude Code never reads this file, because {claude_files[0].path} takes its place."
            advice = f"To load both, import it from {claude_files[0].path} with `@`."
            yield Finding(1, 1, message, advice, "suggestion", quotes=False)


@rule
def import_chain(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An import that is too deep to load, or that goes round in a circle.

    Claude Code follows four imports in a row and drops the fifth. A circle loads nothing new.

    Flagged: `@b.md` in `a.md`, when `b.md` holds `@a.md`.
    """
    for passage, imported in guidance.imports(file.path):
        depths = _depths_from_claude_files(guidance)
        if depths.get(file.path) == CLAUDE_IMPORT_HOPS and imported not in depths:
            message = f"{imported} is {CLAUDE_IMPORT_HOPS + 1} imports deep, so Claude Code never loads it."
            yield Finding(passage.line, passage.line, message, "Import it from a file nearer to CLAUDE.md.")
            continue
        points_back = depths.get(imported, 0) <= depths.get(file.path, 0)
        if points_back and file.path in import_depths(guidance, [imported], CLAUDE_IMPORT_HOPS):
            message = f"The import of {imported} leads back to this file."
            yield Finding(passage.line, passage.line, message, "Remove this import.")


@rule
def dead_glob(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A scoped rule whose patterns match no file.

    The rule is loaded when the agent touches a matching file, so it never is. Nothing is reported where three or
    more rules match nothing, which is the mark of a starter kit, or for patterns under ignored folders.

    Flagged, in a repository with no such folder:

        ---
        paths: ["frontend/**/*.tsx"]
        ---
    """
    if (globs := _dead_globs(file, guidance.repository)) and not _is_a_library_of_rules(guidance):
        line = next((line for key in GLOB_KEYS if (line := line_of(file, key)) > 1), 1)
        message = "No file matches these patterns, so they never bring this rule in."
        # A pattern that names only a kind of file may be waiting for the first one.
        severity: Severity = "suggestion" if all(glob.startswith("*") for glob in globs) else "warning"
        yield Finding(line, line, message, "Correct the patterns, or delete the rule.", severity)


@repository_rule
def unreadable_file(guidance: Guidance) -> Iterator[Finding]:
    """A guidance file that cannot be read as text.

    Agents skip it or load it garbled. It must be UTF-8, with at most 4 MiB and 20,000 lines, and a link must lead
    to a file in the repository.

    Flagged: a `CLAUDE.md` saved as UTF-16, or linked to a file that has been deleted.
    """
    for path, error in guidance.unreadable.items():
        yield Finding(
            1, 1, f"This file {error.cause}.", "Repair it, or add it to the `exclude` setting.", "error", path=path
        )


@repository_rule
def misnamed_file(guidance: Guidance) -> Iterator[Finding]:
    """A file that was meant for agents, under a name that they do not look for.

    Names are case-sensitive on Linux, and Cursor reads only `.mdc` files in its rules folder.

    Flagged: `claude.md` in the root, `.claude/skills/ship/skill.md`, or `.cursor/rules/style.md`.
    """
    files = guidance.repository.listed
    has_cursor_rules = any(name.endswith(".mdc") for name in guidance.names)
    for path in sorted(
        {path for path in files if (path[0] == "." or "/" not in path) and path.endswith((".md", ".MD"))}
    ):
        folder, _, base = path.rpartition("/")
        if folder.startswith(".cursor/rules") and base.lower() not in ("readme.md", "rule.md"):
            # Beside real rules, Markdown without frontmatter is a document that they refer to.
            is_a_rule = not has_cursor_rules or guidance.repository.text_of(path).startswith("---")
            right = path + "c" * is_a_rule
        else:
            is_a_skill = posixpath.basename(posixpath.dirname(folder)) == "skills"
            names = ("SKILL.md",) if is_a_skill else () if folder else ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
            right = next((posixpath.join(folder, name) for name in names if name.lower() == base.lower()), path)
        if right != path and not guidance.repository.has_file(right) and path not in guidance.names:
            message = "Agents do not look for a file of this name."
            yield Finding(1, 1, message, f"Rename it to {right}.", "suggestion", path=path)


def _codex_file(guidance: Guidance, folder: str) -> GuidanceFile | None:
    return next((guidance.named(folder + base) for base in CODEX_FILES if folder + base in guidance.names), None)


def _codex_limit(repository: Repository) -> int:
    limit = structured(repository, ".codex/config.toml").get("project_doc_max_bytes")
    return limit if isinstance(limit, int) and limit > 0 else CODEX_BYTE_LIMIT


def _hides(others: list[GuidanceFile], hidden: GuidanceFile) -> bool:
    if any("AGENTS.md" in other.text or other is hidden for other in others):
        return False
    shown = {passage.text for other in others for passage in other.passages}
    is_deliberate = "Codex" in hidden.text[:200] or any(
        posixpath.basename(other.path) in hidden.text for other in others
    )
    unseen = [p for p in hidden.passages if p.kind != "heading" and not p.is_comment and p.text not in shown]
    return not is_deliberate and len(unseen) > len(hidden.passages) / 10


@once_per_guidance
def _depths_from_claude_files(guidance: Guidance) -> dict[str, int]:
    entries = [path for name, path in guidance.names.items() if name.endswith(CLAUDE_FILES) or ".claude/rules/" in name]
    return import_depths(guidance, entries, CLAUDE_IMPORT_HOPS)


@lru_cache(maxsize=1024)
def _dead_globs(file: GuidanceFile, repository: Repository) -> list[str]:
    """A rule's patterns, if none of them matches anything."""
    if file.kind != "scoped-rule" or is_template(file) or frontmatter_of(file).text("alwaysApply").lower() == "true":
        return []
    key = "globs" if file.path.endswith(".mdc") else "applyTo" if file.path.endswith(".instructions.md") else "paths"
    value = frontmatter_of(file).fields.get(key)
    listed = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
    globs = [glob for item in listed if item not in ("null", "~") for glob in _split_globs(item)]
    if any(_matches_any(repository, glob) for glob in globs):
        return []
    samples = [glob.lstrip("/").replace("*", "x") for glob in globs if ".." not in glob]
    return [] if repository.ignored_among(samples) else globs


@once_per_guidance
def _is_a_library_of_rules(guidance: Guidance) -> bool:
    """A starter kit or a collection has rules for code that only its users will have."""
    rules = [rule for name in guidance.names if kind_of(name) == "scoped-rule" and (rule := guidance.named(name))]
    dead = sum(bool(_dead_globs(rule, guidance.repository)) for rule in rules)
    return dead >= LIBRARY_RULES


def _split_globs(text: str) -> list[str]:
    """Expands `{a,b}`, then splits at commas."""
    pending, globs = [text] * (len(text) <= LONGEST_GLOBS), set[str]()
    for _ in range(MAX_GLOBS):
        if not pending:
            return sorted(filter(None, globs))
        current = pending.pop()
        if braces := re.search(r"\{([^{}]*+)\}", current):
            pending += (current[: braces.start()] + option + current[braces.end() :] for option in braces[1].split(","))
        else:
            globs.update(glob.strip(" \"'[]") for glob in current.split(","))
    return []


def _matches_any(repository: Repository, glob: str) -> bool:
    """Generously, since agents differ: `*` crosses folders, and a pattern may start at any depth."""
    if "(" in glob or "[" in glob or glob.startswith("!"):
        return True  # these mean different things to different agents
    loose = glob.removeprefix("./").strip("/").replace("**/", "*")
    return repository.has_path_like(f"*{loose}")
