"""Words the pointer that says when to read a page, from the page's own headings, labels and rules."""

import posixpath
import re
from collections import Counter
from typing import NamedTuple

from agentlint.lint.archive.numbering import cites_numbers
from agentlint.lint.prose.sentences import IMPERATIVES
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.slim.grouping import Group, Topic
from agentlint.lint.slim.occasions import occasions_in
from agentlint.lint.slim.sections import headings_over, tokens_of
from agentlint.lint.slim.titles import VAGUE, in_a_sentence, is_vague, plain
from agentlint.plugin.guidance import GuidanceFile

INVOLVES = "when a task involves"
LONGEST_PHRASE = 60
TOKENS_PER_DETAIL = 70  # a longer page earns a longer pointer
FEWEST_DETAILS, MOST_DETAILS = 2, 16
SMALLEST_DETAILED = 400  # tokens
MOST_OCCASIONS = 4
MOST = 0.6  # of a page's tokens, for its details to pass for all of it
FILLERS = word_set("new you any adding add")
# One consults these, and does not work on them.
CONSULTED = word_set("""
    structure layout map tree navigation directory folder repository repo code source package high level organization
    index reference doc documentation resource link external further reading useful community
""")
# What closes "Testing guidelines" names the text, and not the work.
KIND_OF_TEXT = (
    r"(?i)(?<=[a-z]{3})(?<! and)(?<!quick)(?: (?:overview|details|deep dive|quick reference|guide|guidelines|tips))+$"
)
NOUNS_IN_ING = word_set("""
    testing logging routing coding naming styling caching linting formatting networking tooling monitoring messaging
    troubleshooting versioning engineering pricing billing string streaming rendering scheduling processing existing
    missing breaking getting branching tracing indexing staging reporting programming operating onboarding landing
""")


class Phrasing(NamedTuple):
    pointer: str
    description: str
    comma: str = ", "
    last: str = " or "
    details: str = " ({})"


PHRASINGS = {
    "en": Phrasing("{}, read `{}`.", "Use {}."),
    "ko": Phrasing("{} 관련 작업을 할 때는 `{}` 문서를 읽으세요.", "{} 관련 작업을 할 때 사용하세요.", last=", "),
    "ja": Phrasing("{}に関する作業では `{}` を読んでください。", "{}に関する作業で使用します。", "、", "、", "（{}）"),
    "zh": Phrasing("处理{}相关任务时，请阅读 `{}`。", "处理{}相关任务时使用。", "、", "、", "（{}）"),
}


def language_of(text: str) -> str:
    """That of the pointers: "ko", "ja", "zh", or else "en"."""
    scripts = {"ko": "[가-힣]", "ja": "[ぁ-ヿ]", "zh": "[一-鿿]"} if not text.isascii() else {}
    return next((name for name, letter in scripts.items() if len(re.findall(letter, text)) > len(text) / 50), "en")


def pointer_to(path: str, file: GuidanceFile, group: Group) -> str:
    if group.when:
        return f"{group.when.rstrip(' .,')}, read `{path}`."
    return _filled(PHRASINGS[language_of(file.text)].pointer, _occasion(file, group), path)


def pointer_for_file(path: str, title: str, language: str) -> str:
    """The pointer to a file that was imported."""
    subject = _shortened(plain(title)) or " ".join(re.findall(r"[^\W_]+", posixpath.splitext(path)[0])[-2:])
    return _filled(PHRASINGS[language].pointer, f"{INVOLVES} {subject}" if language == "en" else subject, path)


def _filled(form: str, occasion: str, path: str) -> str:
    pointer = form.format(occasion, path)
    return pointer[0].upper() + pointer[1:] if form == PHRASINGS["en"].pointer else pointer


def description_of(file: GuidanceFile, group: Group) -> str:
    """For a skill or a rule, which an agent chooses by this alone."""
    if group.when:
        return f"Use {group.when[0].lower()}{group.when[1:].rstrip(' .,')}."
    return PHRASINGS[language_of(file.text)].description.format(_occasion(file, group))


def _occasion(file: GuidanceFile, group: Group) -> str:
    """In English, clauses such as "when adding a route". In other languages, the subjects."""
    language = language_of(file.text)
    phrasing = PHRASINGS[language]
    if language != "en":
        return _listed([one for topic in group.topics for one in _phrases(file, topic, phrasing)], phrasing)
    stated = _stated_occasions(group)
    covered = {word for occasion in stated for word in _roots(occasion)}
    by_opening: dict[str, list[str]] = {}
    for phrase in (one for topic in group.topics for one in _phrases(file, topic, phrasing)):
        if not stated or not covered.issuperset(_roots(phrase)):
            opening, rest = _as_a_clause(phrase)
            by_opening.setdefault(opening, []).append(rest)
    for occasion in stated:
        opening, rest = occasion.split(" ", 1) if re.match(r"\w+ \w+ing ", occasion) else (occasion, "")
        by_opening.setdefault(opening, []).append(rest)
    return ", or ".join(f"{opening} {_listed(rests, phrasing)}".rstrip() for opening, rests in by_opening.items())


def _stated_occasions(group: Group) -> list[str]:
    """Those that the page's rules name, less any whose words another has."""
    found: list[str] = []
    for one in group.leaving:
        for position, occasion in occasions_in(one.section):
            if position in one.positions and not any(_roots(other) == _roots(occasion) for other in found):
                found.append(occasion)
    return found[:MOST_OCCASIONS]


def _roots(phrase: str) -> set[str]:
    return {word[:5] for word in words_of(phrase) if word not in VAGUE and word not in FILLERS}


