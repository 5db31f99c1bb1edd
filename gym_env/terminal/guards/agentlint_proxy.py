"""Runs the agent's modules in a process of their own, for a verifier that imports them.

Data crosses as JSON, by value, and edits to a call's arguments are copied back. All else is a proxy. The verifier's
side believes nothing: it builds only plain data, compares it itself, and lends out no attribute but a stream's methods.
"""

from __future__ import annotations

import builtins
import collections
import datetime
import decimal
import fractions
import functools
import importlib.util
import json
import numbers
import operator
import os
import pathlib
import socket
import subprocess
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

AS_TEXT: dict[str, Any] = {
    kind.__name__: (kind, write, read)
    for kind, write, read in (
        (int, hex, lambda text: int(text, 16)),
        (bytes, bytes.hex, bytes.fromhex),
        (bytearray, bytearray.hex, bytearray.fromhex),
        *((kind, str, kind) for kind in (complex, decimal.Decimal, fractions.Fraction, type(pathlib.Path()))),
        *((kind, kind.isoformat, kind.fromisoformat) for kind in (datetime.date, datetime.time, datetime.datetime)),
    )
}
AS_PARTS = {range: ("start", "stop", "step"), slice: ("start", "stop", "step")}
AS_PARTS[datetime.timedelta] = ("days", "seconds", "microseconds")
MUTABLE = (list, set, dict, collections.deque, collections.OrderedDict, collections.Counter, collections.defaultdict)
KINDS = {kind.__name__: kind for kind in (*MUTABLE, *AS_PARTS, tuple, frozenset)}
PLAIN_BASES = (str, bytes, int, float, tuple, frozenset, list, set, dict)
HARMLESS_TYPES = {kind.__name__: kind for kind in (*PLAIN_BASES, bool)}
STREAM_METHODS = ("read", "readline", "readlines", "write", "writelines", "flush", "isatty", "seek", "tell", "close")
COMPARING = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge", "sub")}
ARITHMETIC = ("add", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and_", "or_", "xor")
FORWARDED = {
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "delitem", "neg", "index")},
    **{name: getattr(builtins, name) for name in "getattr setattr delattr dir len iter next reversed hash".split()},
    **{name: getattr(builtins, name) for name in "bool int float str repr format abs round".split()},
    "call": lambda function, /, *arguments, **named: function(*arguments, **named),
    "enter": lambda manager: manager.__enter__(),
    "exit": lambda manager, kind, error, _: manager.__exit__(kind, error, None),
    "instancecheck": lambda kind, value: isinstance(value, kind),
    "subclasscheck": lambda kind, other: issubclass(other, kind),
}
LENT = ("call", "iter", "next", "len", "repr", "str", "bool")  # what the agent's code may do with a verifier's object
PATIENCE = 5  # seconds that a thread waits for another's call


class Exited(SystemExit):
    """The agent's `sys.exit`. A test that catches it sees its status; the interpreter, if none does, sees failure."""

    @property
    def code(self) -> Any:  # type: ignore[override]
        return (self.args[0] if self.args else None) if sys._getframe().f_back else 1


class Proxy:
    """An object in the other process."""

    __slots__ = ("_base", "_link", "_number")
    _base: type | None  # the plain type from which its own derives
    _link: Link
    _number: int

    def __init__(self, link: Link, number: int, base: type | None) -> None:
        for name, value in (("_link", link), ("_number", number), ("_base", base)):
            object.__setattr__(self, name, value)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return self._base or Proxy
        if name in ("__doc__", "__module__", "__annotations__"):
            return self._link.ask("getattr", self, name)
        return object.__getattribute__(self, name)

    def __contains__(self, item: Any) -> bool:
        is_text = isinstance(item, str) and not self._base
        holds_anything = is_text and self._link.ask("contains", self, os.urandom(8).hex())
        return item in as_data(self) if self._base else not holds_anything and self._link.ask("contains", self, item)


def as_data(value: Any) -> Any:
    """The plain value of a named tuple, an array or the like."""
    return value._link.ask("data", value) if type(value) is Proxy else value


