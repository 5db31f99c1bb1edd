"""Finds the value that a text gives to a name, whatever the syntax.

No language is parsed. What joins the two says only how sure it is that the value is a literal, and the name's own.
"""

import re
from collections.abc import Iterator

from agentlint.runs.privacy.secrets.names import API_KEY, CODE, KEY, LOGIN, OPAQUE, PASSWORD, TOKEN, NameMention
from agentlint.runs.privacy.secrets.values import (
    Strength,
    Value,
    is_expression,
    is_remark,
    is_variable,
    read_phrase,
    read_value,
)
from agentlint.runs.privacy.spans import line_before

MARGIN = r"[ \t]{0,16}+(?:\d{1,6}[→\t:|])?\+?"  # a line's number, or a diff's mark
TYPE = r"(?:\??: ?[&'\w.\[\]<>| ]{1,30}?|(?<![\"']) [\w.\[\]]{3,12} |\[\d{0,4}\]) ?(?==[^=])"
WHOSE = r" (?:for|of|on|to|in|at|I|we|you) [^\n:=,]{1,50}?"
VERB = r"(?:['’]s|(?: (?:will|should|must|has|got|now|still))?(?: (?:is|was|are|be|been|remains)\b))"
CHANGED = r" (?:set|reset|changed|rotated|updated) to\b"
PARTICLE = r"[은는이가을를]|は|が|を|是|为|為|设置?为|改[为成]|就是"
SAYS = (
    r" is \w+ for \S{1,50}:(?= )|"
    rf"(?:{WHOSE})??(?:{VERB}(?: (?:now|still|just|currently|actually|simply)\b)?(?:{CHANGED})?|{CHANGED}):?"
    rf"|{WHOSE}:(?= )| to\b| ?(?:{PARTICLE})[:、]?"
)
UNSPACED = r"(?<=[^\0-~])(?=[A-Za-z0-9「“\"'`])"  # Chinese and Japanese need no space
SEPARATOR = re.compile(
    r"(?P<closing>(?:\\{0,7}[\"'`*」\]}]){0,4}+)(?: \([^()\n]{1,40}\))?"
    rf"(?:(?:{TYPE})?[ \t]{{0,40}}+(?P<sign>:[=-](?!-)|=>|[=!]==?(?= )|[?+]?=|:(?!:)|<-|->|→)\*{{0,2}}"
    r"|(?P<element>(?: [\w:]{1,20}=\"[^\"\n]{0,40}\"){0,3}>\s{0,40}+(?:<!\[CDATA\[|<[Vv]alue>)?)|(?P<call>\()"
    rf"|[ \t]{{0,40}}+(?P<cell>[,|│]| [-–—] )|(?P<says>{SAYS})|(?P<space>[ \t]|{UNSPACED}))"
    rf"[ \t]{{0,40}}+(?P<below>(?:[|>]-?|\\|<<-?[A-Z]{{1,8}})?[ \r]{{0,4}}\n{MARGIN}[ \t]{{0,40}}+)?"
    r"(?:(?:[Bb]earer|[Bb]asic|[Tt]oken|Bot|ApiKey|SSWS|-String|--body|--value) +(?=\S))?"
)
SCHEME = re.compile(r"(?i)(?:bearer|basic|token|bot|api-?key|key|ssws|negotiate|ntlm) +(?=\S+$)")
# What makes the next word a name, and the one after it its value.
SETS = re.compile(
    r"(?i)(?:\b(?:set|setx|setenv|config|put|define|env|arg|add)(?: +(?:-{1,2}[\w-]+|[a-z]+))?"
    r"|\b(?:machine|login|connect) \S+) +(?:[\"']|\S*[:/])?$"
)
SETTER = re.compile(r"(?i)(?:^|\.)(?:set|with)|\.(?:password|secret|api_?key)$")
OPENS_A_CALL = re.compile(r"(?i)(?:define|set\w*|put\w*|add\w*|env\w*|fill|type|header|get|fetch)\( ?\\*[\"'][#.]?$")
STARTS_A_LINE = re.compile(rf"{MARGIN}[-#*|│ \t]*+(?:export |set |[A-Za-z]+ (?=$))?[\"'*]*")
ENDS_A_LINE = re.compile(r"[ \t\r]{0,40}+(?:$|\n|[#|│]|\\*[\"'])")
ENDS_A_CLAUSE = re.compile(r"[.,;!)]|[ \t\r]{0,8}+(?:$|\n|[-–—(]|(?:and|but|for|if|so|on|btw|now|please)\b|[^\0-~])")
NUMBER = re.compile(
    r"\\*[\"'`]?([A-Z]{0,6}\d[A-Z\d]{0,40}+(?:[ ./-]{1,2}[A-Z]{0,4}\d[A-Z\d]{0,40}+){0,8}(?: [A-D]\b)?)"
    r"(?![a-z_]|[자文位桁])"
)
AFTER_A_USER = re.compile(
    r"(?i)\b(?:user(?:name)?|login|id):? \S+,? (?:and |/ )?$|(?-i:\bUSER \S+\s*\n)"
    rf"|\buser(?:name)? ?[:=] ?\S+\r?\n{MARGIN}$"
)
CHANGES = re.compile(r"(?i)set|chang|updat|rotat")
# An option or an environment variable always has a literal value.
IN_A_SETTING = {TOKEN: API_KEY, KEY: TOKEN}
ELEMENT_TEXT = re.compile(r"[^<\n\]]{1,512}?(?=\s{0,40}(?:</|\]\]>))")
REST_OF_WORD = re.compile(r"[^\s\"'`]{0,256}+(?=[ \r]{0,4}(?:\n|$))")

