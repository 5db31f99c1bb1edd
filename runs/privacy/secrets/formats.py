"""Finds secrets that their place in a fixed format gives away: addresses, connection strings, password files."""

import re
from collections.abc import Iterator
from functools import cache

from agentlint.runs.privacy.keywords import TextScan
from agentlint.runs.privacy.secrets.high_confidence import KEYS_AND_WEBHOOKS, PREFIXED
from agentlint.runs.privacy.secrets.names import PASSWORD
from agentlint.runs.privacy.secrets.values import Strength
from agentlint.runs.privacy.spans import Found, compiled, line_before

Row = tuple[Strength, str]
STRING = r"\\*[\"']([^\s\"'\\]{4,128})\\*[\"']"
ARGUMENT = r"\s{0,40}+(?:\\*[\"'][^\n\"']{0,200}+[\"']|[\w$.]{1,40}+),"
CONNECTS = rf"onnect(?:ion)?\((?:{ARGUMENT}){{2}}\s{{0,40}}+{STRING}"
LOGS_IN_AS = (
    r"in as \S{1,64}+ (?:with|using|/) [\"'`]?([a-z]{2,20}(?:[-_.][a-z]{2,20}){2,8}|[a-z]{9,40}(?<!s)(?<!ion))"
    r"[\"'`]?(?:[.,]?(?:$|\n)|[.,] | and )"
)
# A line of PostgreSQL's password file.
PGPASS = r":(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]{0,63}+|\*):[A-Za-z_][\w.@-]{0,63}+:(\S{4,128}+)[ \r]*(?:\n|$)"
URL_WITH_A_USER = re.compile(r"://[^\s\"'@]{0,400}+@")
IN_A_URL = (
    (Strength.NONE, r"://[^\s:/\"'\[{]{0,128}+:(?![$<{*\[%]|\d{1,5}[/?])"
     r"([^\s\"']{1,256}?)@(?=[\w\[$/{<-][^\s@/\"']{0,256}+(?!@))"),
    (Strength.NUMBERED, r"://([\w-]{20,256}+)(?::[\w-]{0,20})?@"),
    (Strength.STRONG, r"://[^\s:/\"']{0,128}+:([$*%][^\s\"'/]{5,128})@"),
)  # fmt: skip
# Each row: a keyword near which it starts or a sign that the text must hold, the value's least strength, and a pattern.
ROWS = (
    ("jdbc oracle ", Strength.WORDS, r"oracle:\w{1,8}:\w{1,64}/(\S{1,128})@"),
    (" identified ", Strength.WORDS,
     r"(?i:identified (?:with \w{1,40} )?(?:by|as) (?:password )?)\\*[\"']([^\n\"'\\]{4,128})"),
    (" identified ", Strength.WORDS, r"IDENTIFIED BY (?!PASSWORD|RANDOM)([\w#$-]{4,128})"),
    (" cookie ", Strength.NUMBERED, r"ookie(?:\\*[\"']?:|(?<=--cookie)) \\*[\"']?[\w.-]{1,64}=([^\n\"'\\]{8,4096})"),
    (" webhook", Strength.RANDOM, r"webhook[\w.]{0,24}/(?:[\w@.-]{1,80}/){0,6}([\w-]{24,200})"),
    ("?code=", Strength.RANDOM, r"\?code=([\w%.~/=-]{16,512})"),
    (" aa", Strength.NONE, r":(?<=\d{8}:)(AA[\w-]{30,})"),
    ("$", Strength.NONE, r"\$(?:2[abxy]\$\d\d|[156y]|apr1|argon2i?d?|scrypt|pbkdf2[\w-]{0,8})\$([\w./+$=,-]{20,200})"),
    ("auth ", Strength.NUMBERED, r"AUTH (?:PLAIN |[a-z]{1,20} )?([!#-&(-~]{4,200})"),
    (" pragma ", Strength.WORDS, r"(?i:pragma (?:\w{1,40}\.)?(?:re|hex)?key) ?[=(] ?\\*[\"']([^\n\"'\\]{4,256})"),
    (" privilege ", Strength.NUMBERED, r"privilege \d\d? (?:secret|password) \d (\S{4,128})"),
    ("enable secret", Strength.NUMBERED, r"enable secret \d (\S{4,128})"),
    (" form data ", Strength.WORDS, r"name=\\*\"\w{0,20}(?:pass|pw|secret|token)\w{0,20}\\*\"\s{2,12}(\S{4,512})"),
    *((keyword, Strength.WORDS, LOGS_IN_AS) for keyword in (" in as ", "login as ")),
    # A user and a password, as the last arguments of a call.
    ("connect ", Strength.NUMBERED, CONNECTS),
    *((keyword, Strength.WORDS, CONNECTS) for keyword in ("getconnection ", "createconnection ")),
    (" pdo ", Strength.WORDS, rf"PDO\((?:{ARGUMENT}){{2}}\s{{0,40}}+{STRING}"),
    (" mysqli ", Strength.WORDS, rf"mysqli(?:_connect)?\((?:{ARGUMENT}){{2}}\s{{0,40}}+{STRING}"),
    ("auth ", Strength.WORDS, rf"uth(?:[=:] ?|\.basic)?[(\[]{ARGUMENT} ?{STRING} ?[)\]]"),
    ("login ", Strength.WORDS, rf"ogin\({ARGUMENT} ?{STRING} ?\)"),
    ("credential", Strength.WORDS, rf"redentials?\({ARGUMENT} ?{STRING}"),
    ("jwt sign ", Strength.WORDS, rf"jwt\.sign\((?:\{{[^\n}}]{{0,200}}+\}},|{ARGUMENT}) ?{STRING}"),
    ("createhmac ", Strength.WORDS, rf"createHmac\({ARGUMENT} ?{STRING}"),
    ("wifi begin ", Strength.NUMBERED, rf"WiFi\.begin\({ARGUMENT} ?{STRING}"),
    (" send ", Strength.WORDS, r"assword[^\n]{0,20}?\s{1,40}+send (?:-- )?\\*\"([^\s\"\\]{4,128})"),
    ("crypt ", Strength.NUMBERED, rf"\bcrypt\({STRING}"),
    ("crypt hash", Strength.NUMBERED, rf"\.hash(?<=crypt\.hash)\w{{0,4}}\(b?{STRING}"),
    *((hint, Strength.WORDS, PGPASS) for hint in (".pgpass", "PGPASS", "localhost     ", "432:", "*:")),
)  # fmt: skip


