"""Follows a conversation's calls, to know what they changed, and whether a recorded result still holds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.plugin.run import Action, Step
from agentlint.runs.commands.effects import WRITES_FROM_CODE, Reach, effect_of, only_reads_files, with_folders
from agentlint.runs.commands.tools import PATH_KEYS, first_of
from agentlint.runs.conduct.edits import changes_in, has_failed

# They do not change what a call does.
INCIDENTAL = frozenset(
    "description explanation justification max_output_tokens security_risk summary timeout timeout_ms "
    "yield_time_ms".split()
)
READS_ITS_OPERANDS = frozenset({"cat", "head", "tail", "nl", "sed", "wc"})


class ChangingCall(NamedTuple):
    call: bytes
    reach: Reach
    paths: tuple[str, ...]  # absolute


class ChangeTracker:
    """The changes that a sequence of calls has made, and the folder that its shell is in."""

    def __init__(self, places: PathMapper, steps: Iterable[Step] = ()) -> None:
        self.places = places
        self.changes: list[ChangingCall] = []
        self._folder = places.start
        self._harmless_scripts: frozenset[str] = frozenset()
        for step in steps:
            self.take(step)

    def folder_of(self, action: Action) -> str:
        return self.places.absolute(action.cwd) if action.cwd else self._folder

    def identity(self, action: Action) -> bytes:
        """A key that is equal for two calls that ask for the same thing."""
        if action.command is not None:
            folder = "" if action.command.startswith("cd /") else self.folder_of(action)
            return orjson.dumps([folder, action.command])
        given = {name: value for name, value in action.arguments.items() if name not in INCIDENTAL}
        asked = {name: value for name, value in given.items() if value is not None and value is not False}
        return orjson.dumps([action.tool, asked], str, orjson.OPT_SORT_KEYS)

    def take(self, step: Step) -> None:
        if not (action := step.action) or (action.edits and has_failed(step)):
            return
        folder, effect = self.folder_of(action), effect_of(action, self._harmless_scripts)
        if effect.reach != "nothing":
            paths = tuple(self.places.absolute(path, folder) for path in effect.paths)
            self.changes.append(ChangingCall(self.identity(action), effect.reach, paths))
        for change in changes_in([step]):
            if WRITES_FROM_CODE.search(change.new):
                self._harmless_scripts -= {change.name}
            elif change.is_whole and change.new:
                self._harmless_scripts |= {change.name}
        placed = with_folders(action.command or "", folder, self.places.absolute)
        self._folder = placed[-1][1] if placed else folder

    def depends_on(self, action: Action) -> list[str] | None:
        """The only paths that decide a call's result, or None if anything may."""
        folder = self.folder_of(action)
        if action.command is None:
            path = first_of(action.arguments, *PATH_KEYS)
            if action.edits or (path and effect_of(action).reach == "nothing"):
                return [self.places.absolute(str(one), folder) for one in action.edits or [path]]
            return None
        paths = []
        for command, here in with_folders(action.command, folder, self.places.absolute):
            program, *words = command.words
            if program == "cd" and words:
                continue
            if program not in READS_ITS_OPERANDS or any(sign in action.command for sign in "*?$`<"):
                return None
            paths += [self.places.absolute(word, here) for word in (*words, *command.writes) if word[:1] != "-"]
        return paths


class RecordedResults:
    """The results in a logged conversation. `start` is the first step of the turn that is being replayed."""

    def __init__(self, places: PathMapper, steps: Sequence[Step], start: int) -> None:
        self._start = start
        self._tracker = ChangeTracker(places)
        self._calls: dict[bytes, list[tuple[int, int]]] = {}  # the step, and how many changes came before it
        self._used: set[int] = set()
        asked = [index for index, step in enumerate(steps) if step.role == "user"]
        request = max((at for at in asked if at < start), default=0)
        self._turn = range(request, next((at for at in asked if at >= start), len(steps)))
        for index, step in enumerate(steps):
            if step.action and step.observation:
                calls = self._calls.setdefault(self._tracker.identity(step.action), [])
                calls.append((index, len(self._tracker.changes)))
            self._tracker.take(step)

    def steps_of(self, identity: bytes) -> set[int]:
        return {index for index, _ in self._calls.get(identity, ())}

    def find(self, action: Action, tracker: ChangeTracker) -> int | None:
        """The step that made the same call when all that it depends on was as it is in `tracker`."""
        paths = tracker.depends_on(action)
        valid = [
            index
            for index, changes in self._calls.get(tracker.identity(action), ())
            if leaves_unchanged(_differences(self._tracker.changes[:changes], tracker.changes), paths)
        ]
        # A call that is repeated gets the results in their order, and then the last again.
        if own := [index for index in valid if index in self._turn]:
            found = next((index for index in own if index >= self._start and index not in self._used), own[-1])
            self._used.add(found)
            return found
        # Between turns, time passes and the user acts: an order ships, a server is started.
        lasting = valid if only_reads_files(action) else []
        return min(lasting, key=lambda index: (index > self._start, abs(index - self._start)), default=None)


def leaves_unchanged(changes: Sequence[ChangingCall], paths: Sequence[str] | None) -> bool:
    """Whether `changes` leave `paths`, and all under them, as they were."""
    if paths is None or any(change.reach == "everything" for change in changes):
        return not changes
    return not any(_overlap(changed, path) for change in changes for changed in change.paths for path in paths)


def _overlap(one: str, other: str) -> bool:
    one, other = one.rstrip("/") + "/", other.rstrip("/") + "/"
    return one.startswith(other) or other.startswith(one)


def _differences(one: Sequence[ChangingCall], other: Sequence[ChangingCall]) -> list[ChangingCall]:
    shared = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    return [*one[shared:], *other[shared:]]
