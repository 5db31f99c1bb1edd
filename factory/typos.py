"""Slips in typing that a loose comparison lets through."""

import re


def typos(text: str) -> dict[str, str]:
    """By what each is. Those that leave `text` as it is are left out."""
    words = re.split(r"(?<=\w) (?=\w)", text, maxsplit=2)
    ways = {
        "in the other case": text.swapcase(),
        "with a space left out": " ".join(["".join(words[:2]), *words[2:]]),
        "with two words swapped": " ".join([*words[1::-1], *words[2:]]),
        "with a mark changed": re.sub(r"[^\w\s]", ";", text, count=1),
        "with a digit changed": re.sub("[0-9]", lambda digit: str((int(digit[0]) + 1) % 10), text, count=1),
    }
    return {about: typed for about, typed in ways.items() if typed != text}
