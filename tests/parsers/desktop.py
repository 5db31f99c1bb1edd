"""The parsers behind `Desktop-v0` and the task factory."""

import json
from contextlib import suppress
from pathlib import Path
from random import Random

from agentlint.factory import task_index
from agentlint.factory.candidate import domain_for
from agentlint.factory.domain import RewardFault
from agentlint.factory.exchange.cua_gym import read_bundle
from agentlint.gym_env.desktop import actions
from agentlint.gym_env.desktop.converters import Scale, from_anthropic, from_openai
from agentlint.gym_env.desktop.hub.description import APPS, parse_description
from agentlint.gym_env.errors import InvalidAction, TaskError
from agentlint.gym_env.yaml_files.parsing import dump, parse
from tests.parsers import Target, given

EXAMPLES = Path(__file__).parents[2] / "examples"
SCALE = Scale((1280, 720), (1024, 576))
TASK = """version: 1
app: {description: {version: 1, name: a, collections: {pets: {fields: {name: text}, samples: [Rex]}}}}
instruction: Do it. # now
template: t
state: &s {n: !!float '1e-07', m: [TRUE, ~, 1.50]}
reward: |
  def reward(initial, final): return 0
solution: [{drag: [a, {css: b, offset: [1, 2]}]}, {hover: 7}, {type: wait, <<: *s}]
"""
BUNDLE = """{"id": "a", "instruction": "Do it.", "app_type": "os", "config": [
{"type": "download", "parameters": {"files": [{"url": "./reward.py", "path": "/home/user/a.py"}]}},
{"type": "execute", "parameters": {"command": "python3 '/home/user/a.py'"}}, {"type": "command", "command": ["ls"]}]}"""


def task_file(data: bytes, root: Path) -> None:
    """It is read or refused by name, and what was read can be written and read again."""
    (path := root / "task.yaml").write_bytes(data)
    if problem := task_index.TaskIndex().read(path, path.name).problem:
        assert problem.startswith(str(path))
    else:
        document = parse(data, path)
        assert repr(parse(dump(document).encode(), path)) == repr(document)


def description(data: bytes, _: Path) -> None:
    """An app that loads gives tasks whose rewards tell the golden state from near misses."""
    try:
        domain = domain_for(parse_description(data, "app.yaml"))
    except TaskError:
        return
    random = Random(data)
    for spec in filter(None, (domain.instantiate(template, 0) for template in random.sample(domain.templates, 2))):
        with suppress(TaskError):
            states, names = domain.build_states(spec, domain.draft(spec)), {}
            exec(domain.write_reward(spec.description), names)  # Our own code; the description gave it only literals.
            assert names["reward"](states.initial, states.golden) == 1
            for probe in domain.probes(states):
                if probe.fault is RewardFault.HALF_DONE and probe.final != states.golden:
                    assert names["reward"](states.initial, probe.final) == 0, probe.about


def action(data: bytes, _: Path) -> None:
    """What passes the gate is plain JSON, and passes it again unchanged."""
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        return
    for read in (lambda given, scale: [actions.parse(given, scale.screen)], from_anthropic, from_openai):
        try:
            found = read(message, SCALE)
        except InvalidAction:
            continue
        assert [actions.parse(each, SCALE.screen) for each in json.loads(json.dumps(found, allow_nan=False))] == found


def bundle(data: bytes, root: Path) -> None:
    """What is read can stand in a file and in a command line."""
    (folder := root / "bundle").mkdir(exist_ok=True)
    (folder / "task.json").write_bytes(data)
    (folder / "reward.py").write_text("print('REWARD: 0')")
    with suppress(TaskError):
        read = read_bundle(folder)
        words = [read.instruction, read.kind, *read.placed, *(word for line in read.commands for word in line)]
        assert read.instruction and b"\0" not in " ".join(words).encode()


def _files(*paths: Path) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in paths]


TARGETS = {
    "desktop-task": Target(task_file, given(TASK, *_files(*sorted(EXAMPLES.glob("desktop/*.yaml"))))),
    "app-description": Target(description, given(*_files(EXAMPLES / "factory/library.yaml", APPS / "shop.yaml"))),
    "desktop-action": Target(
        action,
        given(
            '{"type": "drag", "path": [[1, 2], [3.5, 4]], "modifiers": "ctrl+Shift_L"}',
            '{"type": "key", "keys": ["ctrl++", "Page_Down"], "repeat": 2, "seconds": 0.5}',
            '{"name": "scroll", "input": {"coordinate": [5, 6], "scroll_direction": "up", "scroll_amount": 3}}',
            '{"type": "computer_call", "actions": [{"type": "scroll", "x": 1, "y": 2, "scroll_x": 0, "scroll_y": 9}]}',
            '{"type": "type", "text": "a\\r\\n\\ud55c"}',
        ),
    ),
    "cua-gym-bundle": Target(bundle, given(BUNDLE)),
}
