"""Finds the credentials that `check` can be sure of. Every pattern starts at a literal and takes linear time.

Redaction, which can afford to be wrong more often, goes much further: see `agentlint.runs.privacy`.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


# Each row: what it is, substrings of which a match holds one, and a pattern whose last group, if any, is the secret.
# Patterns are compiled on first use, which most never see.
PREFIXED = (
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(?:gh[pousr]|github_pat)_\w{20,}"),
    ("GitLab token", ("glpat-",), r"glpat-[\w-]{16,}"),
    ("API key", ("sk-",), r"sk-(?<![A-Za-z0-9-]sk-)(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}"),
    ("Stripe key", ("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"),
     r"(?:[sr]k_live|[sr]k_test|whsec)_[A-Za-z0-9]{16,}"),
    ("AWS key", ("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9_])"),
    ("Google key", ("AIza", "ya29.", "GOCSPX-"), r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[a-z]|xapp)-[\w-]{10,}"),
    ("service token", ("npm_", "hf_", "gsk_", "xai-", "dop_v1_", "shpat_", "lin_api_", "sbp_"),
     r"(?:npm_|hf_|gsk_|xai-|dop_v1_|shpat_|lin_api_|sbp_)[A-Za-z0-9]{30,}"),
    ("service token", ("dckr_pat_", "glsa_", "glrt-", "hvs.", "sntry", "ATATT", "dp.st.", "pscale_", "tskey-"),
     r"(?:dckr_pat_|glsa_|glrt-|hvs\.|sntry[su]_|ATATT|dp\.st\.|pscale_(?:pw|tkn)_|tskey-)"
     r"(?=[\w.-]{0,40}\d)[\w.-]{24,}"),
    ("age key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{30,}"),
    ("SendGrid key", ("SG.",), r"SG\.[\w-]{20,30}\.[\w-]{30,}"),
    ("JSON web token", ("eyJ",), r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
)  # fmt: skip
KEYS_AND_WEBHOOKS = (
    ("private key", ("PRIVATE KEY",), r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
     r"(?:[^-]|-(?!----)){0,16384}+(?:-----END [A-Z ]{0,50}-----)?"),
    ("webhook", ("slack.com/", "discord.com/"),
     r"(?:slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})"),
)  # fmt: skip
AUTHORIZATION = r"(?=[\w.~+/-]{0,60}[0-9=])([\w.~+/=-]{12,})"
IN_CONTEXT = (
    ("password", ("://",), r"://[^\s:/@]{0,128}+:(?![$<{*])([^\s/\"']{1,256})@"),
    ("token", ("://",), r"://([\w-]{20,256}+)@"),
    ("password", ("curl ",), r"curl [^\n]{0,300}?(?:-u|--user)[ =]?[\"']?[^\s:]{1,99}+:(?![$<{])([^\s\"']+)"),
    ("password", ("mysql", "sshpass"), r"(?:mysql[^\n]{0,200}? -p|sshpass -p ?)[\"']?(?![$<{])([^\s\"']+)"),
    ("password", (" login ",), r" login [^\n]{0,200}?-p [\"']?(?![$<{])([^\s\"']+)"),
    ("token", ("earer ",), rf"earer (?<=[Bb]earer ){AUTHORIZATION}"),
    ("token", (": Basic ", ": Token ", ": token "), rf": (?:Basic|[Tt]oken) {AUTHORIZATION}"),
    ("cookie", ("ookie: ",), r"[Cc]ookie: ([\w.-]{1,64}=[^\n\"']{8,})"),
)  # fmt: skip
LIKELY = (
    ("token", ("PAT=",), r"PAT=(?<![A-Za-z]PAT=)[\"']?(?![$<{])([^\s\"']{8,})"),
    ("password", ("assword ",), r"assword (?:is:? )?[\"'`]?(?=[A-Za-z]{1,64}\d)([^\s\"'`]{6,128})"),
    ("password", ("비밀번호", "비번"), r"(?:비밀번호|비번)[는은:]? [\"'`]?(?=[A-Za-z]{0,64}\d)([!#-&(-_a-~]{4,128})"),
)
# A prefixed token is one long word. Few words are, so only those are searched for the prefixes.
AS_WORDS = bytes(ord("w") if chr(byte).isalnum() or chr(byte) in "_.-" else ord(" ") for byte in range(256))
LONG_WORD = re.compile(b"w" * 15 + b"+")

KEYWORDS = ("token", "secret", "passw", "passphrase", "credential", "_key", "-key", "apikey", "tkey", "_pass", "_pwd")
AFTER_KEYWORD = (
    r"(?P<rest>[\w-]{0,24}+)\\?[\"']?(?P<sign>[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}| )"
    r"(?:\\?(?P<quote>[\"'])(?P<quoted>[^\n\"'\\]{4,512})|(?P<bare>[^\s\"'`,;&\\]{4,512}))"
)
NOT_THE_SECRET_ITSELF = r"(?i)(?:ord)?(?:s$|iz|_?(?:file|path|url|uri|name|type|count|limit|len|id$|env|field|hash))"
STANDS_FOR_A_VALUE = r"(?i)[$<{\[(*%=/~.-]|your|x{4}|true$|false$|none$|null$|[a-z_.]+[(\[]|\w+\.\w+\.[a-z_]+$"


def find_issued(text: str) -> Iterator[Secret]:
    """Credentials that their own shape gives away."""
    narrow = text.encode("ascii", "replace")  # one emoji makes a string four times as slow to search
    words = LONG_WORD.finditer(narrow.translate(AS_WORDS))
    long_words = " ".join([text[word.start() : word.end()] for word in words])
    yield from _matches(PREFIXED, long_words, text)
    yield from _matches(KEYS_AND_WEBHOOKS + IN_CONTEXT, narrow.decode(), text)


def _find_assigned(text: str) -> Iterator[Secret]:
    """Values given to a name such as `API_KEY` or `--password`. Less certain than `find_issued`."""
    # `str.lower` can change a string's length, and so its positions.
    lowered = text.encode("ascii", "replace").lower().decode()
    for keyword in KEYWORDS:
        start = lowered.find(keyword)
        while start >= 0:
            end = start + len(keyword)
            match = re.compile(AFTER_KEYWORD).match(text, end)
            if match and _is_secret(text[max(0, start - 24) : start], text[start:end], match):
                yield Secret(*match.span("quoted" if match["quote"] else "bare"), "secret")
            start = lowered.find(keyword, end)


def find_secrets(text: str) -> list[Secret]:
    """The credentials in a text, in order of position. They may overlap."""
    return sorted([*find_issued(text), *_find_assigned(text), *_matches(LIKELY, text, text)])


def _matches(rows: Iterable[tuple[str, tuple[str, ...], str]], haystack: str, text: str) -> Iterator[Secret]:
    for kind, hints, pattern in rows if haystack else ():
        for hint in hints:
            if hint in haystack:
                for match in re.finditer(pattern, text):
                    yield Secret(*match.span(match.lastindex or 0), kind)
                break


def _is_secret(before: str, keyword: str, match: re.Match[str]) -> bool:
    value, sign = match["quoted"] or match["bare"], match["sign"]
    is_flag = re.search(r"(?:^|\s)--[\w-]*$", before) is not None
    if (sign == " " and not is_flag) or re.match(STANDS_FOR_A_VALUE, value):
        return False
    if keyword.lower() != "credential" and re.match(NOT_THE_SECRET_ITSELF, match["rest"]):
        return False
    if is_flag or (keyword.isupper() and sign == "="):
        return not value.isdigit() or keyword.lower() != "token"
    is_mixed = re.search(r"\d", value) is not None and re.search(r"[A-Za-z]", value) is not None
    if "pass" in keyword.lower():
        return bool(match["quote"]) or is_mixed
    return " " not in value and ((is_mixed and len(value) >= 8) or (bool(match["quote"]) and len(value) >= 24))
