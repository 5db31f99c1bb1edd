"""Chooses where each page goes: to the folder that it is about, to a skill if it is a procedure, or among pages."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

from agentlint.lint.agents import CLAUDE_CODE, CODEX, COPILOT_INSTRUCTIONS, COPILOT_RULES, NESTABLE_NAMES, RULE_FORMATS
from agentlint.lint.archive.pages import PagePlan
from agentlint.lint.discovery import FOREIGN_FOLDERS, Guidance, kind_of
from agentlint.lint.markdown.inline import code_spans, link_targets
from agentlint.lint.markdown.pointers import PAGE_FOLDERS
from agentlint.lint.repo.manifests import DEPENDENCY_MANIFESTS
from agentlint.lint.repo.repository import Repository
from agentlint.lint.slim.grouping import Group, Topic
from agentlint.lint.slim.page_names import name_for, title_for, wider_names
from agentlint.lint.slim.titles import plain
from agentlint.lint.slim.wording import description_of, pointer_to
from agentlint.plugin.guidance import GuidanceFile, Passage

PLAIN_DOCUMENTS = (".md", ".txt", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".gitkeep")
SITE_SIGNS = ("mkdocs.yml", "mkdocs.yaml", "book.toml", "docs/index.md", "docs/SUMMARY.md", "docs/_index.md")
SITE_SETTINGS = ("docusaurus.config.", "astro.config.", "hugo.", "zensical.", ".readthedocs.", "_config.")
FEWEST_STEPS = 4
SMALLEST_ALONE = 200  # tokens, of a skill or a folder's file


class Destinations(NamedTuple):
    """The places open to one file's pages."""

    file: GuidanceFile
    guidance: Guidance
    folder: str  # for plain pages
    dead: Collection[int]  # positions that `check` would report in a file that agents load unaided

    def stands_alone(self, topic: Topic) -> bool:
        return next(self._own_places(Group([topic])), None) is not None

    def plans(self, group: Group) -> Iterator[PagePlan]:
        """The ways to place the group, best first, without end. Paths may be taken."""
        name = name_for(self.file, group)
        positions = [passage.position for one in group.leaving for passage in one.section.passages]

        def plan(path: str, frontmatter: str = "") -> PagePlan:
            return PagePlan(path, positions, title_for(group), pointer_to(path, self.file, group), frontmatter)

        yield from (plan(*place) for place in self._own_places(group))
        yield from (plan(f"{self.folder}/{file_name(one, 1)}") for one in (name, *wider_names(self.file, group)))
        yield from (plan(f"{self.folder}/{file_name(name, number)}") for number in count(2))

    def _own_places(self, group: Group) -> Iterator[tuple[str, str]]:
        """Paths, with their frontmatter, that agents load without being told to."""
        passages = [passage for one in group.leaving for passage in one.section.passages]
        is_clean = not any(passage.position in self.dead for passage in passages)
        # The pointer to the rest of a divided section must stand beside what stays.
        is_whole = all(one.is_whole for one in group.leaving)
        if len(group.topics) > 1 or group.tokens < SMALLEST_ALONE or not (is_clean and is_whole):
            return
        names, name = self.guidance.names_of(self.file.path), name_for(self.file, group)
        if folder := folder_about(self.guidance.repository, group.topics[0].heading.text, passages):
            for rules in (rules for rules in RULE_FORMATS if names[0].startswith(rules.folder)):
                yield f"{rules.folder}{name}{rules.ending}", f"---\n{scope_line(rules.scope_key, folder)}---\n"
            if names == [COPILOT_INSTRUCTIONS]:
                frontmatter = f"---\n{scope_line(COPILOT_RULES.scope_key, folder)}---\n"
                yield f"{COPILOT_RULES.folder}{name}{COPILOT_RULES.ending}", frontmatter
            bases = {posixpath.basename(one) for one in names}
            yield from ((f"{folder}/{base}", "") for base in NESTABLE_NAMES if base in bases)
        elif _is_a_procedure(group.topics[0], passages) and self._is_fit_for_a_skill(name):
            reader = CLAUDE_CODE if all("claude" in one.lower() for one in names) else CODEX
            description = json.dumps(re.sub("[<>]", "", description_of(self.file, group)), ensure_ascii=False)
            frontmatter = (
                f"---\nname: {json.dumps(name) if name[0].isdigit() else name}\ndescription: {description}\n---\n"
            )
            yield self.guidance.path_for_new(f"{reader.skills.folders[0]}{name}/SKILL.md"), frontmatter

    def _is_fit_for_a_skill(self, name: str) -> bool:
        """`release-process` would compete with a `release` that is there."""
        others = (posixpath.basename(path[:-9]) for path in self.guidance.paths() if path.endswith("/SKILL.md"))
        has_a_rival = any(one and one != name and set(one.split("-")) <= set(name.split("-")) for one in others)
        return not has_a_rival and re.fullmatch("(?!.*(?:claude|anthropic))[a-z0-9-]+", name) is not None


