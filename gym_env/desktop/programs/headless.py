"""Commands that run on a task's files, in a sandbox with no screen: converters, and programs that score their own."""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentlint.gym_env.desktop.programs import packages
from agentlint.gym_env.desktop.programs.home import Files, read_files, write_files
from agentlint.gym_env.desktop.programs.known import GENERATED_FILES, prepared_profile, recipe_for
from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes.bubblewrap import ACCOUNTS
from agentlint.gym_env.sandboxes.bwrap import HOME, BwrapCommand, Child

ENVIRONMENT = {"XDG_CACHE_HOME": "/tmp/cache", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GSETTINGS_BACKEND": "keyfile"}
_SECONDS = 170


def convert(command: Sequence[str], files: Mapping[str, str | bytes]) -> Files:
    """The files that `command` leaves in a home that held `files`. For a reward that needs the program itself."""
    wanted = recipe_for(command[0]).packages
    packages.require(command[:1], wanted)
    with tempfile.TemporaryDirectory() as home:
        write_files(Path(home), {**prepared_profile(), **files})
        run_in(Path(home), command, [*packages.system_files(command[:1], wanted), *GENERATED_FILES])
        return read_files(Path(home))


def run_in(home: Path, command: Sequence[str], system_files: Sequence[str]) -> str | None:
    """Run `command` with `home` as its home. If it fails, gives its last words."""
    with tempfile.NamedTemporaryFile("w") as accounts:
        accounts.write(ACCOUNTS["/etc/passwd"])
        accounts.flush()
        readable = {path: path for path in system_files if Path(path).exists()} | {"/etc/passwd": accounts.name}
        child = Child(BwrapCommand(readable, {HOME: home}, ENVIRONMENT).wrap(command))
        try:
            status = child.process.wait(_SECONDS)
            return f"status {status}: {child.last_words()}" if status else None
        except subprocess.TimeoutExpired:
            raise EnvironmentFault(f"{command[0]} did not end in {_SECONDS} s") from None
        finally:
            child.stop()
