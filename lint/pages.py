"""Pages: the Markdown that guidance sends an agent to read, which is a skill's references and what pointers name."""

import posixpath
from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.pointers import pointers_in, targets_of
from agentlint.plugin.guidance import GuidanceFile

REFERENCE_FOLDERS = ("references/", "reference/")
# What a skill copies from, or shows, is about some other project.
MATERIAL_FOLDERS = frozenset({"assets", "template", "templates", "example", "examples", "evals", "tests"})


def with_pages(guidance: Guidance) -> Guidance:
    """`guidance`, with each page that is not guidance in its own right put in its `pages`."""
    paths = guidance.paths()
    known = set(paths)
    for file in filter(None, map(guidance.file, paths)):
        for name in (*_references(guidance, file), *_pointed_to(file)):
            path = guidance.repository.file_at(name)
            if path and path not in known and guidance.is_ours(path):
                guidance.pages.setdefault(path, file.path)
    return guidance


def _pointed_to(file: GuidanceFile) -> Iterator[str]:
    """A pointer counts from the root, or from its own folder."""
    for target in (target for pointer in pointers_in(file) for target in targets_of(pointer)):
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), target))
        yield from (name for name in (posixpath.normpath(target), beside) if not name.startswith(("/", "../")))


def _references(guidance: Guidance, skill: GuidanceFile) -> Iterator[str]:
    folder, base = posixpath.split(skill.path)
    if base != "SKILL.md":
        return
    # A skill in the root, or in a package, stands among documents that are not its own.
    has_own_folder = "skills" in folder.split("/")[:-1]
    for path in guidance.markdown_under(folder):
        inside = path.removeprefix(f"{folder}/")
        is_its_own = inside.startswith(REFERENCE_FOLDERS) or (has_own_folder and inside in skill.text)
        if is_its_own and MATERIAL_FOLDERS.isdisjoint(inside.split("/")) and "template" not in inside.lower():
            yield path
