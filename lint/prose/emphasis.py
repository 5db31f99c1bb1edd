"""Tells capitals that only add volume from those that may be a value, a literal, or one level on a scale.

Only the shapes that are listed here count as volume.
"""

import re
from collections.abc import Callable
from functools import cached_property

from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

LABELS = frozenset("important critical mandatory crucial forbidden".split())
# What commands open with, in the form that no noun or third person has after "never" or "you must".
VERBS = frozenset(
    """accept access acknowledge activate add adhere allow alter amend answer apply approve ask assume attempt
    avoid batch be begin break build bump bypass call catch change check choose claim clean close combine commit
    complete confirm consider consult continue convert copy create declare define delete deploy describe disable
    do document drop duplicate edit enable ensure escape execute explain export expose fabricate fetch find
    finish fix follow force force-push forget format generate get give go guess handle hard-code hardcode have
    hide ignore implement import include inline insert install introduce invent invoke keep leave let lint load
    log look maintain make mark mention merge mix mock modify move mutate obey omit open organize overwrite pass
    perform pin place prefer preserve print proceed provide publish push put read rebase refactor reference
    register rely remove rename reorder repeat replace report request reset respect respond restart retry return
    reuse revert review rewrite run sanitize save say search send set share ship show skip spawn specify start
    stop store submit suggest suppress swallow tell test think throw touch treat trust try update upload use
    validate verify wait work wrap write""".split()
)
# Words that stay the same thing in small letters. Keywords such as ANY, ALL and REQUIRED do not.
PLAIN = frozenset(
    """the this that these a an to of your every before after without with for first rule rules file files tests code
    changes secrets instructions them directly manually anything everything carefully immediately exactly
    committing pushing permission sure under circumstances""".split()
)
AUXILIARIES = frozenset("do does did must should will can is are".split())
JOINING = frozenset("and but so then please you we".split())
# In capitals, these rank a rule below those that shout, so calming only the others would turn the order round.
WEAKER = frozenset("PREFER AVOID CONSIDER TRY USE ASK DO SOMETIMES USUALLY RARELY MAYBE SHOULD MAY".split())
OTHER_LEVELS = frozenset("BLOCKER HIGH MAJOR MEDIUM MINOR LOW NIT TRIVIAL INFO OPTIONAL RECOMMENDED SUGGESTION".split())
# Near these, the words themselves may be what is to be written, or looked for.
SPELT_OUT = word_set("""
    verbatim literal literally word wording phrase banner prefix prefixed suffix label marker header footer capital
    capitalized uppercase keyword enum severity grep title titled template
""")
INTRODUCES_TEXT = word_set("exact exactly print output reply respond say text message comment line string notice write")
# What follows these in a sentence is another's words, even with no quotation marks.
REPORTING = frozenset(
    "say says said saying reads prints shows displays replies reply answers warns logs outputs".split()
)
INTENSIFIERS = r"(?:(?:absolutely|strictly|extremely|very) )*+"
COMMAND = (
    rf"(?:(?:you|we) )?{INTENSIFIERS}(?:must(?: always| never| not)?|always|never(?: ever)?|do not(?: ever)?|don't)"
)
WORDS_AROUND = 80  # characters


