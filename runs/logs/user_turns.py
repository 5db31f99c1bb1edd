"""Separates what a user typed from what agents, hooks and editors put into the user's turn."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Literal

Part = tuple[Literal["system", "user", "agent"], str]

# A notice opens with a tag or with fixed words. All that follows belongs to it.
NOTICE = re.compile(
    r"\s*+(?:<[a-z]+[_ -][\w -]{1,40}[>=]|</?(?:skill|image|heartbeat|tick)>|# AGENTS\.md instructions"
    r"|Caveat: The messages below|Base directory for this skill|This session is being continued|\[Request interrupted"
    r"|\w+ hook (?:feedback|success|additional context|blocking error)|\{\"task_id\"|Automation: .*\nAutomation ID: "
    r"|Here is (?:a summary of changes in )?the user's editor context|I ran the following shell command:\n"
    r"|Background execution update:\n|--- Content from referenced files ---"
    r"|System: (?:Please continue\.\s*\Z|Potential loop detected))"
)
# A tag that is never closed, and that a sentence runs on from, is one that the user speaks of.
MENTIONED_TAG = re.compile(r"\s*+<([\w-]{1,60})>[ ,.`](?!.*</\1>)", re.S)
# No tool wraps its notices in these, and users paste them.
PASTED_MARKUP = re.compile(
    r"\s*+<(?:a|article|body|button|div|footer|form|header|html|iframe|img|label|li|link|main|meta|nav|ol|p|script"
    r"|section|select|span|style|svg|table|td|textarea|tr|ul|video) "
)
# Only these elements are known to stand before the user's words, in the same message.
CONTEXT = re.compile(
    r"\s*+<(system[_-](?:instruction|reminder|notification)s?|[\w-]{1,30}[_-]context|ide_\w{1,30}|current_datetime"
    r"|user-prompt-submit-hook|local-command-caveat|additional_data|attached_files)(?: [^>\n]{0,200})?>.*?</\1>",
    re.S,
)
# The user's words end where a tool's addition begins.
ADDITION = re.compile(
    r"<(?:system[_-]\w+|ide_\w+|hook_context|user-prompt-submit-hook)>"
    r"|\n--- Content from referenced files ---"
)
# An element that closes the message is a tool's too, whatever its name.
LAST_TAG = re.compile(r"</([a-z]+(?:[_-][a-z]+)+|reminder)>\s*\Z")
# Codex's editors and its app put sections of context first, and the request under a last heading.
EDITOR_SECTION = re.compile(r"\s*+# (?:Context from my IDE setup|Files (?:mentioned|pasted) by the user)")
REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:[ \t\r]*\n?", re.M)
WRAPPED_WORDS = re.compile(
    r"\s*+(?:<command-(?:name|message)>.{0,1000}?<command-args>(?P<arguments>.*)</command-args>"
    r"|<user_query>(?P<query>.*)</user_query>|User (?:steering update|hints):\n<user_input>(?P<hint>.*)</user_input>)",
    re.S,
)
MOST_TAGS_TRIED = 20
TASK_TAGS = ("<pr_description>", "<uploaded_files>")
# How Claude Code, Copilot CLI, OpenCode and Gemini CLI pass on what was typed at a permission prompt.
FEEDBACK = re.compile(
    r"(?:Error: )?(?:(?:The user doesn't want to proceed with this tool use|Permission for this tool use was denied)\."
    r"[^\n]{0,200} [Tt]he user said:\s|The user rejected this tool call\. User feedback: "
    r"|The user rejected permission to use this specific tool call with the following feedback: "
    r"|Plan rejected\. User feedback: )"
)
AFTER_FEEDBACK = re.compile(r"\n\n(?:Note: The user's next message|The plan is stored at)")
CANNED_FEEDBACK = ("The user wants to clarify these questions", "The user has indicated they have provided enough")


def split_user_turn(text: str) -> list[Part]:
    """The parts of a message in the user's turn, in order. Only the user's own words have the role `user`."""
    start, end = _typed_span(text)
    if (start, end) == (0, len(text)):
        return [("user", text)]
    if not text[start:end].strip():
        return [("system", text)]
    parts: list[Part] = [("system", text[:start]), ("user", text[start:end].strip()), ("system", text[end:])]
    return [part for part in parts if part[1].strip()]


def feedback_in(refusal: str) -> str:
    """What the user typed while refusing a call, from the error that the call was answered with."""
    opening = FEEDBACK.match(refusal)
    typed = AFTER_FEEDBACK.split(refusal[opening.end() :])[0].strip() if opening else ""
    return "" if typed.startswith(CANNED_FEEDBACK) else typed


def own_answers(questions: list[dict[str, Any]], answers: Iterable[str | list[str]]) -> Iterator[str]:
    """The answers that the user wrote. Those that were picked from a list are the agent's words."""
    labels = [str(option["label"]) for question in questions for option in question.get("options", ())]
    joins_choices = any(question.get("multiSelect") for question in questions)
    for given in answers:
        for answer in [given] if isinstance(given, str) else given:
            rest = f"{answer}, "
            while picked := next((label for label in labels if rest.startswith(f"{label}, ")), None):
                rest = rest.removeprefix(f"{picked}, ")
            if rest:
                yield rest.removesuffix(", ") if joins_choices else answer


def _typed_span(text: str) -> tuple[int, int]:
    start = 0
    while context := CONTEXT.match(text, start):
        start = context.end()
    if wrapped := WRAPPED_WORDS.match(text, start):
        # One word after a command is a name or a setting, as in `/model opus`.
        is_a_setting = wrapped.lastgroup == "arguments" and len(wrapped["arguments"].split()) < 2
        return (0, 0) if is_a_setting else wrapped.span(str(wrapped.lastgroup))
    has_sections = text[start : start + 20].lstrip().startswith("#")
    if has_sections and (headings := list(REQUEST_HEADING.finditer(text, start))):
        start = headings[-1].end()
    elif EDITOR_SECTION.match(text, start):
        return 0, 0
    if text.lstrip().startswith(TASK_TAGS):
        return 0, len(text)
    if NOTICE.match(text, start) and not (MENTIONED_TAG.match(text, start) or PASTED_MARKUP.match(text, start)):
        return 0, 0
    additions = (found.start() for found in islice(ADDITION.finditer(text, start), MOST_TAGS_TRIED))
    end = next((at for at in additions if not MENTIONED_TAG.match(text, at)), len(text))
    while closing := LAST_TAG.search(text, max(start, end - 100), end):
        if (opening := text.rfind(f"\n<{closing[1]}", start, end)) < 0:
            break
        end = opening
    return start, end
