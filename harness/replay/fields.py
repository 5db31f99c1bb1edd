"""Finds values whose field's name gives them away: in JSON, YAML, code, a query, XML, a table or an SQL INSERT."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentlint.harness.replay.personal import DATE, NAME, PARTICLE, Found, is_everyday

PEOPLE = "author|committer|customer|client|patient|recipient|sender|contact|holder|guest|passenger|employee|student"
NUMBER = "(?:_?(?:number|num|no|nr))"
# Matched against the end of a field's name, in snake case. The first that fits decides.
LABELS = {
    "name": rf"(?:first|last|full|given|family|middle|maiden|real|legal|sur|fore|nick|[fl]|(?:card|account)?_?holder"
    rf"|{PEOPLE})_?name|이름|성명|성함|(?:고객|환자|회원)명|예금주|수[취령신]인|받는_?(?:사람|분)|주문자명?|姓名|氏名"
    r"|담당자|보호자|(?:vor|nach)name|pr[eé]nom|apellidos?",
    "person": rf"(?:{PEOPLE}|cardholder|attn|beneficiary|applicant|tenant|buyer|payee|signed_by|bill_to|ship_to|fn)",
    "title": "(?<!_)name|(?:display|user|owner)_name",
    "part": "(?<!_)(?:first|last|given|family)",
    "user": "username|logname",
    "phone": rf"(?:(?:tele|cell)?phone|tel|mobile|cell|fax|msisdn|whatsapp){NUMBER}?|contact{NUMBER}"
    r"|(?:전화|휴대폰|핸드폰)_?(?:번호)?|연락처",
    "id": rf"(?:ssn|sin|nin|nino|tin|ein|cpf|rrn|mrn|aadhaar|passport|tax_?id|national_?id){NUMBER}?"
    rf"|(?:licen[cs]e|security|insurance|policy|record){NUMBER}|(?:주민|등록|여권|면허)\w{{0,3}}번호",
    "account": rf"(?:account|acct|card|cc|routing){NUMBER}|(?:credit|debit)_card|iban|pan|(?:계좌|카드)_?번호",
    "code": r"cv[vc]2?|(?:security|card)_code|pin(?:_code)?",
    "birth": r"dob|birth_?(?:date|day)|birth|born|생년월일|생일",
    "address": r"(?:street|address|addr)(?:_?line)?|주소|배송지",
    "postcode": r"zip(?:_?code)?|post(?:al)?_?code|우편_?번호",
    "location": "lat|latitude|lng|lon|longitude",
    "secret": "password|passwd|pwd|secret|api_?key|비밀번호",
    "email": "e_?mail|이메일",
}
LABEL = re.compile("(?<![a-z])(?:" + "|".join(f"(?P<{kind}>{label})" for kind, label in LABELS.items()) + r")_?\d?$")
SHAPES = {
    kind: re.compile(shape)
    for kind, shape in {
        "name": rf"{NAME}|[A-Z]{{2,20}}(?: [A-Z]{{1,20}}){{0,3}}|[가-힣\u3040-\u9fff]{{1,5}}",
        "person": rf"(?=\S+ ){NAME}",
        "title": NAME,
        "part": NAME,
        "user": r"[a-z][a-z\d._-]{2,31}",
        "phone": r"\+?\(?\d(?:[ .()/-]{0,2}\d){6,14}",
        "id": r"(?=(?:\D{0,4}\d){5})[A-Z\d][A-Z\d .-]{4,24}",
        "account": r"(?=(?:\D{0,6}\d){6})[A-Z\d][A-Z\d -]{5,40}",
        "code": r"\d{3,6}",
        "birth": DATE,
        "address": r"(?!.*_)(?:\d{1,5}[A-Za-z/\d-]{0,4},? (?=[^\W\d]{2})|(?:[^\W\d][^\s\d]{0,30} ){1,4}\d{1,5}\w?\b)"
        r"[\w ,.#'’/-]{0,120}",
        "postcode": r"\d{3,6}(?:-\d{3,4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]",
        "location": r"-?\d{1,3}\.\d{3,17}",
        "secret": r"(?=.*\d)(?=.*[A-Za-z])[^\s(]{6,120}",
    }.items()
}
# Between quotes, it cannot be a variable.
QUOTED_NAME = re.compile(rf"[^\W\d_]{{2,30}}(?:(?:,? |[.'’-] ?)(?:{PARTICLE} )?[^\W\d_]{{1,30}}){{0,4}}\.?")
KINDS = {"person": "name", "title": "name", "part": "name"}
REACHES_THEM = re.compile(r"(?i)(?:e-?mail|phone|mobile|birth|dob)\w{0,10}[\"']?[ \t]{0,4}[:=>]")
IN_A_NAME = re.compile(r"[Nn]ame[\"']?: ?[{\[\n][^}]{0,90}$")
# A form's input, or an entry in a list of attributes.
NAMED_VALUE = re.compile(r"(?:name|key|id)[\"']?[=:] ?[\"']([\w.\[\]-]{2,40})[\"'][^<>{}]{0,80}?\bvalue[\"']?[=:]")
# Read backwards from its sign, since few characters are signs.
LABEL_BEFORE = re.compile(r"[:=>,;|\t\n][=]{0,2}[ \r]{0,30}+[\"'*]{0,2}([\w.-]{2,40}+)( \w{1,12})?")
ENDS_A_PHRASE = frozenset({"name", "number", "no", "code", "id", "card", "to", "by", "번호", "사람"})
VALUE = re.compile(
    r"[ \t*]{0,8}+(?:\"(?P<double>[^\"\n]{1,120})\"|'(?P<single>[^'\n]{1,120})'|(?<=>)(?P<element>[^<\n]{1,120})</"
    r"|(?P<bare>[^\n\r,;&<>(){}\"|]{1,120}+)(?!(?<! )\())"
)
GOES_ON = re.compile(r"[\w\[]|\.\w")
CELLS = {gap: re.compile(rf"(?: *+(?:\"([^\"]*+)\"|'([^']*+)') *+|([^{gap}]*+))(?:[{gap}]|\Z)") for gap in ",;|\t"}
HEADING = re.compile(r"[\w .#*/-]{0,40}")
LINE_NUMBER = re.compile(r" {0,8}\d{1,6}→| {1,8}\d{1,6}\t")
RULE = re.compile(r"[-+|:= ]+")
INSERT = re.compile(r"\(([\w\s,`\"]{1,2000}+)\)\s{0,40}(?:VALUES|values)")
TUPLE = re.compile(r"[\s,]{0,40}+\(((?:'[^']{0,2000}+'|\(\)|[^()']){1,2000}+)\)")
MAX_ROW = 4000
Cell = tuple[int, str, bool]  # where it starts, its text, and whether it was quoted


def find_fields(text: str) -> Iterator[Found]:
    table_end = 0
    for sign, kind in reversed(list(_labels(text))):
        if text[sign] in ":=>":
            yield from _assigned(text, sign, kind)
        elif sign > table_end:
            found, table_end = _table(text, sign)
            yield from found
    for entry in NAMED_VALUE.finditer(text) if "value=" in text or 'value"' in text else ():
        yield from _assigned(text, entry.end() - 1, _kind_of(entry[1].rstrip("]")))
    for insert in INSERT.finditer(text) if "VALUES" in text or "values" in text else ():
        kinds, position = _columns([name.strip('`" \n\t') for name in insert[1].split(",")]), insert.end()
        while any(kinds) and (row := TUPLE.match(text, position)):
            yield from _in_row(kinds, _cells(row[1].replace("\n", " "), ",", row.start(1)))
            position = row.end()


def is_telling(label: str) -> bool:
    return bool(_kind_of(label))


def _labels(text: str) -> Iterator[tuple[int, str]]:
    """Where the sign after each telling name is, from last to first."""
    for match in LABEL_BEFORE.finditer(text[::-1]):
        word = match[1][::-1]
        if kind := _kind_of(match[2][::-1] + word if match[2] and word.lower() in ENDS_A_PHRASE else word):
            yield len(text) - 1 - match.start(), kind


@lru_cache(maxsize=16384)
def _kind_of(label: str) -> str:
    if label in ("USER", "SUDO_USER"):
        return "user"
    match = LABEL.search(re.sub(r"(?<=[a-z])(?=[A-Z])|[ .-]", "_", label[-40:]).lower().strip("_*"))
    return (match.lastgroup or "") if match else ""


def _assigned(text: str, sign: int, kind: str) -> Iterator[Found]:
    if not (value := VALUE.match(text, sign + 1)) or not (form := value.lastgroup):
        return
    written = value[form].rstrip()
    if form == "bare" and kind in SHAPES and kind != "title" and (opening := SHAPES[kind].match(written)):
        written = written if GOES_ON.match(written, opening.end()) else opening[0].rstrip(" '")
    if kind == "title":  # a bare `name` is a person's in a record that also says how to reach them
        before, after = text[max(0, sign - 200) : sign], text[sign : sign + 200]
        record = re.split("[{}]", before)[-1] + re.split("[{}]", after)[0]
        if not REACHES_THEM.search(record) or (form == "bare" and " " not in written):
            return
    if kind == "part" and not IN_A_NAME.search(text, max(0, sign - 100), sign):
        return
    if kind == "user" and form == "bare" and not text[sign - 1].isupper():
        return  # a variable
    if kind != "secret" or form == "element":  # one that is assigned is found among the secrets
        yield from _in_row([kind], [(value.start(form), written, form != "bare")])


def _table(text: str, sign: int) -> tuple[list[Found], int]:
    """Also gives where it ends. `sign` is in the line that may be its heading."""
    start = text.rfind("\n", 0, sign) + 1
    found: list[Found] = []
    lines = _lines(text, start)
    _, header, end = next(lines)
    gap = max(CELLS, key=header.count)
    names = [name for _, name, _ in _cells(header, gap, 0)]
    if sum(map(bool, names)) > 1 and all(map(HEADING.fullmatch, names[1:])) and any(kinds := _columns(names)):
        for start, line, line_end in lines:
            if not RULE.fullmatch(line):
                if len(cells := _cells(line, gap, start)) != len(names):
                    break
                found += _in_row(kinds, cells)
            end = line_end
    return found, end


def _lines(text: str, start: int) -> Iterator[tuple[int, str, int]]:
    """Less the numbers that a reading tool puts before them."""
    while start < len(text):
        end = newline if (newline := text.find("\n", start)) >= 0 else len(text)
        start = number.end() if (number := LINE_NUMBER.match(text, start)) else start
        yield start, text[start : min(end, start + MAX_ROW)].removesuffix("\r"), end
        start = end + 1


def _cells(line: str, gap: str, offset: int) -> list[Cell]:
    cells, position = [], 0
    while position <= len(line) and (cell := CELLS[gap].match(line, position)) and (group := cell.lastindex):
        padding = len(cell[group]) - len(cell[group].lstrip())
        cells.append((offset + cell.start(group) + padding, cell[group].strip().rstrip("\"'"), group < 3))
        position = cell.end() + (not cell[0].endswith(gap))
    return cells


def _columns(names: Sequence[str]) -> list[str]:
    kinds = list(map(_kind_of, names))
    is_of_people = not {"email", "phone", "birth", "address", "id"}.isdisjoint(kinds)
    return [kind if kind not in ("title", "part") or is_of_people else "" for kind in kinds]


def _in_row(kinds: Sequence[str], cells: Sequence[Cell]) -> Iterator[Found]:
    for kind, (start, value, is_quoted) in zip(kinds, cells, strict=False):
        shape = QUOTED_NAME if kind == "name" and is_quoted and len(value) > 1 else SHAPES.get(kind)
        if shape and shape.fullmatch(value) and not is_everyday(value):
            yield start, start + len(value), KINDS.get(kind, kind)
