"""Finds plugins and loads what they announce."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from agentlint.plugin.errors import PluginError, SetupError

if TYPE_CHECKING:
    import pluggy

    from agentlint.plugin.guard import Guard

GROUP = "agentlint"
BUILT_INS = tuple(f"agentlint.{folder}.builtin" for folder in ("lint", "runs", "plugin", "gym_env", "harness"))
BUILT_IN_RULES = "agentlint.lint.rule_table:TARGETS"  # what the first of them announces


class Announcement(NamedTuple):
    """One object that a plugin offers. `target` is its import string."""

    name: str
    target: str
    plugin: str


class Plugins:
    """The built-in and installed plugins. A broken one is left out and described in `problems`."""

    def __init__(self, disabled: Collection[str] = (), *, installed: bool = True) -> None:
        self.problems: list[str] = []
        self._announced: dict[str, dict[str, Announcement]] = {}
        targets = [*zip(BUILT_INS, BUILT_INS, strict=True), *(_entry_points() if installed else ())]
        self._targets = [(name, target) for name, target in targets if name not in disabled]
        self._manager: pluggy.PluginManager | None = None
        if tuple(name for name, _ in self._targets) != BUILT_INS:
            self._manager = self.manager  # so that `problems` is complete

    @property
    def manager(self) -> "pluggy.PluginManager":
        """Made on first use. Loading pluggy takes a seventh of a small check, and most installs have no plugin."""
        if self._manager is None:
            import pluggy

            from agentlint.plugin import hookspecs

            manager = pluggy.PluginManager(GROUP)
            manager.add_hookspecs(hookspecs)
            for name, target in self._targets:
                self._register(manager, name, target)
            self._manager = manager  # only now, so that no other thread sees it half made
        return self._manager

    def announced(self, kind: str) -> dict[str, Announcement]:
        """What the plugins offer of one of `hookspecs.KINDS`, by name. Imports none of it."""
        if kind == "rules" and self._manager is None and kind not in self._announced:
            rules = _resolve(BUILT_IN_RULES).items()
            self._announced[kind] = {name: Announcement(name, target, BUILT_INS[0]) for name, target in rules}
        if kind not in self._announced:
            self._announced[kind] = self._collect(kind)
        return self._announced[kind]

    def load(self, kind: str, name: str) -> Any:
        """Import one object. An outside plugin's comes wrapped: see `plugin/guard.py`."""
        announced = self.announced(kind)
        if name not in announced:
            raise PluginError(self.with_problems(f"'{name}' is not among the {kind}: {', '.join(sorted(announced))}"))
        _, target, plugin = announced[name]
        try:
            found = _resolve(target)
        except SetupError:  # a missing extra, which says how to install it
            raise
        except (Exception, SystemExit) as error:
            raise PluginError(f"plugin '{plugin}' cannot load '{name}' from {target}: {error!r}") from error
        if not (guard := self.guard(kind, name)):
            return found
        from agentlint.plugin import hookspecs

        type_name, is_factory = hookspecs.KINDS[kind]
        expected = _resolve(type_name)
        guarded = guard.checked(found, Callable[..., expected] if is_factory else expected)
        # Callers read an environment's class. `harness/conformance.py` guards what it makes.
        return found if kind == "environments" else guarded

    def guard(self, kind: str, name: str) -> "Guard | None":
        """The boundary round what an outside plugin announced. A built-in has none: its failure is our bug."""
        _, target, plugin = self.announced(kind)[name]
        noun = kind.removesuffix("es" if kind in ("sandboxes", "searches") else "s")
        return None if plugin in BUILT_INS else _guard(f"plugin '{plugin}': {noun} '{name}'", target, kind)

    def guarded(self, kind: str, name: str, value: Any, expected: Any) -> Any:
        """Hold a part of an announced object, such as an environment's task set, to the type `expected`."""
        guard = self.guard(kind, name)
        return guard.checked(value, expected) if guard else value

    def with_problems(self, message: str) -> str:
        """`message`, which says that a name is unknown, and any broken plugin that may have offered it."""
        return "; ".join([message, *self.problems])

    def load_or_report(self, kind: str, name: str) -> Any:
        """The object, or None with the cause added to `problems`."""
        try:
            return self.load(kind, name)
        except (PluginError, SetupError) as error:
            self.problems.append(str(error))
            return None

    def load_all(self, kind: str, names: Iterable[str] | None = None) -> dict[str, Any]:
        """Every object of one kind that loads, or each of those with these names."""
        loaded = {name: self.load_or_report(kind, name) for name in (self.announced(kind) if names is None else names)}
        return {name: found for name, found in loaded.items() if found is not None}

    def _register(self, manager: "pluggy.PluginManager", name: str, target: str) -> None:
        import pluggy

        from agentlint.plugin import hookspecs

        try:
            plugin = _resolve(target)
            hooks = {hook for hook in vars(hookspecs) if hook.startswith("agentlint_")}
            marked = partial(manager.parse_hookimpl_opts, plugin)
            unmarked = [hook for hook in dir(plugin) if hook in hooks and marked(hook) is None]
            others = (hook for hook in dir(plugin) if not (hook.startswith("__") or hasattr(hookspecs, hook)))
            unknown = [hook for hook in others if marked(hook) is not None]
            if unmarked:
                self.problems.append(f"plugin '{name}' lacks @hookimpl on {', '.join(unmarked)}")
            elif unknown:
                self.problems.append(f"plugin '{name}' implements an unknown hook: {', '.join(unknown)}")
            else:
                manager.register(plugin, name)
                _guard_events(manager, name, target, () if name in BUILT_INS else hookspecs.EVENTS)
        except (Exception, SystemExit) as error:
            self.problems.append(f"plugin '{name}' cannot be loaded from {target.rstrip(':')}: {error!r}")
            if isinstance(error, pluggy.PluginValidationError):  # pluggy keeps the hooks that came before the bad one
                manager.unregister(name=name)

    def _collect(self, kind: str) -> dict[str, Announcement]:
        found: dict[str, Announcement] = {}
        # One call per plugin, so that a failure can be blamed on its author.
        for hook in getattr(self.manager.hook, f"agentlint_{kind}").get_hookimpls():
            try:
                offered = dict(hook.function() or {})
            except (Exception, SystemExit) as error:
                self.problems.append(f"plugin '{hook.plugin_name}' failed to announce its {kind}: {error!r}")
                continue
            for name, target in offered.items():
                if not (isinstance(name, str) and isinstance(target, str)):
                    self.problems.append(f"plugin '{hook.plugin_name}': {name!r} must map to an import string")
                    continue
                first = found.setdefault(name, Announcement(name, target, hook.plugin_name))
                if first.plugin != hook.plugin_name:
                    self.problems.append(f"plugin '{hook.plugin_name}': '{name}' is taken by '{first.plugin}'")
        return found


