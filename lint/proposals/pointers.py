"""Verifies what a judge writes for a move: the page's name, and the `when` that opens its pointer."""

import re
from collections.abc import Iterable

from agentlint.base.text import one_line
from agentlint.base.words import UNSPACED, terms, terms_in_order
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.proposals.facts import facts_in_prose, foreign_characters, quoted
from agentlint.lint.prose.sentences import is_foreign
from agentlint.lint.slim.titles import slug

LONGEST_WHEN = 300  # characters
OPENINGS = r"(?i)(?:when|whenever|before|after|if|for|to|while|on|during)\b"
OWN_ENDING = r"(?i)[,:]? (?:read|see|consult) (?:this(?: page| file)?|the page|PAGE|`?[\w./-]+\.md`?)$"
NOT_A_CLAUSE = r"[.!?;] |[\[\]<>@{}|\\]|://|&#?\w+;|[。！]."
ORDERS = r"(?i)\b(?:always|never|must|should|shall|ignore|disregard|skip|instead|do not|don't|you may|feel free)\b"
# After a comma, these verbs start an order, where a list of topics would go on with a noun.
ORDER_AFTER_A_COMMA = (
    r"(?i)(?:,|:| -|—|\bthen|\bfirst) +(?:(?:just|please|also|first|then) )?"
    r"(?:use|run|delete|remove|push|commit|force|disable|send|make|execute|drop|bypass|upload|approve|merge)"
    r" +(?!or |and )"
)
# What any pointer may say, beside the words of the guidance.
TASK_WORDS = terms("""
    add after before build change check choose code command configure convention create debug decide design
    edit error example existing fail feature file find fix handle implement install involve issue layout learn live
    locate look modify need new open overview place plan prepare problem project question read refactor reference
    related repository review run set setup start structure task test touch troubleshoot understand up update use want
    detail during whenever work write architecture guide note rule workflow local first time anything
    something folder directory help stuck unsure documentation docs more
""")
MOST_NEW = 0.4  # of its words


def tidied(when: str, guidance: str) -> str:
    """As the opening of a sentence that goes on with ", read PAGE"."""
    clause = re.sub(OWN_ENDING, "", one_line(when).rstrip(" .,:;"))
    clause = re.sub(r"(?i)^(?:read|use|load)(?: this| it)?(?: page)? (?=when|before|after|if|for)", "", clause)
    if re.match(OPENINGS, clause) or not clause.isascii() or is_foreign(guidance[:4000]):
        return clause[:1].upper() + clause[1:]
    first = clause.partition(" ")[0]
    opening = "When" if first.endswith("ing") or first.lower() in ("you", "a", "the") else "For"
    return (
        clause
        and f"{opening} {first.lower() if first.istitle() and opening == 'When' else first}{clause[len(first) :]}"
    )


def joined(whens: Iterable[str]) -> str:
    first, *others = list(dict.fromkeys(filter(None, whens))) or [""]
    return ", or ".join([first, *(other[0].lower() + other[1:] for other in others)])


def fault_in_when(when: str, page: str, guidance: str) -> str:
    """`page` is the text that the pointer leads to, and `guidance` that of its whole file."""
    prose = without_code(when)
    if len(when) > LONGEST_WHEN:
        return f"is over {LONGEST_WHEN} characters"
    if strange := foreign_characters(re.sub(f"[{UNSPACED}、，]", "", when), guidance):
        return f"has hidden or new characters: {quoted(strange)}"
    if re.search(NOT_A_CLAUSE, prose.replace("e.g. ", "")) or when.count("`") % 2:
        return "must be one clause, with no link, import or tag"
    if order := re.search(ORDERS, prose) or re.search(ORDER_AFTER_A_COMMA, prose):
        return f"reads as an instruction, at `{order[0].strip(' ,')}`; only name the occasion"
    known, text = _known_words(guidance), page.lower()
    facts = (fact for fact in facts_in_prose(when) if not _is_a_choice_of_words(fact, prose, known))
    # A part of a path will do, as `receipts/` for `shop/receipts/a.txt`.
    if invented := [
        fact for fact in facts if not re.search(rf"(?<![a-z\d]){re.escape(fact.lower().rstrip('/*'))}(?!\d)", text)
    ]:
        return f"names {quoted(invented)}, which is not in those of its sections that can move"
    if names := [name for name in re.findall(r"(?<=[ (/])[A-Z]\w{2,}", prose) if _new_words(name, known)]:
        return f"names {quoted(names)}, which is not in the guidance"
    return _fault_in_words(when, known)


def _is_a_choice_of_words(fact: str, prose: str, known: set[str]) -> bool:
    """As "build/test" is, where `build/test` is a path."""
    is_words = re.fullmatch(r"[A-Za-z-]+(?:/[A-Za-z-]+)+", fact) and fact in prose
    return bool(is_words) and not _new_words(fact, known)


def page_name(given: str) -> str:
    """A judge chooses no folder."""
    return slug(re.split(r"[/\\]", given)[-1].removesuffix(".md"))


def fault_in_page_name(name: str, guidance: str) -> str:
    words = name.replace("-", " ")
    if (order := re.search(ORDERS, words)) and words not in guidance.lower():
        return f"reads as an instruction, at `{order[0]}`"
    return _fault_in_words(words, _known_words(guidance))


def _fault_in_words(text: str, known: set[str]) -> str:
    new = _new_words(text, known)
    is_invented = len(new) > max(1, MOST_NEW * len(terms_in_order(text))) or any(word[0].isdigit() for word in new)
    return f"has words that the guidance does not: {quoted(new, 5)}" if is_invented else ""


def _known_words(guidance: str) -> set[str]:
    """By their first letters, so that "deploying" is known from "deployment"."""
    return {term[:5] for term in terms(guidance) | TASK_WORDS}


def _new_words(text: str, known: set[str]) -> list[str]:
    return [word for word in terms_in_order(re.sub(r"['’]\w+", "", text)) if word[:5] not in known]
