"""Finds values whose field's name gives them away: in JSON, YAML, code, a query, XML, a table or an SQL INSERT."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentlint.runs.privacy.personal.phrases import DATE, NAME, PARTICLE, is_everyday
from agentlint.runs.privacy.secrets.tables import read_inserts, read_table
from agentlint.runs.privacy.secrets.values import Value
from agentlint.runs.privacy.spans import Found

PEOPLE = "author|committer|customer|client|patient|recipient|sender|contact|holder|guest|passenger|employee|student"
NUMBER = "(?:_?(?:number|num|no|nr))"
# Matched against the end of a field's name, in snake case. The first that fits decides.
LABELS = {
    "name": rf"(?:first|last|full|given|family|middle|maiden|real|legal|sur|fore|nick|[fl]|(?:card|account)?_?holder"
    rf"|{PEOPLE})_?name|이름|성명|성함|(?:고객|환자|회원)명|예금주|수[취령신]인|받는_?(?:사람|분)|주문자명?|姓名|氏名"
    r"|담당자|보호자|(?:vor|nach)name|pr[eé]nom|apellidos?",
    "person": rf"(?:{PEOPLE}|cardholder|attn|beneficiary|applicant|tenant|buyer|payee|signed_by|bill_to|ship_to"
    r"|fn|assignee|owner|manager|member|person|reporter|reviewer)",
    "title": "(?<!_)name|(?:display|user|owner)_name",
    "part": "(?<!_)(?:first|last|given|family)",
    "user": "username|logname",
    "phone": rf"(?:(?:tele|cell)?phone|tel|mobile|cell|fax|msisdn|whatsapp){NUMBER}?|contact{NUMBER}"
    r"|(?:전화|휴대폰|핸드폰)_?(?:번호)?|연락처",
    "id": rf"(?:security|policy|record){NUMBER}",
    "birth": r"dob|birth_?(?:date|day)|birth|born|생년월일|생일",
    "address": r"(?:street|address|addr)(?:_?line)?|주소|배송지",
    "postcode": r"zip(?:_?code)?|post(?:al)?_?code|우편_?번호",
    "location": "lat|latitude|lng|lon|longitude",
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
        "birth": DATE,
        "address": r"(?!.*_)(?:\d{1,5}[A-Za-z/\d-]{0,4},? (?=[^\W\d]{2})|(?:[^\W\d][^\s\d]{0,30} ){1,4}\d{1,5}\w?\b)"
        r"[\w ,.#'’/-]{0,120}",
        "postcode": r"\d{3,6}(?:-\d{3,4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]",
        "location": r"-?\d{1,3}\.\d{3,17}",
    }.items()
}
# Between quotes, it cannot be a variable.
QUOTED_NAME = re.compile(rf"[^\W\d_]{{2,30}}(?:(?:,? |[.'’-] ?)(?:{PARTICLE} )?[^\W\d_]{{1,30}}){{0,4}}\.?")
KINDS = {"person": "name", "title": "name", "part": "name"}
REACHES_THEM = re.compile(r"(?i)(?:e-?mail|phone|mobile|birth|dob)\w{0,10}[\"']?[ \t]{0,4}[:=>]")
OF_PEOPLE = re.compile(r"(?i)\b(?:age|salary|department|dept|role|team|city|gender|hired?|ssn|iban|grade|balance)\b")
IN_A_NAME = re.compile(r"[Nn]ame[\"']?: ?[{\[\n][^}]{0,90}$")
# A form's input, or an entry in a list of attributes.
NAMED_VALUE = re.compile(r"(?:name|key|id)[\"']?[=:] ?[\"']([\w.\[\]-]{2,40})[\"'][^<>{}]{0,80}?\bvalue[\"']?[=:]")
# Read backwards from its sign, since few characters are signs.
LABEL_BEFORE = re.compile(r"(?:[:=>,;|\t\n]| (?= [A-Za-z]))[=]{0,2}[ \r]{0,30}+[\"'*]{0,2}([\w.-]{2,40}+)( \w{1,12})?")
ENDS_A_PHRASE = frozenset({"name", "number", "no", "code", "id", "card", "to", "by", "번호", "사람"})
VALUE = re.compile(
    r"[ \t*]{0,8}+(?:\"(?P<double>[^\"\n]{1,120})\"|'(?P<single>[^'\n]{1,120})'|(?<=>)(?P<element>[^<\n]{1,120})</"
    r"|(?P<bare>[^\n\r,;&<>(){}\"|]{1,120}+)(?!(?<! )\())"
)
GOES_ON = re.compile(r"[\w\[]|\.\w")


def find_fields(text: str) -> Iterator[Found]:
    table_end = 0
    for sign, kind in reversed(list(_labels(text))):
        if text[sign] in ":=>":
            yield from _assigned(text, sign, kind)
        elif sign > table_end:
            cells, table_end = read_table(text, sign, _columns)
            for column, cell in cells:
                yield from _fitting(column, cell)
    for entry in NAMED_VALUE.finditer(text) if "value=" in text or 'value"' in text else ():
        yield from _assigned(text, entry.end() - 1, _kind_of(entry[1].rstrip("]")))
    for kind, cell in read_inserts(text, _columns):
        yield from _fitting(kind, cell)


def is_telling(label: str) -> bool:
    """Whether a field of this name holds personal data."""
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
    yield from _fitting(kind, Value(value.start(form), value.start(form) + len(written), written, form != "bare"))


def _columns(names: Sequence[str]) -> list[str]:
    kinds = list(map(_kind_of, names))
    is_of_people = not {"email", "phone", "birth", "address", "id"}.isdisjoint(kinds) or any(
        map(OF_PEOPLE.search, names)
    )
    return [kind if kind not in ("title", "part") or is_of_people else "" for kind in kinds]


def _fitting(kind: str, value: Value) -> Iterator[Found]:
    shape = QUOTED_NAME if kind == "name" and value.is_quoted and len(value.text) > 1 else SHAPES.get(kind)
    if shape and shape.fullmatch(value.text) and not is_everyday(value.text):
        yield value.start, value.end, KINDS.get(kind, kind)
