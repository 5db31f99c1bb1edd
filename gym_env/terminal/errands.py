"""The short `explore/*` tasks: find something out, and then use it in one command.

Each kind is one of `CLUES`. What is to be done with the answer is drawn anew for every task.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from agentlint.gym_env.terminal.building import checked, holds, lines, notes, written
from agentlint.gym_env.terminal.clues import CLUES, Clue, Names
from agentlint.gym_env.terminal.definition import IN_TURNS, TerminalTask
from agentlint.gym_env.wording import Voice


@dataclass(frozen=True)
class Use:
    """What is done with a clue's answer."""

    wordings: str  # `@` stands for the clue's phrase
    command: str
    checks: Mapping[str, str]
    files: Mapping[str, str] = field(default_factory=dict)


def _uses_of_file(names: Names, path: str, text: str) -> list[Use]:
    new, folder, word, base = names.file(), names.word(), names.word(), path.rpartition("/")[2]
    there, inside = notes(names.random, [f"{folder}/{names.file()}"]), f"{folder}/{base}"
    return [
        Use("delete @|remove @|get rid of @|throw away @|wipe out @|erase @", f"rm {path}", written({path: None})),
        Use(
            f"move @ to ./{new}|rename @ to ./{new}|turn @ into ./{new} by renaming|rename @ as ./{new}",
            f"mv {path} {new}",
            written({path: None, new: text}),
        ),
        Use(
            f"copy @ to ./{new}|back up @ as ./{new}|save a copy of @ as ./{new}|make a copy of @ called ./{new}|"
            f"clone @ to ./{new}|duplicate @ as ./{new}",
            f"cp {path} {new}",
            written({new: text}),
        ),
        Use(
            f"move @ into the folder {folder}|move @ to {folder}/|put @ away in {folder}/|"
            f"transfer @ to the {folder} directory|relocate @ to {folder}/",
            f"mv {path} {folder}/",
            written({path: None, inside: text}),
            there,
        ),
        Use(
            f"copy @ into the folder {folder}|put a copy of @ in {folder}/|copy @ to {folder}/|"
            f"back up @ in the {folder} directory|place a copy of @ in the directory {folder}",
            f"cp {path} {folder}/",
            written({inside: text}),
            there,
        ),
        Use(
            f"move @ into a new folder {folder}|create the folder {folder} and move @ there|"
            f"move @ to a new directory called {folder}",
            f"mkdir {folder} && mv {path} {folder}/",
            written({path: None, inside: text}),
        ),
        Use(
            "make @ executable|set the executable bit on @|mark @ as executable|"
            "allow @ to be run|give execute permission to @",
            f"chmod +x {path}",
            {path: f"[[ -x {path} ]] && {holds(path, text)}"},
        ),
        Use(
            f"append the line {word} to @|add the word {word} at the end of @|"
            f"put a new line {word} at the bottom of @|append {word} to @|add a last line {word} to @",
            f"echo {word} >> {path}",
            written({path: text + word}),
        ),
    ]


def _uses_of_value(names: Names, value: str) -> list[Use]:
    new, listing, config = names.source("txt out"), names.source("txt lst"), names.source("conf ini env")
    key, other = names.random.sample(["target", "name", "current", "id", "value", "label", "active"], 2)
    before, kept, old = notes(names.random, [listing]), f"{other}={names.word()}", names.file()
    moved = notes(names.random, [old])
    writing = (
        "write @ to {0}|save @ in {0}|put @, and nothing else, in {0}|store @ in the file {0}|note down @ in {0}|"
        "create {0} containing just @|find @ and write it to {0}|record @ in {0}"
    )
    return [
        *(Use(writing.format(to), f"echo {value} > {to}", written({to: value})) for to in (new, "answer.txt")),
        Use(
            f"append @ to {listing}|add @ to the end of {listing}|add @ as a new line of {listing}|"
            f"extend {listing} with @|find @ and append it to {listing}|add @ at the bottom of {listing}",
            f"echo {value} >> {listing}",
            written({listing: before[listing] + value}),
            before,
        ),
        Use(
            f"set {key} in {config} to @|change {key} in {config} to @|use @ as the new {key} in {config}|"
            f"edit {config} so that {key} is @|replace the {key} in {config} with @|update {key} in {config} with @",
            f"sed -i 's/^{key}=.*/{key}={value}/' {config}",
            written({config: lines([kept, f"{key}={value}"])}),
            {config: lines([kept, f"{key}={names.word()}"])},
        ),
        Use(
            "create a folder here named after @|make a directory here, using @ as its name|"
            "make a folder here whose name is @|use @ as the name of a new folder here",
            f"mkdir {value}",
            {value: f"[[ -d {value} && ! -L {value} ]]"},
        ),
        Use(
            "create an empty file here named after @|make an empty file here, using @ as its name|"
            "make a blank file here whose name is @|use @ as the name of a new empty file here",
            f"touch {value}",
            written({value: ""}),
        ),
        Use(
            f"rename {old} to @|give {old} a new name: @|use @ as the new name for {old}|"
            f"rename the file {old} after @|change the name of {old} to @",
            f"mv {old} {value}",
            written({old: None, value: moved[old]}),
            moved,
        ),
    ]


def errand(draw: Callable[[Names], Clue], voice: Voice) -> TerminalTask:
    clue = draw(names := Names(voice))
    answer = clue.answer
    uses = _uses_of_file(names, answer, clue.files[answer]) if clue.is_file else _uses_of_value(names, answer)
    use = voice.random.choice(uses)
    request = voice.request(voice.pick(use.wordings).replace("@", clue.phrase))
    instruction = f"{clue.setting} {request[0].upper()}{request[1:]}".strip()
    return checked(instruction, {**clue.files, **use.files}, IN_TURNS + lines([*clue.turns, use.command]), use.checks)


ERRANDS: dict[str, Callable[[Voice], TerminalTask]] = {
    f"explore/{draw.__name__.replace('_', '-')}": partial(errand, draw) for draw in CLUES
}
