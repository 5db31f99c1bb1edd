"""Rewards written in Python by a model or a task's author. They only ever run in the sandbox."""

import ast
import builtins
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.requirements import require_programs
from agentlint.gym_env.sandboxes import Sandbox
from agentlint.gym_env.sandboxes.bubblewrap import ALTERNATIVES, Bubblewrap
from agentlint.gym_env.sandboxes.program import SandboxedPython

RUNNER = SandboxedPython(Path(__file__).with_name("reward_runner.py").read_text("utf-8"), bare=True)
_ERRORS = {name for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, BaseException)}
_SECONDS = 60


@dataclass(frozen=True)
class Crash:
    """A reward's exception. `kind` is a built-in's name and `line` is in the source, so neither can quote a state."""

    kind: str
    line: int = 0
    message: str = ""


@dataclass(frozen=True)
class CodeReward:
    """A reward in Python. `source` defines `reward(initial, final)`, which gives a number from 0 to 1."""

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

    def scores(self, pairs: Sequence[tuple[State, State]], sandbox: Sandbox | None = None) -> list[float | Crash]:
        """The score of each initial and final state. One box scores them all, each in a fresh namespace."""
        initials = {id(initial): initial for initial, _ in pairs}
        request = {
            "source": self.source,
            "initials": {key: json.dumps(initial) for key, initial in initials.items()},
            "pairs": [(str(id(initial)), final) for initial, final in pairs],
        }
        ran = RUNNER.run(sandbox or _default_sandbox(), request, _SECONDS)
        if ran.process.timed_out:
            return [Crash("TimeoutError")] * len(pairs)
        try:
            return [self._score(answer) for answer, _ in zip(ran.answer, pairs, strict=True)]
        except (ValueError, TypeError):
            return [Crash("SystemExit", message="it ended the process")] * len(pairs)

    def _score(self, answer: Any) -> float | Crash:
        if isinstance(answer, float):
            return answer
        kind, line, message = answer
        is_line = type(line) is int and 0 < line <= self.source.count("\n") + 1
        return Crash(kind if kind in _ERRORS else "Exception", line if is_line else 0, str(message)[:300])


@cache
def _default_sandbox() -> Sandbox:
    require_programs({"bwrap": "bubblewrap", "python3": "python3"})
    try:
        return Bubblewrap()
    except SetupError as error:  # Its advice is for commands that let the user choose another.
        cause = str(error).removesuffix(f" {ALTERNATIVES}")
        raise SetupError(f"a reward in Python runs only in a sandbox, and {cause}") from None