# A record that has the name in one field and the value in another.
VALUE_FIELD = re.compile(
    r"(?=[VvDdt<)\s-])(?:(?:(?<![A-Za-z])(?:[Vv]al|[Dd]efault|text)|[Vv]alue|VALUE)\\*[\"']?(?: {0,20}[:=] {0,4}|>)"
    r"|--(?:value|secret-string|body|data)[ =]|(?<=</key>)\s{0,40}<string>|\)\.(?:fill|type|send_?[Kk]eys|setValue)\()"
)
NEXT_RECORD = re.compile(r"(?i)(?<![\w-])(?<!/)(?:name|key)\\*[\"']?[:=>]|valueFrom|\}|/>|\n\s*\n|\n\s*- ")
IS_A_FIELD_VALUE = re.compile(r"(?:[\"'>#/=]|(?i:name|key|id|variable) *:? +)$")
VALUE_BEFORE = re.compile(r"[{<][^{}<>]{0,80}?\b[Vv]alue\\*[\"']? ?[:=] ?(?=[^{}<>]{1,160}$)")
RECORD_REACH = 240

# A name that heads a list or a mapping of secrets.
OPENS_A_BLOCK = re.compile(r"[\"']?(?:\]| ?[:=] ?[\[{]?)[ \r]{0,4}\n")
ENTRY = re.compile(
    rf"{MARGIN}(?P<indent>[ \t]{{0,40}}+)(?:[-*] |\d\d?\. )?(?P<name>[\"']?[\w.-]{{1,64}}[\"']? ?[:=] )?"
)
SECRET_DATA = re.compile(r"(?m)^[^\n:]{0,24}\b(?:data|stringData)\"?: ?\{?[ \r]{0,4}\n")
NOT_A_SECRET_ENTRY = re.compile(
    r"(?i)name|user|id\W|host|url|file|path|type|version|image|region|client|date|_at\W|sha"
)
MAX_ENTRIES = 40


def find_assigned(text: str, mention: NameMention) -> Iterator[Value]:
    if (separator := SEPARATOR.match(text, mention.end)) and (value := _value_after(text, mention, separator)):
        yield value
    elif mention.rule not in (KEY, OPAQUE, LOGIN) or mention.name.isupper():
        yield from _in_record(text, mention)
        if mention.name.lower().endswith("s") and (block := OPENS_A_BLOCK.match(text, mention.end)):
            yield from _entries(text, block.end(), Strength.NUMBERED)


def find_secret_data(text: str) -> Iterator[Value]:
    """The entries of a Kubernetes Secret, whatever they are called."""
    if "kind: Secret" in text or '"kind": "Secret"' in text:
        for document in re.finditer(r"(?s).+?(?:\n---|\Z)", text):
            if re.search(r'kind"?: "?Secret\b', document[0]):
                for data in SECRET_DATA.finditer(text, *document.span()):
                    yield from _entries(text, data.end(), Strength.WORDS)


