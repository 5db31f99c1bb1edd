"""What a scenario draws, and the parts of it that scenarios share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlint.factory.domain import State
from agentlint.gym_env.desktop import task_file
from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.desktop.state import diff
from agentlint.gym_env.wording import Voice
from agentlint.gym_env.yaml_files.parsing import dump


@dataclass(frozen=True)
class Draft:
    """A desktop task, in the terms of a task file."""

    instruction: str
    app: Any
    state: State
    solution: Sequence[Action]
    scoring: Mapping[str, Any]  # its `goal`, `saved`, `answer` or `infeasible`
    rivals: Sequence[object] = ()  # wrong answers that stand in the data, or that a slip would give


def write_draft(draft: Draft, template: str, path: Path) -> Path:
    document = {"version": task_file.VERSION, "instruction": draft.instruction, "template": template, "app": draft.app}
    document |= {"solution": task_file.solution_lines(draft.solution), **draft.scoring, "state": draft.state}
    file = path.with_name(f"{path.name}.yaml")
    file.write_text(dump(document), encoding="utf-8")
    return file


def goal_between(schema: Schema, initial: State, golden: State) -> dict[str, Any]:
    """The `goal` for edits to a described app's items."""
    harmless = [f"{name}.*.{key}" for name, collection in schema.collections.items() for key in collection.harmless]
    return {"changes": {path: change["new"] for path, change in diff(initial, golden).items()}, "ignore": harmless}


def asking(voice: Voice, question: str) -> str:
    english = "{q} Reply with only the answer.|{q} Just the answer, please.|Quick question. {q} Give only the answer."
    return voice.say(english, "{q} 답만 알려 주세요.|{q} 설명 없이 답만 말해 줘.", q=question)


def saving(voice: Voice, text: str) -> str:
    english = "{t}. Save the file.|{t}. Save it when you are done.|{t}. Remember to save."
    return voice.say(english, "{t}. 끝나면 저장해 주세요.|{t}. 저장도 부탁해요.", t=text)
