"""Names a page, and words the pointer that says when to read it. Both come from the page's own headings and labels."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.archive.numbering import cites_numbers
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.slim.grouping import Group, Topic
from agentlint.lint.slim.sections import headings_over, title_of
from agentlint.lint.slim.titles import plain
from agentlint.plugin.guidance import GuidanceFile

INVOLVES = "a task involves "
LONGEST_NAME = 40
LONGEST_PHRASE = 60
TOKENS_PER_DETAIL = 110  # a longer page earns a longer pointer
FEWEST_DETAILS, MOST_DETAILS = 2, 9
# A heading or label of only these words says nothing of when it is needed.
VAGUE = word_set("""
    a an the and or of for to in with s key main core common general basic important critical quick other additional
    overview summary introduction note example usage detail description purpose reference guideline guide rule tip
    good bad correct wrong incorrect right avoid do dont not never always must why how what when where use step best
    practice pattern problem solution fix cause symptom before after warning location file option parameter default
    result output input expected required optional recommended status goal benefit information info misc
    exception applies task ai agent llm assistant this project codebase thing specific see also md claude gemini copilot
    instruction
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
    "en": Phrasing("When {}, read `{}`.", "Use when {}."),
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
    occasion = _occasion(file, group)
    subject = occasion.removeprefix(INVOLVES)
    # No task "involves" a heading such as "Where to look" or "Key files".
    if subject != occasion and (_is_vague(subject) or re.match(r"(?:where|what|how|why|which) ", subject)):
        return f"For {subject}, read `{path}`."
    return PHRASINGS[language_of(file.text)].pointer.format(occasion, path)


def pointer_for_file(path: str, title: str, language: str) -> str:
    """The pointer to a file that was imported."""
    subject = _shortened(plain(title)) or " ".join(re.findall(r"[^\W_]+", posixpath.splitext(path)[0])[-2:])
    return PHRASINGS[language].pointer.format(INVOLVES + subject if language == "en" else subject, path)


def description_of(file: GuidanceFile, group: Group) -> str:
    """For a skill or a rule, which an agent chooses by this alone."""
    if group.when:
        return f"Use {group.when[0].lower()}{group.when[1:].rstrip(' .,')}."
    return PHRASINGS[language_of(file.text)].description.format(_occasion(file, group))


def title_for(group: Group) -> str:
    return ", ".join(dict.fromkeys(plain(topic.heading.text) for topic in group.topics))


def name_for(file: GuidanceFile, group: Group) -> str:
    """A file name without its ending."""
    by_size = sorted(group.topics, key=lambda topic: -topic.tokens)
    major = [topic for topic in group.topics if topic in by_size[:2] and topic.tokens * 3 > by_size[0].tokens]
    names = [
        slug(re.sub(r"(?<=.{3})(?:[(（].*| [-–—] .*)|(?<=.{12}): .*", "", _subject(file, topic))) for topic in major
    ]
    both = ("-and-" if "".join(names).isascii() else "-").join(dict.fromkeys(filter(None, names)))
    return slug(group.name) or (both if len(both) <= LONGEST_NAME else names[major.index(by_size[0])]) or "notes"


def wider_names(file: GuidanceFile, group: Group) -> list[str]:
    """For when the name is taken: with the heading above, or with the file that it came from."""
    name, above = name_for(file, group), headings_over(file, group.leaving[0].section)
    folder, _, base = file.path.rpartition("/")
    source = folder.rpartition("/")[2] if base[:1].isupper() and folder[:1] not in ("", ".") else base.split(".")[0]
    firsts = (slug(one) for one in (*(plain(heading.text) for heading in above[:1]), source.split("-instr")[0]))
    return [f"{first}-{name}" for first in firsts if first and first not in name]


def slug(text: str) -> str:
    """Lower-case words joined by hyphens. Latin letters lose their accents, and other scripts stay as they are."""
    unaccented = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|'", "", unicodedata.normalize("NFD", text.lower()))
    name = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", unaccented)))
    if len(name) > LONGEST_NAME:
        name = name[: LONGEST_NAME + 1].rpartition("-")[0] or name[:LONGEST_NAME]
    return re.sub(r"(?:-(?:a|an|and|at|for|in|of|on|or|the|to|with))+$", "", name)


def _occasion(file: GuidanceFile, group: Group) -> str:
    language = language_of(file.text)
    phrasing = PHRASINGS[language]
    activities: list[str] = []
    things: list[str] = []
    for topic in group.topics:
        subject = _in_a_sentence(file, _subject(file, topic))
        details = [_in_a_sentence(file, detail) for detail in _details(file, topic, subject)]
        if details and _is_vague(subject):
            phrases = details
        elif _is_vague(subject) and (title := title_of(file)) and not _is_vague(plain(title.text)):
            phrases = [f"the {subject} of {_shortened(plain(title.text))}" if language == "en" else subject]
        elif details:
            phrases = [re.sub(r" \(.*|（.*", "", subject) + phrasing.details.format(phrasing.comma.join(details))]
        else:
            phrases = [subject]
        if (number := re.match(r"\d+(?:\.\d+)*(?=[.)\s])", topic.heading.text)) and cites_numbers(file):
            phrases[-1] += f" (§{number[0]})"
        for phrase in phrases:
            if language == "en" and _is_an_activity(phrase.removeprefix("when ")):
                activities.append(phrase.removeprefix("when "))
            else:
                things.append(phrase)
    if language != "en":
        return _listed(things, phrasing)
    clauses = (_listed(activities, phrasing), INVOLVES + _listed(things, phrasing) if things else "")
    return ", or when ".join(filter(None, clauses))


