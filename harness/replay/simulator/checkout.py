"""Answers reads and searches from a commit's files in git's objects, by imitating the tools.

Nothing is checked out, no link is followed, and no program that a model names is started.
"""

import contextlib
import getopt
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from agentlint.base.git import LINK, git, git_fields, git_in, read_tree
from agentlint.harness.replay.simulator.change_tracking import ChangeTracker, leaves_unchanged
from agentlint.plugin.run import Action, Observation
from agentlint.runs.commands.effects import with_folders
from agentlint.runs.commands.shell import parse
from agentlint.runs.commands.tools import PATH_KEYS, first_of
from agentlint.runs.privacy.personal.deidentify import StandIns
from agentlint.runs.privacy.redact import REDACTED
from agentlint.runs.privacy.secrets.high_confidence import find_issued

MAX_FILE_BYTES = 2_000_000
KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
PLAIN_GREP = ("--no-color", "--no-textconv", "--no-column", "--no-recurse-submodules", "--no-line-number", "-I")
READ_TOOLS = frozenset({"read", "read_file", "view", "view_file", "open_file"})
DEFAULT_LINES = 2000
# The options of grep and rg that git grep shares.
SHARED_OPTIONS = {f"-{letter}": f"-{letter}" for letter in "nilwcvEFPABCm"}
SHARED_OPTIONS |= {"--line-number": "-n", "--ignore-case": "-i", "--fixed-strings": "-F"}


class CannotAnswer(Exception):
    """The commit does not show what the call would have seen."""


@dataclass(frozen=True)
class CommitTree:
    root: Path
    sha: str
    files: Mapping[str, int | None]  # their sizes; None for a link or a submodule

    def read(self, path: str) -> str:
        size = self.files.get(path)
        if size is None or size > MAX_FILE_BYTES:
            raise CannotAnswer
        shown = git(self.root, "cat-file", "blob", f"{self.sha}:{path}")
        if shown.returncode or b"\0" in shown.stdout:
            raise CannotAnswer
        return shown.stdout.decode(errors="replace")

    @cached_property
    def key_lines(self) -> set[str]:
        """The lines of the private keys that it holds. A search shows them with nothing to give them away."""
        lines: set[str] = set()
        for name in git_fields(self.root, "grep", *PLAIN_GREP, "-lzF", "PRIVATE KEY", self.sha):
            with contextlib.suppress(CannotAnswer):
                text = self.read(name.partition(":")[2])
                keys = (text[start:end] for start, end, kind in find_issued(text) if kind == "private key")
                lines.update(line for key in keys for line in KEY_LINE.findall(key))
        return lines


@lru_cache(maxsize=8)
def commit_at(root: Path, sha: str) -> CommitTree | None:
    """A commit's files, or None if this clone does not hold it."""
    if not re.fullmatch(r"[0-9a-f]{7,64}", sha) or git(root, "cat-file", "-e", f"{sha}^{{tree}}").returncode:
        return None
    entries = read_tree(git_in(root), sha, with_sizes=True)
    files = {path: None if entry.mode == LINK else entry.size for path, entry in entries.items()}
    return CommitTree(root, sha, files)


