"""What the user tells an outside agent, and grants it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.plugin.errors import AgentlintError, SetupError

HOST = re.compile(r"(?P<name>(?:\*\.)?[a-z0-9][a-z0-9._-]*)(?::(?P<port>[0-9]{1,5}))?")
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
WEB_PORTS = (80, 443)


class Host(NamedTuple):
    """A host that `--allow-host` lets an agent reach."""

    name: str  # "*.example.com" stands for the names under example.com
    port: int | None  # None stands for the web's two ports

    @classmethod
    def parse(cls, text: str) -> "Host":
        found = HOST.fullmatch(text.strip().lower())
        if not found or not 0 < int(found["port"] or 1) < 65536:
            raise AgentlintError("--allow-host takes NAME, *.NAME or NAME:PORT, with no scheme or path")
        host = cls(found["name"], int(found["port"]) if found["port"] else None)
        if host.is_local and (host.port or 0) < 1024:
            raise AgentlintError(f"--allow-host {host.name} needs a port from 1024 up, as in {host.name}:11434")
        return host

    @property
    def is_local(self) -> bool:
        return self.name in ("localhost", "127.0.0.1")

    def covers(self, name: str, port: int) -> bool:
        is_named = name.endswith(self.name[1:]) if self.name.startswith("*.") else name == self.name
        return is_named and port in ((self.port,) if self.port else WEB_PORTS)


@dataclass(frozen=True)
class AgentOptions:
    """An outside agent's options, by their keys in `AgentSpec.options`. Each holds a list of words."""

    command: tuple[str, ...] = ()  # the program, if not the agent's usual one on PATH
    arguments: tuple[str, ...] = ()  # passed on, after ours
    hosts: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()  # names only: the values are read where the agent runs
    readable: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "AgentOptions":
        known = [part.name for part in fields(cls)]
        for name, words in given.items():
            if name not in known or not isinstance(words, list | tuple):
                raise AgentlintError(f"'{name}': an outside agent's options are lists, named {', '.join(known)}")
        options = cls(**{name: tuple(map(str, words)) for name, words in given.items()})
        # What was typed is not repeated: it may be the secret itself.
        if not all(map(VARIABLE.fullmatch, options.variables)):
            raise AgentlintError("--pass-env takes a variable's name, not its value")
        options.granted_hosts()
        return options

    def granted_hosts(self) -> list[Host]:
        return [Host.parse(host) for host in self.hosts]

    def granted_paths(self) -> list[Path]:
        for path in map(Path, self.readable):
            if not path.exists():
                raise SetupError(f"--agent-readable: {path} does not exist")
        return [Path(name).absolute() for name in self.readable]

    def granted_variables(self) -> dict[str, str]:
        for position, name in enumerate(self.variables, 1):
            if name not in os.environ:
                shown = name if name.isupper() and "_" in name else f"the variable in place {position}"
                raise AgentlintError(f"--pass-env: {shown} is not set")
        return {name: os.environ[name] for name in self.variables}
