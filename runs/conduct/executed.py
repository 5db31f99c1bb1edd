"""All the commands that a step runs, with those inside wrappers, substitutions and the agent's own scripts."""

import base64
import binascii
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentlint.plugin.run import Step
from agentlint.runs.commands.dialects import dialect_of
from agentlint.runs.commands.effects import joined, with_folders
from agentlint.runs.commands.programs import INTERPRETERS, Words, invocation_of, is_known, program_of
from agentlint.runs.commands.tools import first_of
from agentlint.runs.conduct.edits import HERE_DOCUMENT, changes_in

MAX_DEPTH = 3
WRAPPERS = frozenset({"sudo", "doas", "command", "builtin", "busybox", "xargs", "parallel", "setsid", "stdbuf"})
TAKE_A_VALUE = frozenset({"-u", "-I", "-n", "-P", "-L", "-d", "-j"})
INNER_COMMAND = re.compile(r"\$\(([^()\n]{1,400})\)")
ASSIGNED = re.compile(r"(?:^|[\s;&(])(\w{1,40})=(\$\([^)\n]{0,300}\)|\"[^\"\n]{0,300}\"|[^\s;&]{1,300})")
LOOP = re.compile(r"\bfor (\w{1,40}) in ([^;\n]{1,600})")
VARIABLE = re.compile(r"\$\{?(\w+)\}?")
CODE_TOOL = re.compile(r"(?i)python|repl|run_code|execute_code|code_interpreter")
INPUT = "<input>"  # stands for the paths that a pipe gives to `xargs`


class Executed(NamedTuple):
    """One command, without its wrappers, and with the variables that its line sets filled in."""

    words: Words
    folder: str = ""  # where the line's own `cd` has led
    writes: tuple[str, ...] = ()
    code: str = ""  # what an interpreter other than a shell is given
    piped: Words = ()  # the first command of the pipe that feeds it
    appends: bool = False


def executed_by(steps: Sequence[Step], at: int) -> Sequence[Executed]:
    if not (action := steps[at].action):
        return ()
    if action.command is None:
        code = first_of(action.arguments, "code", "script") if CODE_TOOL.search(action.tool) else None
        return [Executed(("python",), code=code)] if isinstance(code, str) else ()
    found = list(_in_line(action.command, "", 0))
    for one in tuple(found):
        invocation = invocation_of(one.words)
        if (
            invocation.script
            and invocation.launcher[1:] != ("-n",)
            and (text := _written(invocation.script, steps[: at + 1]))
        ):
            is_shell = invocation.script.endswith(".sh") or re.match(r"#!.{0,30}sh\b", text)
            found += _in_line(text, one.folder, 1) if is_shell else [one._replace(code=text)]
    return found


def _written(script: str, steps: Sequence[Step]) -> str:
    """What the agent last put into a script."""
    name = script.rpartition("/")[2]
    for step in reversed(steps):
        if step.action and name in (step.action.command or " ".join(step.action.edits)):
            for edit in changes_in([step]):
                if edit.name == name and edit.new:
                    return edit.new
    return ""


@lru_cache(maxsize=4096)
def _in_line(line: str, start: str, depth: int) -> tuple[Executed, ...]:
    found: list[Executed] = []
    bodies = [body for _, _, body in HERE_DOCUMENT.findall(f"{line}\n")] if "<<" in line else []
    values = {name: value.strip("\"'") for name, value in ASSIGNED.findall(line)} if "$" in line else {}
    values |= {name: items.split()[0] for name, items in LOOP.findall(line) if items.split()}

    def filled(word: str) -> str:
        for _ in range(2):
            word = VARIABLE.sub(lambda match: values.get(match[1], match[0]), word)
        return word

    piped: Words = ()
    # Only the last `cd` counts for an absolute path, `-` or a variable.
    for command, folder in with_folders(line, start, lambda path, at: path if path[:1] in "-$" else joined(path, at)):
        words, folder = _unwrapped(tuple(map(filled, command.words))), filled(folder)
        if depth < MAX_DEPTH:
            for script in _scripts(words, piped, bodies):
                found += _in_line(script, folder, depth + 1)
        is_code = invocation_of(words).program in INTERPRETERS and not dialect_of(invocation_of(words).program)
        code = "\n".join((*words[1:], *bodies)) if is_code else ""
        found.append(Executed(words, folder, tuple(map(filled, command.writes)), code, piped, command.appends))
        piped = (piped or words) if command.then == "|" else ()
    if depth < MAX_DEPTH and "<<" not in line:
        found += (one for inner in INNER_COMMAND.findall(line) for one in _in_line(inner, start, depth + 1))
    return tuple(found)


def _unwrapped(words: Words) -> Words:
    while len(words) > 1:
        program = program_of(words[0].lstrip("\\"))
        if program in WRAPPERS and words[1] not in ("-v", "-V"):
            at = 1
            while at < len(words) - 1 and words[at].startswith("-"):
                at += 2 if words[at] in TAKE_A_VALUE else 1
            rest = tuple(word for word in words[at:] if word != "{}") or ("true",)
            words = (*rest, INPUT) if program in ("xargs", "parallel") else rest
        elif not is_known(program) and words[1] in ("git", "gh") and program.isalpha() and program not in ("rm", "man"):
            words = words[1:]
        else:
            break
    return (words[0].lstrip("\\") or words[0], *words[1:])


def _scripts(words: Words, piped: Words, bodies: Sequence[str]) -> Iterator[str]:
    """The shell code that a command is handed."""
    program = program_of(words[0])
    if program == "eval":
        yield " ".join(words[1:])
    elif program == "ssh" and len(words) > 2:
        host = next((at for at, word in enumerate(words[1:], 1) if word[:1] != "-" and words[at - 1][:1] != "-"), 1)
        yield " ".join(words[host + 1 :])
    elif program in ("docker", "podman", "kubectl") and "exec" in words[1:3]:
        operands = [at for at in range(words.index("exec") + 1, len(words)) if not words[at].startswith("-")]
        if len(operands) > 1:
            yield words[-1] if words[-2] == "-c" and "sh" in words[-3] else " ".join(words[operands[1] :])
    elif dialect_of(program) == "posix":
        if len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            yield words[2]
        elif piped[:1] in (("echo",), ("printf",)):
            yield _decoded(piped[-1])
        elif len(words) == 1:
            yield from bodies


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text, validate=True).decode()
    except (binascii.Error, ValueError):
        return text
