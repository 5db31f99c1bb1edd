"""Whether what stands over a passage gives it a meaning that it lacks alone, or would be lost along with it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agentlint.lint.detector.descriptions import is_in_repository
from agentlint.lint.detector.known_words import ADVICE_TITLES, CONNECTIVES, PARTS, TITLES, TOPICS, WELL_KNOWN
from agentlint.lint.detector.signals import JUDGEMENTS
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.sentences import ranks_or_orders, without_label
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile, Passage

NEUTRAL = TITLES | PARTS | CONNECTIVES | WELL_KNOWN
OVER_DESCRIPTIONS = (NEUTRAL | TOPICS) - word_set("order policy requirement example sample flow step planning")
OVER_ADVICE = OVER_DESCRIPTIONS | ADVICE_TITLES
# Plain in advice, but over a description they make it an order: "Keep to this layout".
PRESCRIBING = word_set("keep follow do be remember mind please to rule convention standard guideline resource guide")
# Under one of these, even general advice says what comes before what.
PROCEDURES = word_set("workflow workflows process step methodology cycle lifecycle pipeline")
RULE_BOOKS = word_set("principle guideline practice rule style quality standard convention tip note reminder")
NEGATIONS = word_set("never not no dont avoid without forbidden cannot")
QUOTING_WORDS = word_set("example phrase such say saying said template reject rejected sample banned wording prompt")
QUOTING_TAGS = ("<example", "<bad", "<good", "<template", "<sample", "<output")
WARNING_SIGNS = frozenset("⚠❌🚫⛔🔒🚨❗→>")
GRADES = word_set("critical crucial essential vital mandatory important must should may high primary major")
FULL_RULE_WORDS = 4
NAME_WORDS = 2  # of a project, in the file's title


def has_plain_titles(file: GuidanceFile, passage: Passage, repository: Repository, *, describes: bool) -> bool:
    """Whether its lead-ins and its heading only announce it, and no heading further out ranks or forbids it."""
    is_near = True
    for owner in outline_of(file).owners(passage):
        if owner.list_line is not None and describes:
            continue  # an entry of the same description
        if is_near and (describes or owner != _file_title(file)):
            if not is_plain_title(file, owner, repository, describes=describes):
                return False
        elif ranks_or_orders(owner.text) or not NEGATIONS.isdisjoint(words_of(owner.text)):
            return False
        is_near = is_near and owner.kind != "heading"
    return True


def may_be_in_an_order(file: GuidanceFile, entry: Passage) -> bool:
    """Whether a piece of advice may owe its place in a list to a ranking or an order of work."""
    around = {word for owner in outline_of(file).owners(entry, 2) for word in words_of(owner.text)}
    nearest = {word for owner in outline_of(file).owners(entry, 1) for word in words_of(owner.text)}
    label = set(words_of(entry.text.removesuffix(without_label(entry.text))))
    if (label and label <= GRADES and _has_other_grades(file, entry)) or (
        nearest and nearest <= GRADES - {"important"}
    ):
        return True
    if entry.marker.isdigit():
        return (
            RULE_BOOKS.isdisjoint(around) or bool(PROCEDURES & nearest) or len(words_of(entry.text)) < FULL_RULE_WORDS
        )
    return entry.kind == "item" and bool(PROCEDURES & nearest)


def _has_other_grades(file: GuidanceFile, entry: Passage) -> bool:
    """Whether a neighbour in its list has another label: "Critical: ...", then "Nice to have: ..."."""
    beside = (one for one in file.passages[max(0, entry.position - 1) : entry.position + 2] if one.list_line)
    return len({one.text.removesuffix(without_label(one.text)) for one in beside} - {""}) > 1


def is_plain_title(file: GuidanceFile, title: Passage, repository: Repository, *, describes: bool) -> bool:
    """Whether it only announces what is under it. Over a description, it may name the folder that is described."""
    if title == _file_title(file):
        return _project_name(file) is not None
    text = re.sub(r"^[\W\d]*[.)] ", "", title.text)
    if describes:
        text = " ".join(part for part in text.split() if not _is_a_path(part, repository))
    if not WARNING_SIGNS.isdisjoint(text) or "`" in text:
        return False
    words = set(words_of(text)).difference(_project_name(file) or ())
    return words <= OVER_DESCRIPTIONS and PRESCRIBING.isdisjoint(words) if describes else words <= OVER_ADVICE


def _is_a_path(text: str, repository: Repository) -> bool:
    path = text.strip("`*():")
    return ("/" in path or "." in path) and is_in_repository(path.removeprefix("./").strip("/"), repository)


@lru_cache(maxsize=8)
def _file_title(file: GuidanceFile) -> Passage | None:
    first = next((passage for passage in file.passages if passage.kind == "heading"), None)
    return first if first and first.level == 1 else None


@lru_cache(maxsize=8)
def _project_name(file: GuidanceFile) -> frozenset[str] | None:
    """The unknown words of the file's title, if they could be a name: one word or a few capitalised, and no number."""
    if not (title := _file_title(file)):
        return None
    name = frozenset(words_of(title.text)) - OVER_ADVICE
    chunks = [chunk for chunk in title.text.split() if name.intersection(words_of(chunk))]
    is_a_name = "(" not in title.text and (len(chunks) <= 1 or all(chunk[0].isupper() for chunk in chunks))
    says_more = any(map(str.isdigit, name)) or not JUDGEMENTS.isdisjoint(name) or ranks_or_orders(title.text)
    return name if is_a_name and len(chunks) <= NAME_WORDS and not says_more else None


def under_telling_titles(file: GuidanceFile, going: set[int], repository: Repository) -> Iterator[int]:
    """Those of `going` that must stay, lest a heading that says something be emptied and go with them."""
    outline = outline_of(file)
    for heading in {owner for position in going for owner in outline.owners(file.passages[position])}:
        ways = (is_plain_title(file, heading, repository, describes=describes) for describes in (False, True))
        if heading.kind == "heading" and not any(ways):
            content = (file.passages[position] for position in outline.governed(heading))
            if all(p.position in going or p.kind in ("heading", "break") or outline.governed(p) for p in content):
                yield from outline.governed(heading)


def is_quoted_material(file: GuidanceFile, passage: Passage) -> bool:
    """Whether it is shown as an example of something, rather than said."""
    owners = (owner for owner in outline_of(file).owners(passage, 2) if owner.position or owner.kind != "heading")
    is_introduced_so = any(not QUOTING_WORDS.isdisjoint(words_of(owner.text)) for owner in owners)
    return is_introduced_so or passage.position in _inside_example_tags(file)


@lru_cache(maxsize=8)
def _inside_example_tags(file: GuidanceFile) -> set[int]:
    inside, is_open = set(), False
    for passage in file.passages:
        text = passage.text.lower() if "<" in passage.text else ""
        if text and any(tag.replace("<", "</") in text for tag in QUOTING_TAGS):
            is_open = False
        elif text.startswith(QUOTING_TAGS):
            is_open = True
        if is_open:
            inside.add(passage.position)
    return inside
