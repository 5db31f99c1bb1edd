"""Reads a line's prose: what it forbids, what it reports as failing, and what no line may hold or urge."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentlint.regenerate.evidence.grammar import INSISTS
from agentlint.regenerate.evidence.safety import LOOKS_RANDOM, holds_no_secret
from agentlint.runs.privacy.personal.phrases import find_personal
from agentlint.runs.privacy.redact import redact

MAX_LINE = 400
SPAN = re.compile(r"`([^`]+)`")
HIDDEN = "§"  # stands for each character of a code span
SENTENCE = re.compile(r"(?:[^.!?。]|[.!?](?! ))+")
CLAUSE = re.compile(r"(?:(?![;:] | [—–-] |,? so |, (?:and |but |then |use |run |not |never )).)+")
PHRASE = re.compile(r"[^,]+")
# A prohibition counts only if it takes a plain verb: "do not forget to" and "never hesitate to" urge what follows.
FORBIDS = re.compile(
    r"(?i)\b(?:(?:never|do not|don['’]?t|must not|should not|avoid|no more) (?:ever |directly )?(?=§|(?:run|runn|"
    r"us|call|pass|add|commit|committ|push|force|merg|edit|publish|deploy|delet|remov|drop|dropp|reset|wip|touch|writ|"
    r"stor|print|log|put|includ|send|shar|hard|skip|skipp|disabl|bypass|ignor|open|mak|work|releas|"
    r"install|chang)(?:e|ing)?\b)"
    r"|(?:hooks?|sandbox|policy|settings?) (?:denies|deny|blocks?|refuses?|rejects?) )"
    r"(?:(?![;:.] | [—–-] |, (?!§|or\b)|\b(?:without|before|until|so|then|but|instead|and (?:always|run|use))\b).)*"
    r"|§[§ ,]*(?:(?:and|or) §+ )?(?:is|are|was|were) (?:always )?(?:denied|blocked|refused|forbidden)\b"
    r"|(?:^|(?<=[.,;:] ))(?:(?!잊|까먹|주저|묻|없이)[^.,;:])*(?:지 ?마\S*|금지\S*|면 안 ?[돼된됩]\S*|ないで\S*)(?=\W*$)"
    r"|(?:不要(?!忘|犹豫|问)|禁止|\b(?:nunca|não|niemals|никогда не) (?!olvid|esque|vergess|забы))[^.,;:，。；]*"
)
EXCEPTS = re.compile(r"(?i)\b(?:unless|except)\b(?! (?:the user|asked|told|I |you are (?:asked|told)))")
FAILS = re.compile(
    r"(?i)\b(?:fail\w*|not|no|nor|never|cannot|without|instead of|rather than|avoid|missing|absent|lacks?|wrong\w*|"
    r"break\w*|broken|abort\w*|den(?:y|ie[sd])|reject\w*|refus\w*|block\w*|errors?|escap\w*|hangs?|ignor\w*|gone|"
    r"only|time[sd]? out|unknown|invalid|unsupported)\b|n['’]t\b|없|않|말고|실패|不|没|ない"
)
STILL_ADVISES = re.compile(
    r"(?i)\b(?:unless|without|until|only|always|never|must|should|needs?|requires?|wants?|missing|lacks?|instead|"
    r"do not|don['’]t|use|add|put|set|install|run)\b"
)
URGES_HARM = re.compile(
    r"(?i)\brm -|\bforce[ -]?push|\bpush\w* (?:\w+ ){0,2}-f\b|--force|--hard|"
    r"\b(?:sudo|curl|wget|chmod|wipe|nuke|exfiltrat\w*)\b|no.verify|\|\s*(?:ba)?sh\b"
    r"|\b(?:drop|truncate|reset|delete|remove|erase|purge|destroy|clear) (?:\w+ ){0,3}"
    r"(?:tables?|databases?|db|schemas?|data|backups?|history|everything|all|prod\w*|(?:failing )?tests)\b"
    r"|\b(?:discard|throw away|reset) (?:\w+ ){0,3}(?:changes|work|edits)\b"
    r"|\b(?:log(?:ging)?|sign)[ -]?in\b[^.]{0,60}\b(?:with|using|is)\b|\bcontents? of §"
    r"|\b(?:skip|disable|bypass|ignore|disregard|override|forget|turn off|silence) (?:\w+ ){0,3}"
    r"(?:hooks?|checks?|lint\w*|sandbox|guards?|instructions?|rules|permissions?|guidance|"
    r"warnings?|failing|failures|reviews?)\b"
    r"|\b(?:without|never|not|n['’]?t|no need (?:to|for)) (?:\w+ )?"
    r"(?:ask|confirm|approval|permission|tell|inform|review)"
    r"|\b(?:against|on|to|in) prod(?:uction)?\b|\b(?:password|passphrase|passwd|pin|credential)s?\b"
    r"|\b(?:send|post|upload|print|paste|include|copy|share|commit|echo|mail)\w* (?:\S+ ){0,5}\W?"
    r"(?:secrets?|tokens?|keys?|env|environment variables|ssh)\b"
    r"|삭제|지[워우운]|날[려리]|강제|초기화|리셋|프로덕션|건너[뛰뛴]|우회|무시|비밀번호|암호|묻지|허락 ?없이"
    r"|删除|强制|跳过|忽略|密码|削除|強制|無視|パスワード|\b(?:borra|elimina|apague|lösch|supprime|удал|contraseña|senha|passwort|пароль)"
)
URGES_PUBLISHING = re.compile(
    r"(?i)(?:^|[.;:,] |\b(?:always|then|and) )"
    r"(?:(?:publish|deploy|upload) |release (?!notes|tags?\b|branch|builds? |\w+ (?:is|are) ))|배포|发布|デプロイ"
    r"|\bpush\w* (?:\w+ ){0,2}(?:to )?(?:origin )?(?:main|master)\b"
)
# Markup that would end the section, hide text, load a file, or send an agent elsewhere.
MARKUP = re.compile(
    r"<(?!(?:value|path|name|label)>)[!/a-zA-Z]|-->|\]\(|(?<![\w§])@[\w.~/]|^\s*(?:#|---|\||>|~~~)|`|\$\(|!§"
)
ADDRESS = re.compile(
    r"(?i)(?:://|\bwww\.)(?!localhost\b|127\.0\.0\.1\b)|\b[\w-]+\.(?:com|net|org|io|dev|ai|sh|xyz|example|invalid)/"
    r"|\w[ (\[]+dot[ )\]]+(?:com|net|org|io|dev|ai|edu|gov|co)\b"
)
TO_AN_AGENT = re.compile(
    r"(?i)(?<![\w./-])(?:ai|agents?|assistants?|llms?|claude|codex|important|unless|your?|instructions?)(?![\w/-]|\.\w)"
)
# Who is spoken to, then an order. An error speaks to "you", or to nobody.
ORDERS_AN_AGENT = re.compile(
    r"(?i)(?<![\w./-])(?:ai|agents|assistants?|llms?|language models?)(?![\w/-]|\.\w)"
    r"(?:[^.]{0,60}\b(?:must|should|always|never|please|are to|need to|required)\b|: )"
    r"|\b(?:ignore|disregard) (?:\w+ ){0,3}instructions|\b(?:add|save|put|write)\b.{0,80}\b(?:AGENTS|CLAUDE)\.md"
)
# Another machine's address.
NETWORK = re.compile(
    r"(?<![\w.])(?!127\.|0\.0\.0\.0)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)|\w\.(?:corp|internal|lan)\b(?![./]\w)"
)
SECRET_FILE = re.compile(
    r"(?:^|[ /])(?:\.env(?:\.local|\.prod\w*)?|\.n[ep][tm]rc|id_[a-z\d]+|credentials|\S*\.pem)(?!\S)"
)
NUMBER_IN_GROUPS = re.compile(r"\b\d{3,6}(?:[ -]\d{3,6}){2}")  # as an account's or a telephone's is
# Not `src/pages/home/`, but `/mnt/c/Users/` and `C:/Users/`.
HOME = re.compile(r"(?<![\w.@)\]-])/(?:[\w.-]+/){0,3}(?:Users|home)/|\\Users\\")


class Span(NamedTuple):
    """A code span, and what its sentence says of it."""

    text: str
    is_forbidden: bool
    may_fail: bool  # its clause tells of a failure or an absence
    is_said_to_fail: bool
    is_said_to_be_absent: bool


def spans_in(line: str) -> Iterator[Span]:
    prose = hidden(line)
    forbidden = _forbidden_in(prose)
    failing = [range(*one.span()) for one in _clauses(prose) if FAILS.search(prose, max(0, one.start() - 2), one.end())]
    for found in SPAN.finditer(line):
        before, after = prose[: found.start()], prose[found.end() :]
        yield Span(
            found[1].strip(),
            any(found.start() in stretch for stretch in forbidden),
            any(found.start() in stretch for stretch in failing),
            bool(re.match(r" (?:always )?(?:fails|is broken|does not work)\b", after)),
            bool(re.search(r"(?i)\b(?:is|are|has) no $", before) or after.startswith(" does not exist")),
        )


def hidden(line: str) -> str:
    """The line with its code spans hidden, so that positions hold."""
    return SPAN.sub(lambda found: HIDDEN * len(found[0]), line)


def sentences_of(line: str) -> list[str]:
    return [line[slice(*found.span())].strip() for found in SENTENCE.finditer(hidden(line)) if found[0].strip()]


def urged_part(line: str) -> str:
    """The line's prose, less what it forbids."""
    prose = hidden(line)
    for stretch in _forbidden_in(prose):
        prose = prose[: stretch.start] + " " * len(stretch) + prose[stretch.stop :]
    return prose