@dataclass(frozen=True)
class CommitView:
    """A commit as a conversation sees it. It answers only about paths that the conversation has not changed."""

    commit: CommitTree
    tracker: ChangeTracker
    guidance: Mapping[str, str] | None  # an arm's own guidance files, which stand in for the commit's
    stand_ins: StandIns

    def read(self, path: str, folder: str) -> str:
        inside = self._inside(path, folder)
        text = self.guidance[inside] if self.guidance and inside in self.guidance else self.commit.read(inside)
        return self.stand_ins.hide(text)  # whole, since a few lines out of a key look like nothing

    def is_file(self, path: str, folder: str) -> bool:
        return self._inside(path, folder) in self.commit.files

    def files_under(self, path: str, folder: str) -> list[str]:
        """The files in a folder, relative to it. One with nothing committed may still exist, so that is no answer."""
        prefix = (self._inside(path, folder) + "/").lstrip("/")
        if found := [file.removeprefix(prefix) for file in self.commit.files if file.startswith(prefix)]:
            return found
        raise CannotAnswer

    def grep(
        self, options: Sequence[str], patterns: Sequence[str], path: str, folder: str, globs: Sequence[str]
    ) -> str:
        """What `git grep` finds with `options`. Files are named from `path` as written, or bare if it is empty."""
        inside, is_file = self._inside(path, folder), self.is_file(path, folder)
        if any(re.search(r"\\[1-9]|\0", pattern) for pattern in patterns):  # a back-reference can take for ever
            raise CannotAnswer
        below = f"{inside}/".lstrip("/")
        wanted = [f":({'exclude,' if glob.startswith('!') else ''}glob){below}**/{glob.lstrip('!')}" for glob in globs]
        wanted += [f"{spec}/**" for spec in wanted if spec.startswith(":(exclude")]  # it may name a folder
        if is_file or all(glob.startswith("!") for glob in globs):
            wanted = [f":(literal){inside or '.'}", *([] if is_file else wanted)]
        if not is_file:
            self.files_under(path, folder)
        given = [word for pattern in patterns for word in ("-e", self.stand_ins.reveal(pattern))]
        grep = ("-c", "core.quotePath=false", "grep", *PLAIN_GREP, *options)
        if (found := git(self.commit.root, *grep, *given, self.commit.sha, "--", *wanted)).returncode > 1:
            raise CannotAnswer
        prefix, shown = (inside, path) if is_file else (below, path and path.rstrip("/") + "/")
        text = found.stdout.decode(errors="replace")
        text = re.sub(f"(?m)^{self.commit.sha}:{re.escape(prefix)}", lambda _: shown, text)
        return KEY_LINE.sub(lambda line: REDACTED if line[0] in self.commit.key_lines else line[0], text)

    def _inside(self, path: str, folder: str) -> str:
        places = self.tracker.places
        absolute = places.absolute(path or ".", folder)
        inside = places.relative(absolute)
        if inside is None or re.search(r"[*?`{\0]", path) or not leaves_unchanged(self.tracker.changes, [absolute]):
            raise CannotAnswer
        return self.stand_ins.reveal(inside)


def answer_from(checkout: CommitView, action: Action) -> Observation | None:
    folder = checkout.tracker.folder_of(action)
    with contextlib.suppress(CannotAnswer, getopt.GetoptError, ValueError, TypeError):
        if action.command is not None:
            return _Shell(checkout, folder).run(action.command)
        return Observation(_by_tool(checkout, action.tool.lower(), action.arguments, folder))
    return None


def _by_tool(checkout: CommitView, tool: str, arguments: dict[str, Any], folder: str) -> str:
    path = str(first_of(arguments, *PATH_KEYS, "dir_path", "directory") or "")
    if tool in READ_TOOLS:
        first, count = max(int(arguments.get("offset") or 1), 1), int(arguments.get("limit") or DEFAULT_LINES)
        lines = _lines(checkout.read(path, folder))[first - 1 : first - 1 + count]
        return _numbered(lines, first, "→") if tool == "read" else "".join(lines)
    if arguments.get("command") == "view" and checkout.is_file(path, folder):
        first, last = arguments.get("view_range") or (1, -1)
        lines = _lines(checkout.read(path, folder))[max(first, 1) - 1 : None if last == -1 else last]
        return f"Here's the result of running `cat -n` on {path}:\n{_numbered(lines, first)}"
    if arguments.get("command") == "view":
        found = (f"{path.rstrip('/')}/{entry}\n" for entry in _entries(checkout.files_under(path, folder), 2))
        return (
            f"Here's the files and directories up to 2 levels deep in {path}, excluding hidden items:\n{''.join(found)}"
        )
    if tool in ("ls", "list_dir", "list_directory", "list_files"):
        return "\n".join(_entries(checkout.files_under(path, folder), 1))
    if tool == "glob":
        base = checkout.tracker.places.absolute(path or ".", folder).rstrip("/")
        wanted = GitIgnoreSpec.from_lines(_unbraced(str(arguments.get("pattern")).removeprefix(base)))
        files = [f"{base}/{file}" for file in checkout.files_under(path, folder) if wanted.match_file(file)]
        return "\n".join(files) or "No files found"
    if tool in ("grep", "search_file_content", "grep_search") and not arguments.get("multiline"):
        return _search(checkout, tool, arguments, path, folder) or "No matches found"
    raise CannotAnswer


