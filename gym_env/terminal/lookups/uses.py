"""What a lookup does with the file or the name that it has found."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agentlint.gym_env.terminal.building import holds, lines, notes, written
from agentlint.gym_env.terminal.lookups.names import Names


@dataclass(frozen=True)
class Use:
    """A last command, with the checks of its result."""

    wordings: str
    command: str
    checks: Mapping[str, str]
    files: Mapping[str, str] = field(default_factory=dict)


def uses_of_file(names: Names, path: str, text: str) -> list[Use]:
    new, folder, word = names.file(), names.word(), names.word()
    there, inside = notes(names.random, [f"{folder}/{names.file()}"]), f"{folder}/{path}"
    return [
        Use(
            "delete @|remove @|get rid of @|throw away @|wipe out @|discard @|go ahead and delete @|trash @|"
            "erase @|remove @ from the disk",
            f"rm {path}",
            written({path: None}),
        ),
        Use(
            f"move @ to ./{new}|rename @ to {new}|turn @ into {new} by renaming|give @ the new name {new}|"
            f"change the name of @ to {new}|take @ and rename it {new}|use {new} as the new name for @|"
            f"have @ renamed to {new}|rename @ as {new}|rename @ so that it is called {new}",
            f"mv {path} {new}",
            written({path: None, new: text}),
        ),
        Use(
            f"copy @ to {new}|back up @ as {new}|save a copy of @ as {new}|make a copy of @ called {new}|"
            f"clone @ to {new}|take @ and copy it to {new}|create {new} as a copy of @|make a backup of @ named {new}|"
            f"duplicate @ as {new}|keep a copy of @ under the name {new}",
            f"cp {path} {new}",
            written({new: text}),
        ),
        Use(
            f"move @ into the folder {folder}|move @ to {folder}/|put @ away in {folder}/|shift @ over to {folder}/|"
            f"transfer @ to the {folder} directory|take @ and move it into {folder}/|have @ moved to {folder}/|"
            f"move @ over to the directory {folder}|relocate @ to {folder}/|move @ inside the {folder} folder",
            f"mv {path} {folder}/",
            written({path: None, inside: text}),
            there,
        ),
        Use(
            f"copy @ into the folder {folder}|put a copy of @ in {folder}/|copy @ to {folder}/|"
            f"back up @ in the {folder} directory|take @ and copy it into {folder}/|clone @ into {folder}/|"
            f"save a copy of @ inside the {folder} folder|have @ copied to {folder}/|"
            f"place a copy of @ in the directory {folder}|keep a backup of @ in {folder}/",
            f"cp {path} {folder}/",
            written({inside: text}),
            there,
        ),
        Use(
            "make @ executable|set the executable bit on @|mark @ as executable|allow @ to be run|"
            "let me execute @|take @ and make it runnable|add the execute permission to @|turn @ into an executable|"
            "give execute permission to @|make sure that @ can be executed",
            f"chmod +x {path}",
            {path: f"[[ -x {path} ]] && {holds(path, text)}"},
        ),
        Use(
            f"append the line {word} to @|add the word {word} at the end of @|append {word} to @|"
            f"put a new line {word} at the bottom of @|extend @ with the line {word}|take @ and append {word} to it|"
            f"write {word} as an extra line of @|add {word} as a new line to @|"
            f"add a line that says {word} to @|append the word {word} to @",
            f"echo {word} >> {path}",
            written({path: text + word}),
        ),
    ]


def uses_of_name(names: Names, name: str) -> list[Use]:
    new, listing, config = (names.mentioned(endings) for endings in ("txt|out", "txt|lst", "conf|ini|env"))
    key, other = names.random.sample(["target", "owner", "current", "id", "value", "label", "active"], 2)
    before, kept = notes(names.random, [listing]), f"{other}={names.word()}"
    return [
        Use(
            f"write @ to {new}|save @ in {new}|put @, and nothing else, in {new}|store @ in the file {new}|"
            f"note down @ in {new}|create {new} containing just @|find @ and write it to {new}|"
            f"make a file {new} that holds @|record @ in {new}|write down @ in a new file {new}",
            f"echo {name} > {new}",
            written({new: name}),
        ),
        Use(
            f"append @ to {listing}|add @ to the end of {listing}|add @ as a new line of {listing}|"
            f"extend {listing} with @|find @ and append it to {listing}|tack @ on to {listing}|"
            f"put @ below what is already in {listing}|take @ and add it to {listing}|"
            f"add @ at the bottom of {listing}|append a line with @ to {listing}",
            f"echo {name} >> {listing}",
            written({listing: before[listing] + name}),
            before,
        ),
        Use(
            f"set {key} in {config} to @|change {key} in {config} to @|use @ as the new {key} in {config}|"
            f"edit {config} so that {key} is @|replace the {key} in {config} with @|make @ the {key} in {config}|"
            f"find @ and set {key} to it in {config}|assign @ to the setting {key} of {config}|"
            f"update {key} in {config} with @|switch the {key} setting in {config} to @",
            f"sed -i 's/^{key}=.*/{key}={name}/' {config}",
            written({config: lines([kept, f"{key}={name}"])}),
            {config: lines([kept, f"{key}={names.word()}"])},
        ),
        Use(
            "create a folder here named after @|make a directory here, using @ as its name|"
            "make a folder here whose name is @|take @ and create a directory called that|add a folder here for @|"
            "set up a new directory here, named for @|find @ and make a folder of that name|name a new folder after @|"
            "use @ as the name of a new folder here|create a directory here that bears @",
            f"mkdir {name}",
            {name: f"[[ -d {name} && ! -L {name} ]]"},
        ),
        Use(
            "create an empty file here named after @|make an empty file here, using @ as its name|"
            "make a blank file here whose name is @|take @ and touch a file called that|add an empty file here for @|"
            "set up a new blank file here, named for @|find @ and make an empty file of that name|"
            "name a new empty file after @|"
            "use @ as the name of a new empty file here|create a blank file here that bears @",
            f"touch {name}",
            written({name: ""}),
        ),
    ]
