"""The boundary round an outside plugin: whatever it raises or wrongly returns becomes a `PluginError` that names it.

The type that a hook names is the contract. A function is wrapped so that its result is checked against its return
type, and an object that stands for a protocol is wrapped so that each of its methods is. `Annotated[T, check]` adds
`check(value, *arguments)`, which gives a complaint or "". Built-in plugins never come here.

A value that plainly stands for the type, such as numpy's 3 or None for "", is converted: see `_converted`.
"""

import copy
import dataclasses
import inspect
import math
import operator
import os
import reprlib
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, SupportsFloat, Union, get_args, get_origin, get_type_hints

from agentlint.plugin.errors import AgentlintError, PluginError

# Exceptions that are part of a contract, by kind or by method. An `AgentlintError` always is.
SIGNALS = {
    "classifiers": "agentlint.runs.conduct.turn:Undecided",
    "recognises": "agentlint.runs.logs.logfile:WRONG_SHAPE",
}
# The kinds whose exceptions spoil one episode, and not the whole command.
FAULTS = {"searches": "agentlint.gym_env.errors:EnvironmentFault"}
# Python's own leniency: anything is true or false, and any mapping does for a dict.
LENIENT: dict[Any, Any] = {Any: object, bool: object, dict: Mapping, bytes: bytes | bytearray, float: int | float}
DUCK_TYPED = {"Child": ("process", "ended", "last_words")}  # all that is used of a sandbox's process
SEQUENCES = (Iterable, Iterator, Sequence, list, tuple)


class _Mismatch(Exception):
    """A value is not of the type that is expected."""


@dataclasses.dataclass(frozen=True)
class Guard:
    subject: str  # how each message starts, such as "plugin 'acme': model 'mine'"
    package: str = ""  # the plugin's top-level one
    kind: str = ""

    def checked(self, value: Any, hint: Any, where: str = "it", arguments: Sequence[Any] = ()) -> Any:
        """`value`, wrapped wherever it can be called. `arguments` are those of the call that gave it."""
        try:
            return self._conform(value, hint, where, arguments)
        except _Mismatch as mismatch:
            raise PluginError(f"{self.subject}: {mismatch}") from None

    def function(self, function: Callable[..., Any], returns: Any = Any, name: str = "") -> Callable[..., Any]:
        """`function`, with its exceptions blamed and its results checked."""
        call = f"{name}()" if name else "the call"

        @wraps(function, updated=())
        def guarded(*arguments: Any, **keywords: Any) -> Any:
            with self._blaming(call, name):
                result = function(*arguments, **keywords)
            # Nobody reads the result of what is declared to have none.
            return self.checked(result, Any if returns is NoneType else returns, f"the result of {call}", arguments)

        return guarded

    @contextmanager
    def _blaming(self, what: str, name: str = "") -> Iterator[None]:
        try:
            yield
        except (AgentlintError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            signal = SIGNALS.get(name) or SIGNALS.get(self.kind)
            if signal and isinstance(error, resolve_name(signal)):
                raise
            if self._is_raised_by_us(error):
                error.add_note(f"agentlint raised this while it ran for {self.subject}")
                raise
            failure = resolve_name(FAULTS[self.kind]) if self.kind in FAULTS else PluginError
            raise failure(f"{self.subject}: {what} raised {error!r}") from error

    def _is_raised_by_us(self, error: BaseException) -> bool:
        """Whether the plugin had called back into agentlint. What a library raises counts against its caller."""
        modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
        packages = [module.partition(".")[0] for module in modules if module != __name__]
        return next((name for name in reversed(packages) if name in ("agentlint", self.package)), "") == "agentlint"

    def _conform(self, value: Any, hint: Any, where: str, arguments: Sequence[Any] = ()) -> Any:
        origin, parts = get_origin(hint) or hint, get_args(hint)
        if origin is Annotated:
            value = self._conform(value, parts[0], where)
            if complaint := parts[1](value, *arguments):
                raise _Mismatch(f"{where} {complaint}")
            return value
        if where != "it" and not _fits(value, hint):  # an announced object may have behaviour that a copy would lack
            value = _converted(value, hint)
        if origin in (Union, UnionType):
            for part in parts:
                if _fits(value, part):
                    return self._conform(value, part, where)
        if not _fits(value, hint):
            raise _Mismatch(f"{where} is not {_described(hint)} but {reprlib.repr(value)}")
        if origin is Callable:
            call = self.function(value, parts[1], "" if where == "it" else where)
            return self._proxy(value, {}, call) if where == "it" and not inspect.isroutine(value) else call
        if _is_protocol(origin):
            with self._blaming(f"looking at {where}"):
                missing = [name for name in _members(origin) if name not in dir(value) and not hasattr(value, name)]
            if missing:
                raise _Mismatch(f"{where} is not {_described(hint)}: it lacks {', '.join(missing)}")
            for name, member in _members(origin).items():  # now, since an inherited method may call one directly
                if get_origin(member) is Callable and not callable(getattr(value, name)):
                    raise _Mismatch(f"{name} must be a method")
            return self._proxy(value, _members(origin))
        if origin in SEQUENCES and (len(parts) == 1 or ... in parts):
            return self._items(value, parts[0], where)
        if origin in (Mapping, dict) and parts:
            self._items(list(value.values()), parts[1], where)
        return self._record(value, origin) if _fields(origin) else value

    def _items(self, items: Any, hint: Any, where: str) -> Any:
        def one_by_one() -> Iterator[Any]:
            with self._blaming(f"reading {where}"):
                for item in items:
                    yield self.checked(item, hint, f"an item of {where}")

        if isinstance(items, Iterator):
            return one_by_one()
        if type(items) not in (list, tuple):  # another sequence may not fit in memory
            return items
        checked = [self._conform(item, hint, f"an item of {where}") for item in items]
        return items if all(map(operator.is_, checked, items)) else type(items)(checked)

    def _record(self, record: Any, record_type: Any) -> Any:
        """Check each field of a dataclass or a named tuple. It is copied if any is wrapped or converted."""
        changed = {}
        for name, hint in _fields(record_type).items():
            given = getattr(record, name)
            is_unreported = name == "cached_tokens" and given is None  # as SDKs have it, and no limit depends on it
            value = 0 if is_unreported else self._conform(given, hint, f"{record_type.__name__}.{name}")
            if value is not given:
                changed[name] = value
        if isinstance(record, tuple):
            return record._replace(**changed) if changed else record  # type: ignore[attr-defined]
        record = copy.copy(record) if changed else record  # not `replace`: a subclass may take other arguments
        for name, value in changed.items():
            object.__setattr__(record, name, value)
        return record

    def _proxy(self, target: Any, members: Mapping[str, Any], call: Callable[..., Any] | None = None) -> Any:
        guard = self

        class Proxy:
            # Also `__class__` and `__module__`, so that it passes for its target.
            def __getattribute__(self, name: str) -> Any:
                if name in members:
                    with guard._blaming(f"reading {name}"):
                        member = getattr(target, name)
                    return guard.checked(member, members[name], name)
                member = getattr(target, name)  # an optional method, such as a search's `close`
                return guard.function(member, name=name) if callable(member) and name[0] != "_" else member

            def __setattr__(self, name: str, value: Any) -> None:
                setattr(target, name, value)

            def __instancecheck__(self, instance: object) -> bool:
                return isinstance(instance, target)

            if call:
                __call__ = staticmethod(call)

        return Proxy()


def _fits(value: Any, hint: Any) -> bool:
    """Whether `value` is of the type, without looking inside."""
    origin = get_origin(hint) or hint
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in get_args(hint))
    if origin is Literal:
        return value in get_args(hint)
    if origin in SEQUENCES:
        return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    if _is_protocol(origin):
        return value is not None
    if needed := DUCK_TYPED.get(origin.__name__):
        return all(hasattr(value, name) for name in needed)
    return isinstance(value, LENIENT.get(origin, origin))


