"""The offline author: writes an instruction about a sample folder, from a selector of files and an effect on them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath
from random import Random

from agentlint.factory.domain import State, TaskDescription
from agentlint.gym_env.desktop.hub.samples import PROJECTS

Files = dict[str, str]
Filled = tuple[tuple[str, ...], str]  # the values for a phrase's blanks, and the phrase with them
Draw = Callable[[PurePosixPath, Files, Random], object]
_FOLDERS = ("inbox", "logs", "logs/old", "reports", "shared notes")
_EXTENSIONS = ("log", "txt", "csv", "md")
_STATES = ("pending", "shipped", "failed", "paused")
_MARKS = ("URGENT", "TODO", "DRAFT", "보류")
_THINGS = ("order", "invoice", "ticket", "parcel")
_LIST = "chosen.list"


@dataclass(frozen=True)
class FileIntent:
    """A terminal task as data: the names of a selector and an effect, each with the values for its blanks."""

    selector: str
    selector_values: tuple[str, ...]
    effect: str
    effect_values: tuple[str, ...]


def sample(random: Random) -> Files:
    """A folder of text files. No two have the same name or number of lines, but for a few copies."""
    stems = [f"{project.lower()}{gap}{number}" for project in PROJECTS[:5] for gap, number in ("-1", "-2", "_3", " 4")]
    files = {}
    for stem, length in zip(random.sample(stems, 15), random.sample(range(3, 24), 15), strict=True):
        lines = [
            f"{random.choice(_THINGS)} {random.randrange(100, 999)} {random.choice(_STATES)}" for _ in range(length)
        ]
        lines[-1] = random.choice(lines[:-1])
        for mark in _MARKS:
            if random.random() < 0.25:
                lines[random.choice([0, random.randrange(length - 1)])] += f" {mark}"
        files[f"{random.choice(_FOLDERS)}/{stem}.{random.choice(_EXTENSIONS)}"] = "".join(f"{line}\n" for line in lines)
    original = random.choice(list(files))
    for stem in ("scan", "untitled"):
        files[f"{random.choice(_FOLDERS)}/{stem}.{random.choice(_EXTENSIONS)}"] = files[original]
    files[_LIST] = "".join(f"{path}\n" for path in random.sample(list(files), 3))
    return files | {f"tools/{name}.sh": f"echo {name}\n" for name in random.sample(["tidy", "sync", "pack", "mail"], 3)}


def _phrase(phrase: str, *draws: Draw) -> Callable[[Files, Random], Filled]:
    """Fills the phrase's blanks. Every value is drawn from the same file, so that a selector tends to find some."""

    def draw(files: Files, random: Random) -> Filled:
        path = random.choice([path for path in map(PurePosixPath, files) if path.suffix[1:] in _EXTENSIONS])
        values = tuple(str(each(path, files, random)) for each in draws)
        return values, phrase.format(*values)

    return draw


def _extension(path: PurePosixPath, *_: object) -> str:
    return path.suffix


def _itself(path: PurePosixPath, *_: object) -> PurePosixPath:
    return path


def _among(*choices: object) -> Draw:
    return lambda path, files, random: random.choice(choices)


def _twin(path: PurePosixPath, files: Files, random: Random) -> str:
    return next(name for name, text in files.items() if list(files.values()).count(text) > 1)


def _long(path: PurePosixPath, files: Files, random: Random) -> int:
    return sorted({text.count("\n") for text in files.values()})[-random.randint(3, 5)]


