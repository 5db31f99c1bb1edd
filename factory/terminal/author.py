"""The offline author for the terminal, and the folder of files that its tasks are about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from random import Random

from agentlint.factory.domain import TaskDescription
from agentlint.gym_env.desktop.hub.fiction import PROJECTS

Files = dict[str, str]
Drawn = tuple[tuple[str, ...], str]
_FOLDERS = ("inbox", "logs", "logs/old", "reports", "shared notes")
_EXTENSIONS = ("log", "txt", "csv", "md")
_STATES = ("pending", "shipped", "failed", "paused")
_MARKS = ("URGENT", "TODO", "DRAFT", "보류")
_THINGS = ("order", "invoice", "ticket", "parcel")
_LIST = "chosen.list"


@dataclass(frozen=True)
class FileIntent:
    pick: str
    by: tuple[str, ...]
    effect: str
    using: tuple[str, ...]


def sample(random: Random) -> Files:
    """No two files have the same name or the same number of lines, but for a few copies."""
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


def _data(files: Files) -> list[PurePosixPath]:
    return [path for path in map(PurePosixPath, files) if path.suffix[1:] in _EXTENSIONS]


def _one(phrase: str, *draws: Callable[[PurePosixPath, Files, Random], object]) -> Callable[[Files, Random], Drawn]:
    """Every argument is drawn from the same file, so that the pick tends to find something."""

    def draw(files: Files, random: Random) -> Drawn:
        path = random.choice(_data(files))
        values = tuple(str(each(path, files, random)) for each in draws)
        return values, phrase.format(*values)

    return draw


def _extension(path: PurePosixPath, files: Files, random: Random) -> str:
    return path.suffix


def _folder(path: PurePosixPath, files: Files, random: Random) -> str:
    return path.parts[0]


def _itself(path: PurePosixPath, files: Files, random: Random) -> PurePosixPath:
    return path


def _among(*choices: object) -> Callable[[PurePosixPath, Files, Random], object]:
    return lambda path, files, random: random.choice(choices)


def _twin(path: PurePosixPath, files: Files, random: Random) -> str:
    return next(name for name, text in files.items() if list(files.values()).count(text) > 1)


def _long(path: PurePosixPath, files: Files, random: Random) -> int:
    return sorted({text.count("\n") for text in files.values()})[-random.randint(3, 5)]


SELECTORS = {
    "named": _one("the file `{}`", _itself),
    "by-extension": _one("every `{}` file, at any depth", _extension),
    "in-folder": _one("every file below `{}`, at any depth", _folder),
    "by-prefix": _one("every file whose name starts with `{}`", lambda path, *_: re.split(r"[\W_]", path.name)[0]),
    "containing": _one("every file that contains `{}`", _among(*_MARKS)),
    "lacking": _one("every `{}` file that does not contain `{}`", _extension, _among(*_MARKS)),
    "by-first-line": _one("every file whose first line contains `{}`", _among(*_STATES)),
    "longer-than": _one("every file with more than {} lines", _long),
    "longest": _one("the `{}` file with the most lines", _extension),
    "listed": _one("every file that `{}` lists", _among(_LIST)),
    "all-but-one": _one("every `{}` file other than `{}`", _extension, _itself),
    "copies": _one("every file with the same content as `{}`, other than that file itself", _twin),
}
_PLACES = ("archive", "backup/2030", "to review")
_REPORTS = ("report.out", "result.out", "out/summary.out")
_ORDER = "in the byte order of their paths"
# `{{}}` is where the files go.
EFFECTS = {
    "delete": _one("Delete {{}}"),
    "move": _one("Take {{}}, and move it straight into the new folder `{}`", _among(*_PLACES)),
    "mirror": _one("Take {{}}, and copy it to the same path below the new folder `{}`", _among(*_PLACES)),
    "change-extension": _one("For {{}}, change the extension to `{}`", _among(".bak", ".old", ".done")),
    "prepend": _one("For {{}}, insert the line `{}` at the top", _among("# reviewed", "# do not edit", "# 검토 완료")),
    "append": _one("For {{}}, add the line `{}` at the end", _among("-- end --", "checked & signed", "total: $0")),
    "substitute": _one("In {{}}, replace each `{}` with `{}`", _among(*_STATES), _among("closed", "on hold", "n/a")),
    "drop-lines": _one("From {{}}, remove the lines that contain `{}`", _among(*_STATES, *_THINGS)),
    "sort-lines": _one("For {{}}, sort the lines by the number in them, lowest first; break ties in byte order"),
    "unique-lines": _one("From {{}}, remove each line that repeats an earlier one, keeping the order"),
    "truncate": _one("For {{}}, keep only the last {} lines", _among(2, 3)),
    "list-paths": _one(
        "Find {{}}, and write the paths to `{}`, one a line with no leading `./`, in byte order", _among(*_REPORTS)
    ),
    "concatenate": _one(f"Find {{{{}}}}, and write their contents to `{{}}`, {_ORDER}", _among(*_REPORTS)),
    "count-lines": _one(
        "Find {{}}. Count the lines there that contain `{}`, and write just the total to `{}`",
        *(_among(*_STATES), _among(*_REPORTS)),
    ),
    "add-up": _one(
        "Find {{}}. Add up the numbers in the second column, and write just the sum to `{}`", _among(*_REPORTS)
    ),
}
_SINGLE = ("named", "longest")
TEMPLATES = (
    *(
        f"files.{effect}.{pick}"
        for effect in EFFECTS
        for pick in SELECTORS
        if not (pick in _SINGLE and effect in ("list-paths", "concatenate"))
    ),
    "files.make-executable",
)


def compose(files: Files, shape: str, random: Random) -> TaskDescription | None:
    _, effect, *rest = shape.split(".")
    if not rest:
        return TaskDescription(
            "Make every `.sh` file executable.", intent=FileIntent("by-extension", (".sh",), effect, ())
        )
    (by, whom), (using, sentence) = SELECTORS[rest[0]](files, random), EFFECTS[effect](files, random)
    if rest[0] == "longest":
        lengths = [text.count("\n") for path, text in files.items() if path.endswith(by[0])]
        if len(lengths) < 2 or lengths.count(max(lengths)) > 1:
            return None
    return TaskDescription(sentence.replace("{}", whom) + ".", intent=FileIntent(rest[0], by, effect, using))
