"""Rules for frontmatter and the Agent Skills specification."""

import posixpath
from collections.abc import Iterator
from unicodedata import normalize

from agentlint.lint.discovery import Guidance
from agentlint.lint.frontmatter import GLOB_KEYS, Frontmatter, frontmatter_of, line_of
from agentlint.lint.loading import loads
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile

LIMITS = {"name": 64, "description": 1024, "compatibility": 500}


@rule
def frontmatter(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Frontmatter that is not closed, or is not valid YAML.

    An agent that cannot read it skips the skill, or loses the rule's scope. Cursor's `.mdc` files are not YAML, and
    only need closing; unquoted patterns such as `paths: **/*.ts` are accepted.

    Flagged:

        ---
        description: Use when: a build fails
        ---
    """
    if file.kind == "instructions" or not (found := frontmatter_of(file)).problem:
        return
    is_tolerated = file.lines[found.problem_line - 1].lstrip().startswith((*GLOB_KEYS, "- *"))
    if not (file.body_start and file.kind == "scoped-rule" and is_tolerated):
        advice = (
            "Put quotes around a value that holds `: ` or starts with a symbol." if file.body_start else "Close it."
        )
        yield Finding(found.problem_line, found.problem_line, f"The frontmatter {found.problem}.", advice, "error")


@rule
def skill_spec(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A skill that breaks the Agent Skills specification.

    It needs a `name` that matches its folder (at most 64 lower-case letters, digits and single hyphens) and a
    `description` of at most 1,024 characters. Some agents are more lenient; others skip the skill. Fields that
    agents add to the specification are accepted.

    Flagged, in `deploy/SKILL.md`:

        ---
        name: Deploy_App
        ---
    """
    if file.kind != "skill" or (found := frontmatter_of(file)).problem:
        return
    if not file.body_start:
        yield Finding(
            1,
            1,
            "This skill has no frontmatter.",
            "Start it with `name` and `description` between `---` lines.",
            "error",
        )
        return
    folders = {posixpath.basename(posixpath.dirname(name)) for name in (file.path, *guidance.names_of(file.path))}
    for key, message, advice in _violations(found, folders):
        yield Finding(line_of(file, key), line_of(file, key), message, advice)


@rule
def skill_collision(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Two different skills with one name, where one agent finds both.

    The agent uses one and drops the other, or lists both and cannot tell them apart. Copies are accepted.

    Flagged: `name: review` in both `.claude/skills/review/` and `.agents/skills/review/`, with different bodies.
    """
    name = frontmatter_of(file).text("name") if file.kind == "skill" else ""
    for load in loads(guidance) if name else ():
        namesakes = load.skills_by_name.get(name, [])
        if file in namesakes and _body(namesakes[0]) != _body(file):
            line = line_of(file, "name")
            message = f"{load.agent.name} also finds a different `{name}` at {namesakes[0].path}."
            yield Finding(line, line, message, "Rename one, or make one a link to the other.", "suggestion")
            return


def _body(skill: GuidanceFile) -> list[str]:
    return [passage.text for passage in skill.passages]


def _violations(found: Frontmatter, folders: set[str]) -> Iterator[tuple[str, str, str]]:
    for key, limit in LIMITS.items():
        if not isinstance(found.fields.get(key, ""), str):
            yield key, f"`{key}` is not text.", "Put it in quotes."
        elif not found.text(key) and (key != "compatibility" or key in found.fields):
            yield key, f"`{key}` is missing or empty.", "Give it a value."
        elif len(found.text(key)) > limit:
            yield key, f"`{key}` has {len(found.text(key)):,} characters; the limit is {limit:,}.", "Shorten it."
    name = normalize("NFKC", found.text("name"))
    if name and (name != name.lower() or not all(part.isalnum() for part in name.split("-"))):
        yield "name", f"`{name}` is not a valid name.", "Use lower-case letters and digits, joined by single hyphens."
    # A skill at the root, or in a folder called `skill`, is installed under its own name.
    elif name and folders.isdisjoint(("", "skill")) and name not in {normalize("NFKC", folder) for folder in folders}:
        yield "name", f"`{name}` is not the name of its folder, `{min(folders)}`.", "Rename one of them."
    if not isinstance(found.fields.get("metadata") or {}, dict):
        yield "metadata", "`metadata` is not a mapping.", "Write it as indented `key: value` lines."
