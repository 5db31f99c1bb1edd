"""Which shell a command was written for, and the command in POSIX syntax."""

import re
from collections.abc import Sequence
from typing import Literal

from agentlint.runs.commands.windows.cmd import from_cmd
from agentlint.runs.commands.windows.powershell import from_powershell, looks_like_powershell

Dialect = Literal["posix", "powershell", "cmd", ""]  # empty where the log does not say

DIALECTS: dict[str, Dialect] = {"powershell": "powershell", "pwsh": "powershell", "cmd": "cmd"}
DIALECTS |= dict.fromkeys(("bash", "dash", "sh", "zsh"), "posix")
INTRODUCES_A_SCRIPT = {"powershell": ("-command", "-c"), "cmd": ("/c", "//c")}
WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def dialect_of(shell: str) -> Dialect:
    """The dialect of a shell, from its name or path."""
    return DIALECTS.get(shell.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe"), "")


def usual_dialect(folder: str) -> Dialect:
    """The dialect to assume in a folder, for an agent that runs PowerShell on Windows unless told otherwise."""
    return "powershell" if WINDOWS_PATH.match(folder) else ""


def as_posix(line: str, dialect: Dialect) -> str:
    if dialect == "powershell" or (not dialect and looks_like_powershell(line)):
        return from_powershell(line)
    return from_cmd(line) if dialect == "cmd" else line


def script_in(words: Sequence[str]) -> str | None:
    """What `bash -lc SCRIPT`, `pwsh -Command SCRIPT` or `cmd /c SCRIPT` runs, in POSIX syntax."""
    dialect = dialect_of(words[0]) if len(words) > 2 else ""
    if dialect == "posix":
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else None
    for at, word in enumerate(words[:-1] if dialect else ()):
        if word.lower() == "-file":
            break
        if word.lower() in INTRODUCES_A_SCRIPT[dialect]:
            return as_posix(" ".join(words[at + 1 :]), dialect)
    return None