def _phrases(file: GuidanceFile, topic: Topic, phrasing: Phrasing) -> list[str]:
    """Its subject with its details, or these alone if the subject says nothing."""
    subject = in_a_sentence(file, subject_of(file, topic))
    details, is_complete = _details(file, topic, subject)
    details = [in_a_sentence(file, detail) for detail in details]
    if details and is_complete and is_vague(subject):
        phrases = details
    elif details:
        shown = phrasing.comma.join(details if is_complete else [*details, "…"])
        phrases = [re.sub(r" \(.*|（.*", "", subject) + phrasing.details.format(shown)]
    else:
        phrases = [subject]
    number = re.match(r"\d+(?:\.\d+)*[a-z]?(?=[.)\s])", topic.heading.text)
    if number and (topic.heading.level <= 2 or cites_numbers(file)):  # which also explains the gap in the numbers
        phrases[-1] += f" (§{number[0]})"
    return phrases


def _as_a_clause(phrase: str) -> tuple[str, str]:
    """The words that make it follow "read this", and what is left of it."""
    subject = phrase.partition(" (")[0]
    first, _, rest = subject.partition(" ")
    if first in ("when", "before", "after") and re.match(r"\w+ing ", rest):
        return first, phrase.removeprefix(f"{first} ")
    if _is_an_activity(subject):
        return "when", phrase
    if first in ("when", "where", "what", "how", "why", "which"):
        return "when you need to know", phrase
    if first in IMPERATIVES and rest.startswith(("a ", "an ", "the ", "new ")):
        return "when you need to", phrase
    if (CONSULTED | VAGUE).issuperset(words_of(subject)):
        return "when you need the", phrase
    return INVOLVES, phrase


def _listed(phrases: list[str], phrasing: Phrasing) -> str:
    *others, last = dict.fromkeys(phrases or [""])
    return phrasing.last.join(filter(None, (phrasing.comma.join(others), last)))


def subject_of(file: GuidanceFile, topic: Topic) -> str:
    """Its heading, with the one above if it says little alone."""
    headings = headings_over(file, topic.leaving[0].section)
    above = [_shortened(plain(heading.text)) for heading in headings if heading.position < topic.heading.position]
    own = _shortened(plain(topic.heading.text))
    if above and _is_an_activity(above[-1].lower()) and not _is_an_activity(own.lower()):
        return f"{above[-1]} ({own})"  # the heading above names the task
    subject = f"{above[-1]} {own}" if above and is_vague(own) and not is_vague(above[-1]) else own
    return re.sub(KIND_OF_TEXT, "", subject)


def _details(file: GuidanceFile, topic: Topic, subject: str) -> tuple[list[str], bool]:
    """What an agent might come for that the heading does not name, and whether that is all of it."""
    earned = max(FEWEST_DETAILS, topic.tokens // TOKENS_PER_DETAIL)
    room = MOST_DETAILS if is_vague(subject) else min(MOST_DETAILS, earned)
    said = set(words_of(subject))
    found: list[tuple[int, str]] = []
    candidates = _candidates(file, topic)
    for position, candidate in (key for key, _ in candidates.most_common()):
        phrase = _shortened(re.sub(r" \(.*|（.*| [-–—] .*", "", plain(candidate)))
        is_a_name = re.search(r"`|\w\.\w", phrase) and all(phrase != other for _, other in found)
        if (is_a_name or not VAGUE.union(said).issuperset(words_of(phrase))) and phrase.count("`") % 2 == 0:
            found.append((position, phrase))
            said.update(words_of(phrase))
    is_complete = len(found) <= room + 1 and candidates.total() >= MOST * sum(one.tokens for one in topic.leaving)
    if not is_complete and (topic.tokens < SMALLEST_DETAILED or len(found) < FEWEST_DETAILS) and not is_vague(subject):
        return [], True  # a few would only narrow the heading
    return [phrase for _, phrase in sorted(found if is_complete else found[:room])], is_complete


def _candidates(file: GuidanceFile, topic: Topic) -> Counter[tuple[int, str]]:
    """The first headings under its own that say something, or else bold labels, with the tokens under each."""
    sizes = Counter[tuple[int, str]]()
    for one in topic.leaving:
        under = (h for h in headings_over(file, one.section) if h.position > topic.heading.position)
        if heading := next((h for h in under if not is_vague(plain(h.text))), None):
            sizes[heading.position, heading.text] += one.tokens
    for one in topic.leaving if not sizes else ():
        label = None
        for passage in (passage for passage in one.section.body if passage.position in one.positions):
            if passage.is_prose and not passage.level:
                bold = re.match(r"\*\*([^*\n]{2,40})\*\*", passage.text)
                label = (passage.position, bold[1]) if bold and bold[1].count(" ") < 4 else None
            if label:
                sizes[label] += tokens_of(file, passage)
    return sizes


def _shortened(phrase: str) -> str:
    if len(phrase) > LONGEST_PHRASE:
        phrase = re.split(r" \(|: | (?:--|[-–—/]) |[,.] ", phrase)[0]
    return phrase if len(phrase) <= LONGEST_PHRASE else phrase[:LONGEST_PHRASE].rsplit(" ", 1)[0].replace("`", "")


def _is_an_activity(subject: str) -> bool:
    """ "Adding a route" is one; "logging conventions" is a thing."""
    first, _, rest = subject.partition(" (")[0].partition(" ")
    has_an_object = rest.startswith(("a ", "an ", "the ", "new ", "with ", "to "))
    if first in ("troubleshooting", "debugging") and (is_vague(rest) or rest.startswith(("& ", "and "))):
        return not rest or rest.endswith("ing")
    return bool(re.fullmatch("[a-z]{2,}ing", first)) and (
        has_an_object or not (is_vague(rest) or first in NOUNS_IN_ING)
    )
