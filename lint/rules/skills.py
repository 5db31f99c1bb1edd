"""Rules for frontmatter and the Agent Skills specification."""

import posixpath
from collections.abc import Iterator
from unicodedata import normalize

from agentlint.lint.agents import CLAUDE_CODE, Agent
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import description_of, is_in_use, is_part_of_a_skill, loads, looks_at, place_in_folders
from agentlint.lint.markdown.frontmatter import GLOB_KEYS, Frontmatter, frontmatter_of, line_of
from agentlint.lint.markdown.lines import BOM
from agentlint.lint.markdown.parse import reparse
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Severity

LIMITS = {"name": 64, "description": 1024, "compatibility": 500}


@rule
def frontmatter(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Frontmatter that is not closed, or is not valid YAML.

    An agent that cannot read it skips the skill, or loses the rule's scope. Cursor's `.mdc` files are not YAML, and
    only need closing. Unquoted patterns such as `paths: **/*.ts` are accepted, and so is `argument-hint: [a] [b]`.

    Flagged:

        ---
        description: Use when: a build fails
        ---
    """
    if file.kind == "instructions" or _is_only_a_command(file, guidance) or not (found := frontmatter_of(file)).problem:
        return
    if file.kind == "skill" and _is_valid_but_for_its_hint(file):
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
    `description` of at most 1,024 characters. It is a warning where an agent that looks in the skill's folder would
    skip it, and otherwise a suggestion. Claude Code needs no `name`, and fields that agents add are accepted.

    Flagged, in `deploy/SKILL.md`:

        ---
        name: Deploy_App
        ---
    """
    if file.kind != "skill" or _is_only_a_command(file, guidance) or (found := frontmatter_of(file)).problem:
        return
    names = guidance.names_of(file.path)
    is_for_claude = all(place_in_folders(CLAUDE_CODE.skills, name) for name in names)
    is_loaded = any(place_in_folders(agent.skills, name) for agent in guidance.agents for name in names)
    is_at_risk = is_loaded and not is_for_claude
    if not file.body_start:
        advice = "Start it with `name` and `description` between `---` lines."
        yield Finding(1, 1, "This skill has no frontmatter.", advice, "error" if is_at_risk else "suggestion")
        return
    folders = {posixpath.basename(posixpath.dirname(name)) for name in (file.path, *names)}
    for key, message, advice in _violations(found, folders):
        if key == "name" and is_for_claude and key not in found.fields:
            continue
        from agentlint.lint.skills.third_party import why_third_party

        is_unusable = key in ("name", "description") and not 0 < len(found.text(key)) <= LIMITS[key]
        severity: Severity = "warning" if is_at_risk and is_unusable else "suggestion"
        if severity == "warning" or not why_third_party(guidance.repository, file):
            yield Finding(line_of(file, key), line_of(file, key), message, advice, severity)


@rule
def skill_collision(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Two different skills with one name, where one agent finds both.

    The agent uses one and drops the other, or lists both and cannot tell them apart. Copies are accepted.

    Flagged: `name: review` in both `.claude/skills/review/` and `.agents/skills/review/`, with different bodies.
    """
    name = frontmatter_of(file).text("name") if file.kind == "skill" else ""
    for load in loads(guidance) if name else ():
        namesakes = load.skills_by_name.get(name, {})
        first = next(iter(namesakes), file)
        if file in namesakes and first is not file and _body(first) != _body(file):
            line = line_of(file, "name")
            message = f"{load.agent.name} also finds a different `{name}` at {first.path}."
            yield Finding(line, line, message, "Rename one, or make one a link to the other.", "suggestion")
            return


@rule
def dropped_skill(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A skill that an agent passes over, or of whose description it drops the end.

    Claude Code and Gemini CLI look only one folder deep. Codex refuses a file that starts with a byte order mark.
    Claude Code cuts `description` and `when_to_use` together at 1,536 characters. Only a skill in the agent's own
    folder is reported, unless the repository shows other signs of that agent. One that loaded guidance points to can
    still be read, and is only a suggestion.

    Flagged: `.claude/skills/ops/deploy/SKILL.md`.
    """
    if file.kind != "skill":
        return
    names = [name for name in guidance.names_of(file.path) if "/." in f"/{name}"]
    for agent in guidance.agents if names else ():
        places = {name: place[0] for name in names if (place := place_in_folders(agent.skills, name))}
        if places and (finding := _loss(agent, file, guidance, places)):
            is_its_own = any(folder.endswith(agent.skills.folders[0]) for folder in places.values())
            if is_its_own or is_in_use(agent, guidance, min(places)):
                yield finding


def _loss(agent: Agent, file: GuidanceFile, guidance: Guidance, places: dict[str, str]) -> Finding | None:
    """`places` has each name of the skill in one of the agent's folders, with that folder."""
    skills, (name, folder) = agent.skills, min(places.items())
    if not any(looks_at(skills, guidance, one) for one in places):
        if _is_set_aside(guidance, name, folder):
            return None
        own_name = frontmatter_of(file).text("name") or posixpath.basename(posixpath.dirname(name))
        message = f"{agent.name} never finds this skill: it does not look at this depth in {folder}."
        advice = f"Move it to {folder}{own_name}/, or link to it from there."
        is_pointed_to = any(name in other.text for load in loads(guidance) for other in load.files)
        return Finding(1, 1, message, advice, "suggestion" if is_pointed_to else "warning", quotes=False)
    if skills.refuses_bom and file.text.startswith(BOM):
        message = f"{agent.name} refuses this skill, because it starts with a byte order mark."
        return Finding(1, 1, message, "Save it as UTF-8 without one.", quotes=False)
    limit = skills.description_cut
    if limit and frontmatter_of(file).text("when_to_use"):  # `skill-spec` limits the description
        length, line = len(description_of(skills, file)), line_of(file, "when_to_use")
        if length > limit:
            message = f"With the description this has {length:,} characters; {agent.name} reads {limit:,}."
            return Finding(line, line, message, "Shorten them.")
    return None


def _is_set_aside(guidance: Guidance, name: str, folder: str) -> bool:
    """Whether it is not meant to be found there: a part of a skill or a plugin, or one that is put away."""
    top = name.removeprefix(folder).partition("/")[0]
    is_in_a_plugin = guidance.repository.exists(f"{folder}{top}/.claude-plugin")
    return top.startswith((".", "_")) or is_in_a_plugin or is_part_of_a_skill(guidance, name, folder)


def _is_only_a_command(file: GuidanceFile, guidance: Guidance) -> bool:
    """The specification does not cover commands, and their documented `argument-hint: [a] [b]` is not YAML."""
    return file.kind == "skill" and not any(name.endswith("SKILL.md") for name in guidance.names_of(file.path))


def _is_valid_but_for_its_hint(skill: GuidanceFile) -> bool:
    lines = [line for line in skill.lines[: skill.body_start] if not line.startswith("argument-hint:")]
    return len(lines) < skill.body_start and not frontmatter_of(reparse(skill, "".join(lines))).problem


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
