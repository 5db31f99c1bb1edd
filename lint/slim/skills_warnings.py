"""The safety lines of a skill, which stay in it when their section moves.

The guard for always-loaded guidance holds on to any mention of a risky subject. In a skill on deployment or on
databases that is most of the text, so here a sentence must also forbid something, or urge care.
"""

import re

from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.plain_warnings import SENTENCE_END, must_stay_loaded
from agentlint.lint.slim.sections import Section
from agentlint.lint.slim.staying import with_context
from agentlint.plugin.guidance import GuidanceFile, Passage

ALARM = r"\b(?:NEVER|DO NOT|MUST NOT|WARNING|DANGER|CAUTION)\b|[🚨⛔]"
FORBIDS = (
    r"(?i)(?:^|[.:;,(—–*|#-] ?|\b(?:and|but|so|you|should|must) )\W*(?:never|do not|don['’]t|must not|under no)\b"
    r"|\b(?:must not|forbidden|prohibited|not allowed|off.limits)\b|^\W*(?:warning|caution|danger)\b"
    r"|\b(?:irreversibl|destructive|cannot be undone|permanently|data loss|for good|real (?:money|customers))"
    r"|\b(?:ask|confirm|approval|permission|consent|back ?up|snapshot|dry.run)\b.*\b(?:before|first)\b"
    r"|\b(?:before|without|until|only (?:after|with|if))\b"
    r".*\b(?:ask|confirm|approv|permission|consent|back ?up|snapshot)"
    r"|절대|금지|[지선] (?:말|마|않는다|안 )|禁止|不要|不得|切勿|严禁|绝不|ないで|てはいけ|てはなら"
)


def safety_lines_in(skill: GuidanceFile, section: Section) -> set[int]:
    """Their positions, and those of the context that they need."""
    return with_context(skill, section, [passage for passage in section.body if _warns(skill, passage)])


def _warns(skill: GuidanceFile, passage: Passage) -> bool:
    if passage.kind in ("code", "table"):  # a remark beside a command or an option is read with it, unless it shouts
        sentences = [line for line in passage.text.splitlines() if re.search(ALARM, line)]
    else:
        sentences = re.split(SENTENCE_END, " ".join(passage.text.split()))
        is_listed_as_forbidden = any(re.search(FORBIDS, owner.text) for owner in outline_of(skill).owners(passage, 1))
        is_in_another_language = re.search("[à-öø-ӿ]", passage.text)
        if not (is_listed_as_forbidden or is_in_another_language):
            sentences = [one for one in sentences if re.search(FORBIDS, one) or re.search(ALARM, one)]
    return any(must_stay_loaded(skill, passage._replace(kind="paragraph", text=one)) for one in sentences)
