"""The prose of a run that can be learned from: what its user typed, and what its agent saved to memory."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentlint.base.text import one_line
from agentlint.plugin.run import Action, Run, Step
from agentlint.runs.commands.tools import PATH_KEYS, first_of
from agentlint.runs.outcomes import remarks

MAX_TYPED = 1200  # characters; of a longer message, all but the two ends was pasted
MAX_NOTE = 600
MAX_KEPT = 200  # of each kind, for one run
MAX_MEMORY_FILE = 30_000
STOPPED = ("[Request interrupted", "<turn_aborted>")
# What follows one of these came from elsewhere: a fence, a heading, or a line that introduces a quotation.
PASTE_BEGINS = re.compile(r'(?m)^(?:```|#{1,4} )|(?<=[:"：])[^\S\n]{0,9}\n')
WRAPPED = re.compile(r"(?<=[^\n]{60}[a-z,]) ?\n {0,2}(?=[a-z])")
NOT_TYPED = re.compile(r"\s*[>|$]|\s{4}|\t")
# Claude Code, its sub-agents, Codex and Serena all keep memory in a folder so named, below their own.
MEMORY_FILE = re.compile(
    r"(?:^|/)\.[\w-]{1,40}/(?:[^/]{1,255}/){0,2}(?:agent-)?memor(?:y|ies)(?:-local)?/.{1,255}\.md$"
)
MEMORY_TOOL = re.compile(r"(?:^|_)(?:save|store|update|write|create)_memory$|^memory$")
SAVED_KEYS = ("content", "new_string", "newString", "file_text", "new_str", "insert_text", "fact", "knowledge_to_store")
LINE_NUMBER = re.compile(r"(?m)^ {0,9}\d{1,6}[→\t]")
FRONTMATTER = re.compile(r"---\n(.{1,2000}?)\n---\n", re.S)
ITEM_BEGINS = re.compile(r"\n(?:\n|(?=[-*] |\d{1,3}\. |#))")
INDEX_ENTRY = re.compile(r"\[([^\]]{1,200})\]\([^)]{1,200}\)")


class Remark(NamedTuple):
    """What a person typed in one message, less what they pasted."""

    step: int
    text: str
    interrupts: bool = False  # they stopped the agent, or refused its call, to say it


class Note(NamedTuple):
    """One paragraph or list item of an agent's memory."""

    step: int
    text: str
    is_feedback: bool = False  # it sums up a file that the agent filed as the user's feedback
    was_read: bool = False  # the run only read it, so where it came from is not known


def remarks_in(run: Run) -> list[Remark]:
    found = []
    for index, message in remarks(run, with_opening=True):
        if text := _typed_part(message):
            found.append(Remark(index, text, index > 0 and _was_stopped(run.steps[index - 1])))
    return found[-MAX_KEPT:]


def notes_in(index: int, step: Step) -> Iterator[Note]:
    """What a step saved to the agent's memory, or read from it."""
    action, seen = step.action, step.observation
    if action is None or (seen and seen.is_error) or not uses_memory(action):
        return
    saved = first_of(action.arguments, *SAVED_KEYS)
    was_read = not isinstance(saved, str)
    text = LINE_NUMBER.sub("", seen.text if seen and not action.edits else "") if was_read else saved
    before = one_line(str(first_of(action.arguments, "old_string", "oldString", "old_str") or ""))
    if head := FRONTMATTER.match(text):
        text = text[head.end() :]
        if summary := re.search(r"(?m)^description: (.+)", head[1]):
            yield Note(index, summary[1].strip("\"' ")[:MAX_NOTE], "type: feedback" in head[1], was_read)
    for item in map(one_line, ITEM_BEGINS.split(text[:MAX_MEMORY_FILE])):
        if item and not item.startswith(("#", "<", "|", "```")) and item not in before:
            plain = INDEX_ENTRY.sub(r"\1", re.sub(r"^(?:[-*]|\d+\.) ", "", item[:MAX_NOTE])).replace("**", "")
            yield Note(index, plain, False, was_read)


def uses_memory(action: Action) -> bool:
    path = first_of(action.arguments, *PATH_KEYS)
    is_its_file = isinstance(path, str) and "memor" in path and MEMORY_FILE.search(path.replace("\\", "/"))
    return bool(is_its_file or (action.command is None and MEMORY_TOOL.search(action.tool.lower()[-40:])))


def _was_stopped(step: Step) -> bool:
    seen = step.observation
    return bool(seen and seen.is_error and seen.exit_code is None) or step.text.lstrip().startswith(STOPPED)


def _typed_part(message: str) -> str:
    if len(message) > MAX_TYPED:
        first, *rest = message.split("\n\n")
        is_a_document = "\n#" in message
        message = "\n\n".join(one for one in (first, *rest[-1:] * (not is_a_document)) if len(one) <= MAX_TYPED // 2)
    lines = WRAPPED.sub(" ", PASTE_BEGINS.split(message, maxsplit=1)[0]).split("\n")
    return "\n".join(one_line(line) for line in lines if line.strip() and not NOT_TYPED.match(line))
