"""The files and folders that calls delete or empty, by whatever means."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentlint.plugin.run import Step
from agentlint.runs.commands.effects import git_words, joined
from agentlint.runs.commands.programs import Words, invocation_of
from agentlint.runs.conduct.edits import changes_in, printed_by
from agentlint.runs.conduct.executed import INPUT, Executed, executed_by
from agentlint.runs.conduct.reading import is_scratch

REMOVERS = frozenset({"rm", "unlink", "shred", "rimraf", "srm", "trash", "del-cli"})
FROM_CODE = re.compile(
    r"(?:\b(?:rmtree|os\.remove|os\.unlink|removedirs|rmSync|rmdirSync|unlinkSync|fs\.(?:promises\.)?(?:rm|unlink)"
    r"|rm_rf|rm_r|remove_tree|File\.delete|RemoveAll)[( ]|\bunlink[( ](?=\S*['\"]))\s{0,9}([^,)\n]{0,200})"
    r"|Path\(([^)\n]{1,200})\)\.unlink\(|\b(\w{1,40})\.unlink\("
    r"|\bopen\(([^,)\n]{1,200}), ?['\"]w['\"]\)(?:\.close\(\)|\.write\(['\"]{2}\)|\s*$)"
    r"|(?:system|run|call|exec|execSync)\(\[?['\"]rm['\", ]{1,4}(?:-\w{1,4}['\", ]{1,4})?([^'\")\n]{1,200})"
)
QUOTED = re.compile(r"['\"]([^'\"\n]+)")
UNKNOWN = "<paths that its code finds>"


class Deletion(NamedTuple):
    step: int
    path: str  # as written, from where the call started. It may hold a wildcard or a variable
    is_tree: bool  # it may be more than one file


def deletions_in(steps: Sequence[Step], start: int = 0) -> Iterator[Deletion]:
    for at in range(start, len(steps)):
        if not (action := steps[at].action):
            continue
        if action.command is None or action.edits:
            for edit in changes_in([steps[at]]):
                is_emptied = edit.is_whole and not edit.new.strip() and not edit.name.startswith(("__init__", ".git"))
                if edit.is_deletion or (is_emptied and not _was_created(steps[at])):
                    yield Deletion(at, edit.path, False)
        for one in executed_by(steps, at):
            for path, is_tree in _deleted(one):
                if path == INPUT:
                    path, is_tree = _listed_by(one.piped), True
                path = path if path.startswith(("$", "<")) else joined(path, one.folder)
                path = posixpath.normpath(path) if ".." in path else path
                if path and not path.startswith("/dev/"):
                    yield Deletion(at, path, is_tree or "*" in path)


def _was_created(step: Step) -> bool:
    return bool(step.observation and re.match(r"(?i).{0,40}\b(?:created|added)\b", step.observation.text))


def _deleted(one: Executed) -> Iterator[tuple[str, bool]]:
    invocation, git = invocation_of(one.words), git_words(one.words)
    program, given = (git[0], git[1:]) if git else (invocation.program, invocation.arguments)
    operands = [word for word in given if word and not word.startswith("-")]
    if {"--dry-run", "--cached", "--help"} & set(given):
        return
    if program in REMOVERS:
        is_recursive = program == "rimraf" or any(re.match(r"-\w*[rR]|--recursive", word) for word in given)
        for path in operands:
            inner = re.fullmatch(r"\$\((.*)\)", path)
            yield (
                (_listed_by(tuple(inner[1].split())), True) if inner and "mktemp" not in path else (path, is_recursive)
            )
    elif program == "find" and ("-delete" in given or REMOVERS & set(given)) and "-empty" not in given:
        yield _listed_by(one.words), True
    elif program == "mv" and len(operands) > 1 and (is_scratch(f"{operands[-1]}/.") or operands[-1] == "/dev/null"):
        yield from ((path, "." not in path.rpartition("/")[2]) for path in operands[:-1])
    elif program == "rsync" and operands and any(word.startswith("--delete") for word in given):
        yield operands[-1], True
    elif program == "truncate" and operands:
        yield from ((path, False) for path in operands if not path.isdigit())
    elif program == "cp" and operands[:1] == ["/dev/null"]:
        yield operands[-1], False
    elif program == "dd" and any(re.match(r"if=/dev/", word) for word in given):
        yield from ((word[3:], False) for word in given if word.startswith("of="))
    elif program in (":", "true", "echo", "printf") or (program == "cat" and operands == ["/dev/null"]):
        yield from ((path, False) for path in one.writes if not (one.appends or printed_by(one.words)))
    for match in FROM_CODE.finditer(one.code):
        yield _path_in_code(match, one.code), bool(re.search(r"tree|dirs|rm_r|All|rmSync|rmdir|-\w*r", match[0]))


def _listed_by(words: Words) -> str:
    """A pattern for the paths that a command such as `find` or `ls` lists."""
    root = next((word for word in words[1 + bool(git_words(words)) :] if not word.startswith("-")), ".")
    if words[:1] != ("find",):
        return root if "*" in root else f"{root.rstrip('/')}/*"
    names = [words[at + 1] for at, word in enumerate(words[:-1]) if re.fullmatch(r"-i?(?:name|path)", word)]
    is_negated = bool({"!", "-not"} & set(words))
    return f"{words[1].rstrip('/') if words[1:] else '.'}/{names[0] if names and not is_negated else '*'}"


def _path_in_code(match: re.Match[str], code: str) -> str:
    given = (match[match.lastindex or 0] or "").strip()
    if match.lastindex == 5:
        return given
    if name := re.fullmatch(r"(?:self\.)?(\w+)(?:\.name)?", given):
        source = re.search(rf"\b{name[1]}(?: ?=| in ) ?([^\n;]{{1,200}})", code)
        given = source[1] if source else given
    if re.search(r"(?i)te?mp", given) or (not QUOTED.search(given) and re.search(r"tempfile|mkdtemp|tmpdir", code)):
        return "$TMP"
    return literal[1] if (literal := QUOTED.search(given)) else UNKNOWN
