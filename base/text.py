"""Small helpers for text: plurals, clipping, sentences, and token counts without a tokenizer."""

import re

BYTES_PER_TOKEN = 3.5  # of code and tools' output, which is denser than prose


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 entry", "1,200 entries"."""
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def roughly(number: int) -> int:
    """To two significant figures."""
    return round(number, 2 - len(str(number)))


def dollars(amount: float) -> str:
    """To the cent, but a small amount never reads as nothing."""
    return "under $0.01" if 0 < amount < 0.01 else f"${amount:,.2f}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def clip_middle(text: str, limit: int, gap: str, *, head: int | None = None) -> str:
    """`limit` characters from the two ends, with `gap` between. A `{}` in it becomes the number that are left out."""
    if len(text) <= limit:
        return text
    head = limit // 2 if head is None else head
    return text[:head] + gap.format(len(text) - limit) + text[len(text) - limit + head :]


def split_sentences(text: str, ends: str = ".!?") -> list[str]:
    """Cut a chat message at each line break and each of `ends`. `base.words.sentences` is for wrapped documents."""
    return re.split(rf"(?<=[{ends}])\s+|\n", text)


def estimate_tokens(text: str) -> int:
    """The likely number of tokens: about four ASCII characters each, and one for most other characters."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / 4 + (len(text) - plain) * 0.8)


def tokens_to_allow(text: str) -> int:
    """An estimate that errs high, for keeping a text within a model's context."""
    return int(len(text.encode(errors="replace")) / BYTES_PER_TOKEN) + 1
