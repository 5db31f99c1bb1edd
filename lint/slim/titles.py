"""A heading's words, as a sentence or a file's name would give them."""

import os
import re
import unicodedata
from functools import cache, lru_cache

from agentlint.lint.markdown.inline import without_code
from agentlint.lint.prose.words import stem, word_set, words_of
from agentlint.plugin.guidance import GuidanceFile

LONGEST_NAME = 40
# A heading or label of only these words says nothing of when it is needed.
VAGUE = word_set("""
    a an the and or of for to in with s key main core common general basic important critical quick other additional
    overview summary introduction note example usage detail description purpose reference guideline guide rule tip
    good bad correct wrong incorrect right avoid do dont not never always must why how what when where use step best
    practice pattern problem solution fix cause symptom before after warning location file option parameter default
    result output input expected required optional recommended status goal benefit information info misc
    exception applies task ai agent llm assistant this project codebase thing specific see also md claude gemini copilot
    instruction known issue gotcha pitfall consideration technical implementation
""")


def plain(heading: str) -> str:
    """Without its number, emoji, links and emphasis, and with no `@` that could become an import."""
    text = re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", heading)
    text = re.sub(r"<[^<>`]*>(?![^`]*`)|\*+|:[a-z_]+:|\{#.*\}|(?<![^\s(])@(?![^`]*`)", "", text)
    text = "".join(
        c for c in text if c.isascii() or unicodedata.category(c)[0] in "LNPZ" or "\u0300" <= c < "\u2000" or c == "→"
    )
    text = re.sub(r"^(?i:(?:step|part|phase) )?\d+(?:(?:\.\d+)+[a-z]?)?[.):]?\s|^[A-Z][.)]\s", "", text.strip())
    text = re.sub(r"^[^\W\d]+ ?(?:#?\d+(?:\.\d+)*|[A-Z]) ?[:：] ?(?=\S)", "", text)  # "Issue #2: ", "Option B: "
    return " ".join(text.split()).strip(" :：.-–—!")


def is_vague(phrase: str) -> bool:
    return VAGUE.issuperset(words_of(phrase))


def slug(text: str) -> str:
    """Lower-case words joined by hyphens. Latin letters lose their accents, and other scripts stay as they are."""
    unaccented = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|'", "", unicodedata.normalize("NFD", text.lower()))
    name = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", unaccented)))
    if len(name) > LONGEST_NAME:
        name = name[: LONGEST_NAME + 1].rpartition("-")[0] or name[:LONGEST_NAME]
    return re.sub(r"(?:-(?:a|an|and|at|for|in|of|on|or|the|to|with))+$", "", name)


def in_a_sentence(file: GuidanceFile, phrase: str) -> str:
    """In lower case, but for code, abbreviations and names."""
    used = words_within_sentences(file)

    def lowered(match: re.Match[str]) -> str:
        word, lower = match[0], match[0].lower()
        if stem(lower) in VAGUE - {"ai", "llm"}:
            return lower
        if word.isupper() and len(word) < 6:
            return lower if lower in used and len(word) > 3 else word
        return word if word[0] == "`" or word in _usual_names() or (word in used and lower not in used) else lower

    return re.sub(r"`[^`]*`|(?<![\w.])(?:[A-Z][a-z]*|[A-Z]+)(?!\w|\.\w)", lowered, phrase)


@lru_cache(maxsize=8)
def words_within_sentences(file: GuidanceFile) -> set[str]:
    """Those that stand between words in lower case, where a capital marks a name."""
    prose = without_code(" . ".join(passage.text for passage in file.passages if passage.is_prose))
    unmarked = re.sub(r"\*\*.*?\*\*|\[.*?\]", " . ", prose)
    return set(re.findall(r"(?<=[a-z]{2} )[A-Za-z][a-z]+(?=[,.)]| [a-z])", unmarked))


@cache
def _usual_names() -> frozenset[str]:
    """The words that guidance capitalises within a sentence. `benchmarks/placement/train.py` lists them."""
    with open(os.path.join(os.path.dirname(__file__), "names.txt"), encoding="utf-8") as names:
        return frozenset(names.read().split())