def _value_after(text: str, mention: NameMention, separator: re.Match[str]) -> Value | None:
    rule, position = mention.rule, separator.end()
    if rule.shape and (number := NUMBER.match(text, position)) and rule.fits(number[1]):
        return Value.of(number, 1)
    if separator["element"]:
        content = _element_text(text, position)
        return content if content and rule.fits(content.text) else None
    if rule in (PASSWORD, API_KEY) and (separator["sign"] or separator["says"]) and not separator["below"]:
        phrase = read_phrase(text, position) if mention.name.lower() != "pass" else None
        # An application's password is groups of four letters.
        if phrase and (rule is PASSWORD or len(set(map(len, phrase.text.split()))) == 1):
            return phrase
    if not (value := read_value(text, position)):
        return None
    if value.is_quoted and (scheme := SCHEME.match(value.text)):
        value = value.without_prefix(scheme.end())
    is_option = mention.name.startswith("--")
    is_setting = separator[0] == "=" and (is_option or mention.name.isupper())
    if (is_setting or is_option) and not value.text.isdigit():
        rule = PASSWORD if mention.name in ("PASS", "PWD") else IN_A_SETTING.get(rule, rule)
    elif mention.name == "PASS" and _follows_a_user(text, mention):
        rule = PASSWORD
    before = line_before(text, mention.start, 48)
    if is_setting and not value.is_quoted and STARTS_A_LINE.fullmatch(before):
        value = _to_end_of_line(text, value)
    if not rule.fits(value.text) or _is_code(value, separator, is_setting):
        return None
    least = _least_strength(text, mention, separator, value, before)
    return value if least is not None and rule.fits(value.text, least) else None


def _element_text(text: str, position: int) -> Value | None:
    content = ELEMENT_TEXT.match(text, position)
    return Value.of(content, is_quoted=True) if content else None


def _to_end_of_line(text: str, value: Value) -> Value:
    """In a file of settings, nothing but the line's end closes a value."""
    rest = REST_OF_WORD.match(text, value.end)
    if not rest or "=" in rest[0] or rest[0] in (";", ",", "."):
        return value
    return Value(value.start, rest.end(), text[value.start : rest.end()], False)


def _is_code(value: Value, separator: re.Match[str], is_setting: bool) -> bool:
    if is_setting or (value.is_quoted and separator["sign"]):
        return not value.is_quoted and "(" in value.text and value.text.endswith(")")
    return is_expression(value.text) or (not value.is_quoted and is_variable(value.text))