def _guard_events(manager: "pluggy.PluginManager", name: str, target: str, events: Collection[str]) -> None:
    for event in events:
        for hook in getattr(manager.hook, event).get_hookimpls():
            if hook.plugin_name == name:
                hook.function = _guard(f"plugin '{name}'", target).function(hook.function, name=event)


def _guard(subject: str, target: str, kind: str = "") -> "Guard":
    from agentlint.plugin.guard import Guard  # `check` needs it only for an outside rule

    return Guard(subject, target.replace(":", ".").partition(".")[0], kind)


def _resolve(target: str) -> Any:
    module, _, attributes = target.partition(":")
    found = import_module(module)
    for attribute in filter(None, attributes.split(".")):
        found = getattr(found, attribute)
    return found


def _entry_points() -> list[tuple[str, str]]:
    # Importing importlib.metadata costs a fifth of a whole `check`, and most installs have no plugin.
    if not any(f"[{GROUP}]".encode() in declared for declared in _entry_point_files()):
        return []
    from importlib.metadata import entry_points

    return sorted((point.name, f"{point.module}:{point.attr or ''}") for point in entry_points(group=GROUP))


def _entry_point_files() -> Iterator[bytes]:
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if not name.endswith((".dist-info", ".egg-info")):
                continue
            path = f"{folder}/{name}/entry_points.txt"
            if os.access(path, os.R_OK) and os.path.isfile(path):  # most have none, which the first tells quickly
                with open(path, "rb", buffering=0) as file:
                    yield file.read()
