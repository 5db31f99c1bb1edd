"""Finds passwords that are handed to a program by a short option, by position or through a pipe."""

import re
from collections.abc import Iterator
from functools import cache

from agentlint.runs.privacy.keywords import TextScan
from agentlint.runs.privacy.secrets.names import PASSWORD
from agentlint.runs.privacy.secrets.values import Strength, Value, is_remark, read_value, strength_of
from agentlint.runs.privacy.spans import end_of, line_before

# Between two arguments, on a command line or in a list of strings.
GAP = r"(?:\\*[\"'], ?|[ \t=]+(?:\\\r?\n\s*)?)"
WORD = r"(?:'[^'\n]*'|\"[^\"\n]*\"|[^\s'\"-]\S*)"
OPTIONS = r"(?: +-\S+(?: \d+)?)*+"
USER = r"(?:\\*[\"'])?[^\s:%\"']{0,99}+"


def _option(*names: str) -> str:
    """Its value is the next argument, or is joined to it. A short one may end a cluster, as in `-su`."""
    names = tuple(rf"-[A-Za-z]{{0,3}}{name[1]}" if len(name) == 2 else name for name in names)
    return rf"(?<=[\s\"'])(?:{'|'.join(names)})(?:{GAP}|(?<=[\s\"']-\w)(?=\w*[\dA-Z]|['\"]\w))"


# Each row: programs, and what comes just before a password among their arguments.
PROGRAMS = (
    ("mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mysqlbinlog mysqlpump mariadb 7z 7za 7zz rar unrar",
     r"(?<=[\s\"'])-h?p(?![\s,]|[\"'],)"),
    ("mysqladmin", r" password "),
    ("redis-cli valkey-cli keydb-cli redis-benchmark", _option("-a") + r"| (?i:auth) (?:\w+ (?=\w))?"),
    ("sqlcmd bcp osql isql tsql zip unzip zipcloak ipmitool mosquitto_pub mosquitto_sub ncftpget", _option("-P")),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell hdbsql beeline useradd "
     "usermod ncftp ncftpput psexec rdesktop evil-winrm rabbitmqadmin couchbase-cli esxcli certutil pscale",
     _option("-p")),
    ("sshpass", rf"^\w+(?:{GAP}[\"']?)-p(?:{GAP})?"),
    ("login auth", _option("-p", "-t") + r"|^login +(?=(?:hvs|s)\.)"),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ldapcompare ldapmodrdn", _option("-w")),
    ("ldappasswd slappasswd", _option("-s", "-a")),
    ("security", _option("-w", "-p", "-P")),
    ("ssh-keygen", _option("-N", "-P")),
    ("openssl", _option("-k", "-K", "-hmac") + r"|(?<=[ \"'])pass:|^\w+ passwd(?: -salt \S+| -\w+)* "),
    ("snmpwalk snmpget snmpset snmpbulkwalk snmptrap", _option("-c", "-A", "-X")),
    ("curl etcdctl http xh wget", _option("-u", "-U", "-a", "-E", "--user", "--proxy-user", "--auth")
     + rf"{USER}:|(?<= )-u{USER}:"),
    ("smbclient rpcclient smbget winexe net", _option("-U", "--user") + rf"{USER}%"),
    ("sqlplus sqlldr expdp impdp rman", r"[ =][\"']?\w+/(?=\S)"),
    ("htpasswd", rf"^(?=.* -\w*b)(?:(?=.* -\w*n)\w+{OPTIONS} +{WORD}|\w+{OPTIONS}(?: +{WORD}){{2}}) +"),
    ("mosquitto_passwd", rf" -b(?: +{WORD}){{2}} +"),
    ("rabbitmqctl", rf"(?:add_user|change_password|authenticate_user) +{WORD} +"),
    ("wpa_passphrase", rf"^\w+ +{WORD} +"),
    ("mkpasswd ConvertTo-SecureString", r"^\S+(?: +-m \S+| +-\S+)* +"),
    ("net", rf"^net user +{WORD} +(?!/)|^net use .*?(?:/user:\S+ +(?!/)|\\\S+ +(?=\S+ +/user))"),
    ("cmdkey schtasks xfreerdp signtool", r" /(?:rp|p)[: ]"),
    ("mc", rf"^mc (?:alias set|config host add)(?: +{WORD}){{3}} +|^mc admin user add(?: +{WORD}){{2}} +"),
    ("nuget", _option("-k") + r"|(?i:setapikey) +"),
    ("lftp", r" -u \w+,"),
    ("setuser", r" >"),
    ("snmp-server", r" community "),
    ("secrets", r"^\w+ set(?: \S+=\S+)*? \w+="),
    ("ngrok", r"authtoken +"),
    ("dscl", r"-passwd \S+ +"),
    ("rclone", r"^\w+ obscure +| pass +"),
)  # fmt: skip
PROGRAM = re.compile(r"[\w-]{1,40}+(?:\.exe)?(?=[ \t]|\\*[\"'],)")
ARGUMENTS = re.compile(r"(?:\\\r?\n|'[^'\n]{0,200}+'|\"[^\"\n]{0,200}+\"|[^\n|;&`]|[;&|](?=\w)){1,600}+")
# In any other program's arguments, the value must itself look like a password.
ANY_PROGRAM = re.compile(r"-(?<= -)[pPwak](?:[ =]|(?=['\"]))")
ONE_WORD = re.compile(r"(?![a-z]+@\d+$)[^:/. ]{7,}")
NAMES_A_USER = re.compile(r" (?:-[uU]|--user(?:name)?)[ =]\S")
P_IS_NO_PASSWORD = re.compile(r"mysql|mariadb|journalctl|compose|systemd|\b(?:ps|git|go|cargo|mkdir|docker run)\b")
PRINTERS = frozenset({" echo ", " printf ", " yes "})
PRINTED = re.compile(r"(?:echo|printf|yes)(?: -[neE]+)?(?: ['\"]?%s\s?\s?['\"]?)? (?=[^|]{1,300}+\|[^|])")
HERE_STRING = re.compile(r"<<< ?(?=\\*[\w\"'])")
READS_A_PASSWORD = re.compile(
    r"(?i)pass(?:wd|word|phrase)|sudo -k?S|with-token|\blogin\b|secrets? (?:set|put|create|versions)|kinit|cryptsetup"
    r"|pass insert|secret-tool|(?:TOKEN|_KEY|SECRET)\b"
)
NAME_AND_PASSWORD = re.compile(r"[\w.@-]{1,64}:(?=.)")
PIPE = re.compile(r"\\*[\"']?(?:\s{1,4}[^|\n]{0,80})?[\"']? ?\|([^|\n;&]{1,200})")


