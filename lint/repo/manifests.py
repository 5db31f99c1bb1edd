"""What a repository's manifests declare."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from agentlint.base.json_toml import load_json, load_toml
from agentlint.lint.repo.repository import Repository

MAX_MANIFESTS = 60  # the shallowest; guidance describes the top of a monorepo
MAX_DEPTH = 20
STRUCTURED = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml", "Pipfile")
LINE_BASED = ("requirements.txt", "requirements-dev.txt", "go.mod", "Gemfile", "pubspec.yaml", "mix.exs")


@lru_cache(maxsize=4)
def dependencies(repository: Repository) -> frozenset[str]:
    """Declared package names, in lower case."""
    paths = sorted(repository.files_ending(STRUCTURED + LINE_BASED), key=lambda path: path.count("/"))
    names: set[str] = set()
    for path in paths[:MAX_MANIFESTS]:
        if path.endswith(STRUCTURED):
            names.update(_declared(structured(repository, path), False))
        else:
            names.update(re.findall(r"(?m)^[ \t]*+(?:require |gem |\{:)?['\"]?(\w[\w./-]*+)", repository.text_of(path)))
    return frozenset(name.lower() for name in names)


@lru_cache(maxsize=256)
def structured(repository: Repository, path: str) -> dict[str, Any]:
    """A JSON or TOML file's contents; empty if it is broken, which is for its own tools to report."""
    text = repository.text_of(path)
    try:
        document = load_json(text) if path.endswith(".json") else load_toml(text)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _declared(node: object, is_dependency_list: bool, depth: int = 0) -> Iterator[str]:
    if isinstance(node, dict) and depth < MAX_DEPTH:
        for key, value in node.items():
            if is_dependency_list:
                yield key
            opens_list = "dependenc" in key.lower() or key in ("require", "require-dev", "packages")
            yield from _declared(value, opens_list or (is_dependency_list and isinstance(value, list)), depth + 1)
    elif isinstance(node, list) and is_dependency_list:
        yield from (match[0] for item in node if isinstance(item, str) and (match := re.match(r"[\w.-]+", item)))


LOCKFILES = (  # for JavaScript, and for Python
    {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"},
    {"uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv", "pdm.lock": "pdm"},
)
ANYTHING = "*"


def _scripts(text: str) -> list[str]:
    try:
        return list(load_json(text).get("scripts") or ())
    except (ValueError, AttributeError, TypeError):
        return [ANYTHING]


def _targets(text: str) -> list[str]:
    """Targets as glob patterns: `bench-%` and `$(NAME)-test` stand for many."""
    if re.search(r"(?m)^-?include (?![\w.-]+\.mk\s*$|\.env)|\$\(eval |^\.DEFAULT:", text):
        return [ANYTHING]
    heads = re.findall(r"(?m)^([^\s:=#][^:=#\n]*+):(?!:?=)", text)
    return [re.sub(r"\$[({][^)}]{0,200}+[)}]|%", "*", target) for head in heads for target in head.split()]


def _recipes(text: str) -> list[str]:
    if re.search(r"(?m)^(?:import|set fallback)", text):
        return [ANYTHING]
    return re.findall(r"(?m)^(?:alias |mod\?? )?@?([\w-]++)", text)


class TaskRunner(NamedTuple):
    noun: str
    manifests: tuple[str, ...]
    names_in: Callable[[str], Collection[str]]


SCRIPTS = TaskRunner("script in any package.json", ("package.json",), _scripts)
MAKE = TaskRunner("target in any Makefile", ("Makefile", "makefile", ".mk"), _targets)
RUNNERS = dict.fromkeys(("npm", "pnpm", "yarn", "bun"), SCRIPTS) | {
    "make": MAKE,
    "just": TaskRunner("recipe in any justfile", ("justfile", "Justfile", ".just"), _recipes),
}
