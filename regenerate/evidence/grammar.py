"""The small, closed classes of words in what people say to agents: those that carry no subject, and those that insist.

Nothing is found by these. They rank what recurs, and choose how it is worded.
"""

import re
from functools import lru_cache

from agentlint.base.words import STOP_WORDS, UNSPACED, folded, terms_in_order

FUNCTION_WORDS = STOP_WORDS | frozenset(
    "after again already always anything anyway around away back because before dont else etc even ever every "
    "everything here hey hmm im instead just let lets like maybe much never nothing now off oh ok okay once one out "
    "over please pls rather really same something still sure thank thanks thing things through too until up us very "
    "via way well without yeah yep yes yet".split()
)
OTHERS_FUNCTION_WORDS = frozenset(
    # Spanish, Portuguese, French, Italian, German, Dutch and Russian.
    "al con cuando de del el en es esta este esto favor la las lo los para pero por que se si sí un una y ya "
    "ao com da das dos e em essa esse isso mas na nas nos o os ou pra quando sim um uma você é "
    "au avec ce ces cette dans des du est et il je le les mais ne oui pas pour qui sur tu une à che di non per "
    "auch auf bitte dem den der die ein eine einen für ich ist ja mit nein nicht noch und von zu "
    "dat een het niet van voor в да для и как на не нет по с что это "
    "siempre nunca sempre não toujours jamais immer nie niemals всегда никогда".split()
)
# What is said in any project, of any task. A phrase of nothing else teaches nothing.
EVERYDAY = frozenset(
    terms_in_order(
        "actually add address agent ahead answer anymore apply approach approve ask bad best better bit bother bug "
        "build call case change check ci clean code codebase come comment commit complete consider continue correct "
        "create current currently detail different do doc doing done end ensure error everything exist existing "
        "explain fail failure feedback feel file find finding fine finish first fix follow full get getting github "
        "give go going good got great happen help idea implement implementation improve investigate issue keep know "
        "last later latest leave left line list look lot made main make making master mean merge mind miss move need "
        "new next open option part pass phase plan planning point possible pr prs problem proceed project pull push "
        "put question read ready remove reply repo request resolve rest result review right run running said say see "
        "seem sense set show sound start step stop suggest take task tell test think thought time try two understand "
        "update use used user using verify wait want work worry worth write wrong "
        "고마워 감사 계속 진행 확인 수정 커밋 파일 코드 테스트 실패 알려줘 고쳐줘 다른 그거 이거 아직 다시 "
        "항상 언제나 반드시 무조건 절대 앞으로 매번 말고 대신 해줘 주세요 그리고 지금 "
        "继续 检查 修改 修复 提交 问题 代码 文件 测试 一下 这个 可以 现在 需要 確認 修正 実装 コミット テスト"
    )
)
# Obligation, prohibition, contrast and "from now on".
INSISTS = re.compile(
    r"(?i)\b(?:always|never(?! ?mind)|must|avoid|prefer|instead of|rather than|from now on|every time|whenever|"
    r"should(?:n['’]?t| not| only)|only use|"
    r"siempre|sempre|nunca|jamás|toujours|jamais|immer|niemals|altijd|nooit|всегда|никогда|zawsze|nigdy|selalu|jangan|"
    r"en (?:vez|lugar) de|em vez de|ao invés de|au lieu de|anstatt|statt|вместо)\b"
    r"|(?:^|[,;:.] |\b(?:but|and|so|please|we) )(?:do not|don['’]?t|dont|stop \w+ing|no more)\b|, (?:and )?not \w"
    r"|항상|언제나|반드시|무조건|앞으로|매번|절대|말고|대신|금지|지 ?[마말]|면 안 ?[돼된됩]"
    r"|不要|总是|始终|必须|禁止|每次|以后|而不是|必ず|常に|毎回|今後|ないで|ではなく"
)
# Advice and reproach, which are as often about one task.
URGES = re.compile(
    r"(?i)\b(?:should|ensure|(?:make|be) sure|remember|forg[oe]t|missed|no need|need to|instead|"
    r"i.d (?:like|rather)|too \w|(?:before|after) \w{1,20}ing)"
    r"|^(?:use|not|no)\b|, use "
)
WORD = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}](?:[^\W{UNSPACED}]|[./'-](?=\w))*")
HIRAGANA = re.compile(r"[ぁ-ゖ]+")
PARTICLES = re.compile(r"[的了吗吧呢请把和是在我你]")
ADDRESS = re.compile(r"\w{2,9}://\S+")


def force_of(text: str) -> float:
    """How firmly a sentence directs: 1 for a rule, 0.5 for advice, and 0 for anything else."""
    return 0 if text.endswith(("?", "？")) else 1 if INSISTS.search(text) else 0.5 if URGES.search(text) else 0


def is_english(text: str) -> bool:
    words = WORD.findall(folded(text))
    others = sum(not word.isascii() or word in OTHERS_FUNCTION_WORDS for word in words)
    return others <= sum(word in FUNCTION_WORDS for word in words)


@lru_cache(maxsize=4096)
def subjects_in(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, in order. A path or a dotted name is one word."""
    return tuple(stem for word in WORD.findall(ADDRESS.sub(" ", folded(text))) for stem in _stems(word))


@lru_cache(maxsize=50_000)
def _stems(word: str) -> tuple[str, ...]:
    if "가" <= word[0] <= "힣":
        return (word[:2],) if len(word) > 1 else ()  # most nouns and roots have two syllables, and endings follow
    if re.match(f"[{UNSPACED}]", word):
        parts = PARTICLES.sub(" ", HIRAGANA.sub(" ", word)).split()
        return tuple(stem for part in parts if len(part) > 1 for stem in terms_in_order(part))
    word = word.partition("'")[0] if not word.endswith("n't") else ""
    if len(word) < 2 or word in FUNCTION_WORDS or word in OTHERS_FUNCTION_WORDS or word[0].isdigit():
        return ()
    if not word.isalpha():
        return (word,)
    return (word[:2],) if re.fullmatch("[^aeiousj]{2}s", word) else tuple(terms_in_order(word))