def forwarding(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    if is_reflected:
        return lambda self, other: self._link.ask(name, other, self)
    return lambda self, /, *arguments, **named: self._link.ask(name, self, *arguments, **named)


def comparing(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    """The agent's object is never shown the value that is expected of it, unless that is the agent's too."""

    def compare(self: Any, other: Any) -> Any:
        if type(other) is Proxy:
            return self._link.ask(name, self, other)
        if type(data := as_data(self)) is Proxy:
            return NotImplemented
        return COMPARING[name](other, data) if is_reflected else COMPARING[name](data, other)

    return compare


for _name in FORWARDED:
    setattr(Proxy, f"__{_name}__", forwarding(_name))
for _name in ARITHMETIC:
    setattr(Proxy, f"__{_name.rstrip('_')}__", forwarding(_name))
    setattr(Proxy, f"__r{_name.rstrip('_')}__", forwarding(_name, True))
for _name in COMPARING:
    setattr(Proxy, f"__{_name}__", comparing(_name))
Proxy.__rsub__ = comparing("sub", True)  # type: ignore[attr-defined]


class Link:
    """One end of the connection. Either end may ask while it is being asked."""

    def __init__(self, connection: socket.socket, carry_out: Callable[..., Any]) -> None:
        self.stream, self.carry_out = connection.makefile("rwb"), carry_out
        self.lent: dict[int, Any] = {}
        self.proxies: dict[int, Proxy] = {}
        self.mirrors: dict[int, type] = {}
        self.lock, self.owner = threading.RLock(), os.getpid()

    def ask(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        if os.getpid() != self.owner or not self.lock.acquire(timeout=PATIENCE):
            raise RuntimeError("the agent's code runs in one process, one call at a time")
        try:
            message = Message(self)
            self.send(["ask", name, message.encode((arguments, tuple(named.items())))])
            given = list(message.containers)
            while (reply := self.receive())[0] == "ask":
                self.answer(*reply[1:])
        finally:
            self.lock.release()
        outcome, value, edits = reply
        for container, items in zip(given, edits):  # noqa: B905 (older Pythons)
            message.refill(container, items)
        if outcome == "raised":
            raise message.decode(value)
        return message.decode(value)

    def answer(self, name: str, request: Any) -> None:
        message = Message(self)
        arguments, named = message.decode(request)
        given = list(message.containers)
        try:
            outcome, value = "returned", self.carry_out(name, arguments, dict(named))
        except BaseException as error:
            outcome, value = "raised", error
        edits = [message.items_of(container) for container in given]
        self.send([outcome, message.encode(value), edits])

    def send(self, message: list[Any]) -> None:
        self.stream.write(json.dumps(message).encode() + b"\n")
        self.stream.flush()

    def receive(self) -> Any:
        if not (line := self.stream.readline()):
            raise ConnectionError("the agent's code ended its process")
        return json.loads(line)


class Message:
    """The values of one call and its answer. Containers are numbered as they are met, to keep their identity."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.containers: list[Any] = []
        self.numbers: dict[int, int] = {}

    def note(self, container: Any) -> Any:
        self.numbers[id(container)] = len(self.containers)
        self.containers.append(container)
        return container

    def items_of(self, container: Any) -> list[Any]:
        parts = (part for pair in container.items() for part in pair) if isinstance(container, dict) else container
        return [self.encode(part) for part in parts]

    def refill(self, container: Any, items: list[Any]) -> Any:
        values = [self.decode(item) for item in items]
        container.clear()
        if isinstance(container, dict):
            for index in range(0, len(values), 2):
                container[values[index]] = values[index + 1]
        else:
            container.update(values) if isinstance(container, set) else container.extend(values)
        return container

    def encode(self, value: Any) -> Any:
        kind, link = type(value), self.link
        if value is None or kind in (bool, str, float) or (kind is int and abs(value) < 2**63):
            return value
        if kind is Proxy or kind is ProxyModule:
            return ["yours", (value if kind is Proxy else proxy_of(value))._number]
        if id(value) in self.numbers:
            return ["same", self.numbers[id(value)]]
        if AS_TEXT.get(kind.__name__, (None,))[0] is kind:
            return ["text", kind.__name__, AS_TEXT[kind.__name__][1](value)]
        if kind in AS_PARTS:
            return ["data", kind.__name__, [self.encode(getattr(value, part)) for part in AS_PARTS[kind]]]
        if kind in KINDS.values():
            return ["data", kind.__name__, self.items_of(self.note(value) if kind in MUTABLE else value)]
        if kind is type and value in HARMLESS_TYPES.values():
            return ["type", value.__name__]
        if isinstance(value, BaseException):
            fields = tuple((name, part) for name, part in vars(value).items() if not name.startswith("_"))
            file = (value.filename,) if isinstance(value, OSError) and value.filename else ()
            return ["error", self.encode(kind), self.encode(((*value.args, *file), fields, str(value)))]
        if issubclass(kind, type) and issubclass(value, BaseException):
            if origin := next((number for number, mirror in link.mirrors.items() if mirror is value), None):
                return ["yours", origin]
            link.lent[id(value)] = value
            bases = [self.encode(base) for base in value.__bases__ if issubclass(base, BaseException)]
            return ["error type", id(value), value.__module__, value.__name__, bases]
        link.lent[id(value)] = value
        return ["mine", id(value), next((base.__name__ for base in PLAIN_BASES if issubclass(kind, base)), "")]

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            return None if isinstance(data, dict) else data
        link, (tag, key, *rest) = self.link, data
        if tag == "yours":
            return link.lent[key]
        if tag == "same":
            return self.containers[key]
        if tag == "text":
            return AS_TEXT[key][2](rest[0])
        if tag == "type":
            return HARMLESS_TYPES[key]
        if tag == "data" and KINDS[key] in MUTABLE:
            return self.refill(self.note(KINDS[key]()), rest[0])
        if tag == "data":
            parts = [self.decode(part) for part in rest[0]]
            return KINDS[key](*parts) if KINDS[key] in AS_PARTS else KINDS[key](parts)
        if tag == "error":
            return rebuilt_error(self.decode(key), *self.decode(rest[0]))
        if tag == "error type":
            if key not in link.mirrors:
                link.mirrors[key] = error_type(rest[0], rest[1], [self.decode(base) for base in rest[2]])
            return link.mirrors[key]
        if key not in link.proxies:
            link.proxies[key] = Proxy(link, key, HARMLESS_TYPES.get(rest[0]))
        return link.proxies[key]


def error_type(module: str, name: str, bases: list[Any]) -> type:
    """The same class here, if it is the standard library's and tells no test runner to skip or stop. Else a mirror."""
    if (module, name) == ("builtins", "SystemExit"):
        return Exited
    known = vars(sys.modules[module]).get(name) if type(sys.modules.get(module)) is types.ModuleType else None
    is_runners = any(word in getattr(known, "__module__", "") for word in ("test", "bdb"))
    if isinstance(known, type) and issubclass(known, Exception) and not is_runners:
        return known
    bases = [base for base in bases if isinstance(base, type) and issubclass(base, (Exception, Exited))]
    return type(name, tuple(bases) or (Exception,), {"__module__": module, "__str__": lambda error: error._text})


def rebuilt_error(kind: Any, arguments: Any, fields: Any, text: str) -> BaseException:
    if not (isinstance(kind, type) and issubclass(kind, (Exception, Exited))):
        return RuntimeError(text)
    error = kind(*arguments) if kind.__module__ == "builtins" else kind.__new__(kind, *arguments)
    vars(error).update(fields, _text=text)
    return error


# The verifier's side.


class ProxyModule(types.ModuleType):
    """What the verifier gets when it imports a module of the agent's."""

    def __getattribute__(self, name: str) -> Any:
        own = super().__getattribute__(name)
        return {**connected().ask("globals", proxy_of(self)), **own} if name == "__dict__" else own

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return connected().ask("exports", proxy_of(self))
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return getattr(proxy_of(self), name)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value) if name.startswith("__") else setattr(proxy_of(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(proxy_of(self), name)

    def __dir__(self) -> list[str]:
        return dir(proxy_of(self))


def proxy_of(module: types.ModuleType) -> Any:
    return module.__proxy__


def stand_in(module: Any) -> None:
    """Makes `module`, which is about to be executed, a proxy."""
    spec = module.__spec__
    loaded = connected().ask("load", spec.name, os.path.abspath(spec.origin), sys.modules.get(spec.name) is module)
    module.__proxy__, module.__class__ = loaded, ProxyModule


class VerifiersLink(Link):
    surroundings: object = None
    process: object = None

    def ask(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        if (
            name in ("call", "load")
            and (now := (os.getcwd(), sys.argv[:], sys.path[:], dict(os.environ))) != self.surroundings
        ):
            self.surroundings = now
            super().ask("surround", *now[:3], tuple(now[3].items()))
        return super().ask(name, *arguments, **named)


def lend(name: str, arguments: Any, named: Any) -> Any:
    if name == "stream" and arguments[0] in ("stdin", "stdout", "stderr"):
        return lend("getattr", (getattr(sys, arguments[0]), arguments[1]), {})(*arguments[2:])
    is_of_stream = name == "getattr" and arguments[1] in STREAM_METHODS and hasattr(type(arguments[0]), "write")
    if not (is_of_stream or name in LENT):
        raise AttributeError(f"the verifier's objects allow no {name}")
    return FORWARDED[name](*arguments, **named)


@functools.lru_cache(maxsize=None)  # noqa: UP033 (older Pythons)
def connected() -> Link:
    ours, theirs = socket.socketpair()
    variables = {name: value for name, value in os.environ.items() if name != "AGENTLINT_AGENTS_FOLDERS"}
    with theirs:
        command = [sys.executable, "-B", __file__, str(theirs.fileno())]
        process = subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)
    link = VerifiersLink(ours, lend)
    link.process = process  # Dropping it would be warned of.
    return link


# The agent's side.


class VerifiersStream:
    """Stands for a standard stream, so that a test that captures or feeds it still does."""

    encoding = "utf-8"

    def __init__(self, link: Link, name: str) -> None:
        self.link, self.name = link, name

    def __getattr__(self, method: str) -> Any:
        if method in STREAM_METHODS and threading.current_thread() is threading.main_thread():
            return functools.partial(self.link.ask, "stream", self.name, method)
        return getattr(getattr(sys, f"__{self.name}__"), method)

    def __iter__(self) -> Any:
        return iter(self.readline, "")


def load(name: str, path: str, is_shared: bool) -> types.ModuleType:
    if is_shared and os.path.abspath(getattr(sys.modules.get(name), "__file__", None) or "") == path:
        return sys.modules[name]
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return module


def surround(folder: str, argv: list[str], path: list[str], variables: Any) -> None:
    os.chdir(folder)
    sys.argv[:], sys.path[:] = argv, path
    os.environ.clear()
    os.environ.update(pair for pair in variables if pair[0] != "AGENTLINT_AGENTS_FOLDERS")


def data_of(value: Any) -> Any:
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if isinstance(value, str):
        return str.__str__(value)
    readings: dict[Any, Any] = {collections.abc.Mapping: dict, numbers.Integral: int, numbers.Real: float}
    readings.update((base, base) for base in PLAIN_BASES)
    return next((read(value) for kind, read in readings.items() if isinstance(value, kind)), value)


def serve(descriptor: int) -> None:
    operations = {**FORWARDED, **COMPARING, **{name: getattr(operator, name) for name in (*ARITHMETIC, "contains")}}
    operations.update(load=load, surround=surround, data=data_of)
    operations["globals"] = lambda module: {name: value for name, value in vars(module).items() if name[:2] != "__"}
    operations["exports"] = lambda module: [*getattr(module, "__all__", (n for n in vars(module) if n[0] != "_"))]
    os.set_inheritable(descriptor, False)  # A program that outlives this process would keep the verifier waiting.
    link = Link(socket.socket(fileno=descriptor), lambda name, arguments, named: operations[name](*arguments, **named))
    sys.stdin, sys.stdout, sys.stderr = (VerifiersStream(link, name) for name in ("stdin", "stdout", "stderr"))
    try:
        while True:
            link.answer(*link.receive()[1:])
    except ConnectionError:
        os._exit(0)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
