"""Triggers, the words that say when to use a skill. An agent chooses by the description, and reads the body later."""

import re
from typing import NamedTuple

from agentlint.lint.markdown.frontmatter import KEY, frontmatter_of, line_of
from agentlint.lint.markdown.inline import code_spans
from agentlint.lint.markdown.lines import newline_of
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import is_east_asian, word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

LONGEST_DESCRIPTION = 600  # characters, once added to; the specification allows 1,024, but each request pays
LONGEST_TRIGGER = 160
MOST_ADDED = 3  # unless it has no trigger, and the section then goes
HEADING = (
    r"(?i)\W*+(?:when (?:to|should you) (?:use|apply|activate|invoke|trigger)(?: (?:it|me|this|(?:this|the) skill))?"
    r"|use (?:it |this |this skill )?when|triggers?(?: on| phrases| conditions)?|activation triggers"
    r"|사용 ?(?:시점|시기)|언제 사용하나요?|트리거(?: 조건)?"
    r"|使用(?:场景|时机)|何时使用|触发条件|使用タイミング|いつ使うか)\W*"
)
OCCASION = (
    r"(?i)\b(?:when(?:ever)?|if|before|after|during|while|trigger\w*|invoked?|activates?|proactively|asks?|asked"
    r"|use[ds]?(?: \w+){0,3} (?:for|to|on|in|at|as|with|instead)|use cases?|useful for|ideal for|for \w+ing|keywords)\b"
    r"|때|경우|트리거|호출|[ 청업]시[ ,.]|에 사용|时|時|当|用于|用於|适用|適用|触发|場合|とき|際|に使"
)
NEGATION = (
    r"(?i)\b(?:not|never|don['’]t|avoid|skip|instead|unless|except|only|must|always)\b|[❌🚫]|않|금지|不要|禁止|ない"
)
INVITATION = r"(?i)(?:use|invoke|apply|activate) this skill (?=(?:when|whenever|if|for|before|after) )"
FILLER = word_set("""
    a an the and or of for to in on at with from by as is are be it its this that you your user ask want need when
    use using used skill new any existing working work
""")
ENGLISH = word_set("the and for with to of from when this you")


class Triggers(NamedTuple):
    """What a skill's body says of when to use it."""

    first: Passage
    rows: range  # with the gap below; empty if they cannot go, since they say more than when
    opening: str  # such as "when you need to", or a label that ends in a colon
    phrases: list[str]


class Mending(NamedTuple):
    """New lines for the description, if it changes, and the rows that then leave the body."""

    rows: range
    lines: list[str]
    added: str
    removed: range


def is_chosen_by_description(skill: GuidanceFile) -> bool:
    found = frontmatter_of(skill)
    return bool(found.text("description")) and found.text("disable-model-invocation").lower() != "true"


def has_trigger(skill: GuidanceFile) -> bool:
    """A description in a language that is not known here is taken to have one."""
    found = frontmatter_of(skill)
    text = found.text("description")
    if found.text("when_to_use") or "paths" in found.fields or re.search(OCCASION, text):
        return True
    if any(map(is_east_asian, text)):
        return False
    return ENGLISH.isdisjoint(words_of(text)) and len(ENGLISH.intersection(words_of(skill.text[:2000]))) < 2


def heading_on_triggers(skill: GuidanceFile) -> Passage | None:
    """Deeper down, or far into the body, "When to use" is about something that the skill describes."""
    if not any(re.fullmatch(HEADING, line) for line in re.findall(r"\n#{1,3} (.{1,60})", skill.text)):
        return None  # without parsing it
    headings = [passage for passage in skill.passages if passage.kind == "heading"]
    top = min((heading.level for heading in headings[1:]), default=0)
    main = [heading for heading in headings if heading.level <= max(top, 2)]
    return next(
        (one for at, one in enumerate(main) if (at < 5 or "kill" in one.text) and re.fullmatch(HEADING, one.text)), None
    )