def _converted(value: Any, hint: Any) -> Any:
    """What a value of another type plainly stands for, or else the value itself."""
    origin = get_origin(hint) or hint
    is_number = isinstance(value, SupportsFloat) and not getattr(value, "shape", ())
    is_empty = (is_number or isinstance(value, NoneType | str | list | tuple | dict)) and not value
    if origin in (Union, UnionType):
        if is_empty and NoneType in get_args(hint):
            return None
        options = (_converted(value, part) for part in get_args(hint))
        return next((option for option in options if option is not value), value)
    if origin in (str, tuple, dict) and is_empty:
        return origin()
    if origin is str and (is_number or isinstance(value, os.PathLike)):
        return str(value)
    if origin is float and is_number:
        return float(value)
    if origin is int and is_number and math.isfinite(value):
        return round(float(value))
    if fields := {name: getattr(value, name) for name in _fields(origin) if hasattr(value, name)}:
        with suppress(TypeError):  # it lacks a field that has no default
            return origin(**fields)
    return value


def _described(hint: Any) -> str:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(map(_described, parts))
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin is NoneType:
        return "None"
    return f"{'an' if origin.__name__[0] in 'AEIOUi' else 'a'} {origin.__name__}"


def _is_protocol(hint: Any) -> bool:
    return getattr(hint, "_is_protocol", False)


@cache
def _members(protocol: Any) -> dict[str, Any]:
    """The type of each attribute, property and method."""
    members = get_type_hints(protocol, include_extras=True)
    for name in (name for name in dir(protocol) if not name.startswith("_")):
        member = getattr(protocol, name)
        if isinstance(member, property):
            members[name] = get_type_hints(member.fget, include_extras=True)["return"]
        elif callable(member):
            returns = get_type_hints(member, include_extras=True)["return"]
            members[name] = Callable[..., returns]
    return members


@cache
def _fields(hint: Any) -> dict[str, Any]:
    """The type of each field of a dataclass or a named tuple, if all can be known at run time."""
    is_record = dataclasses.is_dataclass(hint) or hasattr(hint, "_fields")
    try:
        return get_type_hints(hint, include_extras=True) if is_record else {}
    except NameError:  # imported only for type checkers
        return {}