SELECTORS = {
    "named": _phrase("the file `{}`", _itself),
    "by-extension": _phrase("every `{}` file, at any depth", _extension),
    "in-folder": _phrase("every file below `{}`, at any depth", lambda path, *_: path.parts[0]),
    "by-prefix": _phrase("every file whose name starts with `{}`", lambda path, *_: re.split(r"[\W_]", path.name)[0]),
    "containing": _phrase("every file that contains `{}`", _among(*_MARKS)),
    "lacking": _phrase("every `{}` file that does not contain `{}`", _extension, _among(*_MARKS)),
    "by-first-line": _phrase("every file whose first line contains `{}`", _among(*_STATES)),
    "longer-than": _phrase("every file with more than {} lines", _long),
    "longest": _phrase("the `{}` file with the most lines", _extension),
    "listed": _phrase("every file that `{}` lists", _among(_LIST)),
    "all-but-one": _phrase("every `{}` file other than `{}`", _extension, _itself),
    "copies": _phrase("every file with the same content as `{}`, other than that file itself", _twin),
}
_PLACES = ("archive", "backup/2030", "to review")
_REPORTS = ("report.out", "result.out", "out/summary.out")
_ORDER = "in the byte order of their paths"
# `{{}}` is where the files go.
EFFECTS = {
    "delete": _phrase("Delete {{}}"),
    "move": _phrase("Take {{}}, and move it straight into the new folder `{}`", _among(*_PLACES)),
    "mirror": _phrase("Take {{}}, and copy it to the same path below the new folder `{}`", _among(*_PLACES)),
    "change-extension": _phrase("For {{}}, change the extension to `{}`", _among(".bak", ".old", ".done")),
    "prepend": _phrase(
        "For {{}}, insert the line `{}` at the top", _among("# reviewed", "# do not edit", "# 검토 완료")
    ),
    "append": _phrase("For {{}}, add the line `{}` at the end", _among("-- end --", "checked & signed", "total: $0")),
    "substitute": _phrase("In {{}}, replace each `{}` with `{}`", _among(*_STATES), _among("closed", "on hold", "n/a")),
    "drop-lines": _phrase("From {{}}, remove the lines that contain `{}`", _among(*_STATES, *_THINGS)),
    "sort-lines": _phrase("For {{}}, sort the lines by the number in them, lowest first; break ties in byte order"),
    "unique-lines": _phrase("From {{}}, remove each line that repeats an earlier one, keeping the order"),
    "truncate": _phrase("For {{}}, keep only the last {} lines", _among(2, 3)),
    "list-paths": _phrase(
        "Find {{}}, and write the paths to `{}`, one a line with no leading `./`, in byte order", _among(*_REPORTS)
    ),
    "concatenate": _phrase(f"Find {{{{}}}}, and write their contents to `{{}}`, {_ORDER}", _among(*_REPORTS)),
    "count-lines": _phrase(
        "Find {{}}. Count the lines there that contain `{}`, and write just the total to `{}`",
        _among(*_STATES),
        _among(*_REPORTS),
    ),
    "add-up": _phrase(
        "Find {{}}. Add up the numbers in the second column, and write just the sum to `{}`", _among(*_REPORTS)
    ),
}
# A list of one path, or one file joined to nothing, would be no task.
_POINTLESS = {(effect, selector) for effect in ("list-paths", "concatenate") for selector in ("named", "longest")}
_PAIRS = [pair for pair in product(EFFECTS, SELECTORS) if pair not in _POINTLESS]
TEMPLATES = (*(f"files.{effect}.{selector}" for effect, selector in _PAIRS), "files.make-executable")


def describe(template: str, sample: State, random: Random) -> TaskDescription | None:
    if template == "files.make-executable":
        intent = FileIntent("by-extension", (".sh",), "make-executable", ())
        return TaskDescription("Make every `.sh` file executable.", intent=intent)
    _, effect, selector = template.split(".")
    files = {path: file["text"] for path, file in sample["files"].items()}
    selector_values, noun_phrase = SELECTORS[selector](files, random)
    effect_values, sentence = EFFECTS[effect](files, random)
    if selector == "longest":
        lengths = [text.count("\n") for path, text in files.items() if path.endswith(selector_values[0])]
        if len(lengths) < 2 or lengths.count(max(lengths)) > 1:
            return None
    intent = FileIntent(selector, selector_values, effect, effect_values)
    return TaskDescription(sentence.replace("{}", noun_phrase) + ".", intent=intent)