def _search(checkout: CommitView, tool: str, arguments: dict[str, Any], path: str, folder: str) -> str:
    mode = arguments.get("output_mode") or ("files_with_matches" if tool == "grep" else "content")
    options = ["-P", {"content": "-n", "count": "-c"}.get(mode, "-l"), *(["-i"] if arguments.get("-i") else [])]
    options += [f"{name}{int(arguments[name])}" for name in ("-A", "-B", "-C") if arguments.get(name)]
    glob = first_of(arguments, "glob", "include") or (arguments.get("type") and f"*.{arguments['type']}*")
    found = checkout.grep(options, [str(arguments.get("pattern"))], path, folder, _unbraced(glob) if glob else [])
    return "".join(_lines(found)[: int(arguments.get("head_limit") or 0) or None]).rstrip("\n")


class _Shell:
    """An imitation of the shell commands that only read, such as `cat`, `grep` and `ls`."""

    def __init__(self, checkout: CommitView, folder: str) -> None:
        self._checkout, self._folder = checkout, folder
        self._piped: str | None = None
        self._status = 0

    def run(self, line: str) -> Observation:
        if re.search(r"\$[\w({]|`|<<| < |(?<!2)>[ /]", line) or not parse(line):
            raise CannotAnswer
        programs: dict[str, Callable[[str, list[str]], str]] = {
            **dict.fromkeys(("cat", "nl"), self._cat),
            **dict.fromkeys(("head", "tail"), self._ends),
            **dict.fromkeys(("grep", "egrep", "rg"), self._grep),
            "sed": self._sed,
            "wc": self._wc,
            "ls": self._ls,
            "find": self._find,
            "cd": lambda *_: "",
        }
        shown = []
        for command, folder in with_folders(line, self._folder, self._checkout.tracker.places.absolute):
            program, *words = command.words
            if program not in programs or command.conditional or set(command.writes) - {"/dev/null"}:
                raise CannotAnswer
            if program == "cd" and len(words) != 1:
                raise CannotAnswer
            self._folder, self._status = folder, 0
            output = programs[program](program, words)
            self._piped = output if command.then == "|" else None
            shown += [] if command.then == "|" else [output]
            if command.then == ("&&" if self._status else "||"):
                break
        return Observation("".join(shown), self._status, bool(self._status))

    def _text(self, operands: Sequence[str]) -> str:
        if len(operands) == 1:
            return self._checkout.read(operands[0], self._folder)
        if operands or self._piped is None:
            raise CannotAnswer
        return self._piped

    def _cat(self, program: str, words: list[str]) -> str:
        options, operands = getopt.gnu_getopt(words, "n" if program == "cat" else "b:")
        if program == "nl" and options != [("-b", "a")]:
            raise CannotAnswer
        text = "".join(self._text([path]) for path in operands) if operands else self._text([])
        return _numbered(_lines(text)) if options else text

    def _ends(self, program: str, words: list[str]) -> str:
        options, operands = getopt.gnu_getopt([re.sub(r"^-(?=\d)", "-n", word) for word in words], "n:")
        count, lines = dict(options).get("-n", "10"), _lines(self._text(operands))
        if program == "head":
            return "".join(lines[: int(count)])
        return "".join(lines[max(0, int(count) - 1 if count.startswith("+") else len(lines) - int(count)) :])

    def _sed(self, _: str, words: list[str]) -> str:
        options, (script, *operands) = getopt.gnu_getopt(words, "n")
        if not options or not (span := re.fullmatch(r"([1-9]\d*)(?:,(\d+|\$))?p", script)):
            raise CannotAnswer
        last = span[2] or span[1]
        return "".join(_lines(self._text(operands))[int(span[1]) - 1 : None if last == "$" else int(last)])

    def _wc(self, _: str, words: list[str]) -> str:
        options, operands = getopt.gnu_getopt(words, "l")
        if not options:
            raise CannotAnswer
        return " ".join([str(self._text(operands).count("\n")), *operands]) + "\n"

    def _ls(self, _: str, words: list[str]) -> str:
        (path,) = getopt.gnu_getopt(words, "1")[1] or ["."]
        is_file = self._checkout.is_file(path, self._folder)
        return _listed([path] if is_file else _entries(self._checkout.files_under(path, self._folder), 1))

    def _find(self, _: str, words: list[str]) -> str:
        path, *tests = words
        given = dict(zip(tests[::2], tests[1::2], strict=True))
        if 2 * len(given) < len(tests) or given.keys() - {"-name", "-type", "-maxdepth"}:
            raise CannotAnswer
        files = set(self._checkout.files_under(path, self._folder))
        entries = _entries(list(files), int(given.get("-maxdepth", 99)), hidden=True)
        return _listed(
            f"{path.rstrip('/')}/{entry}"
            for entry in entries
            if fnmatch(entry.rpartition("/")[2], given.get("-name", "*"))
            and given.get("-type") in (None, "f" if entry in files else "d")
        )

    def _grep(self, program: str, words: list[str]) -> str:
        short = "nilwcvFPHA:B:C:m:e:" + ("g:" if program == "rg" else "rREIs")
        long = ["line-number", "ignore-case", "fixed-strings", "include=", "glob=", "files", "hidden", "no-heading"]
        options, operands = getopt.gnu_getopt(words, short, long)
        names = {name for name, _ in options}
        globs = [one for name, glob in options if name in ("-g", "--glob", "--include") for one in _unbraced(glob)]
        if "--files" in names and not globs and "--hidden" not in names:
            return "".join(map(self._visible_files, operands or [""]))
        if program == "rg" and "--hidden" not in names:
            globs.append("!.*")
        patterns = [value for name, value in options if name == "-e"]
        if "--files" in names or not (patterns or operands):
            raise CannotAnswer
        patterns = patterns or [operands.pop(0)]
        if not operands and self._piped is not None:
            found = _filtered(self._piped, patterns, names, program)
        else:
            shared = [SHARED_OPTIONS[name] + value for name, value in options if name in SHARED_OPTIONS]
            is_one_file = len(operands) == 1 and self._checkout.is_file(operands[0], self._folder)
            given = [{"grep": "-G", "egrep": "-E", "rg": "-P"}[program], *shared]
            given += ["-h"] if is_one_file and not names & {"-H", "-l"} else []
            found = "".join(
                self._checkout.grep(given, patterns, path, self._folder, globs) for path in operands or [""]
            )
        self._status = int(not found)
        return found

    def _visible_files(self, path: str) -> str:
        prefix = path and path.rstrip("/") + "/"
        files = self._checkout.files_under(path, self._folder)
        return _listed(prefix + file for file in files if "/." not in f"/{file}")


