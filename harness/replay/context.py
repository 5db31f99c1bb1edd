"""Rebuilds a logged conversation as messages, with an arm's own system prompt and guidance swapped in."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agentlint.harness.replay.tools import tool_name
from agentlint.plugin.model import Message, ToolCall
from agentlint.plugin.models.conversation import NO_RESULT
from agentlint.plugin.run import Run, Step
from agentlint.runs.importers.mini_swe_agent import FENCE
from agentlint.runs.logs.user_turns import NOTICE

HEADING = "This project's guidance:\n\n"
# The group is the guidance, as Codex (now and formerly), Claude Code and our own loop put it into a conversation.
LOGGED_GUIDANCE = re.compile(
    r"\A# AGENTS\.md instructions[^\n]{0,400}\s*+<INSTRUCTIONS>\n?(.*)</INSTRUCTIONS>"
    r"|\A<user_instructions>\s*+(.*)</user_instructions>"
    r"|Contents of [^\n]{1,300}\.md \(project instructions[^\n]{0,200}\n\n(.*?)"
    r"(?=\nContents of [^\n]{1,300}\.md \(|\n# currentDate|\n\s{0,40}IMPORTANT: this context|</system-reminder>|\Z)"
    rf"|{HEADING}(.*?)(?=\n\nSkills\. When one fits|\Z)",
    re.S,
)


def with_guidance(steps: Sequence[Step], guidance: str, former: str = "") -> tuple[list[Step], bool]:
    """The steps with `guidance` in place of the logged guidance, and whether any was found to replace.

    `former` is its text, if the user has named it.
    """
    swapped, is_placed, former = [], False, former.strip()

    def swap(match: re.Match[str]) -> str:
        nonlocal is_placed
        start, end = (at - match.start() for at in match.span(match.lastindex or 0))
        # An agent that loads several files gets the new guidance once, unless it was sent the same block again.
        text = "" if is_placed and match.start() else f"{guidance}\n"
        is_placed = True
        return match[0][:start] + text + match[0][end:]

    for step in steps:
        if step.role != "agent":
            text, found = LOGGED_GUIDANCE.subn(swap, step.text) if step.role == "system" else (step.text, 0)
            if not found and former and former in text:
                text, is_placed = text.replace(former, guidance), True
            step = replace(step, text=text)
        elif former and step.observation and former in step.observation.text:
            seen = replace(step.observation, text=step.observation.text.replace(former, guidance))
            step = replace(step, observation=seen)
        swapped.append(step)
    if guidance and not is_placed:
        swapped.insert(_prompt_length(swapped), Step("system", HEADING + guidance))
    return swapped, is_placed


def logged_guidance_in(steps: Sequence[Step]) -> str:
    texts = (step.text for step in steps if step.role == "system")
    blocks = (match[match.lastindex or 0] for text in texts for match in LOGGED_GUIDANCE.finditer(text))
    return "\n\n".join(dict.fromkeys(blocks))


def with_system_prompt(steps: Sequence[Step], prompt: str) -> list[Step]:
    """The steps under another system prompt. Guidance that stood in the old prompt is kept."""
    length = _prompt_length(steps)
    blocks = (match[match.lastindex or 0] for step in steps[:length] for match in LOGGED_GUIDANCE.finditer(step.text))
    kept = [Step("system", HEADING + block) for block in blocks]
    return [*([Step("system", prompt)] if prompt else []), *kept, *steps[length:]]


def messages_of(steps: Sequence[Step], *, fenced: bool = False) -> list[Message]:
    """The steps as the messages of a request. With `fenced`, commands are written in code fences."""
    length = _prompt_length(steps)
    messages = [Message("system", "\n\n".join(step.text for step in steps[:length]))] if length else []
    for number, step in enumerate(steps[length:], length):
        result = step.observation.text if step.observation else NO_RESULT
        if step.role != "agent":  # agents put their notices into the user's turn
            messages.append(Message("user", step.text))
        elif not step.action:
            messages.append(Message("user", result) if step.observation else Message("assistant", step.text))
        elif fenced:
            messages.append(Message("assistant", f"{step.text}\n\n```bash\n{step.action.command}\n```"))
            messages.append(Message("user", result))
        else:
            call = ToolCall(f"call_{number}", tool_name(step.action.tool), step.action.arguments)
            messages.append(Message("assistant", step.text, calls=(call,)))
            is_error = bool(step.observation and step.observation.is_error)
            messages.append(Message("tool", result, call_id=call.id, is_error=is_error))
    return messages


def is_fenced(run: Run) -> bool:
    """Whether the agent wrote its commands in code fences, and had no tools."""
    return run.agent == "mini-swe-agent" and any(FENCE.search(step.text) for step in run.steps[:2])


def _prompt_length(steps: Sequence[Step]) -> int:
    """How many of the first steps are the system prompt."""
    for index, step in enumerate(steps):
        is_the_task = index + 1 == len(steps) or steps[index + 1].role == "agent"
        is_a_notice = (index or is_the_task) and NOTICE.match(step.text)
        if step.role != "system" or is_a_notice or step.text.startswith(("# AGENTS.md instr", "<system-reminder>")):
            return index
    return len(steps)
