"""What a repository's manifests declare."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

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