def line_on_triggers(skill: GuidanceFile) -> int:
    """Where a finding about them stands."""
    heading = heading_on_triggers(skill)
    return heading.line if heading else line_of(skill, "description")


def triggers_in(skill: GuidanceFile) -> Triggers | None:
    if heading := heading_on_triggers(skill):
        return _under(skill, heading)
    for passage in skill.passages[:6]:
        if passage.kind == "paragraph" and (
            sentence := re.match(INVITATION + r"(\w+) ([^:]+?)\.(?:\s|$)", passage.text)
        ):
            return Triggers(passage, range(0), sentence[1], [_phrase(sentence[2])])
    return None


def _under(skill: GuidanceFile, heading: Passage) -> Triggers:
    governed = outline_of(skill).governed(heading)
    body = [passage for passage in skill.passages[governed.start : governed.stop] if passage.kind != "break"]
    lead = body[0].text.strip("* ") if body and body[0].kind == "paragraph" else ""
    listed = body[bool(lead) :]
    items = [p for p in listed if p.kind == "item" and p.list_line == listed[0].list_line]
    phrases = [_phrase(item.text) for item in items]
    opening = ""
    if (sentence := re.fullmatch(INVITATION + r"(\w+) ([^:]+)\.", lead)) and not items:
        opening, phrases = sentence[1], [_phrase(sentence[2])]
    elif lead and (re.search(NEGATION, lead) or not lead.endswith((":", "：")) or len(lead) > 80):
        phrases = []
    elif tail := re.search(r"(?i)\b(when(?:ever)?|for|if|to|before|after)((?: [a-z]+){0,5}):$", lead):
        opening = "" if "following" in tail[2] or "these" in tail[2] else tail[1].lower().removesuffix("ever") + tail[2]
    if (
        not opening
        and phrases
        and all(re.match(r"(?i)when |[a-z]{2,}ing |(?:the )?user [a-z]+s |you ", p) for p in phrases)
    ):
        opening, phrases = "when", [re.sub("(?i)^when ", "", phrase) for phrase in phrases]
    plain = [
        p for p in phrases if 0 < len(p) <= LONGEST_TRIGGER and not re.search(NEGATION + r"|[.!?] \w|\]\(|[<>→;]|--", p)
    ]
    is_all = bool(plain) and len(plain) == len(phrases) and len(items) == len(listed) and not _is_cited(skill, heading)
    has_more = governed.stop < len(skill.passages)
    rows = range(heading.line - 1, skill.passages[governed.stop].line - 1) if is_all and has_more else range(0)
    label = (
        "Triggers:"
        if heading.text.isascii() or not is_east_asian(heading.text[-1])
        else re.sub(r"^\W+", "", heading.text) + ":"
    )
    return Triggers(heading, rows, opening or label, plain)


def _is_cited(skill: GuidanceFile, heading: Passage) -> bool:
    return "#" + "-".join(re.findall(r"\w+", heading.text.lower())) in skill.text


def _phrase(text: str) -> str:
    text = re.sub(r"^[✅✔✓️\s]+|\*\*(?=\w)(?<![/\w]\*\*)|(?<=[\w:)`])\*\*(?!/)", "", " ".join(text.split())).rstrip(
        ".。,; "
    )
    is_a_word = re.match(r"(?:[A-Z][a-z-]+ing|An?|The|Users?|Your?|When|Before|After|Need|Any|New)\b", text)
    return text[0].lower() + text[1:] if is_a_word else text


def lacking(skill: GuidanceFile, triggers: Triggers) -> list[str]:
    """The phrases that bring new words, a name or a remark to the description and to those before them."""
    found = frontmatter_of(skill)
    said = " ".join(map(found.text, ("name", "description", "when_to_use")))
    missing = []
    for phrase in triggers.phrases:
        words = _roots(phrase)
        exact = (*code_spans(phrase), *re.findall(r'(?<=")\w[^"]*(?=")|(?<=\()[^)]+|\d[\d.]*|(?<= [-–—] ).+', phrase))
        if len(words - _roots(said)) * 3 > len(words) or any(one.lower() not in said.lower() for one in exact):
            missing.append(phrase)
            said += f" {phrase}"
    return missing


