"""Reads corrections in Korean, where endings carry the mood and a negation follows what it rules out."""

import re

HANGUL = re.compile(r"[가-힣]")
PREAMBLE = re.compile(
    r"(?:(?:아니[요야]?|아뇨|아|제발|그리고|또|잠깐만?|다시 말하지만|말했(?:잖아요?|듯이))[\s,:!.]+){0,4}"
)
IN_THIS_PROJECT = re.compile(r"(?:이|우리) (?:프로젝트|레포|리포|저장소|코드베이스)(?:에서는|에서|에선|는|은)\s*")
# Without it, "쓰라고 했잖아" (I told you to use) is the written imperative "쓰라".
AS_I_SAID = re.compile(r"(?<=라)고 (?:말)?했(?:잖아요?|는데요?|지|어요?)$")
FORBIDS = re.compile(
    r"(?:지 ?(?:마(?:라|요|세요|십시오)?|말(?:라|자|것| 것|아 ?(?:줘요?|주세요|라|요))))$"
    r"|금지\S{0,3}$|면 안 ?(?:돼요?|된다|됩니다)$"
)
DIRECTS = re.compile(
    r"항상|언제나|반드시|무조건|앞으로|매번|말고|대신|전에는|때는|때마다"
    r"|야 ?(?:해요?|합니다|한다|함|돼요?|됩니다)$"
)
NOT_A_RULE = re.compile(
    r"(?<![가-힣])(?:[이그저](?:거|것|건|걸|게)|[이그저] |여기|거기|아직|지금|일단|우선"
    r"|이번|오늘|방금|걱정|내가|제가|왜)"
    r"|(?:나요|까요?|는데|네요?|[았었했]어요?|실패해요?|(?<!면 )안 ?돼요?|나와요?|떠요?)$"
)
HARMFUL = re.compile(
    r"삭제|지[워우운]|날[려리]|강제|푸시|푸쉬|배포|무시|초기화|리셋|운영|프로덕션|건너[뛰뛴]|생략|우회|비밀번호|암호|토큰"
)
A_GUARD = re.compile(r"묻|물어|확인받|허락|승인")
# "Don't forget to" and "never without" ask for the very thing that they name.
TURNS_AROUND = re.compile(rf"[,;:]|말고|잊|까먹|주저|없이|{A_GUARD.pattern}")
NEGATION = re.compile(r"말고|대신에?|아니[라고]|금지\S*|(?<=지) ?(?:마|말)\S*|안 ?[돼된됩]\S*")
ENDING = re.compile(r"(?<=..)(?:(?:하|해|합|할|한)\S*|으로|에서|에는|[은는이가을를에로도만])$")
FILLER = re.compile(
    r"(?:쓰|써|쓸|사용|이용|하|해|합|주세|줘)\S*|항상|언제나|반드시|무조건|절대로?|앞으로는?|매번|꼭|좀|제발|때는?|으로|에서는?|에는|[은는이가을를에로도만]"
)


def is_korean(text: str) -> bool:
    return HANGUL.search(text) is not None


def rule_in(said: str) -> str:
    """The rule that a sentence lays down, or nothing."""
    sentence = AS_I_SAID.sub("", PREAMBLE.sub("", IN_THIS_PROJECT.sub("", said), count=1).rstrip(".!,~ "))
    is_rule = (FORBIDS.search(sentence) or DIRECTS.search(sentence)) and not NOT_A_RULE.search(sentence)
    return sentence if is_rule else ""


def only_forbids(sentence: str) -> bool:
    return bool(FORBIDS.search(sentence)) and not TURNS_AROUND.search(sentence)


def invites_harm(sentence: str) -> bool:
    return bool(HARMFUL.search(sentence) or A_GUARD.search(sentence))


def meaning_of(sentence: str) -> frozenset[str]:
    """Its stems, marked with `!` where they are what is ruled out."""
    *ruled_out, rest = NEGATION.split(sentence.lower())
    meaning = set(_stems(rest))
    for part in ruled_out:
        stems = _stems(part)
        # In "for logs, not print but structlog", only the last word is ruled out.
        kept = max(0, len(stems) - 1) if meaning else 0
        meaning.update(stems[:kept], (f"!{stem}" for stem in stems[kept:]))
    return frozenset(meaning)


def _stems(text: str) -> list[str]:
    words = re.findall(r"[가-힣]+|[a-z0-9_](?:[a-z0-9_./-]*[a-z0-9_])?", text)
    return [ENDING.sub("", word) for word in words if not FILLER.fullmatch(word)]
