"""The `Domain` of a mock app."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from random import Random
from typing import Any

from agentlint.factory.desktop.author import TEMPLATES, describe
from agentlint.factory.desktop.discriminator import write_reward
from agentlint.factory.desktop.generator import golden_of
from agentlint.factory.desktop.looking import looks_for
from agentlint.factory.desktop.probes import probes_for, under_other_keys
from agentlint.factory.domain import Domain, Probe, State, TaskDescription, TaskSpec, TaskStates
from agentlint.gym_env.desktop import task_file
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Collection, Field
from agentlint.gym_env.desktop.solver import SolvableApp
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.wording import Voice
from agentlint.gym_env.yaml_files.parsing import dump
from agentlint.gym_env.yaml_files.validation import check_keys, under

_DRAFT_FORMAT = """\
Answer with one JSON object that has two sets of edits:
{"initial": {"COLLECTION": {"KEY": {"FIELD": value}}}, "golden": {"COLLECTION": {"KEY": {"FIELD": value}}}}
"initial" turns the sample into the state that the task starts from, and is {} if the sample will do.
"golden" turns that state into the one in which the task is done. Give only the fields that change.
A new key adds an item, and null in place of an item deletes it."""
_KINDS = {"toggle": "true or false", "date": '"YYYY-MM-DD" or ""', "comments": 'list of {"author", "text"}'}


class DesktopDomain(Domain):
    """One mock app that has a schema. A draft is a set of edits to its sample data."""

    environment = "Desktop-v0"
    templates = tuple(TEMPLATES)
    draft_format = _DRAFT_FORMAT

    def __init__(self, entry: SolvableApp) -> None:
        self.entry, self.schema, self.name = entry, entry.schema, entry.schema.name
        opening = f'The app is {self.schema.title}. A state is a dict. state["me"] is the name of its user.'
        lines = [opening, *map(_explain, self.schema.collections.values())]
        for name in self.schema.bystanders:
            lines.append(f'state["{name}"] is a dict that no task changes, though the user can.')
        self.state_format = "\n".join(lines)

    def sample(self, seed: int) -> State:
        return self.entry.sample(Random(seed))

    def describe(self, template: str, sample: State, voice: Voice) -> TaskDescription | None:
        return describe(self.schema, sample, template, voice)

    def draft(self, spec: TaskSpec) -> Any:
        initial = self.sample(spec.seed)
        golden = golden_of(self.schema, initial, spec.description.intent)
        return {"golden": {name: dict.fromkeys(initial[name]) | golden[name] for name in self.schema.collections}}

    def write_reward(self, description: TaskDescription) -> str:
        return write_reward(self.schema, description.intent)

    def build_states(self, spec: TaskSpec, draft: Any) -> TaskStates:
        if not isinstance(draft, dict) or "golden" not in draft:
            raise TaskError('the answer must be a JSON object with "initial" and "golden"')
        initial = self._edited(self.sample(spec.seed), draft.get("initial") or {}, "initial")
        golden = self._edited(initial, draft["golden"], "golden")
        if not self.entry.solution(initial, golden):
            raise TaskError("the golden state is the initial state: the task would be done before it starts")
        solution = self.entry.solution(initial, golden, looks_for(self.schema, spec.description.intent or ()))
        return TaskStates(initial, golden, solution, len(solution) + 1)

    def probes(self, states: TaskStates) -> Iterator[Probe]:
        yield from probes_for(self.schema, states)
        yield under_other_keys(self.schema, states.initial, states.golden)

    def template_of(self, states: TaskStates) -> str:
        changes = set()
        for name, collection in self.schema.collections.items():
            before, after = states.initial[name], states.golden[name]
            changes |= {"create" if key in after else "delete" for key in before.keys() ^ after.keys()}
            for key in before.keys() & after.keys():
                fields = collection.fields.values()
                changes |= {field.type for field in fields if before[key][field.name] != after[key][field.name]}
        return "change." + "+".join(sorted(changes))

    def write(self, spec: TaskSpec, states: TaskStates, reward: str, path: Path) -> Path:
        document = {
            "version": task_file.VERSION,
            "instruction": spec.description.instruction,
            "template": spec.template,
            "app": self.entry.in_task_file,
            "solution": task_file.solution_lines(states.solution),
            "reward": reward,
            "state": states.initial,
        }
        file = path.with_name(f"{path.name}.yaml")
        file.write_text(dump(document), encoding="utf-8")
        return file

    def _edited(self, original: State, edits: Any, which: str) -> State:
        state = deepcopy(original)
        with under(which):
            check_keys(edits, self.schema.collections)
        for name, items in edits.items():
            if not isinstance(items, dict):
                raise TaskError(f"{which}.{name} must be an object of items")
            for key, fields in items.items():
                if fields is None:
                    state[name].pop(key, None)
                    continue
                if not isinstance(fields, dict):
                    raise TaskError(f"{which}.{name}.{key} must be an object of fields, or null")
                item = state[name].get(key) or self._blank(self.schema.collections[name], original)
                with under(which, name, key):
                    check_keys(fields, item)
                state[name][key] = item | fields
        if problems := self.schema.problems(state):
            raise TaskError(f"in the {which} state, {problems[0]}")
        return state

    def _blank(self, collection: Collection, state: State) -> dict[str, Any]:
        # A hand-written app's items have more keys than its schema, and it cannot draw one without them.
        like: State = {} if self.schema.source else next(iter(state[collection.name].values()), {})
        return deepcopy(like) | collection.blank({})


def _explain(collection: Collection) -> str:
    lines = [f'state["{collection.name}"] is a dict from keys to {collection.items}. Each is a dict with:']
    for field in collection.fields.values():
        lines.append(f"- {field.name}: {_kind(field)}" + (" (read-only)" if field.readonly else ""))
    lines += [f"- {name}: may change or be missing at any time, which does no harm" for name in collection.harmless]
    abilities = {"edit": True, "create": collection.create, "delete": collection.delete}
    lines.append(f"The user can {', '.join(verb for verb, can in abilities.items() if can)} {collection.items}.")
    for button in collection.actions:
        effects = [f"sets {name} to {value!r}" for name, value in button.set.items()]
        effects += [f"adds {amount} to {path}" for path, amount in button.add.items()]
        if button.add_to:
            effects.append(f"copies it to {button.add_to}")
        if button.remove:
            effects.append("removes it")
        which = f"that has {dict(button.when)}" if button.when else "of them"
        lines.append(f'The button "{button.label}" on one {which} {" and ".join(effects)}.')
    return "\n".join(lines)


def _kind(field: Field) -> str:
    if field.options:
        return f"{'sorted list from' if field.type == 'tags' else 'one of'} {list(field.options)}"
    if field.type in NUMERIC:
        return field.whole_number
    return f"a key of {field.to}" if field.to else _KINDS.get(field.type, "text")
