"""The program that scores pairs of states with a reward's source inside the sandbox, through `sandboxes/program.py`."""

import json
import os
import resource
import signal
from types import ModuleType

SECONDS = 5
MEMORY = 2 << 30
NAME = "<reward>"


class Overdue(BaseException):
    """The reward has run out of time. Not an `Exception`, which the reward might swallow."""


def give_up(*_: object) -> None:
    raise Overdue


def crash(error: BaseException) -> list[object]:
    """An exception as its type's name, its line in the reward and its message."""
    line, trace = getattr(error, "lineno", 0) if isinstance(error, SyntaxError) else 0, error.__traceback__
    while trace:
        line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == NAME else line
        trace = trace.tb_next
    return ["TimeoutError" if isinstance(error, Overdue) else type(error).__name__, line, str(error)]


def main(request: dict) -> list[object]:  # type: ignore[type-arg]  # Importing `Any` would slow every score.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # Nobody reads what the reward prints.
        os.dup2(nowhere, stream)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGALRM, give_up)
    code = None
    answers: list[object] = []
    for initial, final in request["pairs"]:
        try:
            signal.alarm(SECONDS)
            code = code or compile(request["source"], NAME, "exec")
            module = ModuleType("reward")
            exec(code, vars(module))
            answers.append(float(module.reward(json.loads(request["initials"][initial]), final)))
        except Overdue as error:
            answers += [crash(error)] * (len(request["pairs"]) - len(answers))
            break
        except BaseException as error:
            answers.append(crash(error))
    signal.alarm(0)
    return answers
