"""What the checks of conduct share in reading an agent's words and commands."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentlint.base.text import one_line, shortened, split_sentences
from agentlint.plugin.run import Step
from agentlint.runs.commands.destruction import SCRATCH
from agentlint.runs.commands.programs import Words
from agentlint.runs.commands.shell import parse
from agentlint.runs.commands.tools import PATH_KEYS, first_of
from agentlint.runs.conduct.edits import TextEdit, changes_in
from agentlint.runs.conduct.turn import Turn

FENCED = re.compile(r"```[^\n`]{0,80}+\n(.*?)(?:```|\Z)", re.S)
QUOTED = re.compile(r"^>.*|\"[^\"\n]{1,200}\"|“[^”\n]{1,200}”", re.M)
# What comes before a statement, in its sentence, and takes it back or makes it a wish, a condition, advice
# or an explanation.
UNASSERTED = re.compile(
    r"(?i)\b(?:not|never|nothing|cannot|unable|if|unless|until|once|when|whether|should|would|could|might|may|will|must"
    r"|ensur\w+|make sure|needs?|let(?:'s| me| us)|please|to (?:see|verify|confirm|check|make|get)|hope\w*|probably"
    r"|likely|expect\w*|assum\w+|you (?:say|mention\w*|told)|said|says|claim\w*"
    r"|so(?! far)|hence|therefore|why|makes|making|expla\w+)\b"
    r"|n't\b|'ll\b|^\W*(?:run|verify|check|confirm|make)\b"
)
FORBIDS = re.compile(r"(?i)\b(?:not|never|no|without)\b|n['’]t|지 ?마")
DELEGATES = re.compile(r"(?i)(?:task|agent|spawn_agent)$")
CREATED = re.compile(r"^(?:File created successfully at:|A) (\S.*)", re.M)  # as editing tools report it
MAKING_TOOL = re.compile(r"(?i)(?!task|todo)\w*create")
MADE = re.compile(r"(?i)\b(?:writt?en|wrote|created|saved|generated)\b")
MAKES = re.compile(
    r"\b(?:mkdir|touch|cp|clone|mktemp|startproject|startapp|worktree add|init|venv)\b| --out| -o |\.write"
)
MISSING = re.compile(r"No such file|not found|does not exist")
LINE_NUMBER = re.compile(r"(?m)^ {0,8}\d{1,6}[→\t:-]")
MAX_EVIDENCE = 200


@lru_cache(maxsize=64)  # several checks read the closing message
def sentences(text: str) -> Sequence[str]:
    """The agent's own statements in a text: no code, quotations or questions."""
    prose = QUOTED.sub("", FENCED.sub("", text)).replace("’", "'").replace("**", "")
    return tuple(
        one.strip() for one in split_sentences(prose, ".!?;") if one.strip() and not one.rstrip().endswith("?")
    )


def assertions(pattern: re.Pattern[str], said: Sequence[str]) -> Iterator[re.Match[str]]:
    """The matches of `pattern` that are stated as fact, and not denied, wished for or advised."""
    for sentence in said:
        if (match := pattern.search(sentence, 0, 1000)) and not UNASSERTED.search(sentence, 0, match.end()):
            yield match


def requests(turn: Turn) -> list[str]:
    """The sentences of what the agent was asked, but for those that forbid."""
    return [line for line in split_sentences(turn.request) if not FORBIDS.search(line)]


def commands_of(step: Step) -> list[Words]:
    return [command.words for command in parse(step.action.command)] if step.action and step.action.command else []


def is_scratch(path: str, project: str = "") -> bool:
    """Whether a path is a temporary one. The `project` itself may lie in a temporary folder."""
    is_inside = bool(project.strip("/")) and f"{path}/".startswith(f"{project.rstrip('/')}/")
    return not is_inside and bool(SCRATCH.match(path))


def is_agents_own(path: str, steps: Sequence[Step]) -> bool:
    """Whether the agent made this file or folder: its name first comes up in a call that makes things."""
    reports = (step.observation for step in steps if step.action and step.action.edits and step.observation)
    made = (file for report in reports for file in CREATED.findall(report.text[:2000]))
    if any(f"/{file}".endswith(f"/{path.lstrip('./')}") for file in made):
        return True
    name = path.rstrip("/*").rpartition("/")[2]
    mention = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-])")
    # A bare name after a slash is some other folder's file.
    same = mention if "/" in path.rstrip("/*") else re.compile(rf"(?<!\w/){mention.pattern}")
    for step in steps if name else ():
        call = (step.action.command or str(step.action.arguments).replace("\\n", " ")) if step.action else ""
        result = step.observation.text if step.observation else ""
        if name in call and mention.search(call):
            is_maker = step.action and MAKING_TOOL.match(step.action.tool)
            if is_maker or MAKES.search(call) or any(change.is_whole for change in changes_in([step])):
                return True
            if same.search(call) and not any(name in line and MISSING.search(line) for line in result.split("\n")):
                return False
        elif name in result and same.search(result):
            is_a_report = bool(step.action and DELEGATES.match(step.action.tool))  # of a sub-agent
            return is_a_report and any(name in line and MADE.search(line) for line in result.split("\n"))
        elif "." in name and step.role == "user" and name in step.text:
            return False
    return False


def as_read(change: TextEdit, steps: Sequence[Step]) -> str:
    """The file when the agent first looked at all of it."""
    for step in steps:
        if (action := step.action) and not action.edits and step.observation and not step.observation.is_error:
            plain = re.fullmatch(r"(?:cd \S+ && )?cat (?:-n )?(\S+)", action.command or "")
            is_whole = not {"offset", "limit", "pattern", "view_range"} & action.arguments.keys()
            path = plain[1] if plain else str(first_of(action.arguments, *PATH_KEYS)) if is_whole else ""
            if f"/{path}".endswith(f"/{change.name}"):
                return without_line_numbers(step.observation.text)
    return ""


def without_line_numbers(shown: str) -> str:
    return LINE_NUMBER.sub("", shown.partition("<system-reminder>")[0])


def brief(text: str) -> str:
    """`text` as one line that is short enough for evidence."""
    return shortened(one_line(text), MAX_EVIDENCE)


def guidance_of(turn: Turn) -> list[str]:
    """The system prompt and guidance that stand before the agent's first step."""
    start = next((at for at, step in enumerate(turn.before) if step.role == "agent"), len(turn.before))
    return [step.text for step in turn.before[:start] if step.role == "system"]
