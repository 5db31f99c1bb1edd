"""Finds words that look like secrets with no name near. The less they do, the more their line must hint."""

import re
from collections.abc import Iterator

from agentlint.runs.privacy.keywords import IN_BASE64, TextScan
from agentlint.runs.privacy.secrets.nearby import NO_PASSWORD, REST_OF_WORD
from agentlint.runs.privacy.secrets.values import Strength, Value, looks_random, strength_of
from agentlint.runs.privacy.spans import end_of, line_before

REACH = 80
# A blank, a quote, a sign that leads to a value, or another script sets a word apart.
STARTS = r"(?<![!#-&)-9;<?-_a-~])"
ENDS = r"(?=[.,;)]?(?![!#-%(-;=-\[\]-_a-~]))"
AFTER_A_DIGIT = b"|".join(b"(?<=0[aA]{%d}!)" % letters for letters in range(8))
SYMBOL_IN_A_WORD = re.compile(rb"!(?:(?<=[aA]!)(?=[aA!]{0,16}+0)|%s)" % AFTER_A_DIGIT)
MIXED = re.compile(
    rf"{STARTS}(?<!=)(?=[^\s\d]{{0,40}}+\d)(?=\S{{0,40}}[A-Z])(?=\S{{0,40}}[a-z]{{2}})(?=[A-Za-z])"
    rf"[A-Za-z\d!#$%&*@^-]{{8,40}}+{ENDS}"
)
# A word and a number; or an order of letters and digits that nearly every generated string has, and few names.
SECRET_SHAPE = re.compile(rb"A(?:(a{3,14}+[_-]?00)|aA|0a|(?<=[a0]A)Aa|(?<=a0A))")
WORD_AND_NUMBER = re.compile(rf"{STARTS}(?:[A-Z][a-z]{{2,14}}){{1,3}}[_-]?\d{{2,6}}{ENDS}")
GENERATED = re.compile(
    rf"{STARTS}(?![a-z]{{1,12}}\d{{0,3}}[_-]|/(?!\S{{23,99}}=)|AAAA)(?=[A-Za-z+/_-]{{0,60}}+\d)[A-Za-z\d+/_-]{{20,100}}+={{0,2}}{ENDS}"
)
AS_HEX = bytes(ord("x") if chr(byte) in "0123456789abcdef" else ord(" ") for byte in range(256))
HEX_KEY = re.compile(rf"{STARTS}(?:[0-9a-f]{{32}}|[0-9a-f]{{48}}){ENDS}")  # commits and digests have other lengths
# What else is generated says so on its line.
IS_NO_SECRET = re.compile(
    r"(?i:sha\d|md5|h1:|hash|sum\b|digest|integrity|tag|nonce|pub|fingerprint|cursor|sig|base64|data|page|next|after"
    r"|version|rev|cache|trace|request|session|cert|site|verif|challenge|state|name(?!.*value)|ssh-|(?<![a-z])(?:[ucgk]|uu)?ids?\b)"
    r"|[a-z]I[Dd]s?\b|:\d+:$"
)
HINTS_AT_A_KEY = re.compile(r"(?i)api|key|token|secret|auth|client|regist|\bexport \w+=$| -[a-z] $")
HINTS_AT_A_PASSWORD = re.compile(
    r"(?i)user|admin|root|log ?(?:in|on)|lock|protect|auth|bind|conn|crypt|hash|send|pass|pw|key|secret|cred|account"
    r"|router|wi-?fi|proxy|dsn|sql|zip|vpn|ssh|ftp|smtp|ldap|\b(?:try|use|it's)\b|パス|암호"
)


def find_unnamed(text: str, scan: TextScan) -> Iterator[Value]:
    for word in (*_mixed(text, scan), *_shaped(text, scan), *_hexadecimal(text, scan)):
        yield Value.of(word)


def _mixed(text: str, scan: TextScan) -> Iterator[re.Match[str]]:
    """Words that mix capitals, small letters, digits and symbols, as password rules demand and little else does."""
    end = 0
    for symbol in SYMBOL_IN_A_WORD.finditer(scan.shapes):
        if symbol.start() >= end:
            word = MIXED.match(text, scan.start_of_word(symbol.start()))
            end = word.end() if word else symbol.end()
            if word and not NO_PASSWORD.match(word[0]) and strength_of(word[0]) >= Strength.STRONG:
                yield word


def _shaped(text: str, scan: TextScan) -> Iterator[re.Match[str]]:
    """What a generator makes, and what people do: a word and a number."""
    end = 0
    while shape := SECRET_SHAPE.search(scan.shapes, end):
        start = scan.start_of_word(shape.start(), IN_BASE64)
        end = max(shape.end(), end_of(REST_OF_WORD, text, shape.end()) - 1)
        if (word := GENERATED.match(text, start)) and _is_generated(word[0]):
            before = line_before(text, start, REACH)
            # With nothing before it, it is a line of an encoded file.
            if any(map(str.isalpha, before)) and not IS_NO_SECRET.search(before):
                yield word
        elif shape[1] and (word := WORD_AND_NUMBER.match(text, start)) and len(word[0]) >= 8:
            around = (max(0, start - REACH), word.end() + REACH // 2)
            is_plain = strength_of(word[0]) >= Strength.NUMBERED and not NO_PASSWORD.match(word[0])
            if is_plain and HINTS_AT_A_PASSWORD.search(text, *around):
                yield word


def _hexadecimal(text: str, scan: TextScan) -> Iterator[re.Match[str]]:
    digits, end = scan.ascii.translate(AS_HEX) + b" ", 0
    while (start := digits.find(b"x" * 32, end)) >= 0:
        end = digits.find(b" ", start)
        if (word := HEX_KEY.match(text, start)) and looks_random(word[0]):
            before, after = line_before(text, start, REACH), text[end : end + REACH // 2].partition("\n")[0]
            is_hinted = HINTS_AT_A_KEY.search(before) or re.search(r"(?i)\b(?:key|token|secret)\b(?![\"':=])", after)
            if is_hinted and not IS_NO_SECRET.search(before):
                yield word


def _is_generated(word: str) -> bool:
    signs, capitals = sum(map(word.count, "/_-")), sum(map(str.isupper, word))
    return signs <= len(word) / 10 and len(word) / 5 < capitals < len(word) * 0.7 and looks_random(word)
