"""Runs a verifier where the agent's programs, which it may start, cannot reach it or speak for it.

Its shell is the sandbox's first process, so no signal from inside ends it. That shell runs from a copy of bash that
cannot be read, which makes the kernel refuse to trace it or to show its memory and descriptors. In a container, whose
root reads anything, a change of group does the same, and a shell that is killed gives no reward. Its writes to a reward
file are turned into writes to a socket, which no program inherits and no path leads to. `guards/` protects its Python.
"""

import re
import secrets
import shutil
import socket
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from agentlint.base.text import clip_middle
from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.requirements import SYSTEM_PATH
from agentlint.gym_env.sandboxes import Plan, Sandbox
from agentlint.gym_env.sandboxes.files import Files, as_bytes
from agentlint.gym_env.sandboxes.program import MAX_OUTPUT, DiskQuota, Watcher, preamble, quoted
from agentlint.gym_env.terminal.definition import TESTS

REWARD_FILES = ("reward.json", "reward.txt")  # by precedence
MAX_REWARD = 2**20
GUARDS = "/logs/guards"
_SOURCES = Path(__file__).with_name("guards")
_PROGRAM = (_SOURCES / "sealed_python.py").read_text("utf-8")
_STARTED, _TRACEABLE = b"started", b" traceable"
_KILLED = 137
_READ = 'IFS= read -r _line; exec </dev/null; eval "$_line"'
_OTHER_GROUP = "setpriv --egid=1 --keep-groups bash"  # Bash takes its own back at once.
_IN_A_CONTAINER = (
    f'{_OTHER_GROUP} -c : 2>/dev/null && exec {_OTHER_GROUP} -c "$1" "$0"; _note="{_TRACEABLE.decode()}"; eval "$1"'
)
# Bash saves a descriptor that it closes for a while as number 10, marked to close on exec. A copy keeps the mark.
_OPENING = (
    'exec 9>&1 1>&2; { exec 77>&10; } 9>&-; exec 9>&-; printf "started$_note" >&77; set --; '
    # It runs in a substitution, whose status becomes the $? that a redirected `if` or `{ }` then reads.
    "_reward() { local status=$?; printf '%s%s\\0' $_mark \"$1\" >&77; echo 77; exit $status; }; "
    '_tee() { local text; IFS= read -rd \'\' text || :; printf %s "$text"; printf %s "$text" >&"$(_reward $1)"; }'
)
_NAMED = re.compile(r"reward\.(?:json|txt)")
_ASSIGNED = re.compile(r"""(?m)^[ \t]*(?:readonly |local )?(\w+)=["']?\S*/(reward\.(?:json|txt))["']?[ \t]*$""")
_PATH = r"""[^\s"'<>;|&]*"""
_END_OF_A_TRAP = r"' +(?:EXIT|ERR|0)\b"
# Another shell would make such a redirection, or this one would open it too early.
_IN_QUOTED_CODE = re.compile(r"""(?:sh -\w*c |\b(?:trap|eval) +").*(?:\$\(_reward|\| _tee)""")
_COMMENT = re.compile(r"(?m)^[ \t]*#.*$")
_HEREDOC = re.compile(r"""(?ms)<<-?[ ]?["']?(\w+)["']?[^\n]*\n(.*?)^\t*\1$""")
_PYTHON = r"(?m)(?:^|(?<=[;&|!(])|(?<=\bif)|(?<=\bthen))([ \t]*(?:/usr/(?:local/)?bin/)?python3?(?: -[IuSBE]+)*) "
# Ways to write a file that do not go through `open`.
_BEYOND_OPEN = re.compile(r"os\.(?:open|replace|rename)|\.rename\(|shutil\.(?:move|copy)\w*\(.*reward|> ?\S*reward\.")


@dataclass(frozen=True)
class VerifierRun:
    output: str
    exit_code: int
    problem: str  # a limit that it ran into
    rewards: Mapping[str, bytes]  # what it last wrote to each reward file
    was_traceable: bool = False


def write_guards(folder: Path) -> None:
    """Makes the folder that a verifier finds at `GUARDS`."""
    folder.mkdir()
    for name in ("sitecustomize.py", "agentlint_proxy.py", "agentlint_verdict.py"):
        shutil.copyfile(_SOURCES / name, folder / name)
    # Bash runs a script that has no #! in a fork of itself, which would keep the socket. It reads this file first.
    (folder / "startup").write_bytes(b"exec 77>&-\n")
    if bash := shutil.which("bash", path=SYSTEM_PATH):
        shutil.copyfile(bash, folder / "bash")
        (folder / "bash").chmod(0o111)


def named_rewards(script: str, tests: Files) -> list[str]:
    """The reward files that the verifier can mean. Any other is someone else's."""
    named = {name for text in (script, *map(text_of, tests.values())) for name in _NAMED.findall(text)}
    return [name for name in REWARD_FILES if name in named or not named]


