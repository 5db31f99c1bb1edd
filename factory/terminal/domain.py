"""The `Domain` of the terminal."""

import inspect
import json
from pathlib import Path, PurePosixPath
from random import Random
from typing import Any

from agentlint.factory.domain import Domain, State, TaskDescription, TaskSpec, TaskStates, changed_keys
from agentlint.factory.policies.files import probes_for
from agentlint.factory.rollouts import play
from agentlint.factory.terminal import author, score
from agentlint.factory.terminal.discriminator import write_reward
from agentlint.factory.terminal.generator import solution_of
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.terminal.definition import TESTS, VERIFIER_LOGS
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.gym_env.yaml_files.validation import StrictModel, under, validate

# The workspace's root is left to the guidance files that a trial puts there, which are no part of the state.
FOLDER = "workfiles"
VERIFIER = f"#!/bin/bash\npython3 -I {TESTS}/score.py {FOLDER} {VERIFIER_LOGS}/reward.txt\n"
_MOST_FILES = 200
_SUFFIXES = {
    "en": f" Paths are relative to the folder `{FOLDER}`. Change nothing else there, and leave no other files.",
    "ko": f" 경로는 `{FOLDER}` 폴더 기준입니다. 그 밖의 것은 바꾸지 말고, 다른 파일도 남기지 마세요.",
}


class _DraftKeys(StrictModel):
    files: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    solution: str
    other_solution: str = ""


class TerminalDomain(Domain):
    """A folder of text files. A draft is a shell script, which is run to find the golden state."""

    name = "terminal"
    environment = "Terminal-v0"
    templates = author.TEMPLATES
    state_format = (
        'The app is a Linux shell in a folder of text files. A state is a dict, and state["files"] maps the relative '
        'path of each file to {"text": its content, "executable": true or false}. '
        "A new file may end with or without a newline."
    )
    draft_format = (
        'Answer with one JSON object: {"files": {"PATH": "text"}, "solution": "bash script", "other_solution": "..."}\n'
        '"files" is added to the sample to give the initial state: {} will do, and null removes a file. '
        '"solution" runs in that folder, with no network, and does the task. "other_solution" does it another way.'
    )
    instruction_suffixes = _SUFFIXES
    describe = staticmethod(author.describe)
    probes = staticmethod(probes_for)

    def sample(self, seed: int) -> State:
        return _state_with(author.sample(Random(seed)))

    def draft(self, spec: TaskSpec) -> Any:
        return {"solution": solution_of(spec.description.intent)}

    def write_reward(self, description: TaskDescription) -> str:
        return write_reward(description.intent)

    def build_states(self, spec: TaskSpec, draft: Any) -> TaskStates:
        with under("the answer"):
            validate(_DraftKeys, draft)
        given = author.sample(Random(spec.seed)) | draft.get("files", {})
        files = {path: text for path, text in given.items() if text is not None}
        _check_files(files)
        initial = _state_with(files)
        if not draft["solution"].strip():
            raise TaskError("the solution is empty")
        solutions = filter(None, (draft["solution"], draft.get("other_solution")))
        scripts = [f"#!/bin/bash\ncd {FOLDER}\n{solution}" for solution in solutions]
        golden, *others = (_outcome(initial, script) for script in scripts)
        return TaskStates(initial, golden, scripts[0], 2, others)

    def template_of(self, states: TaskStates) -> str:
        before, after = states.initial["files"], states.golden["files"]
        touched = changed_keys(before, after)
        kinds = {"create" if path not in before else "edit" if path in after else "delete" for path in touched}
        return "files.change." + "+".join(sorted(kinds))

    def write(self, spec: TaskSpec, states: TaskStates, reward: str, path: Path) -> Path:
        tests = scoring_files(reward, json.dumps(states.initial, indent=1))
        instruction, files = spec.description.instruction, _files(states.initial)
        task = TerminalTask(instruction, files, VERIFIER, states.solution, path.name, spec.template, tests)
        return write_task(task, path)


def scoring_files(reward: str, initial_json: str) -> dict[str, str]:
    """The files that `VERIFIER` needs among a task's tests."""
    return {"score.py": inspect.getsource(score), "reward.py": reward, "initial.json": initial_json}


def _state_with(files: dict[str, str]) -> State:
    return {"files": {path: {"text": text, "executable": text.startswith("#!")} for path, text in files.items()}}


def _files(state: State) -> dict[str, str]:
    return {f"{FOLDER}/{path}": file["text"] for path, file in state["files"].items()}


def _check_files(files: dict[str, Any]) -> None:
    if not 0 < len(files) <= _MOST_FILES:
        raise TaskError(f"a task has from 1 to {_MOST_FILES} files")
    for name, text in files.items():
        path = PurePosixPath(name)
        is_plain = name == str(path) and path.parts and not {"..", "/", *score.CLUTTER} & {*path.parts}
        if not is_plain or not name.isprintable() or len(name) > 200 or any(str(up) in files for up in path.parents):
            raise TaskError(f"{name!r} is not a plain relative path of a file")
        if not isinstance(text, str):
            raise TaskError(f"{name} must be text, not {text!r}")


def _outcome(initial: State, script: str) -> State:
    played = play("Terminal-v0", TerminalTask("Do it.", _files(initial), solution=script))
    if played.problem:
        raise TaskError(f"the solution failed: {played.problem}")
    state = score.state_of(played.env.workspace / FOLDER)
    if state == initial:
        raise TaskError("the solution changes no file")
    if len(state["files"]) > 2 * _MOST_FILES:
        raise TaskError(f"the solution leaves more than {2 * _MOST_FILES} files")
    return state
