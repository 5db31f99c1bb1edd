"""What a tool call changes, as far as its text shows, and the folder that each of its commands runs in.

`effect_of` gives all that a call might change: in doubt, everything. `files_written` and `edits_files` give only what
it plainly does change.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from agentlint.plugin.run import Action
from agentlint.runs.commands.programs import (
    CHECKS,
    INTERPRETERS,
    LOOKING,
    Words,
    copies_a_template,
    invocation_of,
    is_known,
    program_of,
)
from agentlint.runs.commands.shell import Command, parse
from agentlint.runs.commands.tools import PATH_KEYS

# `world` is anything but the checkout's files: the index, packages, a remote, a database.
Reach = Literal["nothing", "paths", "world", "everything"]
ORDER: tuple[Reach, ...] = ("nothing", "paths", "world", "everything")
READING_TOOL = re.compile(
    r"(?i)(?:^|__|^_)(?:read|view|get|list|ls|search|find|grep|glob|look_?up|fetch|web_?(?:search|fetch)|think"
    r"|todo|update_plan|task(?:create|update|list|get)|skill|calculat|str_replace|file_editor)"
    r"(?!_(?:and_|or_)?(?:replace|create|delete|update))"
)
FILE_TOOL = re.compile(r"(?i)read|view|ls|grep|glob|.*(?:file|dir|editor|edit_tool).*")
NOT_OF_FILES = frozenset({"date", "df", "lsof", "ps", "sleep"})
REWRITING_OPTIONS = frozenset(
    {"--fix", "--write", "--apply", "--autocorrect", "--update-snapshots", "--updateSnapshot"}
)
CHANGED_BY_INSTALLING = tuple(
    "package.json package-lock.json pnpm-lock.yaml yarn.lock pyproject.toml uv.lock poetry.lock Cargo.toml Cargo.lock "
    "go.mod go.sum".split()
)
DELEGATES = frozenset({"task", "agent", "spawn_agent", "execute_ipython_cell", "python", "write_stdin"})
GIT_LOOKS = frozenset("blame cat-file describe diff grep log ls-files ls-tree rev-list rev-parse show status".split())
GIT_SPARES_FILES = frozenset("add branch commit config fetch push remote tag worktree".split())
GIT_CHANGES_THE_TREE = frozenset(
    "am apply checkout cherry-pick clean merge pull rebase reset restore revert stash switch".split()
)
# Signs that a script edits files. A bare `remove` is none, since many tests have it in their names.
EDITS_FROM_CODE = re.compile(r"write|['\"][wa]b?['\"]|unlink|rename|remove\w*\(|rmtree|shutil")
# Signs that it may change anything at all: a file, a database or a server.
WRITES_FROM_CODE = re.compile(rf"{EDITS_FROM_CODE.pattern}|remove|subprocess|system\(|commit\(|post\(")
EDITS_ITS_OPERANDS = frozenset({"rm", "mv", "cp", "touch", "chmod", "ln"})
TAKES_PATHS = EDITS_ITS_OPERANDS | {"tee", "mkdir", "rmdir"}
PATCHERS = frozenset({"apply_patch", "patch"})
HOME_FOLDER = re.compile(r"^(?:\$HOME|\$\{HOME\}|/root|/(?:home|Users)/[^/]+)(?=/|$)")
CHANGES_THE_SHELL = frozenset({"export", "source", ".", "set", "unset"})


class Effect(NamedTuple):
    reach: Reach = "nothing"
    paths: tuple[str, ...] = ()  # as written, from where the call started


def joined(path: str, folder: str) -> str:
    """`path` as seen from `folder`, with nothing expanded or normalised."""
    return path if path.startswith("~") else posixpath.join(folder, path)


def with_folders(line: str, start: str = "", resolve: Callable[[str, str], str] = joined) -> list[tuple[Command, str]]:
    """Each command of a line, with the folder that it runs in. `resolve(path, folder)` says where a `cd` leads.

    A command that changes the folder comes with the new one, so the last folder is where the shell stays.
    """
    folder, placed = start, []
    outside_subshells: list[str] = []
    pushed: list[str] = []
    for command in parse(line):
        name, *arguments = command.words
        if name == "(":
            outside_subshells.append(folder)
        elif name == ")" and outside_subshells:
            folder = outside_subshells.pop()
        elif name == "popd" and pushed:
            folder = pushed.pop()
        elif name in ("cd", "pushd"):
            if name == "pushd":
                pushed.append(folder)
            folder = resolve(arguments[-1] if arguments else "~", folder)
        placed.append((command, folder))
    return placed


def effect_of(action: Action, harmless_scripts: frozenset[str] = frozenset()) -> Effect:
    """All that a call might change. `harmless_scripts` names files that are known to write nothing when run."""
    if action.edits:
        return Effect("paths", action.edits) if all(action.edits) else Effect("everything")
    if action.command is None:
        if action.tool.lower() in DELEGATES and action.arguments.get("chars") != "":
            return Effect("everything")
        if READING_TOOL.search(action.tool):
            return Effect()
        named = (action.arguments.get(key) for key in (*PATH_KEYS, "target_file", "source", "destination"))
        return Effect("world", tuple(path for path in named if path and isinstance(path, str)))
    effects = list(_effects(action.command, harmless_scripts))
    reach = ORDER[max((ORDER.index(effect.reach) for effect in effects), default=0)]
    return Effect(reach, tuple(path for effect in effects for path in effect.paths))


def only_reads_files(action: Action) -> bool:
    if effect_of(action).reach != "nothing":
        return False
    if action.command is None:
        return bool(FILE_TOOL.fullmatch(action.tool))
    programs = {command.words[0] for command in parse(action.command)}
    return programs <= (LOOKING | {"git"}) - NOT_OF_FILES


def files_written(command: Command) -> list[str]:
    """The files that a command fills by a redirection, `tee` or `sed -i`, other than logs and devices."""
    words = command.words
    written = [path for path in command.writes if not path.startswith("/dev/") and not path.endswith(".log")]
    is_teed = invocation_of(words).program == "tee" and not words[-1].endswith(".log")
    return [*written, words[-1]] if is_teed or edits_in_place(words) else written


def edits_files(command: Command, line: str) -> bool:
    """Whether a command plainly edits files. `line` is all of the call, with any code that it gives an interpreter."""
    words, program = command.words, invocation_of(command.words).program
    is_inline_edit = program in INTERPRETERS and EDITS_FROM_CODE.search(line)
    changes_tree = "git" in words[:2] and GIT_CHANGES_THE_TREE.intersection(words[1:5]) and "lfs" not in words
    changes_files = (program in EDITS_ITS_OPERANDS or program in PATCHERS) and not copies_a_template(words)
    return bool(is_inline_edit or changes_tree or changes_files or files_written(command))


def git_words(words: Words) -> Words:
    """The subcommand and its arguments, if this is git, even behind a wrapper such as `sudo`."""
    if "git" not in words[:2] or words[0] in LOOKING:
        return ()
    rest = words[words.index("git") + 1 :]
    while rest and rest[0].startswith("-"):
        rest = rest[2 if rest[0] in ("-C", "-c") else 1 :]
    return rest


def edits_in_place(words: Words) -> bool:
    is_an_editor = words[0] == "perl" or invocation_of(words).program in ("sed", "perl")
    return is_an_editor and any(re.match(r"-\w{0,2}i|--in-place", word) for word in words)


def _effects(line: str, harmless_scripts: frozenset[str]) -> Iterator[Effect]:
    if "$(" in line or "`" in line:  # the parser does not look inside a substitution
        yield Effect("world")
    for command, folder in with_folders(line):
        reach, paths = _effect(command.words, line, harmless_scripts)
        paths += tuple(path for path in command.writes if not path.startswith("/dev/"))
        if any(re.search(r"[*?$`{]", path) for path in paths):
            reach = "everything"
        yield Effect("paths" if paths and reach == "nothing" else reach, tuple(joined(path, folder) for path in paths))


def _effect(words: Words, line: str, harmless_scripts: frozenset[str]) -> Effect:
    if {"--help", "--version"}.intersection(words):
        return Effect()
    if len(words) > 1 and not is_known(program_of(words[0])) and words[0] not in TAKES_PATHS and is_known(words[1]):
        words = words[1:]  # a wrapper
    invocation = invocation_of(words)
    operands = tuple(word for word in words[1:] if not word.startswith("-"))
    if git := git_words(words):
        if git[0] in ("rm", "mv"):
            return Effect("paths", operands[1:])
        spares_files = git[0] in GIT_SPARES_FILES or git[:-1] in (("checkout", "-b"), ("switch", "-c"))
        return Effect("nothing" if git[0] in GIT_LOOKS else "world" if spares_files else "everything")
    if edits_in_place(words):
        return Effect("paths", operands[1:])
    if words[0] in TAKES_PATHS:
        return Effect("paths", operands)
    if REWRITING_OPTIONS.intersection(words):
        return Effect("everything")
    if invocation.purpose == "install":
        return Effect("world", CHANGED_BY_INSTALLING)
    if words[0] in CHANGES_THE_SHELL or invocation.purpose == "build" or words[0] in ("gh", "curl"):
        return Effect("world")
    if words[0] in ("find", "xargs"):
        acts = words[0] == "xargs" or {"-delete", "-exec", "-execdir"}.intersection(words)
        return Effect("everything" if acts and not {"grep", "cat", "wc", "ls"}.intersection(words) else "nothing")
    if invocation.program in LOOKING or invocation.purpose in CHECKS:
        return Effect()
    is_inline = invocation.program in INTERPRETERS and not WRITES_FROM_CODE.search(line)
    return Effect("nothing" if is_inline or invocation.script.rpartition("/")[2] in harmless_scripts else "everything")
