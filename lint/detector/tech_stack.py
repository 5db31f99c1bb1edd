"""Recognises a list of the technologies that a project uses."""

import re

from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.manifests import dependencies
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile, Passage

STACK_TITLES = word_set("stack tech technology dependency library framework tooling crate toolchain")
ROLES = word_set("""
    and for with the a as via framework library runtime frontend backend language database orm test testing unit
    styling style css ui component validation schema http client server web api routing router state management build
    bundler bundling tool tooling lint linter linting format formatter formatting type checking checker logging
    parsing parser cli data fetching form icon chart animation auth authentication serialization async e2e end to
    dev development version package purpose dependency python node js asgi request json yaml access driver
""")
NAME = re.compile(r"@?[a-z][a-z\d]*(?:[./_-][a-z\d]+)*")


def is_under_stack_title(file: GuidanceFile, passage: Passage) -> bool:
    return any(not STACK_TITLES.isdisjoint(words_of(owner.text)) for owner in outline_of(file).owners(passage, 2))


def named_dependencies(file: GuidanceFile, passage: Passage, repository: Repository) -> set[str]:
    """The names in a stack list that a manifest declares. "Next.js" is `next`, and "Tailwind CSS" `tailwindcss`."""
    if not is_under_stack_title(file, passage):
        return set()
    declared = dependencies(repository)
    names = NAME.findall(passage.text.lower())
    found = set()
    for name, following in zip(names, [*names[1:], ""], strict=False):
        if not declared.isdisjoint((name, name.removesuffix(".js"), f"@{name}/core", f"{name}css")):
            found.add(name)
        if not declared.isdisjoint((name + following, f"{name}-{following}", f"@{name}/{following}")):
            found.update(filter(None, (name, following)))
    return found


def only_names_dependencies(file: GuidanceFile, passage: Passage, repository: Repository) -> bool:
    """Whether it is nothing but declared packages, their versions, and what kind of thing each is."""
    named = named_dependencies(file, passage, repository) if passage.kind != "code" else set()
    explained = {word for name in named for word in words_of(name)} | ROLES
    return bool(named) and all(
        word in explained or word.strip("vx").isdigit() or word == "x" for word in words_of(passage.text)
    )
