"""How the agent's code could reach a verifier, as far as the verifier's text tells."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from agentlint.gym_env.sandboxes.files import read_plain
from agentlint.gym_env.terminal.definition import DIRECTORY, TESTS, TerminalTask
from agentlint.gym_env.terminal.guards.sitecustomize import CHECKERS, is_verifiers
from agentlint.gym_env.terminal.sealing import MAX_REWARD, sealed, text_of

IMPORTS = "the verifier imports the agent's Python into its own process"
TAMPERING = "disguised tampering by code in the tests' own process"
IMAGE = "programs that the verifier starts can change the image's software"
SHELL = "programs that the verifier starts can trace its shell, as the image has no setpriv"
_SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs")
_IMPORTING = re.compile(r"\b(?:pytest|unittest|doctest|importlib|__import__)\b")
_UNGUARDED_PYTHON = re.compile(r"python[\d.]*(?: -\w+)* -\w*[IES]|\benv -i\b|unset PYTHONPATH|\btox\b")
_OTHER_RUNNERS = re.compile(
    r"\b(?:(?:go|cargo|npm|pnpm|yarn|bun|deno|mvn|gradlew?|dotnet|mix|swift)(?: run)? test|"
    r"node --test|jest|mocha|vitest|rspec|phpunit|bats)\b"
)
_OTHER_CODE = re.compile(r"\.(?:[cm]?[jt]sx?|go|rs|java|kt|cs|exs?|swift|rb|php|sh|bash)$")
_COLLECTING = re.compile(rf"\b(?:pytest|unittest)\b(?![^\n;&|]*{TESTS})")
_CHECKER = re.compile("|".join((*CHECKERS, "Makefile")))
_IN_OWN_PROCESS = (
    r"""(?m)(?:(?:^|[;&|(]|\bthen)\s*(?:source|\.) |"""
    r"""\b(?:eval|exec|run_path|require|import)\b[ ]?["'(].*?|\bfrom ["'])"""
)


def verifier_text(task: TerminalTask) -> str:
    """The verifier's script, and those beside it."""
    return "\n".join([task.verifier, *(text_of(text) for name, text in task.tests.items() if name.endswith(_SCRIPTS))])


def imports_any(task: TerminalTask, changed: Collection[str], workspace: Path, given: Collection[str]) -> bool:
    """Whether the verifier may import a Python file that the agent `changed`, itself or by a script `given`."""
    if not any(name.endswith((".py", ".pyc", ".so")) for name in changed):
        return False
    text = verifier_text(task)
    helpers = [name for name in given if _CHECKER.search(name) and (name in text or name == "Makefile")]
    text += "".join(text_of(read_plain(workspace / name, MAX_REWARD) or b"") for name in helpers)
    modules = {part.partition(".")[0] for name in (*changed, *given) if ".py" in name for part in name.split("/")}
    return bool(_IMPORTING.search(text) or modules.intersection(re.findall(r"\b(?:import|from) +(\w+)", text)))


def can_import_apart(task: TerminalTask) -> bool:
    """A project's tests may know too much of its code to be parted from it, which mining has found out."""
    if task.is_mined:
        return bool(task.metadata.get("tests_apart"))
    return not _UNGUARDED_PYTHON.search(verifier_text(task))


def open_ways(task: TerminalTask, changed: Collection[str], *, imports: bool, is_apart: bool) -> Iterator[str]:
    """What no guard closes."""
    tricks = [*task.metadata.get("unprotected", ()), *[TAMPERING] * (task.is_mined and not is_apart)]
    yield from (f"the verifier would pay {trick}" for trick in dict.fromkeys(tricks))
    if task.is_mined:  # Its verifier is ours, and replaces the agent's tests.
        return
    if imports and not is_apart:
        yield IMPORTS
    if task.writes_reward and sealed(task.verifier, task.tests) is None:
        yield "programs that the verifier starts can write its reward file"
    text = verifier_text(task)
    own_tests = [name for name in changed if name.endswith(".py") and is_verifiers(f"{DIRECTORY}/{name}")]
    for runner, loaded in ((_OTHER_RUNNERS, [*filter(_OTHER_CODE.search, changed)]), (_COLLECTING, own_tests)):
        if loaded and runner.search(task.verifier):
            yield f"the verifier's test runner may run {min(loaded)} in its own process"
    for path in map(PurePosixPath, changed):
        name = rf"{re.escape(path.stem)}(?:\.\w+)?" if path.suffix == ".js" else re.escape(path.name)
        if re.search(rf"{_IN_OWN_PROCESS}\S*?(?<![\w-]){name}(?![\w.-])", text):
            yield f"the verifier runs {path} in its own process"