def sealed(script: str, tests: Files) -> str | None:
    """The script with its rewards sent to the socket. None unless every mention of a reward file is understood."""
    original = script
    for name, text in ((name, text_of(content)) for name, content in tests.items()):
        is_given_path = name.endswith(".py") and re.search(rf"{TESTS}/{re.escape(name)} .*reward\.", script)
        if _NAMED.search(text) or is_given_path:
            start = re.compile(rf"{_PYTHON}({TESTS}/{re.escape(name)})(?![^\s;|&)])")
            script, starts = start.subn(lambda found: f"{_trusting(found[1])} {found[2]}", script)
            if not starts or starts != original.count(name) or _BEYOND_OPEN.search(text):
                return None
    parts, end = [], 0
    for heredoc in _HEREDOC.finditer(script):
        if _NAMED.search(heredoc[2]):
            head = script[end : heredoc.start()]
            started = re.search(rf"{_PYTHON}(?:-(?= |\Z)|\Z)(?=[^\n;|&]*\Z)", head)
            if not started or _BEYOND_OPEN.search(heredoc[2]):
                return None
            parts += [f"{head[: started.start()]}{_trusting(started[1])} - {head[started.end() :]}", heredoc[0]]
            end = heredoc.end()
    parts.append(script[end:])
    variables = dict(_ASSIGNED.findall(script))
    targets = {_target(rf"{_PATH}/{re.escape(name)}"): name for name in REWARD_FILES}
    targets |= {rf'"{_PATH}"/{re.escape(name)}': name for name in REWARD_FILES}
    targets |= {_target(rf"\$\{{?{variable}\b\}}?"): name for variable, name in variables.items()}
    for index in range(0, len(parts), 2):
        for target, name in targets.items():
            tee = rf"\|[ ]*tee +{target}(?![^\s;|&)])(?![ ]+[^\s;|&)>#])"
            parts[index] = re.sub(tee, f"| _tee {name[7:]}", parts[index])
            redirection = rf"(?<![>&\d])>[ ]*{target}(?:(?![^\s;|&)])|(?={_END_OF_A_TRAP}))"
            parts[index] = re.sub(redirection, f'>&"$(_reward {name[7:]})"', parts[index])
        rest = re.sub(r"(?m)^.*\$_program.*$", "", _ASSIGNED.sub("", _COMMENT.sub("", parts[index])))
        if _NAMED.search(rest) or any(re.search(rf"\$\{{?{variable}\b", rest) for variable in variables):
            return None
    script = "".join(parts)
    return None if script == original or _IN_QUOTED_CODE.search(script) else script


def run_sealed(
    sandbox: Sandbox, plan: Plan, quota: DiskQuota, name: str, script: str, variables: Mapping[str, str], seconds: float
) -> VerifierRun:
    """Runs `script` as the file `name` of the tests. It is read from there only if it asks where it lies."""
    translate = sandbox.translator(plan)
    path, startup, mark = f"{TESTS}/{name}", f"{GUARDS}/startup", secrets.token_hex(16)
    body = f"source {path}" if reads_itself(script) else script
    variables = {**variables, "PYTHONPATH": ":".join(filter(None, (GUARDS, variables.get("PYTHONPATH"))))}
    path, startup, body = (translate(text) if translate else text for text in (path, startup, body))
    settings = preamble({"BASH_ENV": startup, **variables}, plan.limits)
    line = f"{settings}; {_OPENING}; _mark={mark}; _program={quoted(_PROGRAM)}; eval {quoted(body)}\n"
    argv = ["bash" if translate else f"{GUARDS}/bash", "-c", _READ, path]
    if plan.image:
        argv = ["bash", "-c", _IN_A_CONTAINER, path, _READ]
    with ExitStack() as stack:
        given, printed = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        given.write(line.encode())
        given.seek(0)
        ours, theirs = map(stack.enter_context, socket.socketpair())
        received = bytearray()
        listener = threading.Thread(target=_receive, args=(ours, received), daemon=True)
        listener.start()
        with Watcher(sandbox.open(plan), quota) as watcher, theirs:
            child = watcher.box.start(argv, stdin=given, stdout=theirs.fileno(), stderr=printed)
            is_over = child.ended.wait(seconds)
            notes = watcher.take_notes()
        ours.shutdown(socket.SHUT_RD)
        listener.join()
        printed.seek(max(0, printed.seek(0, 2) - MAX_OUTPUT))
        output = printed.read().decode(errors="replace")
    if not received.startswith(_STARTED):
        raise EnvironmentFault(f"the verifier's sandbox did not start: {output.strip()[-300:] or 'no answer'}")
    opening, *writes = bytes(received).split(mark.encode())
    rewards = {
        f"reward.{kind.decode(errors='replace')}": text for kind, _, text in (each.partition(b"\0") for each in writes)
    }
    notes += ["it was killed"] * (bool(plan.image) and child.process.returncode == _KILLED)
    output = clip_middle(output, plan.limits.output_characters, "\n[{:,} characters are left out]\n")
    problem = "; ".join(notes) if is_over else f"interrupted after {seconds:g} seconds"
    return VerifierRun(output, child.process.returncode, problem, rewards, opening.endswith(_TRACEABLE))


def keeping_guards(script: str) -> str:
    """The script, with the guards still on any path for Python that it sets."""
    return re.sub(r"\bPYTHONPATH=(?=\S)", f"PYTHONPATH={GUARDS}:", script)


def reads_itself(script: str) -> bool:
    return "BASH_SOURCE" in script or bool(re.search(r'(?:sh|cat|sed|tail|grep)\b[^\n(]*"\$0"', script))


def _target(word: str) -> str:
    """A pattern for `word`, bare or in quotes of its own. A quote that closes something else is no part of it."""
    return f"""(?:"{word}"|'{word}'|{word})"""


def _trusting(python: str) -> str:
    """The start of a Python command that gets the socket, as descriptor 4. By way of 1, it loses its mark."""
    return f'{python} 3>&1 1>&77 4>&1 1>&3 3>&- -c "$_program" 5<<<"$_mark"'


def text_of(content: str | bytes) -> str:
    return as_bytes(content)[:MAX_REWARD].decode(errors="replace")


def _receive(source: socket.socket, received: bytearray) -> None:
    with suppress(OSError):
        while chunk := source.recv(2**16):
            received += chunk[: MAX_REWARD - len(received)]