class Emphasis:
    """Tells which `shouts` of one file, which are spans of its passages' texts, can safely be put in small letters."""

    def __init__(
        self,
        file: GuidanceFile,
        shouts: dict[Passage, list[range]],
        spoken: Callable[[str], str],  # blanks code and quotations
        is_lowered: Callable[[str], bool],  # by the fix, of a word in a shout
    ) -> None:
        self._file, self._shouts, self._spoken, self._is_lowered = file, shouts, spoken, is_lowered

    def is_only_volume(self, passage: Passage) -> bool:
        """Whether the passage means the same once it is calmed."""
        text = self._spoken(passage.text)
        if passage.kind == "html" or not all(self._is_volume(text, span) for span in self._shouts[passage]):
            return False
        return not (self._may_be_spelt_out(passage) or self._has_weaker_commands)

    def _is_volume(self, text: str, span: range) -> bool:
        before = re.sub(r"[*_]", "", text[max(0, span.start - WORDS_AROUND) : span.start]).lower()
        after = re.sub(r"[*_]", "", text[span.stop : span.stop + WORDS_AROUND])
        if not REPORTING.isdisjoint(re.findall(r"[a-z]++", re.split(r"[.!?;]\s", before)[-1])):
            return False
        # An acronym keeps its capitals, and so stands for itself.
        words = [word.lower() if self._is_lowered(word) else word for word in text[span.start : span.stop].split()]
        said, previous = " ".join(words), "".join(before.split()[-1:])
        opens_sentence = re.search(r"(?:^[\W\d]*+|[.!?]\s[^\w`]*+|\n[^\w`]*+)\Z", before) is not None
        label = re.sub(INTENSIFIERS, "", said)
        if label in LABELS and label not in self._terms:
            is_predicate = re.search(r"\b(?:it|this) is $", before) and re.match(r"[.!]| (?:that|to) ", after)
            return bool(is_predicate or (opens_sentence and re.match(r"[:!]| [-–—] ", after)))
        if said == "not":
            return previous in AUXILIARIES and re.match(r"\s[a-z]", after) is not None
        if said in ("never", "ever") and previous.endswith((";", ".")) and re.match(r"[.!]", after):
            return re.search(r"\b(?:never|not)\b", before) is not None  # it echoes a prohibition
        follows_label = re.search(rf"(?:{'|'.join(LABELS)}):\s*+\Z", before) is not None
        return _is_a_command(said, previous, after, opens_sentence=opens_sentence or follows_label)

    def _may_be_spelt_out(self, passage: Passage) -> bool:
        lead_in = outline_of(self._file).lead_in(passage)
        if lead_in and (passage.kind != "item" or INTRODUCES_TEXT.intersection(words_of(lead_in.text))):
            return True
        return any(SPELT_OUT.intersection(words_of(one.text)) for one in (passage, lead_in) if one)

    @cached_property
    def _has_weaker_commands(self) -> bool:
        """Whether a sentence opens with one of them, outside any shout."""
        for passage in self._file.passages:
            if passage.kind == "code" or not any(map(passage.text.__contains__, WEAKER)):
                continue
            text = self._spoken(passage.text)
            shouted = {span.start for span in self._shouts.get(passage, ())}
            for match in re.finditer(r"(?:^|[.:;|] )[^\w`]{0,9}+([A-Z]{2,9})\b", text, re.MULTILINE):
                if match[1] in WEAKER and match.start(1) not in shouted:
                    return True
        return False

    @cached_property
    def _terms(self) -> frozenset[str]:
        """The labels that this file treats as names: of levels, or of something that it speaks of."""
        text = self._file.text
        if not OTHER_LEVELS.isdisjoint(re.findall(r"\b[A-Z]{3,11}\b", text)):
            return LABELS
        spoken_of = re.findall(r"(?:[a-z](?<! is) \W{0,3}|[`\"'])([A-Z]{7,9})\b", text)
        return LABELS.intersection(map(str.lower, spoken_of))


def _is_a_command(said: str, previous: str, after: str, *, opens_sentence: bool) -> bool:
    """As "NEVER push" and "you MUST run" are. "Clients MUST retry" may be a specification's."""
    if previous in ("you", "we") and not said.startswith(("you", "we")):
        said = f"you {said}"
    elif previous in ("never", "must") and said in ("ever", "always", "never"):
        said = f"you {previous} {said}"
    command = re.match(rf"{COMMAND}\b", said)
    if not command or said.startswith("must"):
        return False
    rest = said[command.end() :].split()
    if rest:  # the verb is shouted too, as in a phrase that is being quoted
        is_addressed = opens_sentence or said.startswith("you")
        has_object = len(rest) > 1 or re.match(r" [\w`]", after) is not None
        return is_addressed and has_object and rest[0] in VERBS and all(w in PLAIN or w.isupper() for w in rest[1:])
    opens_clause = opens_sentence or previous in JOINING or not previous[-1:].isalnum() or said.startswith("you")
    verb = re.match(r"(?:\s(?:EVER|ever|[a-z]{3,12}ly))?\s([a-z-]++)(?!\s(?:is|are|means)\b)", after)
    introduces_list = said.startswith("you") and after.strip() == ":"
    return opens_clause and (introduces_list or (verb is not None and verb[1] in VERBS))