def _least_strength(
    text: str, mention: NameMention, separator: re.Match[str], value: Value, before: str
) -> Strength | None:
    """The strength that a value needs here, or None if none will do. Plain words do only where the syntax is sure."""
    ends_line = ENDS_A_LINE.match(text, value.end) is not None
    if separator["below"]:
        if not separator["sign"] or text.startswith(":", value.end + 1 if value.is_quoted else value.end):
            return None
        return Strength.WORDS if value.is_quoted else Strength.NUMBERED if ends_line else None
    if mention.name.lower() == "pass" and not before.endswith("-"):  # more often the verb, or a test's result
        if separator["sign"]:
            is_result = mention.name == "PASS" and separator["sign"] == ":" and value.text.startswith(("Test", "test"))
            is_sure = value.is_quoted or separator[0] == "=" or (ends_line and _follows_a_user(text, mention))
            return None if is_result else Strength.WORDS if is_sure else Strength.NUMBERED
        if _follows_a_user(text, mention):
            return Strength.WORDS if ends_line and not is_remark(value.text) else Strength.NUMBERED
        if separator["says"] == " is":
            return Strength.NUMBERED
        return Strength.STRONG if separator[0] == " " else None
    if separator["call"]:
        return None if not value.is_quoted else Strength.WORDS if SETTER.search(mention.name) else Strength.NUMBERED
    if mention.rule in (KEY, OPAQUE) and not separator["sign"] and not mention.name.lower().endswith(("key", "salt")):
        return None
    is_literal = (value.is_quoted and not (text[value.end] == "`" and " " in value.text)) or value.text.isdigit()
    is_word = is_literal or (len(value.text) > 4 and not is_remark(value.text))
    ends_clause = ENDS_A_CLAUSE.match(text, value.end) is not None
    if separator["sign"]:
        is_argument = text.startswith((", ", ",\n", ")"), value.end) and not mention.name.isupper()
        is_tight = separator[0] in ("=", ":-", ":=") and not is_argument
        is_prose = separator["sign"] == ":" and ends_clause and not value.text.istitle() and not _is_indented(before)
        is_last = ends_line and not before.endswith("[")
        is_entry = is_last and separator["sign"] == "=" and not before.strip() and mention.name.isalpha()
        is_sure = is_literal or is_tight or (is_word and (is_prose or is_last)) or (is_entry and len(value.text) > 7)
    elif separator["says"]:
        is_purpose = separator["says"] == " to" and not CHANGES.search(before)
        is_sure = not is_purpose and (is_literal or (is_word and ends_clause and mention.rule in (PASSWORD, CODE)))
    elif separator["cell"]:
        is_a_border = separator["cell"] in "|│" and separator[0] != "|"
        is_row = is_a_border and is_word and ends_line and not value.text.istitle()
        is_sure = is_row or (value.is_quoted and OPENS_A_CALL.search(before) is not None)
    else:
        is_last = ends_line or text.startswith((" -", " /", " &", ";", " account"), value.end)
        is_option = mention.name.startswith("-") and (
            ends_line or (is_word and (is_last or not value.text.endswith("s")))
        )
        is_in_a_setting = not before.strip() or mention.name.endswith("-password")
        is_directive = ends_line and is_word and is_in_a_setting and not mention.name.istitle()
        is_keyword = is_literal and mention.rule is PASSWORD and " " not in value.text and text[value.end :][:1] != "`"
        is_unspaced = not separator[0] and is_literal
        is_set = is_word and is_last and SETS.search(before) is not None
        is_sure = is_option or is_directive or is_keyword or is_unspaced or is_set
    if is_sure:
        return Strength.WORDS
    is_loose = not (separator["sign"] or separator["says"] or ends_line or value.is_quoted)
    if is_loose and (separator["cell"] or mention.rule not in (PASSWORD, CODE)):
        return Strength.STRONG
    return Strength.NUMBERED


def _follows_a_user(text: str, mention: NameMention) -> bool:
    return AFTER_A_USER.search(text[max(0, mention.start - 120) : mention.start]) is not None


def _is_indented(before: str) -> bool:
    """As a field of a literal or a parameter is."""
    return not before.strip() or before.rstrip().endswith(("{", "(")) or ":" in before


def _in_record(text: str, mention: NameMention) -> Iterator[Value]:
    if mention.name == "pass" or not IS_A_FIELD_VALUE.search(text, max(0, mention.start - 24), mention.start):
        return
    field = VALUE_FIELD.search(text, mention.end, mention.end + RECORD_REACH)
    if not field or NEXT_RECORD.search(text, mention.end, field.start()):
        start = max(0, mention.start - RECORD_REACH)
        field = VALUE_BEFORE.search(text, start, mention.start) if "alue" in text[start : mention.start] else None
    if not field:
        return
    value = (_element_text if field[0].endswith(">") else read_value)(text, field.end())
    if value and mention.rule.fits(value.text) and (value.is_quoted or not is_variable(value.text)):
        yield value


def _entries(text: str, position: int, least: Strength) -> Iterator[Value]:
    """The values of the lines that follow, as long as they are indented like the first."""
    depth = None
    for _ in range(MAX_ENTRIES):
        entry = ENTRY.match(text, position)
        if not entry or not (value := read_value(text, entry.end())):
            return
        column = entry.end("indent") - position
        if column != (depth := column if depth is None else depth):
            return
        if depth == 0 and OPENS_A_BLOCK.match(text, value.end):  # the next block, beside this one
            return
        is_alone = ENDS_A_LINE.match(text, value.end + 1 if text.startswith(",", value.end) else value.end)
        is_about_it = least > Strength.WORDS and NOT_A_SECRET_ENTRY.search(entry["name"] or "")
        if is_alone and not is_about_it and API_KEY.fits(value.text, least) and not is_expression(value.text):
            yield value
        if not (position := text.find("\n", value.end, value.end + 200) + 1):
            return
