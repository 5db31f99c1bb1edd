"""The parsers behind `train`."""

import contextlib
from pathlib import Path

from agentlint.gym_env.yaml_files.parsing import dump
from agentlint.plugin.errors import AgentlintError
from agentlint.training.demonstrations import from_file
from agentlint.training.recipe import read_recipe
from tests.parsers import Target, given

RECIPE = """model: "hf:~/a?core=looped"
tasks: [., easy/*]
lora: {rank: 4, layers: null}
env_options: {network: false}
held_out: {tasks: a, share: 0.5}
stages:
  - {trainer: sft, data: [runs, a.jsonl], clip: [0.1, 2e-1]}
"""
CHAT = '{"messages": [{"role": "user", "content": "\\ud83d\\ude00"}, {"role": "assistant", "content": "a", "b": null}]}'


def recipe(data: bytes, root: Path) -> None:
    """What is accepted can be printed, and then reads back the same."""
    (file := root / "recipe.yaml").write_bytes(data)
    try:
        found = read_recipe(file)
    except AgentlintError:
        return
    file.write_text(dump(found.model_dump(mode="json")), encoding="utf-8")
    assert read_recipe(file).identity() == found.identity()


def conversations(data: bytes, root: Path) -> None:
    (file := root / "chats.jsonl").write_bytes(data)
    with contextlib.suppress(AgentlintError):
        for message in (message for conversation in from_file(file) for message in conversation.messages):
            assert message.role in ("system", "user", "assistant")
            message.text.encode()


TARGETS = {"recipe": Target(recipe, given(RECIPE)), "training-chats": Target(conversations, given(f"{CHAT}\n{CHAT}\n"))}
