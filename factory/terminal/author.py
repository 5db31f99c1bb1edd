"""The offline author: writes an instruction about a sample folder, from a selector of files and an effect on them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath
from random import Random

from agentlint.factory.domain import State, TaskDescription
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.wording import Voice

Files = dict[str, str]
Filled = tuple[tuple[str, ...], str]  # the values for a phrase's blanks, and the phrase with them
Draw = Callable[[PurePosixPath, Files, Random], object]
_FOLDERS = ("inbox", "logs", "logs/old", "reports", "shared notes")
_EXTENSIONS = ("log", "txt", "csv", "md")
_STATES = ("pending", "shipped", "failed", "paused")
_MARKS = ("URGENT", "TODO", "DRAFT", "보류")
_THINGS = ("order", "invoice", "ticket", "parcel")
_LIST = "chosen.list"
_FILES = "\0"  # where the selector's phrase goes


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


def _phrase(english: str, korean: str, *draws: Draw) -> Callable[[Files, Voice], Filled]:
    """Fills the phrase's blanks. Every value is drawn from the same file, so that a selector tends to find some."""

    def draw(files: Files, voice: Voice) -> Filled:
        random = voice.random
        path = random.choice([path for path in map(PurePosixPath, files) if path.suffix[1:] in _EXTENSIONS])
        values = tuple(str(each(path, files, random)) for each in draws)
        return values, voice.say(english, korean, **dict(zip("ab", values, strict=False)), them=_FILES)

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
    "named": _phrase("the file `{a}`", "`{a}` 파일", _itself),
    "by-extension": _phrase("every `{a}` file, at any depth", "하위 폴더까지 포함해 모든 `{a}` 파일", _extension),
    "in-folder": _phrase(
        "every file below `{a}`, at any depth", "`{a}` 아래(하위 폴더 포함)의 모든 파일", lambda path, *_: path.parts[0]
    ),
    "by-prefix": _phrase(
        "every file whose name starts with `{a}`|each file with a name that begins `{a}`",
        "이름의 앞부분이 `{a}`인 모든 파일",
        lambda path, *_: re.split(r"[\W_]", path.name)[0],
    ),
    "containing": _phrase(
        "every file that contains `{a}`|each file with `{a}` in it",
        "내용에 `{a}` 문자열이 있는 모든 파일",
        _among(*_MARKS),
    ),
    "lacking": _phrase(
        "every `{a}` file that does not contain `{b}`",
        "`{b}` 문자열이 없는 모든 `{a}` 파일",
        _extension,
        _among(*_MARKS),
    ),
    "by-first-line": _phrase(
        "every file whose first line contains `{a}`", "첫 줄에 `{a}` 문자열이 있는 모든 파일", _among(*_STATES)
    ),
    "longer-than": _phrase(
        "every file with more than {a} lines|each file over {a} lines long", "{a}줄이 넘는 모든 파일", _long
    ),
    "longest": _phrase("the `{a}` file with the most lines", "줄 수가 가장 많은 `{a}` 파일", _extension),
    "listed": _phrase("every file that `{a}` lists|each file named in `{a}`", "`{a}`에 적힌 모든 파일", _among(_LIST)),
    "all-but-one": _phrase("every `{a}` file other than `{b}`", "`{b}`만 빼고 모든 `{a}` 파일", _extension, _itself),
    "copies": _phrase(
        "every file with the same content as `{a}`, other than that file itself",
        "`{a}` 자신은 빼고 그것과 내용이 같은 모든 파일",
        _twin,
    ),
}
_PLACES = ("archive", "backup/2030", "to review")
_REPORTS = ("report.out", "result.out", "out/summary.out")
EFFECTS = {
    "delete": _phrase("Delete {them}|Get rid of {them}", "{them}을 삭제해 주세요"),
    "move": _phrase(
        "Take {them}, and move it straight into the new folder `{a}`",
        "{them}을 새 폴더 `{a}` 바로 아래로 옮겨 주세요",
        _among(*_PLACES),
    ),
    "mirror": _phrase(
        "Take {them}, and copy it to the same path below the new folder `{a}`",
        "{them}을 새 폴더 `{a}` 아래에 같은 경로로 복사해 주세요",
        _among(*_PLACES),
    ),
    "change-extension": _phrase(
        "For {them}, change the extension to `{a}`|Give {them} the extension `{a}` in place of its own",
        "{them}의 확장자를 `{a}` 확장자로 바꿔 주세요",
        _among(".bak", ".old", ".done"),
    ),
    "prepend": _phrase(
        "For {them}, insert the line `{a}` at the top|Put the line `{a}` at the top of {them}",
        "{them}의 맨 위에 `{a}` 줄을 넣어 주세요",
        _among("# reviewed", "# do not edit", "# 검토 완료"),
    ),
    "append": _phrase(
        "For {them}, add the line `{a}` at the end|Append the line `{a}` to {them}",
        "{them}의 맨 끝에 `{a}` 줄을 추가해 주세요",
        _among("-- end --", "checked & signed", "total: $0"),
    ),
    "substitute": _phrase(
        "In {them}, replace each `{a}` with `{b}`|Change each `{a}` to `{b}` in {them}",
        "{them}에서 `{a}` 문자열을 모두 `{b}` 문자열로 바꿔 주세요",
        _among(*_STATES),
        _among("closed", "on hold", "n/a"),
    ),
    "drop-lines": _phrase(
        "From {them}, remove the lines that contain `{a}`|Strip the lines that contain `{a}` out of {them}",
        "{them}에서 `{a}` 문자열이 있는 줄을 지워 주세요",
        _among(*_STATES, *_THINGS),
    ),
    "sort-lines": _phrase(
        "For {them}, sort the lines by the number in them, lowest first; break ties in byte order",
        "{them}의 줄을 그 안의 숫자가 작은 순서로(같으면 바이트 순서로) 정렬해 주세요",
    ),
    "unique-lines": _phrase(
        "From {them}, remove each line that repeats an earlier one, keeping the order",
        "{them}에서 순서는 그대로 두고 앞에 이미 나온 줄을 지워 주세요",
    ),
    "truncate": _phrase(
        "For {them}, keep only the last {a} lines|Trim {them} down to its last {a} lines",
        "{them}의 마지막 {a}줄만 남겨 주세요",
        _among(2, 3),
    ),
    "list-paths": _phrase(
        "Find {them}, and write the paths to `{a}`, one a line with no leading `./`, in byte order",
        "{them}의 경로를 `./` 없이 한 줄에 하나씩 바이트 순서로 정렬해 `{a}`에 적어 주세요",
        _among(*_REPORTS),
    ),
    "concatenate": _phrase(
        "Find {them}, and write their contents to `{a}`, in the byte order of their paths",
        "{them}의 내용을 경로의 바이트 순서대로 이어서 `{a}`에 저장해 주세요",
        _among(*_REPORTS),
    ),
    "count-lines": _phrase(
        "Find {them}. Count the lines there that contain `{a}`, and write just the total to `{b}`",
        "{them}에서 `{a}` 문자열이 있는 줄을 세어 총 개수만 `{b}`에 적어 주세요",
        _among(*_STATES),
        _among(*_REPORTS),
    ),
    "add-up": _phrase(
        "Find {them}. Add up the numbers in the second column, and write just the sum to `{a}`",
        "{them}에서 두 번째 열의 숫자를 모두 더해 합계만 `{a}`에 적어 주세요",
        _among(*_REPORTS),
    ),
}
# A list of one path, or one file joined to nothing, would be no task.
_POINTLESS = {(effect, selector) for effect in ("list-paths", "concatenate") for selector in ("named", "longest")}
_PAIRS = [pair for pair in product(EFFECTS, SELECTORS) if pair not in _POINTLESS]
TEMPLATES = (*(f"files.{effect}.{selector}" for effect, selector in _PAIRS), "files.make-executable")


def describe(template: str, sample: State, voice: Voice) -> TaskDescription | None:
    if template == "files.make-executable":
        intent = FileIntent("by-extension", (".sh",), "make-executable", ())
        asked = voice.say("Make every `.sh` file executable", "모든 `.sh` 파일에 실행 권한을 추가해 주세요")
        return TaskDescription(voice.request(asked), intent=intent)
    _, effect, selector = template.split(".")
    files = {path: file["text"] for path, file in sample["files"].items()}
    selector_values, noun_phrase = SELECTORS[selector](files, voice)
    effect_values, sentence = EFFECTS[effect](files, voice)
    if selector == "longest":
        lengths = [text.count("\n") for path, text in files.items() if path.endswith(selector_values[0])]
        if len(lengths) < 2 or lengths.count(max(lengths)) > 1:
            return None
    intent = FileIntent(selector, selector_values, effect, effect_values)
    return TaskDescription(voice.request(sentence.replace(_FILES, noun_phrase)), intent=intent)
