"""Which skills an agent finds, and what it tells the model of each."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from agentlint.lint.agents import COMMANDS, Agent, SkillSupport
from agentlint.lint.discovery import Guidance, is_command
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.lines import BOM
from agentlint.lint.repo.repository import upwards
from agentlint.plugin.guidance import GuidanceFile

NOT_IMPLICIT = r"(?mi)^[^#\n]*\ballow_implicit_invocation\W{1,9}false\b"


class ListedSkill(NamedTuple):
    """A skill as the model is told of it."""

    name: str
    description: str  # as much of it as the model is sent
    file: GuidanceFile


def found_skills(agent: Agent, guidance: Guidance) -> dict[GuidanceFile, str]:
    """The skills that a session in the root can use, each with the path at which the agent finds it."""
    found: dict[GuidanceFile, str] = {}
    for name in guidance.names:
        is_in_place = name.startswith((*agent.skills.folders, COMMANDS))
        if is_in_place and can_use(agent, guidance, name) and (file := guidance.named(name)):
            found.setdefault(file, name)
    return found


def can_use(agent: Agent, guidance: Guidance, name: str) -> bool:
    """Whether the agent finds the skill at `name`, and accepts it."""
    file = guidance.named(name) if looks_at(agent.skills, guidance, name) else None
    return file is not None and (is_command(name) or _accepts(agent.skills, file))


def listed_skills(agent: Agent, guidance: Guidance, found: dict[GuidanceFile, str]) -> list[ListedSkill]:
    """Those of `found` that the model is told of."""
    skills, listed = agent.skills, []
    room = skills.descriptions_cut
    for file, place in found.items():
        name = skill_name(file, place)
        if not (_is_hidden(skills, name) or _opts_out(skills, guidance, file, place)):
            description = "" if name in skills.name_only else description_of(skills, file)[: skills.description_cut]
            listed.append(ListedSkill(name, description[:room], file))
            room = room and max(room - len(description), 0)
    return listed


def skill_name(file: GuidanceFile, place: str) -> str:
    from_place = posixpath.basename(place.removesuffix("/SKILL.md").removesuffix(".md"))
    return frontmatter_of(file).text("name") or from_place


def description_of(skills: SkillSupport, file: GuidanceFile) -> str:
    """A skill's description as the agent reads it. One that takes a skill without any uses its first line."""
    if not skills.described_by:
        return ""
    fields = " ".join(filter(None, map(frontmatter_of(file).text, skills.described_by)))
    return fields or next((line.strip() for line in file.lines[file.body_start :] if line.strip()), "")


def place_in_folders(skills: SkillSupport, name: str) -> tuple[str, list[str]] | None:
    """The agent's folder that holds a SKILL.md, be it in a package, and the folders between the two."""
    for folder in skills.folders if name.endswith("/SKILL.md") else ():
        above, found, below = f"/{name}".partition(f"/{folder}")
        if found:
            return (above + found)[1:], below.split("/")[:-1]
    return None


def looks_at(skills: SkillSupport, guidance: Guidance, name: str) -> bool:
    if is_command(name):
        return name.removeprefix(COMMANDS).count("/") in skills.command_depths
    if not (place := place_in_folders(skills, name)):
        return False
    between = place[1]
    return (
        len(between) in skills.depths
        and not (skills.skips_dot_folders and any(part.startswith(".") for part in between))
        and (skills.finds_skills_in_skills or not is_part_of_a_skill(guidance, name, place[0]))
    )


def is_part_of_a_skill(guidance: Guidance, name: str, folder: str) -> bool:
    """Whether a SKILL.md lies under another in `folder`, as an example or a template does."""
    outer = (f"{above}/SKILL.md" for above in upwards(name)[2:])
    return any(other.startswith(folder) and other in guidance.names for other in outer)


def _accepts(skills: SkillSupport, file: GuidanceFile) -> bool:
    frontmatter = frontmatter_of(file)
    is_too_long = skills.longest_description and len(frontmatter.text("description")) > skills.longest_description
    is_malformed = skills.needs_valid_frontmatter and (frontmatter.problem or not file.body_start)
    is_refused = skills.refuses_bom and file.text.startswith(BOM)
    return all(map(frontmatter.text, skills.needs)) and not (is_too_long or is_malformed or is_refused)


def _is_hidden(skills: SkillSupport, name: str) -> bool:
    for pattern in reversed(skills.hidden):
        if fnmatchcase(name.lower(), pattern.removeprefix("!").lower()):
            return not pattern.startswith("!")
    return False


def _opts_out(skills: SkillSupport, guidance: Guidance, file: GuidanceFile, place: str) -> bool:
    if skills.opt_out == "openai.yaml":
        policy, repository = posixpath.join(posixpath.dirname(place), "agents/openai.yaml"), guidance.repository
        return repository.exists(policy) and re.search(NOT_IMPLICIT, repository.text_of(policy)) is not None
    return skills.opt_out == "frontmatter" and frontmatter_of(file).text("disable-model-invocation").lower() == "true"
