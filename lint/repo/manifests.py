"""The tables of manifests, lockfiles and task runners, and readers of the dependencies and commands they declare."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from agentlint.base.json_toml import load_json, load_toml
from agentlint.lint.repo.repository import Repository

MAX_MANIFESTS = 60  # the shallowest; guidance describes the top of a monorepo
MAX_DEPTH = 20
ANYTHING = "*"  # stands for the commands of a manifest that cannot be read in full


class Manifest(NamedTuple):
    """A kind of file that a package manager or a build tool reads."""

    name: str
    needed_by: str = ""  # a program that cannot run without one of its manifests; the first is the usual one
    is_package: bool = False  # whether its folder is the root of a package
    dependencies: Literal["", "structured", "lines"] = ""  # how it lists them, if they are read from it
    lists_tools: bool = False  # whether a linter or test runner that is in use would be named in it


MANIFESTS = (
    Manifest("package.json", is_package=True, dependencies="structured", lists_tools=True),
    Manifest("pyproject.toml", "poetry", is_package=True, dependencies="structured", lists_tools=True),
    Manifest("Pipfile", dependencies="structured"),
    Manifest("requirements.txt", dependencies="lines"),
    Manifest("requirements-dev.txt", dependencies="lines", lists_tools=True),
    *(Manifest(name, lists_tools=True) for name in ("uv.lock", "poetry.lock")),
    Manifest("composer.json", is_package=True, dependencies="structured"),
    Manifest("Cargo.toml", "cargo", is_package=True, dependencies="structured"),
    Manifest("go.mod", "go", is_package=True, dependencies="lines"),
    Manifest("go.work", "go"),
    Manifest("Gemfile", "bundle", is_package=True, dependencies="lines", lists_tools=True),
    Manifest("pom.xml", "mvn", is_package=True),
    *(Manifest(name, is_package=True, dependencies="lines") for name in ("pubspec.yaml", "mix.exs")),
    *(Manifest(name, is_package=True) for name in ("setup.py", "deno.json", "Package.swift")),
    *(Manifest(name, is_package=True) for name in ("build.gradle", "build.gradle.kts")),
    *(Manifest(name, "make") for name in ("Makefile", "makefile", "GNUmakefile")),
    *(Manifest(name, "just") for name in ("justfile", "Justfile", ".justfile")),
    *(Manifest(name, "task") for name in ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml")),
)
PACKAGE_MANIFESTS = tuple(one.name for one in MANIFESTS if one.is_package)
DEPENDENCY_MANIFESTS = tuple(one.name for one in MANIFESTS if one.dependencies)
STRUCTURED = tuple(one.name for one in MANIFESTS if one.dependencies == "structured")
TOOL_LISTS = tuple(one.name for one in MANIFESTS if one.lists_tools)
LOCKFILES = (  # for JavaScript, and for Python
    {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"},
    {"uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv", "pdm.lock": "pdm"},
)


def needed_by(program: str) -> tuple[str, ...]:
    """The names of the manifests of which `program` needs one, with the usual one first."""
    return tuple(one.name for one in MANIFESTS if program and one.needed_by == program)


@lru_cache(maxsize=4)
def dependencies(repository: Repository) -> frozenset[str]:
    """Declared package names, in lower case."""
    paths = sorted(repository.files_ending(DEPENDENCY_MANIFESTS), key=lambda path: path.count("/"))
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
    modules = [f"{name}::*" for name in re.findall(r"(?m)^mod\?? ([\w-]++)", text)]
    return modules + re.findall(r"(?m)^(?:alias |mod\?? )?@?([\w-]++)", text)


class TaskRunner(NamedTuple):
    """A kind of program that runs named commands, and how to read their names from a manifest."""

    noun: str
    manifests: tuple[str, ...]  # the endings of the files that define them, included ones too
    names_in: Callable[[str], Collection[str]]


SCRIPTS = TaskRunner("script in any package.json", ("package.json",), _scripts)
MAKE = TaskRunner("target in any Makefile", ("Makefile", "makefile", ".mk"), _targets)
RUNNERS = dict.fromkeys(("npm", "pnpm", "yarn", "bun"), SCRIPTS) | {
    "make": MAKE,
    "just": TaskRunner("recipe in any justfile", ("justfile", "Justfile", ".just"), _recipes),
}
