"""The `lookup/*` tasks: get at a list, pick one entry of it, and use that in a command.

A template is a pair of a source and a selection. The use, the names and the wording are drawn anew for every task.
"""

from collections.abc import Callable
from functools import partial

from agentlint.gym_env.terminal.building import checked, lines, notes
from agentlint.gym_env.terminal.definition import IN_TURNS, TerminalTask
from agentlint.gym_env.terminal.lookups.names import Names
from agentlint.gym_env.terminal.lookups.selections import SELECTIONS
from agentlint.gym_env.terminal.lookups.sources import SOURCES
from agentlint.gym_env.terminal.lookups.uses import uses_of_file, uses_of_name
from agentlint.gym_env.wording import Voice


def lookup(where: str, which: str, voice: Voice) -> TerminalTask:
    """In a wording, `@` stands for the phrase of the part before, and `//` ends any sentences that must come first."""
    random, names = voice.random, Names(voice.random)
    thing = random.choice(["file", "name"])
    wanted, *others = (names.file() if thing == "file" else names.code() for _ in range(random.randint(5, 7)))
    listed = notes(random, [wanted, *others]) if thing == "file" else {}
    selection = SELECTIONS[which](names, wanted, others)
    source = SOURCES[where](names, selection.rows)
    use = random.choice(uses_of_file(names, wanted, listed[wanted]) if listed else uses_of_name(names, wanted))

    sentences, phrase = [], ""
    for wordings in (source.wordings, selection.wordings.replace("THING", thing), use.wordings):
        opening, _, phrase = voice.pick(wordings).replace("@", phrase).rpartition(" // ")
        sentences += [opening] if opening else []
    request = voice.request(phrase)
    instruction = " ".join([*sentences, request[0].upper() + request[1:]])
    turns = [*source.first_turns, f"{source.command} | {selection.command}", use.command]
    return checked(instruction, {**listed, **source.files, **use.files}, IN_TURNS + lines(turns), use.checks)


LOOKUPS: dict[str, Callable[[Voice], TerminalTask]] = {
    f"lookup/{where}-{which}": partial(lookup, where, which) for where in SOURCES for which in SELECTIONS
}
