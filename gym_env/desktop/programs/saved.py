"""`Saved`, the reward for a task whose result is files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from importlib import import_module
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from agentlint.gym_env.desktop.programs.formats import office
from agentlint.gym_env.desktop.programs.formats.measures import contrast, is_near
from agentlint.gym_env.desktop.programs.home import as_bytes
from agentlint.gym_env.desktop.state import Goal, State, diff
from agentlint.plugin.errors import AgentlintError

Reader = Callable[[bytes], Any]
Judge = Callable[[bytes], Iterable[str]]
_FORMATS = {".xlsx": "workbooks", ".docx": "documents", ".pptx": "presentations"}
_PLAY = 0.1  # inches


@dataclass(frozen=True)
class Saved:
    """A reward of 1 if the home folder ends up as it began but for `files`, and otherwise 0.

    files: by name, a model of the right result, or None for what must be gone.
    read: by name, what gives a file's facts. Two files are the same if their facts are. Office files have readers;
        others are compared byte for byte, or as text without the white space at its end. A document or presentation
        that LibreOffice saved is also compared in every other property, under `details`.
    ignore: patterns for facts that are free, such as `orders.xlsx:Orders.F9.style.*`, or for whole files.
    checks: by name, what lists further faults in the bytes of a file that has passed the rest.
    page: the goal for the web app beside the programs.
    judges: by name, what lists the faults in a file's bytes, in place of that comparison, where near enough is right.
    """

    files: Mapping[str, str | bytes | None] = field(default_factory=dict)
    read: Mapping[str, Reader] = field(default_factory=dict, compare=False)
    ignore: Sequence[str] = ()
    checks: Mapping[str, Judge] = field(default_factory=dict, compare=False)
    page: Goal | None = None
    judges: Mapping[str, Judge] = field(default_factory=dict, compare=False)

    def __call__(self, initial: State, current: State) -> float:
        return float(not self.shortfalls(initial, current))

    def shortfalls(self, initial: State, current: State) -> list[str]:
        """Why the reward is 0."""
        wanted, found = self.golden(initial), current["files"]
        names = [name for name in {**wanted, **found, **self.judges} if not self._is_free(name)]
        problems = []
        for name in names:
            if name not in found:
                problems.append(f"{name} is missing")
            elif name in self.judges:
                problems += _unless_unreadable(name, partial(_judged, self.judges[name]), found[name])
            elif name not in wanted:
                problems.append(f"{name} should not be there")
            else:
                problems += _unless_unreadable(name, self._differences, wanted[name], found[name])
        if self.page:
            problems += self.page.shortfalls(initial["page"], current["page"])
        for name in names:  # Last, since these may start a program.
            if not problems and name in self.checks:
                problems = _unless_unreadable(name, partial(_judged, self.checks[name]), found[name])
            if not problems and name not in self.judges and name not in self.read:
                problems = _unless_unreadable(name, self._differing_details, wanted[name], found[name])
        return problems

    def golden(self, initial: State) -> dict[str, str | bytes]:
        """The files as they should end up."""
        files = {name: content for name, content in {**initial["files"], **self.files}.items() if content is not None}
        filled = {f"{parent}/" for name in files for parent in PurePosixPath(name).parents}
        return {name: content for name, content in files.items() if name not in filled}

    def _is_free(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self.ignore)

    def _differences(self, name: str, model: str | bytes, content: str | bytes) -> list[str]:
        if as_bytes(model) == as_bytes(content):
            return []
        read = self.read.get(name) or partial(_usual_facts, name)
        return self._changes(name, _facts(read, model), _facts(read, content), 0)

    def _differing_details(self, name: str, model: str | bytes, content: str | bytes) -> list[str]:
        model, content = as_bytes(model), as_bytes(content)
        read = model != content and getattr(_format_of(name), "details", None)
        if not (read and office.is_from_libreoffice(content)):
            return []
        [model] = office.saved_again(name.rpartition(".")[2], model)
        return self._changes(name, read(model), read(content), _PLAY)

    def _changes(self, name: str, wanted: State, found: State, slack: float) -> list[str]:
        problems = []
        for path, change in diff(wanted, found).items():
            place, _, flaw = path.partition("flaws.")
            if self._is_free(f"{name}:{path}") or is_near(change["old"], change["new"], slack):
                continue
            if not flaw:
                problems.append(contrast(f"{name}:{path}", change["old"], change["new"]))
            elif not change["old"]:
                problems.append(f"{name}:{place.rstrip('.')} {flaw.replace('_', ' ')}")
        return problems


def _judged(judge: Judge, name: str, content: str | bytes) -> list[str]:
    return [f"{name}: {problem}" for problem in judge(as_bytes(content))]


def _facts(read: Reader, content: str | bytes) -> State:
    facts = read(as_bytes(content))
    return facts if isinstance(facts, dict) else {"content": facts}


def _format_of(name: str) -> ModuleType | None:
    module = _FORMATS.get(PurePosixPath(name).suffix)
    return import_module(f"agentlint.gym_env.desktop.programs.formats.{module}") if module else None


@lru_cache(8)  # The model is read again at each scoring.
def _usual_facts(name: str, content: bytes) -> Any:
    if module := _format_of(name):
        return module.facts(content)
    try:
        return content.decode().rstrip()
    except UnicodeDecodeError:
        return content


def _unless_unreadable(name: str, examine: Callable[..., list[str]], *contents: str | bytes) -> list[str]:
    try:
        return examine(name, *contents)
    except AgentlintError:
        raise
    except Exception as error:  # An agent can save anything under any name, and each library fails in its own way.
        return [f"{name} cannot be read: {error!r}"]
