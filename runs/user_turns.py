"""Separates what a user typed from the notices that agents and editors put into the user's turn."""

import re
from typing import Literal

# Agents put their own notices into the user's turn, under a tag or a fixed opening.
INJECTED = re.compile(
    r"\s*+(?:<[a-z]+[_ -][\w -]{1,40}[>=]|<skill>|# AGENTS\.md instructions|Caveat: The messages below|"
    r"Base directory for this skill|This session is being continued|\[Request interrupted|Stop hook feedback)"
)
# These may stand before what the user typed, in the same message.
PREAMBLE = re.compile(r"\A(?:\s*+<(system[_-](?:instruction|reminder)s?|ide_\w{1,30})>.*?</\1>)++", re.S)
TASK_TAGS = ("<pr_description>", "<uploaded_files>")


def split_user_turn(text: str) -> list[tuple[Literal["system", "user", "agent"], str]]:
    if preamble := PREAMBLE.match(text):
        typed = text[preamble.end() :].strip()
        if typed and not INJECTED.match(typed):
            return [("system", preamble[0]), ("user", typed)]
    is_notice = INJECTED.match(text) and not text.lstrip().startswith(TASK_TAGS)
    return [("system" if is_notice else "user", text)]
