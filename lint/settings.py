"""Settings from `agentlint.toml`, or `[tool.agentlint]` in `pyproject.toml`. They are data: none can name code."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from agentlint.base.json_toml import load_toml
from agentlint.lint.repo.globs import matches_as_gitignore
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.errors import AgentlintError

if TYPE_CHECKING:
    from agentlint.plugin.guidance import Severity
    from agentlint.plugin.manager import Plugins


SETTINGS_FILES = ("agentlint.toml", ".agentlint.toml")
SEVERITIES = ("error", "warning", "suggestion")
LISTS = ("include", "exclude", "select", "ignore", "disable-plugins")
TABLES = ("severity", "per-path-ignores")
NAMES = (*LISTS, *TABLES, "require-consent", "max-tokens")


class Settings(NamedTuple):
    """A repository's settings. `source` is the file that they came from."""

    source: str = ""
    exclude: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    disable_plugins: tuple[str, ...] = ()
    severity: tuple[tuple[str, Severity], ...] = ()
    per_path_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()
    require_consent: bool = False
    include: tuple[str, ...] = ()
    max_tokens: int | None = None

    def selects(self, rule: str) -> bool:
        return rule not in self.ignore and (not self.select or rule in self.select)

    def applies(self, rule: str, path: str) -> bool:
        if not self.selects(rule):
            return False
        for pattern, rules in self.per_path_ignores:
            if rule in rules and matches_as_gitignore((pattern,), path):
                return False
        return True

    def require_known_rules(self, plugins: Plugins) -> None:
        known = plugins.announced("rules")
        per_path = (rule for _, rules in self.per_path_ignores for rule in rules)
        for rule in (*self.select, *self.ignore, *dict(self.severity), *per_path):
            # A broken plugin's rules are unknown through no fault of the settings.
            if rule not in known and not plugins.problems:
                raise AgentlintError(f"{self.source}: {unknown('rule', rule, known)}")


def read_settings(repository: Repository) -> Settings:
    for source in (*SETTINGS_FILES, "pyproject.toml"):
        if (table := _table(repository, source)) is not None:
            try:
                return _validated(source, table)
            except ValueError as error:
                raise AgentlintError(f"{source}: {error}") from error
    return Settings()


def unknown(what: str, name: str, known: Collection[str]) -> str:
    """The message for an unknown name, with the nearest known one or else all of them."""
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), known, 1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(sorted(known))}"
    return f"unknown {what} '{name}'; {hint}"


def _table(repository: Repository, source: str) -> Any:
    if not repository.can_read(source):
        return None
    is_shared = source == "pyproject.toml"
    try:
        text = repository.read_text(source)
    except UnreadableFile:
        if is_shared and not _mentions_us(repository, source):
            return None
        raise
    if is_shared and "agentlint" not in text:
        return None
    try:
        document = load_toml(text)
    except ValueError as error:
        raise AgentlintError(f"{source}: not valid TOML: {error}") from error
    tools = document.get("tool")
    nested = tools.get("agentlint") if isinstance(tools, dict) else None
    # A table copied from pyproject.toml, header and all, means the same in agentlint.toml.
    return nested if is_shared or (nested is not None and len(document) == 1) else document


def _mentions_us(repository: Repository, source: str) -> bool:
    """Another tool's unreadable file is no reason to stop, unless our settings are in it."""
    try:
        return b"agentlint" in (repository.root / repository.real_path(source)).read_bytes().replace(b"\0", b"")
    except (OSError, UnreadableFile):
        return False


def _validated(source: str, table: object) -> Settings:
    given = {key.replace("_", "-"): value for key, value in _mapping("agentlint", table).items()}
    for key in given:
        if key not in NAMES:
            raise ValueError(unknown("setting", key, NAMES))
    if not isinstance(consent := given.get("require-consent", False), bool):
        raise ValueError("'require-consent' must be true or false")
    severity, per_path = (_mapping(key, given.get(key, {})) for key in TABLES)
    for level in severity.values():
        if level not in SEVERITIES:
            raise ValueError(unknown("severity", str(level), SEVERITIES))
    if (budget := given.get("max-tokens")) is not None and (type(budget) is not int or budget < 1):
        raise ValueError("'max-tokens' must be a whole number above 0")
    include, exclude, select, ignore, disable_plugins = (_strings(key, given.get(key, [])) for key in LISTS)
    ignores = tuple((pattern, _strings(pattern, rules)) for pattern, rules in per_path.items())
    matches_as_gitignore((*include, *exclude, *per_path), "any")  # a bad pattern raises ValueError
    include = tuple(pattern.removeprefix("./") for pattern in include)
    levels = tuple(severity.items())
    return Settings(source, exclude, select, ignore, disable_plugins, levels, ignores, consent, include, budget)


def _mapping(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"'{key}' must be a table")
    return value


def _strings(key: str, value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"'{key}' must be a list of strings")
    return tuple(items)


def settings_schema(rules: Collection[str]) -> dict[str, Any]:
    """A JSON Schema of the settings, for editors."""
    # Editors offer the first alternative; the second lets in the rules of plugins that are installed elsewhere.
    rule = {"anyOf": [{"enum": sorted(rules)}, {"type": "string"}]}
    rule_list, level = _one_or_more({"$ref": "#/definitions/rule"}), {"enum": list(SEVERITIES)}
    texts = _one_or_more({"type": "string"})
    settings = {
        "include": ("More files to take as guidance, as patterns in the style of .gitignore.", texts),
        "exclude": ("Files to leave alone, as patterns in the style of .gitignore.", texts),
        "select": ("Run only these rules.", rule_list),
        "ignore": ("Do not run these rules. An ignored rule archives nothing.", rule_list),
        "disable-plugins": ("Installed plugins to leave out.", texts),
        "severity": ("The severity of each rule's findings.", {"type": "object", "additionalProperties": level}),
        "per-path-ignores": ("Rules to ignore under a pattern.", {"type": "object", "additionalProperties": rule_list}),
        "max-tokens": ("The most tokens that an agent may load on every request.", {"type": "integer", "minimum": 1}),
        "require-consent": ("Replay only the records that give consent.", {"type": "boolean"}),
    }
    properties = {name: {"description": about, **shape} for name, (about, shape) in settings.items()}
    spelt_otherwise = {name.replace("-", "_"): {"$ref": f"#/properties/{name}"} for name in settings if "-" in name}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "agentlint.toml, or [tool.agentlint] in pyproject.toml",
        "type": "object",
        "properties": properties | spelt_otherwise,
        "additionalProperties": False,
        "definitions": {"rule": rule},
    }


def _one_or_more(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [{"type": "array", "items": item}, item]}
