"""Package managers and task runners: their lockfiles, and the commands that their manifests define."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from agentlint.base.json_toml import load_json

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


class Runner(NamedTuple):
    noun: str
    manifests: tuple[str, ...]
    names_in: Callable[[str], Collection[str]]


SCRIPTS = Runner("script in any package.json", ("package.json",), _scripts)
MAKE = Runner("target in any Makefile", ("Makefile", "makefile", ".mk"), _targets)
RUNNERS = dict.fromkeys(("npm", "pnpm", "yarn", "bun"), SCRIPTS) | {
    "make": MAKE,
    "just": Runner("recipe in any justfile", ("justfile", "Justfile", ".just"), _recipes),
}
