"""Finds the pages in a skill's `references/` to which nothing leads."""

import posixpath
import re
from urllib.parse import unquote

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile

FOLDER = "references"
LEADING_ON = (".md", ".txt", ".json", ".yaml", ".yml", ".py", ".sh", ".js", ".mjs", ".ts", ".ps1")
NO_PAGES = ("readme", "license", "changelog", "_", ".")
FOLDERS_IN_A_SKILL = ("scripts", "references", "reference", "assets")


def unlinked_references(repository: Repository, skill: GuidanceFile) -> list[str]:
    """From the skill's folder. A page counts as linked if the skill, or any file that it leads to, names it at all."""
    folder = posixpath.dirname(skill.path)
    if not folder or not repository.exists(f"{folder}/{FOLDER}"):
        return []
    files = [path.removeprefix(f"{folder}/") for path in repository.files_under(folder) if path != skill.path]
    unreached = [name for name in files if name.endswith(LEADING_ON)]
    texts = [skill.text]
    while texts and any(map(_is_a_page, unreached)):
        text = unquote(texts.pop())
        reached = {name for name in unreached if _is_named(name, text)}
        unreached = [name for name in unreached if name not in reached]
        if any(map(_is_a_page, unreached)):
            texts += (repository.text_of(f"{folder}/{name}") for name in sorted(reached))
    return list(filter(_is_a_page, unreached))


def _is_a_page(name: str) -> bool:
    is_markdown = name.startswith(f"{FOLDER}/") and name.endswith(".md")
    return is_markdown and not posixpath.basename(name).lower().startswith(NO_PAGES)


def _is_named(name: str, text: str) -> bool:
    """By its file name, by its stem in a code span or a table, or by a folder or pattern that holds it."""
    folder, base = posixpath.split(name)
    stem = posixpath.splitext(base)[0]
    if base in text or any(form in text for form in (f"`{stem}`", f"| {stem} |", f"{folder}/{stem}")):
        return True
    parts = folder.split("/") if folder else []
    folders = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return any(re.search(rf"{re.escape(one)}(?:/(?:[\w-]*[*<{{\[$]|(?![\w.-]))|`)", text) for one in folders)
