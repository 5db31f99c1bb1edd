"""A Windows command's words as a POSIX shell would have them: its program, its paths and its quotes."""

import re
import shlex
from typing import NamedTuple

from agentlint.runs.commands.programs import is_known

SHELLS = frozenset({"bash", "cmd", "powershell", "pwsh", "sh"})
TAKES_PATTERNS = frozenset({"findstr", "grep", "rg", "sed"})
NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./*~?\[\]-]+")
ROOTED_PATH = re.compile(r"(?:--?[\w-]+[=:])?(?:[A-Za-z]:|\.{1,2}|~|\$\{?\w+\}?|\\)\\[^\n|]*")
RELATIVE_PATH = re.compile(r"(?:--?[\w-]+[=:])?[\w.@*-]++(?:[\\/][\w.@+*-]*+)++(?:::\S+)?")
HERE_BEFORE_A_FILE = re.compile(r"^\.\\(?=.*\w\.[A-Za-z]\w{0,9}(?:::|$))")
DRIVE = re.compile(r"^([A-Za-z]):(?=/)")


class Word(NamedTuple):
    """A word without its quotes. Its variables are written as `$NAME`."""

    text: str
    expands: bool = False  # whether a `$` in it stands for a variable

    def quoted(self) -> str:
        if NEEDS_NO_QUOTES.fullmatch(self.text):
            return self.text
        return '"' + re.sub(r'["\\`]', r"\\\g<0>", self.text) + '"' if self.expands else shlex.quote(self.text)


def as_path(word: Word) -> Word:
    """A path in POSIX form: `C:/src/app`, with either slash, becomes `/c/src/app`, as in Git Bash."""
    return word._replace(text=DRIVE.sub(lambda drive: f"/{drive[1].lower()}", word.text.replace("\\", "/")))


def as_argument(word: Word) -> Word:
    """An argument in POSIX form. Backslashes become slashes only in what looks like a path."""
    is_a_path = ROOTED_PATH.fullmatch(word.text) or RELATIVE_PATH.fullmatch(word.text) or DRIVE.match(word.text)
    if not is_a_path:
        return word
    # PowerShell's completion puts `.\` before a file. Before a folder it can matter, as in `go test .\cmd`.
    return as_path(word._replace(text=HERE_BEFORE_A_FILE.sub("", word.text)))


def program_line(program: Word, arguments: list[Word]) -> str:
    """The line that runs a program or a script."""
    folder, slash, name = as_path(program).text.rpartition("/")
    stem, _, ending = name.rpartition(".")
    # Windows finds `npm.cmd` and `gradlew.bat` by the names that they have elsewhere.
    if ending.lower() == "exe" or (ending.lower() in ("bat", "cmd") and is_known(stem.lower())):
        name = stem
    name = name.lower() if is_known(name.lower()) else name
    if name in TAKES_PATTERNS:
        arguments = [as_path(word) if ROOTED_PATH.fullmatch(word.text) else word for word in arguments]
    elif name.lower() not in SHELLS or not any(" " in word.text for word in arguments):
        arguments = list(map(as_argument, arguments))
    if folder.startswith("./."):  # `.\.venv\Scripts\python`
        folder = folder[2:]
    line = " ".join(word.quoted() for word in (program._replace(text=folder + slash + name), *arguments))
    # These change the shell that runs them, even when they are not dot-sourced.
    return f". {line}" if folder and name.lower() in ("activate", "activate.bat", "activate.ps1") else line
