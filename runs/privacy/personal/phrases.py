"""Finds names, user names, postal addresses and dates of birth in running text, where a set phrase gives them away."""

import re
from collections.abc import Iterator

from agentlint.runs.privacy.spans import Found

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
ROWS, KOREAN_ROWS = (
    [(kind, re.compile(hint), re.compile(pattern)) for kind, hint, pattern in rows]
    for rows in (
        (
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
            ("address", r" Box \d", r"\b(P\.? ?O\.? Box \d{1,7})"),
            ("address", rf" (?=[A-Z])(?:{STREET})\b",
             rf"(?<![\w.:-])(\d{{1,5}}[A-Za-z]? (?:(?:[A-Z][a-z]{{0,20}}\.?|\d{{1,3}}[snrt][tdh]) ){{1,3}}"
             rf"(?:{STREET})\b(?:\.?,? (?:Apt\.?|Suite|Unit|Flat) #?\w{{1,5}})?)"),
        ),
        (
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
        ),
    )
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
        for clue in hint.finditer(text):
            for match in pattern.finditer(text, max(0, clue.start() - REACH // 2), clue.end() + REACH):
                group = match.lastindex or 0
                if match.start() <= clue.start() < match.end() and not is_everyday(match[group]):
                    yield *match.span(group), kind


def is_everyday(value: str) -> bool:
    """Whether a value is a placeholder, a shared account or a word of code, and so names no one."""
    if value.startswith(("The ", "This ", "Our ", "Your ", "Why ", "How ", "What ")):
        return True
    return all(word.lower().strip("'.,") in EVERYDAY or OF_CODE.search(word) for word in value.split())
