"""Wording that commands and reports share."""


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
