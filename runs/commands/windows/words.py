"""A Windows command as a POSIX shell would have it: its program or cmdlet, its paths and its quotes."""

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


ALIASES = {
    "cd": "set-location sl cd chdir",
    "pushd": "push-location pushd",
    "popd": "pop-location popd",
    "pwd": "get-location gl",
    "cat": "get-content gc cat type",
    "ls": "get-childitem gci dir ls get-item gi",
    "rm": "remove-item ri rm del erase rd rmdir",
    "cp": "copy-item cpi copy cp",
    "mv": "move-item mi move mv rename-item ren",
    "touch": "new-item ni",
    "mkdir -p": "mkdir md",
    "tee": "tee-object tee set-content out-file",
    "tee -a": "add-content",
    "test -e": "test-path",
    "realpath": "resolve-path",
    "which": "get-command gcm where.exe",
    "grep": "select-string sls where-object where ?",
    "head": "select-object select",
    "sort": "sort-object sort",
    "wc": "measure-object measure",
    "column": "format-table ft format-list fl",
    "jq": "convertfrom-json convertto-json",
    "echo": "write-host write-output write-error write-warning write echo",
    "sleep": "start-sleep sleep",
    "true": "chcp clear-host cls set-executionpolicy set-strictmode",
    "date": "get-date",
    "ps": "get-process gps",
    "kill": "stop-process",
    "curl": "invoke-webrequest iwr invoke-restmethod irm",
}
POSIX_OF = {alias: command for command, aliases in ALIASES.items() for alias in aliases.split()}
ONLY_LOOKS = re.compile(r"(?:Get|Test|Format|Measure|Compare|Group|Split|Join|ConvertTo|ConvertFrom)-[A-Z]\w+")
TAKES_TEXT = frozenset({"echo", "grep", "curl", "head", "sort", "column"})
# The values of these are operands, in this order.
OPERANDS = ("pattern", "path", "literalpath", "filepath", "name", "destination", "newname", "uri", "seconds", "object")
SWITCHES = frozenset(
    "allmatches append casesensitive descending directory file force nonewline notmatch passthru quiet r raw recurse "
    "rf simplematch unique usebasicparsing whatif".split()
)


def cmdlet_line(name: str, arguments: list[Word]) -> str | None:
    """The POSIX line for a cmdlet or one of its aliases. None if we do not know it."""
    command = POSIX_OF.get(name.lower())
    if command is None:
        return "true" if ONLY_LOOKS.fullmatch(name) else None
    named, positional = _parameters(arguments)
    operands = [named[key] for key in OPERANDS if key in named]
    operands = positional + operands if named.keys() & {"destination", "newname"} else operands + positional
    if "path" in named and command == "grep" and "pattern" not in named:
        operands.reverse()
    if "whatif" in named:
        command = "echo"
    elif command == "rm" and operands and operands[0].text.lower().startswith("env:"):
        command, operands = "unset", [Word(operands[0].text[4:].lstrip("\\"))]
    elif command == "rm":
        flags = "r" if named.keys() & {"recurse", "r", "rf"} else ""
        flags += "f" if named.keys() & {"force", "rf"} else ""
        command = f"rm -{flags}" if flags else "rm"
    elif command == "touch" and any(word.text.lower() == "directory" for word in arguments):
        command = "mkdir -p"
    elif command.startswith("tee"):
        operands = operands[:1]
    elif command in ("cat", "head"):
        operands = operands if command == "cat" else []
        if count := named.get("last") or named.get("tail"):
            command = f"tail -n {count.quoted()}"
        elif count := named.get("first") or named.get("head") or named.get("totalcount"):
            command = f"head -n {count.quoted()}"
    operands = operands if command in TAKES_TEXT else list(map(as_path, operands))
    return " ".join([command, *(word.quoted() for word in operands)])


def _parameters(arguments: list[Word]) -> tuple[dict[str, Word], list[Word]]:
    named, positional = {}, []
    words = iter(arguments)
    for word in words:
        name, colon, value = word.text[1:].partition(":")
        if not (word.text.startswith("-") and name.isalpha()):
            positional.append(word)
        elif colon or name.lower() in SWITCHES:
            named[name.lower()] = word._replace(text=value)
        else:
            named[name.lower()] = next(words, Word(""))
    return named, positional
