"""Finds names, user names, postal addresses and dates of birth that the words around them give away.

Those are a set phrase in running text, or a field's name in JSON, YAML, code, a query, XML, a table or an SQL INSERT.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentlint.runs.privacy.secrets.values import Value, read_inserts, read_table
from agentlint.runs.privacy.spans import Found, compiled

SURNAME = (
    "[김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남"
    "심노하곽성차주우구민진지엄채원천방공현함변염여추도소석선설]"
)
KOREAN_NAME = rf"{SURNAME}[가-힣]{{1,3}}?(?=입니다|이에요|예요|이고|이며|이야|라고|이라고|님|씨|(?![가-힣]))"
USUAL_KOREAN_NAME = rf"(?<![가-힣]){SURNAME}[가-힣]{{2}}"
UPPER, LOWER = "[A-ZÀ-ÞĀ-žА-Я]", "[a-zß-žẠ-ỹа-яё]"
WORD = rf"(?:{UPPER}['’])?{UPPER}{LOWER}{{1,20}}+(?:['’-]?[A-Za-z]{LOWER}{{1,20}}+)?"
PARTICLE = "(?:van|von|de[lnr]?|d[aiu]|dos|bin|al|la)"
NAME = rf"(?:{WORD}(?: (?:[A-Z]\. |(?:{PARTICLE} ){{1,2}})?{WORD}){{0,3}}(?![\w(])|{KOREAN_NAME})"
SIGNER = r"[^\W\d_][^\s<>@:\"\\]{0,30}(?: [^\W\d_][^\s<>@:\"\\]{0,30}){0,3}"
ACCOUNT = r"[a-z_][\w.-]{0,31}"
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
DATE = (
    r"\d{1,4}[-./년] ?\d\d?[-./월] ?\d{1,4}일?|\d{8}|\d{6}"
    rf"|{MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d?(?:st|nd|rd|th)? (?:of )?{MONTH},? \d{{4}}"
)
STREET = (
    "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Terrace|Court|Ct|Parkway|Pkwy|Place|Pl|Drive|Dr|Way|Square"
    "|Circle|Crescent|Highway|Hwy|Trail|Gardens|Close|Grove|Row|Walk|Mews|Alley|Loop|Quay|Parade|Hill"
)
PLAIN_STREET = "street|avenue|road|boulevard|terrace|crescent"  # these mean a street in lower case too
LETTERED_POSTCODE = r"(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b"  # British and Canadian
TOWN = rf"(?:{NAME},? (?:(?:[A-Z]{{2}} )?{LETTERED_POSTCODE}|[A-Z]{{2,3}} \d{{4,5}}\b)|\d{{5}} {UPPER}{LOWER}{{2}})"
GERMANIC_STREET = r"stra(?:ß|ss)e|str\.|weg|platz|gasse|allee|straat|laan|gracht|gatan|vägen|veien|vej"
ROMANCE_STREET = "[Rr]ue|avenue|boulevard|Calle|Avenida|Rua|Via|Viale|Piazza|Plaza"
LIVES = "lives? at|living at|moved to|[Ss]hip(?:ped)? (?:it )?to|[Dd]eliver(?:ed)? (?:it )?to|(?:home|My|my) address is"
# The words around a person's full name.
INTRODUCES = (
    "[Cc]ustomer|[Cc]olleague|coworker|[Pp]atient|employee|manager|boss|friend|wife|husband|son|daughter|tenant|student"
    "|[Aa]sk|[Tt]ell|[Pp]ing|[Cc]ontact|emailed|[Tt]hanks(?: to)?|(?:spoke|talked|talk|met|speak|meeting) (?:to|with)"
    "|(?:reported|signed|requested|approved) by|assigned to|belongs to|on behalf of|according to|refund(?: for)?"
)
DOES = "said|told|asked|wrote|emailed|called|phoned|complained|mentioned|replied|lives|was born|works (?:at|in|for)|who"
OWNS = "account|order|address|phone|email|card|refund|salary|birthday|laptop|manager|record|invoice|ticket"
FLAT = r"(?:,? (?:[가-힣]{1,12} )?(?:\d{1,4}(?:동|층|호) ?){1,3}(?<! ))?"
ROAD = r"[가-힣\d]{1,12}[로길](?: ?\d{1,4}번?길)?"
HOUSE = rf" ?\d{{1,4}}(?:-\d{{1,4}})?(?![\d개번%]){FLAT}"
KOREAN_LABELS = "이름|성명|고객명|예금주|수[취령]인"
# Each row: the kind, a quick search for where it may be, and a pattern whose last group is the value.
ROWS = (
    ("name", "ame(?: is|['’]s)", rf"\b(?:[Mm]y|[Hh]is|[Hh]er)(?: \w{{4,5}})? name(?: is|['’]s) ({NAME})"),
    ("name", "y name is [a-z]", r"\b[Mm]y name is (?!not |in |on )([a-z]{3,20}(?: (?!and |but )[a-z]{3,20})?)"),
    ("name", "-name ", rf"--(?:first|last|full)-name [\"']?({NAME})"),
    ("name", "ame: ", rf"(?m)^Name: ({WORD} {WORD})$"),
    ("name", r"M(?:rs?|s|iss)\.? |Dr\. |Dear ",
     rf"\b(?:(?:M(?:rs?|s|iss)\.?|Dr\.) |Dear (?!M[rsi]|Dr))({NAME})"),
    ("name", r"H(?:i|ello|ey) [A-Z]", rf"\bH(?:i|ello|ey) ({NAME}),"),
    ("name", r"I(?:['’]m| am) [A-Z]|This is [A-Z]",
     rf"\b(?:I(?:['’]m| am) |This is (?={WORD} {WORD} (?:from|calling|speaking|here)))({NAME})"),
    ("name", "Copyright ", rf"Copyright (?:\([Cc]\) |© )?\d{{4}}[\d, -]{{1,20}}+((?={WORD} ){NAME})"),
    ("name", r"\((?=[A-Z][^()\n]{1,50} 20\d\d-)", rf"\(({NAME}) {{1,30}}20\d\d-\d\d-\d\d \d"),  # git blame
    ("name", r",\r?\n(?=\n?[A-Z])",
     rf"(?:[Rr]egards|[Ss]incerely|(?<!\w )(?:Thanks|Thank you|Cheers|Best)),\r?\n\n?({NAME})(?![^\r\n\"'])"),
    ("name", r" <(?=[\w.+-]{1,64}@)", rf"(?<!\w)((?={WORD} ){NAME})\"? <"),
    ("name", r" <(?=[\w.+\[\]-]{0,64}[@>])",
     rf"(?:Author|Committer|Commit|-[Bb]y|From|To|Cc): +\"?({SIGNER})\"? <"),
    ("name", r" (?<=[a-z,:] )(?=[A-Z][^\W\d]{1,20}+ [A-Z])",
     rf"\b(?:{INTRODUCES})[,:]?(?: is| was)? ((?={WORD} {WORD}){NAME})"),
    ("name", rf" (?<=[a-z] )(?:{DOES})\b", rf"(?<![\w-])((?={WORD} {WORD}){NAME}) (?:{DOES})\b"),
    ("name", r"['’]s ", rf"(?<![\w-])((?={WORD} {WORD}){NAME})['’]s (?:{OWNS})\b"),
    ("name", r"[(,] ?[\w.+-]{1,64}+@", rf"(?<![\w-])((?={WORD} {WORD}){NAME}) ?[(,] ?[\w.+-]{{1,64}}+@"),
    ("name", r"user\.name", rf"user\.name[ =][\"']({SIGNER})[\"']"),
    ("user", r"uid=\d", rf"\buid=\d{{1,10}}\(({ACCOUNT})\)"),
    ("user", r"@[\w-]{1,64}+(?::[~/]| \S{1,80} ?[%$#\]])",
     rf"(?m)(?:^|\) |[\[\"'=])({ACCOUNT})@[\w-]{{1,64}}+"
     rf"(?::[~/]\S{{0,80}}[$#]| \S{{1,80}} ?[%$#\]])(?: |\$|$)"),
    ("user", "ssh |scp ", rf"\b(?:ssh|scp) (?:\S{{1,60}} ){{0,4}}?({ACCOUNT})@[\w.-]"),
    ("birth", "irth|IRTH|dob|DOB|orn[ :]", rf"(?i:birth|(?<![a-z])dob|\bborn)[^\d\n]{{0,16}}?({DATE})(?!\d)"),
    ("address", rf"(?:{GERMANIC_STREET}) \d",
     rf"\b({UPPER}[\w-]{{2,30}}(?:{GERMANIC_STREET}) \d{{1,4}}[A-Za-z]?)\b"),
    ("address", rf"(?:{ROMANCE_STREET}) ",
     rf"\b((?:\d{{1,4}},? )?(?:{ROMANCE_STREET}) (?:(?:d[aeiou]s?|del|della|la) |[dl]['’]){{0,2}}{NAME}"
     rf"(?:,? \d{{1,4}}\b|(?=, \d{{5}})))"),
    ("address", rf"(?:{LIVES}) ",
     rf"(?:{LIVES}) ((?:(?:Flat|Apt\.?|Unit) \w{{1,5}}, )?(?:\d{{1,5}}\w? {NAME}|{NAME} \d{{1,4}}\w?\b)"
     rf"(?:, (?:\d{{4,5}} )?{NAME})?)"),
    ("postcode", r", [A-Z]{2} \d{5}", r"[a-z], [A-Z]{2} (\d{5}(?:-\d{4})?)\b"),
    ("postcode", rf" (?={LETTERED_POSTCODE})", rf"[A-Za-z,] ({LETTERED_POSTCODE})"),
    # Whatever a street is called, a town and a postcode after it give it away.
    ("address", rf", (?={TOWN})",
     rf"(?<![\w.:-])(\d{{1,5}}[A-Za-z]?,? {NAME}|{NAME} \d{{1,4}}[A-Za-z]?), (?={TOWN})"),
    ("address", rf" (?:{PLAIN_STREET})\b",
     rf"\b(?:at|to|is) (\d{{1,5}}[a-z]? (?:[a-z]{{3,20}} ){{1,2}}(?:{PLAIN_STREET}))\b"),
    ("address", r" Box \d", r"\b(P\.? ?O\.? Box \d{1,7})"),
    ("address", rf" (?=[A-Z])(?:{STREET})\b",
     rf"(?<![\w.:-])(\d{{1,5}}[A-Za-z]? (?:(?:[A-Z][a-z]{{0,20}}\.?|\d{{1,3}}[snrt][tdh]) ){{1,3}}"
     rf"(?:{STREET})\b(?:\.?,? (?:Apt\.?|Suite|Unit|Flat) #?\w{{1,5}})?)"),
)  # fmt: skip
KOREAN_ROWS = (
    ("name", r"name[\"']", rf"[\"']name[\"'] ?[:=] ?[\"']({USUAL_KOREAN_NAME})[\"']"),
    ("name", "이름|성함", rf"(?<![가-힣])(?:(?:제|내|저의|나의) ?이름|성함)[은이]? ({KOREAN_NAME})"),
    ("name", KOREAN_LABELS, rf"(?:{KOREAN_LABELS})[\"']?[ \t]{{0,4}}[:=][ \t]{{0,4}}[\"']?({KOREAN_NAME})"),
    ("name", "저는 |안녕하세요",
     rf"(?:저는|안녕하세요[,.!]?) ({USUAL_KOREAN_NAME})(?:입니다|이라고|라고|이에요|예요)"),
    ("name", "님|씨", rf"({USUAL_KOREAN_NAME})(?: ?(?:고객|회원|환자)?님| 씨)"),
    ("birth", "생년월일|생일", rf"(?:생년월일|생일)[^\d\n]{{0,16}}?({DATE})(?!\d)"),
    ("birth", "일 ?생", r"(?<!\d)(\d{2,4}년 ?\d\d?월 ?\d\d?일) ?생(?!성|산)"),
    ("address", r"[로길동리] ?\d",
     rf"(?<![가-힣])((?:[가-힣]{{1,8}}[시군구읍면] ){{1,4}}(?:{ROAD}|[가-힣]{{1,6}}\d?[동리]){HOUSE})"),
    ("address", "주소|배송지", rf"(?:주소|배송지)[는:]? ((?:[가-힣]{{2,8}} ){{0,3}}{ROAD}{HOUSE})"),
)  # fmt: skip
HANGUL = re.compile("[가-힣]")
REACH = 160
# Types, placeholders and shared accounts. They name no one, and must not vanish from the code around them.
EVERYDAY = frozenset(
    "admin agent anonymous any app asc assistant author bar baz bot browser claude client code codex copilot "
    "customer daemon default demo desc dev developer docker ec2-user empty enter example false first foo full git "
    "github guest home https human invalid last linuxbrew madam me middle new nil nobody node node_modules none "
    "null old optional other postgres public required root runner sandbox shared sir staff str support system team "
    "test text true ubuntu undefined unknown updated user users vagrant valid value varchar vscode wheel world www- "
    "data your".split()
)
OF_CODE = re.compile(r"(?i:^(?:first|last|full|user|sur)?_?names?|^string)$|[a-z](?:Name|Field|String)$")


def find_personal(text: str) -> Iterator[Found]:
    for kind, hint, pattern in ROWS + KOREAN_ROWS if not text.isascii() and HANGUL.search(text) else ROWS:
        for clue in compiled(hint).finditer(text):
            for match in compiled(pattern).finditer(text, max(0, clue.start() - REACH // 2), clue.end() + REACH):
                group = match.lastindex or 0
                if match.start() <= clue.start() < match.end() and not is_everyday(match[group]):
                    yield *match.span(group), kind


def is_everyday(value: str) -> bool:
    """Whether a value is a placeholder, a shared account or a word of code, and so names no one."""
    if value.startswith(("The ", "This ", "Our ", "Your ", "Why ", "How ", "What ")):
        return True
    return all(word.lower().strip("'.,") in EVERYDAY or OF_CODE.search(word) for word in value.split())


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
}
# Between quotes, it cannot be a variable.
QUOTED_NAME = rf"[^\W\d_]{{2,30}}(?:(?:,? |[.'’-] ?)(?:{PARTICLE} )?[^\W\d_]{{1,30}}){{0,4}}\.?"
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
        yield from _assigned(text, entry.end() - 1, kind_of_label(entry[1].rstrip("]")))
    for kind, cell in read_inserts(text, _columns):
        yield from _fitting(kind, cell)


def _labels(text: str) -> Iterator[tuple[int, str]]:
    """Where the sign after each telling name is, from last to first."""
    for match in LABEL_BEFORE.finditer(text[::-1]):
        word = match[1][::-1]
        if kind := kind_of_label(match[2][::-1] + word if match[2] and word.lower() in ENDS_A_PHRASE else word):
            yield len(text) - 1 - match.start(), kind


@lru_cache(maxsize=16384)
def kind_of_label(label: str) -> str:
    """The personal data that a field of this name holds, if any."""
    if label in ("USER", "SUDO_USER"):
        return "user"
    match = LABEL.search(re.sub(r"(?<=[a-z])(?=[A-Z])|[ .-]", "_", label[-40:]).lower().strip("_*"))
    return (match.lastgroup or "") if match else ""


def _assigned(text: str, sign: int, kind: str) -> Iterator[Found]:
    if not (value := VALUE.match(text, sign + 1)) or not (form := value.lastgroup):
        return
    written = value[form].rstrip()
    if form == "bare" and kind in SHAPES and kind != "title" and (opening := compiled(SHAPES[kind]).match(written)):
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
    kinds = list(map(kind_of_label, names))
    is_of_people = not {"email", "phone", "birth", "address", "id"}.isdisjoint(kinds) or any(
        map(OF_PEOPLE.search, names)
    )
    return [kind if kind not in ("title", "part") or is_of_people else "" for kind in kinds]


def _fitting(kind: str, value: Value) -> Iterator[Found]:
    shape = QUOTED_NAME if kind == "name" and value.is_quoted and len(value.text) > 1 else SHAPES.get(kind)
    if shape and compiled(shape).fullmatch(value.text) and not is_everyday(value.text):
        yield value.start, value.end, KINDS.get(kind, kind)