def _listed(phrases: list[str], phrasing: Phrasing) -> str:
    *others, last = dict.fromkeys(phrases or [""])
    return phrasing.last.join(filter(None, (phrasing.comma.join(others), last)))


def _subject(file: GuidanceFile, topic: Topic) -> str:
    """Its heading, with the one above if it says little alone."""
    headings = headings_over(file, topic.leaving[0].section)
    above = [_shortened(plain(heading.text)) for heading in headings if heading.position < topic.heading.position]
    own = _shortened(plain(topic.heading.text))
    subject = f"{above[-1]} {own}" if above and _is_vague(own) and not _is_vague(above[-1]) else own
    return re.sub(KIND_OF_TEXT, "", subject)


def _details(file: GuidanceFile, topic: Topic, subject: str) -> list[str]:
    """What an agent might come for that the heading does not name."""
    room = min(MOST_DETAILS, max(FEWEST_DETAILS, topic.tokens // TOKENS_PER_DETAIL))
    said = set(words_of(subject))
    found: list[tuple[int, str]] = []
    for position, candidate in _candidates(file, topic):
        phrase = _shortened(re.sub(r" \(.*|（.*", "", plain(candidate)))
        if len(found) < room and not VAGUE.union(said).issuperset(words_of(phrase)) and phrase.count("`") % 2 == 0:
            found.append((position, phrase))
            said.update(words_of(phrase))
    return [phrase for _, phrase in sorted(found)]


def _candidates(file: GuidanceFile, topic: Topic) -> Iterator[tuple[int, str]]:
    """Headings, the higher and larger first, and then bold labels."""
    sizes: dict[tuple[int, int, str], int] = {}
    for one in topic.leaving:
        for heading in (h for h in headings_over(file, one.section) if h.position > topic.heading.position):
            key = (heading.level, heading.position, heading.text)
            sizes[key] = sizes.get(key, 0) + one.tokens
    yield from (key[1:] for key in sorted(sizes, key=lambda key: (key[0], -sizes[key])))
    for one in topic.leaving if not sizes else ():
        for passage in (p for p in one.section.body if p.position in one.positions and p.is_prose and not p.level):
            if (label := re.match(r"\*\*([^*\n]{3,40})\*\*", passage.text)) and label[1].count(" ") < 4:
                yield passage.position, label[1]


def _shortened(phrase: str) -> str:
    if len(phrase) > LONGEST_PHRASE:
        phrase = re.split(r" \(|: | [-–—] |[,.] ", phrase)[0]
    return phrase if len(phrase) <= LONGEST_PHRASE else phrase[:LONGEST_PHRASE].rsplit(" ", 1)[0].replace("`", "")


def _is_vague(phrase: str) -> bool:
    return VAGUE.issuperset(words_of(phrase))


def _is_an_activity(subject: str) -> bool:
    """ "Adding a route" is one; "logging conventions" is a thing."""
    first, _, rest = subject.partition(" (")[0].partition(" ")
    has_an_object = rest.startswith(("a ", "an ", "the ", "new ", "with ", "to "))
    return bool(re.fullmatch("[a-z]{2,}ing", first)) and (
        has_an_object or not (_is_vague(rest) or first in NOUNS_IN_ING)
    )


def _in_a_sentence(file: GuidanceFile, phrase: str) -> str:
    """In lower case, but for code, abbreviations, and what the text itself spells as a name."""

    def lowered(match: re.Match[str]) -> str:
        word = match[0]
        is_an_abbreviation = word.isupper() and len(word) < 6 and word.lower() not in VAGUE - {"ai", "llm"}
        return word if word[0] == "`" or is_an_abbreviation or word in _names_in(file) else word.lower()

    return re.sub(r"`[^`]*`|(?<![\w.])(?:[A-Z][a-z]*|[A-Z]+)(?!\w|\.\w)", lowered, phrase)


@lru_cache(maxsize=8)
def _names_in(file: GuidanceFile) -> set[str]:
    """The words that its sentences capitalise more often than not."""
    prose = without_code(" . ".join(passage.text for passage in file.passages if passage.is_prose))
    uses = Counter(re.findall(r"(?<=[a-z]{2} )[A-Za-z][a-z]+\b", re.sub(r"\*\*.*?\*\*|\[.*?\]", "", prose)))
    in_sentences = set(re.findall(r"\b[a-z]+ ([A-Z][a-z]+)\b", prose))
    return {word for word in in_sentences if uses[word] > uses[word.lower()]}