def _roots(text: str) -> set[str]:
    return {re.sub("(?:ing|ed|e|s)$", "", word)[:6] for word in words_of(text) if word not in FILLER}


def mending_of(skill: GuidanceFile) -> Mending | None:
    """Triggers leave the body only if the description then has them all. Otherwise one with none gets the first few."""
    if not is_chosen_by_description(skill) or not (triggers := triggers_in(skill)):
        return None
    description, has_one = frontmatter_of(skill).text("description"), has_trigger(skill)
    missing = lacking(skill, triggers) or ([] if has_one else triggers.phrases[:1])
    if not missing:
        return Mending(range(0), [], "", triggers.rows) if triggers.rows else None
    repeats = any(len(_roots(one) & _roots(description)) * 2 > len(_roots(one)) for one in missing)
    if has_one and (repeats or len(missing) > MOST_ADDED):  # it would grow by much, or say a thing twice
        return None
    for length in range(len(missing), 0, -1):
        removed = triggers.rows if length == len(missing) else range(0)
        added = _sentence(triggers.opening, missing[:length], is_further=has_one)
        if (removed or (not has_one and length <= MOST_ADDED)) and len(description) + len(
            added
        ) + 2 <= LONGEST_DESCRIPTION:
            written = _with_sentence(skill, added)
            return written and Mending(*written, added, removed)
    return None


def _sentence(opening: str, phrases: list[str], *, is_further: bool) -> str:
    comma = "; " if any("," in phrase for phrase in phrases) or opening.endswith(":") else ", "
    if opening.endswith(":"):
        return f"{opening} {comma.join(phrases)}."
    if opening == "when":
        phrases = [re.sub("^need ", "you need ", phrase) for phrase in phrases]
    elif " " in opening or opening == "to":  # so each opens with a verb
        phrases = [re.sub(r"^[A-Z](?=[a-z]+\b)", lambda letter: letter[0].lower(), phrase) for phrase in phrases]
    listed = f"{comma.join(phrases[:-1])}{comma}or {phrases[-1]}" if len(phrases) > 1 else phrases[0]
    return f"{'Also use' if is_further else 'Use'} {opening} {listed}."


def _with_sentence(skill: GuidanceFile, sentence: str) -> tuple[range, list[str]] | None:
    """The description's last row with the sentence added, in the style of YAML that it has, if that can hold it."""
    found, first = frontmatter_of(skill), line_of(skill, "description") - 1
    if found.problem or not (key := KEY.match(skill.lines[first])):
        return None
    last = first
    for row in range(first + 1, skill.body_start - 1):
        if skill.lines[row][0] not in " \t\r\n":
            break
        last = row if skill.lines[row].strip() else last
    old, newline = found.text("description"), newline_of(skill.text)
    stop = "" if old.rstrip("\"')").endswith((".", "!", "?", "。")) else "."
    line, style = skill.lines[last].rstrip(), "".join((key[2], *skill.lines[first + 1 : last + 1])).lstrip()[0]
    if style in "|>":
        indent = line[: len(line) - len(line.lstrip())]
        return range(last, last + 1), [line + stop + newline, indent + sentence + newline]
    if style in "\"'":
        escaped = sentence.replace("'", "''") if style == "'" else _escaped(sentence)
        return (
            (range(last, last + 1), [f"{line[:-1].rstrip()}{stop} {escaped}{style}{newline}"])
            if line[-1] == style
            else None
        )
    if style in "&*!#" or any(" #" in one for one in skill.lines[first : last + 1]):  # an anchor, a tag or a comment
        return None
    if ": " not in sentence and " #" not in sentence:
        return range(last, last + 1), [f"{line}{stop} {sentence}{newline}"]
    return range(first, last + 1), [f'description: "{_escaped(f"{old}{stop} {sentence}")}"{newline}']


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
