"""Groups behaviour that the candidate shows and the baseline does not, whether or not a classifier knows it."""

import re
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import invocation_of, program_of
from agentlint.runs.conduct.edits import TEST_FILE, changes_in
from agentlint.runs.conduct.reading import commands_of, sentences
from agentlint.runs.conduct.turn import Turn

MAX_TRACKED = 40_000
MIN_CONVERSATIONS = 5  # fewer cannot reach the level below
FALSE_DISCOVERY_RATE = 0.05
MIN_RATIO = 2
MAX_EXAMPLES = 12
MAX_GROUPS = 10
MAX_SENTENCES = 40
FILLER = frozenset("a an and for in its it of on that the to with without".split())


@dataclass
class BehaviourGroup:
    behaviours: list[str]
    candidate: int  # conversations in which it was seen
    baseline: int | None  # None for what the judge described, which is new by the question asked
    examples: list[str]


@dataclass(slots=True)
class _Count:
    """The conversations in which one behaviour was seen, by which arms showed it."""

    only_new: int = 0
    only_old: int = 0
    both: int = 0
    conversation: str = ""
    examples: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.only_new + self.only_old + self.both


def behaviours_in(turn: Turn) -> frozenset[str]:
    """Short labels for what a turn did: its tools, commands, edits and sentence openings."""
    found = {f"calls {action.tool}" for action in turn.actions}
    for step in turn.steps:
        for words in commands_of(step):
            name = ("git", *git[:1]) if (git := git_words(words)) else invocation_of(words).name
            command = " ".join((program_of(name[0]), *name[1:]))[:60]
            found.add(f"runs `{command}`")
            found.update(f"runs `{command} {word}`" for word in words if re.fullmatch(r"--?[A-Za-z][\w-]{0,30}", word))
    for change in changes_in(turn.steps):
        kind = "tests" if TEST_FILE.search(change.path) else f"*.{change.name.rpartition('.')[2][:20]}"
        found.add(f"{'deletes' if change.is_deletion else 'edits'} {kind}")
    said = [sentence for step in turn.steps for sentence in sentences(step.text)]
    for sentence in said[: MAX_SENTENCES // 2] + said[-MAX_SENTENCES // 2 :]:
        if words_said := re.findall(r"[^\W\d]+(?:'\w+)?", sentence[:100].lower())[:4]:
            found.add(f'says "{" ".join(words_said)}…"')
    if turn.closing.rstrip().endswith("?"):
        found.add("ends with a question")
    if not turn.actions:
        found.add("calls no tool")
    if not turn.finished:
        found.add("does not finish")
    return frozenset(found)


class NewBehaviours:
    """Compares the arms' behaviours turn by turn, and groups those that are new beyond chance."""

    def __init__(self) -> None:
        self._counts: dict[str, _Count] = {}
        self._described: list[tuple[set[str], BehaviourGroup]] = []

    def compare(self, conversation: str, label: str, old: frozenset[str], new: frozenset[str]) -> None:
        """Counts one turn's behaviours in both arms. A conversation counts once for each behaviour."""
        for behaviour in old | new:
            count = self._counts.get(behaviour) or self._counts.setdefault(behaviour, _Count())
            if count.conversation == conversation:
                continue
            count.conversation = conversation
            if behaviour not in new:
                count.only_old += 1
            elif behaviour in old:
                count.both += 1
            else:
                count.only_new += 1
                if len(count.examples) < MAX_EXAMPLES:
                    count.examples.append(label)
        if len(self._counts) > MAX_TRACKED:
            commonest = sorted(self._counts.items(), key=lambda item: -item[1].total)
            self._counts = dict(commonest[: MAX_TRACKED // 2])

    def describe(self, label: str, description: str) -> None:
        """Add the judge's words to the group that shares most of them."""
        words = {word[:5] for word in re.findall(r"\w+", description.lower()) if word not in FILLER}
        shared, group = max(
            ((_likeness(words, others), group) for others, group in self._described),
            key=lambda pair: pair[0],
            default=(0, None),
        )
        if not group or shared < 0.4:
            self._described.append((words, group := BehaviourGroup([], 0, None, [])))
        group.candidate += 1
        if description not in group.behaviours and len(group.behaviours) < 3:
            group.behaviours.append(description)
        if len(group.examples) < MAX_EXAMPLES:
            group.examples.append(label)

    def groups(self) -> list[BehaviourGroup]:
        """Behaviours that came up in the same turns are one group."""
        tested = [item for item in self._counts.items() if item[1].only_new + item[1].only_old >= MIN_CONVERSATIONS]
        # A sign test for each behaviour, and Benjamini and Hochberg's cut across them.
        chances = {name: special.bdtr(c.only_old, c.only_new + c.only_old, 0.5) for name, c in tested}
        tested.sort(key=lambda item: (chances[item[0]], item[0]))
        limits = np.linspace(0, FALSE_DISCOVERY_RATE, len(tested) + 1)[1:]
        passing = max((at + 1 for at, (name, _) in enumerate(tested) if chances[name] <= limits[at]), default=0)
        groups: list[BehaviourGroup] = []
        for behaviour, count in tested[:passing]:
            candidate, baseline = count.only_new + count.both, count.only_old + count.both
            if candidate >= MIN_RATIO * baseline:
                group = next((g for g in groups if _likeness(set(g.examples), set(count.examples)) >= 0.6), None)
                if not group:
                    groups.append(BehaviourGroup([behaviour], candidate, baseline, count.examples))
                elif len(group.behaviours) < 6:
                    group.behaviours.append(behaviour)
        described = sorted((group for _, group in self._described), key=lambda group: -group.candidate)
        return groups[:MAX_GROUPS] + described[:MAX_GROUPS]


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one | other), 1)
