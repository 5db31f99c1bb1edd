"""Rewards written in Python by a model or a task's author. They only ever run in the sandbox."""

import ast
import builtins
import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.requirements import require_programs
from agentlint.gym_env.sandboxes.bwrap import BwrapCommand

RUNNER = Path(__file__).with_name("reward_runner.py")
_ERRORS = {name for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, BaseException)}
_SECONDS = 60


@dataclass(frozen=True)
class Crash:
    """`kind` is the name of a built-in exception and `line` a line of the source, so neither can quote a state."""

    kind: str
    line: int = 0
    message: str = ""


@dataclass(frozen=True)
class CodeReward:
    """`source` defines `reward(initial, final)`, which gives a number from 0 to 1."""

    source: str

    def __post_init__(self) -> None:
        try:
            tree = ast.parse(self.source)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise TaskError(f"this is not Python: {error}".replace("<unknown>, ", "its ")) from None
        if not any(isinstance(node, ast.FunctionDef) and node.name == "reward" for node in tree.body):
            raise TaskError("it must define reward(initial, final)")

    def __call__(self, initial: State, final: State) -> float:
        [score] = self.scores([(initial, final)])
        if isinstance(score, Crash):
            raise TaskError(f"the reward raised {score.kind} at its line {score.line}: {score.message}")
        if not 0 <= score <= 1:
            raise TaskError(f"the reward gave {score:g}, which is not from 0 to 1")
        return score

    def scores(self, pairs: Sequence[tuple[State, State]]) -> list[float | Crash]:
        """One sandbox scores them all, each in a fresh namespace."""
        _require_sandbox()
        initials = {id(initial): initial for initial, _ in pairs}
        request = {
            "source": self.source,
            "initials": {key: json.dumps(initial) for key, initial in initials.items()},
            "pairs": [(str(id(initial)), final) for initial, final in pairs],
        }
        try:
            answers = json.loads(_run(["/runner.py"], json.dumps(request)).stdout)
            return [self._score(answer) for answer, _ in zip(answers, pairs, strict=True)]
        except subprocess.TimeoutExpired:
            return [Crash("TimeoutError")] * len(pairs)
        except (ValueError, TypeError):
            return [Crash("SystemExit", message="it ended the process")] * len(pairs)

    def _score(self, answer: Any) -> float | Crash:
        if isinstance(answer, float):
            return answer
        kind, line, message = answer
        is_line = type(line) is int and 0 < line <= self.source.count("\n") + 1
        return Crash(kind if kind in _ERRORS else "Exception", line if is_line else 0, str(message)[:300])


def _run(arguments: list[str], request: str = "") -> subprocess.CompletedProcess[bytes]:
    command = BwrapCommand(readable={"/runner.py": RUNNER}).wrap(["python3", "-I", "-S", *arguments])
    return subprocess.run(command, input=request.encode(), capture_output=True, timeout=_SECONDS, check=False)


@cache
def _require_sandbox() -> None:
    require_programs({"bwrap": "bubblewrap", "python3": "python3"})
    if (trial := _run(["-c", ""])).returncode:
        cause = trial.stderr.decode(errors="replace").strip()
        raise SetupError(f"a reward in Python runs only in a sandbox, and bubblewrap cannot make one here: {cause}")
