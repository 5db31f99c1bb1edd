"""Token counts without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """About four ASCII characters a token, and one token for most other characters."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / 4 + (len(text) - plain) * 0.8)