def file_name(name: str, number: int) -> str:
    """`claude.md` would be loaded on a disk that ignores case, and Windows has no `aux.md`."""
    is_reserved = re.fullmatch(r"agents|claude|gemini|skill|readme|con|prn|aux|nul|com\d|lpt\d", name)
    return f"{name}{'-notes' if is_reserved else ''}{f'-{number}' * (number > 1)}.md"


def scope_line(key: str, folder: str) -> str:
    """Cursor reads its globs as they stand, and not as YAML."""
    forms = {"paths": 'paths:\n  - "{}/**"\n', "globs": "globs: {}/**\n", "applyTo": 'applyTo: "{}/**"\n'}
    return forms[key].format(folder)


def folder_about(repository: Repository, heading: str, passages: list[Passage]) -> str:
    """The package that the heading names, if the text names no path outside it; or nothing."""
    words = re.findall(r"[\w.-]+(?:/[\w.-]+)*", heading, re.ASCII)
    named = {one for word in words for one in (word, word.lower()) if _is_a_package(repository, one)}
    if len(named) != 1:
        return ""
    folder = named.pop()
    mentions = (mention for p in passages for mention in (*code_spans(p.text), *link_targets(p.text)))
    paths = (mention.removeprefix("./").rstrip("/") for mention in mentions if "/" in mention)
    outside = (path for path in paths if not f"{path}/".startswith(f"{folder}/"))
    return "" if any(repository.has_file(path) or repository.has_folder(path) for path in outside) else folder


def _is_a_package(repository: Repository, folder: str) -> bool:
    """A Markdown file in any other folder might be published, or read as data."""
    is_ours = FOREIGN_FOLDERS.isdisjoint(folder.split("/")) and not folder.startswith(("doc", "."))
    return is_ours and any(repository.has_file(f"{folder}/{name}") for name in DEPENDENCY_MANIFESTS)


def _is_a_procedure(topic: Topic, passages: list[Passage]) -> bool:
    """Its heading names an action, and most of it is one series of steps."""
    steps = [p for p in passages if p.kind == "item" and p.marker and not p.level]
    names_an_action = re.match(
        r"(?i)(?:how to |\w+ing (?:a|an|the|new) |(?:add|create) (?:a|an|new) |releas|deploy|publish)",
        plain(topic.heading.text),
    )
    return bool(names_an_action) and len(steps) >= FEWEST_STEPS and len({step.list_line for step in steps}) == 1


def pages_folder(repository: Repository, pages: Collection[str]) -> str:
    """The one that earlier `pages` are in; or else one that git shares and that no site publishes."""
    used = {posixpath.dirname(page) for page in pages if not kind_of(page)}
    ignored = repository.ignored_among([f"{folder}/page.md" for folder in PAGE_FOLDERS])
    for folder in sorted(PAGE_FOLDERS, key=lambda folder: folder not in used):
        top = folder.partition("/")[0]
        is_in_the_way = (
            repository.has_file(top) or repository.has_file(folder) or repository.nested_repository(f"{top}/a")
        )
        is_unfit = f"{folder}/page.md" in ignored or (top == "docs" and _may_be_a_site(repository))
        if folder in used or not (is_in_the_way or is_unfit):
            return folder
    return ""


def _may_be_a_site(repository: Repository) -> bool:
    if any(map(repository.has_file, SITE_SIGNS)) or any(map(repository.has_top_file_from, SITE_SETTINGS)):
        return True
    inside = [path for path in repository.listed if path[:5].lower() == "docs/"]
    tops = (path for path in inside if path.count("/") == 1 or path.startswith("docs/."))
    return any(path[:4] != "docs" for path in inside) or not all(
        path.lower().endswith(PLAIN_DOCUMENTS) for path in tops
    )