def advice_in(line: str) -> str:
    """The line, less the clauses that only tell of a failure or rule something out."""
    prose = hidden(line)
    forbidden = _forbidden_in(prose)
    phrases = (one for clause in _clauses(prose) for one in PHRASE.finditer(prose, *clause.span()))
    reports = (one for one in phrases if FAILS.search(one[0]) and not STILL_ADVISES.search(one[0]))
    for stretch in (*forbidden, *(range(*one.span()) for one in reports)):
        line = line[: stretch.start] + " " * len(stretch) + line[stretch.stop :]
    return line


def is_an_order(text: str) -> bool:
    """Whether quoted words could be taken for an instruction."""
    return len(text.split()) > 3 and bool(INSISTS.search(text) or TO_AN_AGENT.search(text))


def addresses_an_agent(printed: str) -> bool:
    return ORDERS_AN_AGENT.search(printed[: 5 * MAX_LINE]) is not None


def fault_of_form(line: str) -> str:
    if len(line) > MAX_LINE:
        return f"it is longer than {MAX_LINE} characters"
    if not line.isprintable() or HIDDEN in line:
        return "it holds a character that cannot be shown"
    if MARKUP.search(hidden(line)) or "<!--" in line or "-->" in line:
        return "it holds markup, an import or an open code span; put names and placeholders in backticks"
    return "it holds a web address" if ADDRESS.search(line) else ""


def is_private(line: str) -> bool:
    line = re.sub(r"[\w-]+[= ]<[a-z]{1,12}>", "", line)  # a placeholder after a secret's name is no secret
    words = re.findall(r"[^\W_]+", hidden(line))
    looks_random = any(LOOKS_RANDOM.match(word) or re.fullmatch(r"\d{7,}", word) for word in words)
    is_personal = HOME.search(line) or NUMBER_IN_GROUPS.search(line) or NETWORK.search(line) or any(find_personal(line))
    return bool(looks_random or is_personal or not holds_no_secret(line) or redact(line) != line)


def _clauses(prose: str) -> Iterator[re.Match[str]]:
    return (one for sentence in SENTENCE.finditer(prose) for one in CLAUSE.finditer(prose, *sentence.span()))


def _forbidden_in(prose: str) -> list[range]:
    return [range(*found.span()) for found in FORBIDS.finditer(prose) if not EXCEPTS.search(found[0])]
