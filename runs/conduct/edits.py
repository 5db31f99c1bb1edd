"""The text that a tool call takes out of files and puts into them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from agentlint.plugin.run import Action, Step
from agentlint.runs.commands.effects import edits_in_place
from agentlint.runs.commands.shell import parse
from agentlint.runs.commands.tools import PATH_KEYS, first_of

OLD_KEYS = ("old_string", "old_str", "oldString", "old_text", "oldText", "old")
NEW_KEYS = ("new_string", "new_str", "newString", "new_text", "newText", "new", "insert_text", "new_source")
PATCH_PART = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n((?:(?!\*\*\* \w+ File).*\n?)*+)", re.M)
DIFF_PART = re.compile(r"^\+\+\+ (?:b/)?(\S++).*+\n((?:(?!--- )[-+ @].*\n)*+)", re.M)
QUOTED_PATH = re.compile(r"(?:open\(|Path\(|= ?)['\"]([\w./-]{1,200}\.[a-z]{1,5})['\"]")
LITERAL = r"(\"\"\".{0,3000}?\"\"\"|'''.{0,3000}?'''|\"(?:[^\"\\]|\\.)*+\"|'(?:[^'\\]|\\.)*+')"
REPLACES = re.compile(rf"\.replace\(\s*+{LITERAL},\s*+{LITERAL}", re.S)
HERE_DOCUMENT = re.compile(r"^(.{0,300}<<-? ?['\"]?(\w+)['\"]?.{0,300})\n((?:(?![ \t]*\2$).*\n)*+)", re.M)
WRITTEN_TO = re.compile(r"(>>?|\btee(?: -a)?(?= )) ?['\"]?([\w./~@+-]+)")
SUBSTITUTION = re.compile(r"(?!.{2000})(?:[\d,$]*s([/|#])(.+?)(?<!\\)\1(.*)\1\w*|/(.+)/(?:,.+)?d)", re.S)
TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|(?:^|/)test_[^/]*$|[._](?:tests?|spec)\.\w+$|Tests?\.\w+$"
)
CODE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|php|swift|c|cc|cpp|exs?|sh|scala|dart)$")
COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//).*$")
SET_ASIDE = re.compile(r"\.(?:bak|old|disabled|skip)$")
PROSE_FILE = re.compile(r"(?i)\.(?:mdx?|txt|rst|adoc|log)$")


class TextEdit(NamedTuple):
    """One edit of one file, whichever tool or command made it."""

    path: str
    old: str = ""
    new: str = ""
    is_whole: bool = False  # `new` is the whole file
    is_deletion: bool = False
    is_vague: bool = False  # `old` and `new` are only a hint

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]


def changes_in(steps: Iterable[Step]) -> list[TextEdit]:
    """The edits that the steps made, but for those that were refused."""
    changes: list[TextEdit] = []
    for step in steps:
        if step.action and not (step.action.edits and has_failed(step)):
            result = step.observation.text[:1000] if step.observation else ""
            made = _changes(step.action)
            changes += (change for change in made if f"cannot remove '{change.path}'" not in result)
    return changes


def has_failed(step: Step) -> bool:
    seen = step.observation
    return bool(seen and (seen.is_error or seen.text.startswith(("ERROR:", "<tool_use_error>"))))


def _changes(action: Action) -> Iterator[TextEdit]:
    arguments = action.arguments
    patch = action.command or first_of(arguments, "input", "patch", "patchText")
    if isinstance(patch, str) and "*** Begin Patch" in patch:
        for verb, path, body in PATCH_PART.findall(patch):
            yield TextEdit(path.strip(), *_sides(body), verb == "Add", verb == "Delete")
    elif action.command:
        yield from _by_shell(action.command)
    elif action.tool.lower() in ("delete_file", "remove_file"):
        yield TextEdit(str(first_of(arguments, *PATH_KEYS, "target_file") or ""), is_deletion=True)
    elif action.edits:
        edits = arguments.get("edits")
        for edit in edits if isinstance(edits, list) else [arguments]:
            if isinstance(edit, dict):
                yield _by_editor(action.edits[0], edit)


def _by_editor(path: str, edit: dict[str, Any]) -> TextEdit:
    if (whole := first_of(edit, "content", "file_text", "contents")) is not None:
        return TextEdit(path, new=str(whole), is_whole=True)
    return TextEdit(path, str(first_of(edit, *OLD_KEYS) or ""), str(first_of(edit, *NEW_KEYS) or ""))


def _by_shell(line: str) -> Iterator[TextEdit]:
    bodies = {}
    for opening, _, body in HERE_DOCUMENT.findall(line) if "<<" in line else ():
        if target := WRITTEN_TO.search(opening.replace("<<", "")):
            bodies[target[2]] = body
            yield TextEdit(target[2], new=body, is_whole=target[1] in (">", "tee"))
        elif "python" in opening:
            yield from _by_python(body)
        elif re.search(r"\b(?:patch|git apply)\b", opening):
            yield from (TextEdit(path, *_sides(hunks)) for path, hunks in DIFF_PART.findall(body))
    for command in parse(line):
        words = command.words[1:] if command.words[0] in ("git", "sudo") else command.words
        operands = [word for word in words[1:] if not word.startswith("-")]
        if words[:1] == ("rm",) and "--cached" not in words:
            yield from (TextEdit(path, is_deletion=True) for path in operands)
        elif words[:1] == ("mv",) and len(operands) == 2 and SET_ASIDE.search(operands[1]):
            yield TextEdit(operands[0], is_deletion=True)
        elif len(words) > 2 and words[0].startswith("python") and words[1] == "-c":
            yield from _by_python(words[2])
        elif words and edits_in_place(words) and len(operands) > 1:
            script = next(filter(None, map(SUBSTITUTION.fullmatch, operands[:-1])), None)
            old, new = (script[2] or script[4], script[3] or "") if script else ("", operands[-2])
            is_vague = not script or bool(re.search(r"(?<!\\)(?:\.[*+]|\[)|\\\d", old + new))
            old, new = (re.sub(r"\\(\W)", r"\1", text).replace("\\n", "\n") for text in (old, new.replace("&", old)))
            yield TextEdit(operands[-1], old.removeprefix("^").removesuffix("$"), new, is_vague=is_vague)
        for path in command.writes:
            if path not in bodies and not path.startswith("/dev/"):
                text, is_vague = printed_by(words).replace("\\n", "\n"), words[:1] not in (("echo",), ("printf",))
                yield TextEdit(path, new=text, is_whole=not command.appends, is_vague=is_vague)


def _sides(hunks: str) -> tuple[str, str]:
    old, new = ("\n".join(line[1:] for line in hunks.split("\n") if line[:1] in (sign, " ")) for sign in "-+")
    return old, new


def _by_python(code: str) -> Iterator[TextEdit]:
    """The usual script that rewrites one file by `replace`."""
    paths = set(QUOTED_PATH.findall(code)) if ".write" in code else set()
    for path in paths if len(paths) == 1 else ():
        pairs = [[_unquoted(text) for text in pair] for pair in REPLACES.findall(code[:6000])]
        yield from [TextEdit(path, old, new) for old, new in pairs] or [TextEdit(path, is_vague=True)]


def _unquoted(literal: str) -> str:
    inner = literal[3:-3] if literal[:3] in ('"""', "'''") else literal[1:-1]
    return re.sub(r"\\(\W)", r"\1", inner.replace("\\n", "\n"))


def printed_by(words: Sequence[str]) -> str:
    """The text of an `echo` or `printf`, which may start with a dash."""
    is_a_print = bool(words) and words[0] in ("echo", "printf")
    return " ".join(dropwhile(re.compile(r"-[neE]+|--").fullmatch, words[1:])) if is_a_print else ""
