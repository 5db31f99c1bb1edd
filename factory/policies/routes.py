"""Other right ways through a task, which only playing can find: another side of a tie, and a build that is kept."""

import re
from collections.abc import Callable, Iterator
from posixpath import basename

from agentlint.factory.domain import Probe, RewardFault
from agentlint.factory.policies.files import Files, FolderChange
from agentlint.factory.policies.texts import backwards, mentions

Play = Callable[[Files, str], Files]  # the files that a script leaves of those it starts from
_CHOOSING = re.compile(r"(?i)\b(?:\w{3,}est|best|most|least|max\w*|min(?:imum)?|top|any one|one of)\b|가장")
_RANKING = re.compile(r"(?i)\b(?:sort|rank|order)\w*\b.*\bby\b|\branking\b")
# Either a tie is settled, or the order of the lines is part of the data.
_BY_POSITION = re.compile(
    r"(?i)\b(?:tie[sd]?|equal\w*|same|several|then|stabl[ey]|keep\w*|original|appear\w*|alphabet\w*|earli\w+|lat(?:e|er|est)|"
    r"(?<!est )(?<!most )first|last|newest|oldest|recent\w*|consecutive|running|streak|previous|next|before|after|"
    r"increase|rise|drop|jump|change|gap)\b|같으면|동률|먼저|마지막|최근|연속"
)
# Left to itself, sort settles a tie by the whole line.
_SORTS = (
    "",
    'sort() { command sort -s "$@"; }\n',
    'sort() { if [ -p /dev/stdin ]; then tac; fi | command sort -s "$@"; }\n',
)
_TOLD_TO_RUN = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!never )(?<!without )\b(?:run|running|execute|with|using) "
    r"(?:`([^`\n]+)`|(make\b(?: (?:all|test|check|build)\b)?|(?:python3? |bash |sh |\./)[\w/.-]*\w))"
)
_BUILDING = re.compile(r"(?i)\b(?:build|compil)")
_TIDYING = re.compile(r"(?i)\b(?:clean|remove|delete|tidy|leave no|no other files?|nothing else)")


def other_routes(change: FolderChange, solution: str, play: Play) -> Iterator[Probe]:
    yield from _tied(change, solution, play)
    yield from _built(change, solution, play)


def _tied(change: FolderChange, solution: str, play: Play) -> Iterator[Probe]:
    """A choice that hangs on the order of the input's lines, or on how sort orders equals, is one of several."""
    instruction = change.instruction
    is_a_choice, is_a_ranking = _CHOOSING.search(instruction), _RANKING.search(instruction)
    outputs = [path for path in change.written if path not in change.before and path not in change.programs]
    if len(outputs) != 1 or not (is_a_choice or is_a_ranking) or _BY_POSITION.search(instruction):
        return
    [path], shown = outputs, change.shown()
    answer = change.after[path]["text"].splitlines()
    turned = change.before | {
        name: change.before[name] | {"text": backwards(name, change.before[name]["text"])}
        for name in change.untouched
        if mentions(instruction, basename(name))
    }
    for prelude in _SORTS if mentions(solution, "sort") else _SORTS[:1]:
        for start in (turned, change.before) if prelude else (turned,):
            file = play(start, prelude + solution).get(path, change.after[path])
            other = file["text"].splitlines()
            if len(answer) == len(other) == 1:
                names = re.findall(r"[^\W\d]\w*", other[0])
                is_tied = bool(is_a_choice and names) and all(mentions(shown, name) for name in names)
            else:
                is_tied = bool(is_a_ranking) and sorted(other) == sorted(answer)
            if is_tied and other != answer:
                yield change.also(RewardFault.REJECTS_VALID, f"{path} with a tie settled the other way", {path: file})
                return


def _built(change: FolderChange, solution: str, play: Play) -> Iterator[Probe]:
    """What the instruction's own commands make may stay, unless it asks for tidying."""
    if _TIDYING.search(change.instruction):
        return
    commands = [quoted or bare for quoted, bare in _TOLD_TO_RUN.findall(change.instruction)]
    commands += ["make"] * ("Makefile" in change.after and bool(_BUILDING.search(change.instruction)))
    for command in [*dict.fromkeys(commands)][:3]:
        if command in solution and not re.search(r"\b(?:rm|clean)\b", solution):
            continue  # What it makes is there already, and a second run may make more.
        made = {
            path: file
            for path, file in play(change.after, command).items()
            if path not in change.after and path not in change.before and ".git" not in path.split("/")
        }
        if made:
            yield change.also(RewardFault.REJECTS_VALID, f"{min(made)}, which `{command}` makes, left there", made)