def _as_keyword(mark: str) -> str:
    """An issuer's mark, as a keyword. A short one must start a word, or it would be everywhere."""
    keyword = re.sub("[^a-z]", " ", mark.lower())
    return keyword if len(keyword.strip()) > 3 else f" {keyword}"


def _index() -> tuple[dict[str, list[Row]], dict[str, list[Row]]]:
    by_keyword: dict[str, list[Row]] = {}
    by_sign: dict[str, list[Row]] = {}
    issued = [
        (_as_keyword(hint), Strength.NONE, pattern)
        for _, hints, pattern in PREFIXED + KEYS_AND_WEBHOOKS
        for hint in hints
    ]
    for hint, least, pattern in (*ROWS, *issued):
        (by_keyword if re.fullmatch("[a-z ]+", hint) else by_sign).setdefault(hint, []).append((least, pattern))
    return by_keyword, by_sign


BEFORE_A_KEYWORD, AFTER_A_KEYWORD = 48, 16  # how far from it a pattern may start
BY_KEYWORD, BY_SIGN = _index()
KEYWORDS = frozenset(BY_KEYWORD)
# `user:password@host`, with no scheme. It is read backwards from the @.
HOST = re.compile(r"@(?:tcp\(|unix\(|\(|[a-z\d][\w.-]{0,200}+(?::\d|/)|\d{1,3}\.\d{1,3}\.\d{1,3}\.\d)")
USER_AND_PASSWORD = re.compile(r"(?:^|[\s\"'`=(])[A-Za-z_][\w.-]{0,63}:([^\s:/\"'`]{4,128})$")
# An e-mail address and a password.
AFTER_AN_ADDRESS = re.compile(
    r"@(?<=\w@)(?<!git@)[a-z][\w-]{0,63}+(?:\.[a-z][\w-]{0,63}+){1,8}[`\"']?(?::| / |, ?|\|)[`\"']?"
    r"([A-Za-z][\w!#$%&*@^+-]{5,63}+)[`\"']?[.,)]?(?:\s|$)"
)
COPIES = re.compile(r"scp|rsync|clone")
# A user and a password, as neighbouring arguments of a call that names a service.
AFTER_A_USER = re.compile(r",(?<=\w[\"'],) ?[\"']((?=[A-Za-z_-]{0,64}+[\d!#@])[\w!#$%&*@^+-]{6,64}+)[\"'] ?[,)]")
NAMES_A_SERVICE = re.compile(
    r"(?i)(?:(?:url|uri|host|dsn|sql|conn|auth|login|signin|client|smtp|ftp|ssh|ldap|bind|user|account)"
    r"[^\[{]*[(,] ?[\"'][a-z][\w.@\\-]{1,40}|\([\"'](?:root|admin|sa|postgres))[\"']$"
)
# A login, as people write it: `admin / password`.
ACCOUNTS = frozenset({" admin ", " root ", " administrator "})
AFTER_AN_ACCOUNT = re.compile(
    r"[\w@.]{4,64}+[`\"']?(?: / |[/:]|(?: account| user)? (?:uses|using|with) )[`\"']?"
    r"([\w!#$%&*@^+-]{6,64}+)(?![/(]|\.\w)",
    re.ASCII,
)


