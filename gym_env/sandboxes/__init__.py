"""What a sandbox plugin implements. The object that it announces is called with no arguments and gives a `Sandbox`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.bwrap import Child

USUAL_IMAGE = "python:3.12-bookworm"


@dataclass(frozen=True)
class SandboxLimits:
    """What the programs in one box may use."""

    command_seconds: float = 120
    output_characters: int = 16_000  # of one command; the middle is left out
    memory_mb: int = 4096  # of all processes together
    processes: int = 256
    disk_mb: int = 2048  # beyond what the task starts with


@dataclass(frozen=True)
class Image:
    """A container image that is ready, and the folder in which it works, if it names one."""

    name: str
    directory: str


@dataclass(frozen=True)
class Plan:
    """What a box holds and allows. `writable` and `readable` map paths inside to paths outside."""

    directory: str
    writable: Mapping[str, Path]
    readable: Mapping[str, Path] = field(default_factory=dict)
    hidden: Sequence[Path] = ()  # must not be readable, wherever they lie
    network: bool = False
    limits: SandboxLimits = field(default_factory=SandboxLimits)
    image: str = ""
    bare: bool = False  # the program needs no accounts, certificates or other settings, so they may be left out
    read_only_image: bool = False

    def safely_readable(self) -> dict[str, Path]:
        """`readable`, less mount points that the agent has blocked or replaced: mounting would follow its links."""
        return {inside: outside for inside, outside in self.readable.items() if self._can_mount(inside, outside)}

    def _can_mount(self, inside: str, outside: Path) -> bool:
        path = PurePosixPath(inside)
        parent = next((name for name in map(str, path.parents) if name in self.writable or name in self.readable), None)
        if parent is None:
            return True
        if parent not in self.writable:
            return self._can_mount(parent, self.readable[parent])
        place, parts = self.writable[parent], path.relative_to(parent).parts
        for depth, part in enumerate(parts, 1):
            if not os.access(place, os.W_OK | os.X_OK):
                return False
            place /= part
            if not os.path.lexists(place):
                return True
            if place.is_symlink() or place.is_dir() != (depth < len(parts) or outside.is_dir()):
                return False
        return True


class Box(Protocol):
    """One confined place. It runs one process at a time, with all that this starts."""

    def start(self, argv: Sequence[str], **streams: Any) -> Child: ...

    def interrupt(self) -> None:
        """As Ctrl+C does."""

    def kill(self) -> None:
        """End every process inside, from any thread, without waiting."""

    def police(self) -> str:
        """Called ten times a second from another thread. Enforces the limits, and says what that took."""

    def stop(self) -> None:
        """Returns once every process inside has ended. `start` may follow."""

    def close(self) -> None: ...


class Sandbox(Protocol):
    """A way to confine programs, which opens boxes. Making one raises `SetupError` if it cannot work here."""

    usual_image: str  # for tasks that bring none; empty if the sandbox runs this machine's own software

    def image(self, source: Path | str) -> Image:
        """Get an image ready, from a folder with a Dockerfile or from its name."""

    def unpack(self, image: Image, folders: Mapping[str, Path]) -> None:
        """Copy what the image has at these paths into these folders."""

    def translator(self, plan: Plan) -> Callable[[str], str] | None:
        """For a sandbox that cannot mount: what rewrites the plan's paths in a text."""

    def open(self, plan: Plan) -> Box: ...


class HostSoftware:
    """The base of the sandboxes that run this machine's own software, and so have no images."""

    usual_image = ""

    def image(self, source: Path | str) -> Image:
        raise SetupError(f"{source}: a container image needs a container engine: choose the sandbox podman or docker")

    def unpack(self, image: Image, folders: Mapping[str, Path]) -> None:
        pass

    def translator(self, plan: Plan) -> Callable[[str], str] | None:
        return None