def _filtered(text: str, patterns: list[str], options: set[str], program: str) -> str:
    """Only for plain words: a model's pattern could keep Python's matcher busy for ever."""
    bar = "|" if program != "grep" or "-E" in options else "\\|"
    words = [word for pattern in patterns for word in pattern.split(bar)]
    if options - {"-i", "-v", "-n", "-E", "-e"} or not all(re.fullmatch(r"[\w ./:=,'\"-]+", word) for word in words):
        raise CannotAnswer
    wanted = re.compile("|".join(words), re.I if "-i" in options else 0)
    kept = (pair for pair in enumerate(_lines(text), 1) if bool(wanted.search(pair[1])) != ("-v" in options))
    return "".join(f"{number}:{line}" if "-n" in options else line for number, line in kept)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _numbered(lines: Sequence[str], first: int = 1, gap: str = "\t") -> str:
    return "".join(f"{number:6}{gap}{line}" for number, line in enumerate(lines, first))


def _listed(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _entries(files: Sequence[str], depth: int, *, hidden: bool = False) -> list[str]:
    """Files and folders, down to `depth`."""
    paths = (file.split("/")[:depth] for file in files)
    found = {"/".join(parts[: end + 1]) for parts in paths for end in range(len(parts))}
    return sorted(entry for entry in found if hidden or "/." not in f"/{entry}")


def _unbraced(glob: str) -> list[str]:
    choices = re.fullmatch(r"([^{]*)\{([^{}]*)\}([^{]*)", glob)
    return [choices[1] + choice + choices[3] for choice in choices[2].split(",")] if choices else [glob]
