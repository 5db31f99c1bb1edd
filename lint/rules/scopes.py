"""Rules for the patterns that say when a scoped rule is loaded."""

from collections.abc import Iterator
from functools import lru_cache

from agentlint.lint.agents import CLAUDE_RULES, COPILOT_RULES, CURSOR_RULES, RULE_FORMATS
from agentlint.lint.discovery import Guidance, kind_of, once_per_guidance
from agentlint.lint.loading import scope_of
from agentlint.lint.markdown.frontmatter import GLOB_KEYS, frontmatter_of, line_of
from agentlint.lint.prose.mentions import is_a_starter_kit, is_template
from agentlint.lint.repo.globs import EVERY_FILE, split_globs
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Severity

LIBRARY_RULES = 3
# The three agents' keys and those of other tools, in lower case, without separators or a closing `s`.
SCOPE_WORDS = frozenset({"path", "glob", "applyto", "appliesto", "file", "filepattern", "filematchpattern"})
WITHOUT_A_SCOPE = {
    CLAUDE_RULES: "it loads this rule in every session",
    CURSOR_RULES: "no file brings this rule in",
    COPILOT_RULES: "this rule is not tied to those files",
}


@rule
def scope_key(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A rule whose patterns stand under another agent's key.

    Claude Code reads `paths`, Cursor `globs` and Copilot `applyTo`, and each ignores what it does not know. A rule
    may have several of them, so long as it has the one for its folder.

    Flagged, in `.claude/rules/sql.md`:

        ---
        globs: "db/**/*.sql"
        ---
    """
    if file.kind != "scoped-rule" or _applies_always(file):
        return
    keys = (key for key in frontmatter_of(file).fields if _is_a_scope_word(key))
    written = next((key for key in keys if not EVERY_FILE.issuperset(scope_of(file, key))), None)
    for rules in RULE_FORMATS if written else ():
        is_there = any(rules.folder in name and name.endswith(rules.ending) for name in guidance.names_of(file.path))
        if written and is_there and not scope_of(file, rules.scope_key):
            line, advice = line_of(file, written), f"Write the patterns under `{rules.scope_key}`."
            if (rules, written) == (COPILOT_RULES, CLAUDE_RULES.scope_key):
                message = "Copilot's CLI accepts `paths` here, but GitHub documents only `applyTo`."
                yield Finding(line, line, message, advice, "suggestion")
            else:
                yield Finding(line, line, f"{rules.owner} ignores `{written}`, so {WITHOUT_A_SCOPE[rules]}.", advice)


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


def _is_a_scope_word(key: object) -> bool:
    return str(key).lower().replace("_", "").replace("-", "").removesuffix("s") in SCOPE_WORDS


def _applies_always(file: GuidanceFile) -> bool:
    return frontmatter_of(file).text("alwaysApply").lower() == "true"


@lru_cache(maxsize=1024)
def _dead_globs(file: GuidanceFile, repository: Repository) -> list[str]:
    """A rule's patterns, if none of them matches anything."""
    if file.kind != "scoped-rule" or is_template(file) or _applies_always(file):
        return []
    rules = next((one for one in (CURSOR_RULES, COPILOT_RULES) if file.path.endswith(one.ending)), CLAUDE_RULES)
    globs = [glob for item in scope_of(file, rules.scope_key) for glob in split_globs(item)]
    if any(_matches_any(repository, glob) for glob in globs):
        return []
    samples = [glob.lstrip("/").replace("*", "x") for glob in globs if ".." not in glob]
    return [] if repository.ignored_among(samples) else globs


@once_per_guidance
def _is_a_library_of_rules(guidance: Guidance) -> bool:
    """A starter kit or a collection has rules for code that only its users will have."""
    rules = [rule for name in guidance.names if kind_of(name) == "scoped-rule" and (rule := guidance.named(name))]
    dead = sum(bool(_dead_globs(rule, guidance.repository)) for rule in rules)
    return dead >= LIBRARY_RULES or is_a_starter_kit(guidance)


def _matches_any(repository: Repository, glob: str) -> bool:
    """Generously, since agents differ: `*` crosses folders, and a pattern may start at any depth."""
    if "(" in glob or "[" in glob or glob.startswith("!"):
        return True  # these mean different things to different agents
    loose = glob.removeprefix("./").strip("/").replace("**/", "*")
    return repository.has_path_like(f"*{loose}")