def _as_keyword(program: str) -> str:
    return f" {re.sub('[^a-z]', ' ', program.lower()).lstrip()} "


KEYWORDS = frozenset(_as_keyword(program) for programs, _ in PROGRAMS for program in programs.split())


def find_in_commands(text: str, scan: TextScan) -> Iterator[Value]:
    for keyword in scan.keywords & KEYWORDS:
        end = 0
        for position in scan.positions[keyword]:
            start = position - 1 if text[position - 1 : position].isdigit() else position
            program = PROGRAM.match(text, start) if start >= end else None
            if program and (patterns := _patterns().get(program[0].removesuffix(".exe").lower())):
                end = end_of(ARGUMENTS, text, start)
                yield from _passwords(text, start, end, patterns)
    for option in ANY_PROGRAM.finditer(text):
        value = read_value(text, option.end())
        if value and ONE_WORD.fullmatch(value.text):
            before = line_before(text, option.start(), 120)
            is_login = option[0][1] in "pP" and NAMES_A_USER.search(before)
            is_word = PASSWORD.fits(value.text) and not is_remark(value.text) and not P_IS_NO_PASSWORD.search(before)
            strength = strength_of(value.text)
            if strength == Strength.STRONG or (is_login and (is_word or strength >= Strength.NUMBERED)):
                yield value
    for position in scan.positions_of(PRINTERS):
        printed = PRINTED.match(text, position)
        if printed and (value := read_value(text, printed.end())) and (pipe := PIPE.match(text, value.end)):
            yield from _fed(text, printed.end(), pipe[1])
    for sign in HERE_STRING.finditer(text) if "<" in text else ():
        yield from _fed(text, sign.end(), line_before(text, sign.start(), 200))


@cache
def _patterns() -> dict[str, list[re.Pattern[str]]]:
    patterns: dict[str, list[re.Pattern[str]]] = {}
    for programs, before in PROGRAMS:
        for program in programs.lower().split():
            patterns.setdefault(program, []).append(re.compile(before))
    return patterns


def _passwords(text: str, start: int, end: int, patterns: list[re.Pattern[str]]) -> Iterator[Value]:
    arguments = text[start:end]
    for pattern in patterns:
        for before in pattern.finditer(arguments):
            if not (value := read_value(text, start + before.end())):
                continue
            if not value.is_quoted and before[0].endswith("/"):  # Oracle's `user/password@database`
                password = value.text.rpartition("@")[0] or value.text
                value = Value(value.start, value.start + len(password), password, False)
            is_port = re.fullmatch(r"\d{1,5}(?::\d+)?", value.text)
            if PASSWORD.fits(value.text) and not is_port:
                yield value


def _fed(text: str, position: int, reader: str) -> Iterator[Value]:
    """The string at `position`, if the command that reads it takes a password."""
    if not (value := read_value(text, position)) or re.match(r"\s*(?:grep|rg|jq|sed|awk)", reader):
        return
    is_encoded = "base64" in reader and " -d" not in reader
    if is_encoded or READS_A_PASSWORD.search(reader):
        if user := NAME_AND_PASSWORD.match(value.text):
            value = value.without_prefix(user.end())
        if PASSWORD.fits(value.text, Strength.NUMBERED if is_encoded else Strength.WORDS):
            yield value