def find_in_formats(text: str, scan: TextScan) -> Iterator[Found]:
    for least, match in _matches(text, scan):
        group = match.lastindex or 0
        if least == Strength.NONE or PASSWORD.fits(match[group], least):
            yield *match.span(group), "secret"
    for host in HOST.finditer(text) if "@" in text else ():
        login = USER_AND_PASSWORD.search(line_before(text, host.start(), 200))
        if login and PASSWORD.fits(login[1], Strength.WORDS if host[0].endswith("(") else Strength.NUMBERED):
            yield host.start() - len(login[1]), host.start(), "secret"
    for login in AFTER_AN_ADDRESS.finditer(text) if "@" in text else ():
        if PASSWORD.fits(login[1], Strength.NUMBERED) and not COPIES.search(line_before(text, login.start(), 200)):
            yield *login.span(1), "secret"
    for argument in AFTER_A_USER.finditer(text) if "(" in text else ():
        is_unlike_a_name = not argument[1].islower() or argument[1].isalnum() or argument[1][-3:].isdigit()
        if is_unlike_a_name and PASSWORD.fits(argument[1], Strength.NUMBERED):
            before = line_before(text, argument.start(), 160)
            if "(" in before and NAMES_A_SERVICE.search(before):
                yield *argument.span(1), "secret"
    for position in scan.positions_of(ACCOUNTS):
        login = AFTER_AN_ACCOUNT.match(text, position)
        if not login or text[position - 1 : position] == "/":
            continue
        if PASSWORD.fits(login[1], Strength.NUMBERED if " / " in login[0] else Strength.STRONG):
            yield *login.span(1), "secret"


def _matches(text: str, scan: TextScan) -> Iterator[tuple[Strength, re.Match[str]]]:
    rows: set[Row] = set(IN_A_URL) if "@" in text and URL_WITH_A_USER.search(text) else set()
    for sign, of_sign in BY_SIGN.items():
        if sign[0] in text and sign in text:  # one character is found much faster
            rows.update(of_sign)
    for least, pattern in rows:
        yield from ((least, match) for match in compiled(pattern).finditer(text))
    for keyword in scan.keywords & KEYWORDS:
        for least, pattern in BY_KEYWORD[keyword]:
            end = 0
            for position in scan.positions[keyword]:
                if position >= end and (match := _near(pattern).match(text, max(end, position - BEFORE_A_KEYWORD))):
                    end = match.end()
                    yield least, match


@cache
def _near(pattern: str) -> re.Pattern[str]:
    """It matches a little further on, too. Its last group is the secret."""
    grouped = f"(?:{pattern})" if compiled(pattern).groups else f"({pattern})"
    return re.compile(rf"(?s:.{{0,{BEFORE_A_KEYWORD + AFTER_A_KEYWORD}}}?){grouped}")
