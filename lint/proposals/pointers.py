"""Verifies what a judge writes for a move: the page's name, and the `when` that opens its pointer."""

import re

from agentlint.base.text import one_line
from agentlint.base.words import UNSPACED, terms, terms_in_order
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.proposals.facts import facts_in_prose, foreign_characters, missing_from, quoted
from agentlint.lint.slim.wording import slug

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
    something folder directory
""")
MOST_NEW = 1 / 3  # of its words


def tidied(when: str) -> str:
    """As the opening of a sentence that goes on with ", read PAGE"."""
    clause = re.sub(OWN_ENDING, "", one_line(when).rstrip(" .,:;"))
    clause = re.sub(r"(?i)^(?:read|use|load)(?: this| it)?(?: page)? (?=when|before|after|if|for)", "", clause)
    if re.match(OPENINGS, clause) or not clause.isascii():
        return clause[:1].upper() + clause[1:]
    first = clause.partition(" ")[0]
    opening = "When" if first.endswith("ing") or first.lower() in ("you", "a", "the") else "For"
    return (
        clause
        and f"{opening} {first.lower() if first.istitle() and opening == 'When' else first}{clause[len(first) :]}"
    )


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
    # "build/test" is two words, where `src/db` in a code span is a path.
    facts = facts_in_prose(re.sub(r"(`[^`]*`)|(?<=[A-Za-z])/(?=[A-Za-z]+(?:[ ,/)]|$))", lambda m: m[1] or " ", when))
    if invented := missing_from(page.lower(), (fact.lower() for fact in facts if fact.lower() not in page.lower())):
        return f"names {quoted(invented)}, which is not in its sections"
    return _fault_in_words(when, guidance)


def page_name(given: str) -> str:
    """A judge chooses no folder."""
    return slug(re.split(r"[/\\]", given)[-1].removesuffix(".md"))


def fault_in_page_name(name: str, guidance: str) -> str:
    words = name.replace("-", " ")
    if (order := re.search(ORDERS, words)) and words not in guidance.lower():
        return f"reads as an instruction, at `{order[0]}`"
    return _fault_in_words(words, guidance)


def _fault_in_words(text: str, guidance: str) -> str:
    """By their first letters, so that "deploying" is known from "deployment"."""
    known = {term[:5] for term in terms(guidance) | TASK_WORDS}
    words = terms_in_order(text)
    new = [word for word in words if word[:5] not in known]
    is_invented = len(new) > max(1, MOST_NEW * len(words)) or any(word[0].isdigit() for word in new)
    return f"has words that the guidance does not: {quoted(new, 5)}" if is_invented else ""
