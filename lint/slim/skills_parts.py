"""Chooses the parts of an oversized skill that go to its references: the least needed, and no more than it takes."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple
from urllib.parse import unquote

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.inline import link_targets
from agentlint.lint.markdown.links import anchor_of, defined_label
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.pointers import pointer_under
from agentlint.lint.prose.plain_warnings import must_stay_loaded
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.skills.size import LIMIT, Size, size_of
from agentlint.lint.skills.triggers import HEADING
from agentlint.lint.slim.leaving import MOST_THAT_STAYS, Leaving, is_table_of_contents, why_it_cannot_move
from agentlint.lint.slim.sections import Section, sections_of, tokens_of
from agentlint.lint.slim.skills_warnings import safety_lines_in
from agentlint.lint.slim.wording import plain
from agentlint.plugin.guidance import GuidanceFile, Passage

ROOMY = Size(470, 4_600)  # room for the frontmatter, for the next edit, and for a tokenizer that counts more
POINTER = Size(2, 55)
SMALLEST_PART = Size(9, 110)
LARGEST_PAGE = 2_500  # tokens; past this, each subsection had better have its own
# Agents fill these in, or run them, in SKILL.md alone.
EXPANDED = r"\$ARGUMENTS|\$\{?CLAUDE_\w+|\{baseDir\}|(?<!\S)!`|```!"
STEP = (
    r"(?i)\W*+(?:(?:step|phase|stage|pass|round|schritt|paso|étape|步骤|阶段|ステップ|단계) ?\d"
    r"|\d+ ?단계|第.{1,3}(?:步|阶段))"
)
SAFETY = (
    r"(?i)safety|guardrail|warning|caution|danger|\bnever\b|forbidden|red flag|iron law"
    r"|non-negotiable|\bstop\b|⚠|주의|금지|注意|禁止"
)
OWN_FILE = r"(?<![\w/])(?:\./)?(?:references?|agents|assets|templates|examples)/\S+\.md"
WORKFLOW = r"(?i)work ?flow|\bsteps\b|step.by.step|\bprocess\b|procedure|^instructions|절차|워크플로|流程|步骤|手順"
LOOKED_UP = word_set("""
    troubleshooting troubleshoot example sample advanced faq appendix reference api template pattern recipe scenario
    history changelog related resource integration configuration option parameter flag variable installation install
    glossary background migration optional experimental specific error issue debugging schema catalog deep detailed tip
""")
ALWAYS_READ = word_set("""
    quick essential core overview purpose goal principle rule constraint requirement required mandatory must important
    prerequisite checklist output input decision pitfall gotcha mistake anti convention guideline practice security
    validation verification criteria before first critical
""")
# How much a task that uses the skill needs a part.
SELDOM, SOMETIMES, MOSTLY, IN_A_STEP, AS_A_STEP = 0.0, 1.0, 2.5, 3.0, 5.0


class Part(NamedTuple):
    """A heading with all that is under it. The heading stays, over a pointer, and so do the warnings."""

    heading: Passage
    leaving: list[Leaving]
    span: range  # of positions
    saving: Size
    cost: float
    is_a_step: bool


def parts_to_move(skill: GuidanceFile, guidance: Guidance) -> list[Part]:
    """In their order in the skill; none if even all that may move would leave it too large."""
    parts = sorted(_Parts(skill, guidance).all(), key=lambda part: part.cost)
    size = size_of(skill.lines[skill.body_start :])
    # Room to spare is not worth a part that most tasks need.
    head = size_of(skill.lines[: skill.body_start])
    tight = Size(LIMIT.lines - head.lines, LIMIT.tokens - head.tokens)
    for goal, dearest in ((ROOMY, MOSTLY), (tight, MOSTLY), (tight, AS_A_STEP), (tight, inf), (LIMIT, inf)):
        if chosen := _enough([part for part in parts if part.cost < dearest], size, goal):
            return sorted(chosen, key=lambda part: part.heading.position)
    return []


def _enough(cheapest_first: list[Part], size: Size, goal: Size) -> list[Part]:
    def is_enough(parts: list[Part]) -> bool:
        lines, tokens = sum(part.saving.lines for part in parts), sum(part.saving.tokens for part in parts)
        return not Size(size.lines - lines, size.tokens - tokens).exceeds(goal)

    chosen: list[Part] = []
    for part in cheapest_first:
        if not any(part.heading.position in other.span for other in chosen):
            chosen = [*(other for other in chosen if other.heading.position not in part.span), part]
            if is_enough(chosen):
                break
    else:
        return []
    for part in chosen[-2::-1]:  # the last may have made earlier ones needless
        if is_enough(others := [other for other in chosen if other is not part]):
            chosen = others
    return chosen


class _Parts:
    """Works out what each heading of a skill could give up, and at what cost."""

    def __init__(self, skill: GuidanceFile, guidance: Guidance) -> None:
        self.skill, self.guidance, self.outline = skill, guidance, outline_of(skill)
        self.headings = [passage for passage in skill.passages if passage.kind == "heading" and passage.parent is None]
        self.title = self.headings[0] if self.headings and self.headings[0].level == 1 else None
        self.has_main_sections = [heading.level for heading in self.headings[:2]] == [1, 2]
        self.sections = {one.heading.position: one for one in sections_of(skill) if one.heading}
        self.staying = {position: self._staying(section) for position, section in self.sections.items()}
        self.shown = _rows_meant_as_code(skill)
        self.risky = {p.position for p in skill.passages if p.is_prose and must_stay_loaded(skill, p)}
        self.linked = {
            unquote(anchor).lower() for anchor in re.findall(r"(?:\]\(|\]: *|SKILL\.md)(#[^\s)]+)", skill.text)
        }

    def all(self) -> Iterator[Part]:
        for heading in self.headings:
            if heading.level == 1 and self.has_main_sections:  # the title, or a comment that a fence failed to hold
                continue
            after = self.skill.passages[self.outline.governed(heading).stop :][:1]
            is_real = self.shown.isdisjoint(one.line - 1 for one in (heading, *after))
            if (
                is_real
                and heading != self.title
                and not self._is_the_workflow(heading)
                and (part := self._part(heading))
            ):
                yield part

    def _above(self, heading: Passage) -> list[Passage]:
        above = (one for one in self.outline.owners(heading) if one.kind == "heading" and one != self.title)
        return [one for one in above if one.level > 1 or not self.has_main_sections]

    def _under(self, heading: Passage) -> list[Passage]:
        span = self.outline.governed(heading)
        return [passage for passage in self.skill.passages[span.start : span.stop] if passage.kind == "heading"]

    def _staying(self, section: Section) -> set[int]:
        assert section.heading
        titles = [section.heading, *self._above(section.heading)]
        text = "".join(self.skill.lines[section.line - 1 : section.body[-1].end_line])
        lines = [line for line in text.splitlines()[1:] if line.strip()]
        is_an_index = sum(bool(re.search(OWN_FILE, line)) for line in lines) * 4 >= len(lines)
        if (
            any(self._is_on_safety(one) or re.fullmatch(HEADING, one.text) for one in titles)
            or why_it_cannot_move(self.skill, self.guidance, section)
            or re.search(EXPANDED, text)
            or is_table_of_contents(section)
            or is_an_index
        ):
            return {passage.position for passage in section.body}
        definitions = {passage.position for passage in section.body if defined_label(self.skill, passage)}
        return safety_lines_in(self.skill, section) | definitions

    def _is_on_safety(self, heading: Passage) -> bool:
        """Over a whole chapter, "critical" is only emphasis. Its warnings still stay."""
        if "critical" in heading.text.lower():
            last = self.skill.passages[self.outline.governed(heading).stop - 1]
            if tokens_of(self.skill, heading, last) <= LARGEST_PAGE:
                return True
        return bool(re.search(SAFETY, heading.text))

    def _is_a_step(self, heading: Passage) -> bool:
        is_numbered = re.match(r"\d+(?:\.\d+)*[.):]? ", heading.text)
        parent = self._above(heading)[:1]
        is_in_a_series = (
            is_numbered and parent and (re.search(WORKFLOW, parent[0].text) or re.match(STEP, parent[0].text))
        )
        return bool(re.match(STEP, heading.text) or is_in_a_series)

    def _is_the_workflow(self, heading: Passage) -> bool:
        """Whether it holds the order of work, and is not one of several that a task chooses among."""
        under = self._under(heading)
        if self._is_a_step(heading) or any(_is_looked_up(one) for one in (heading, *self._above(heading))):
            return False
        if not any(map(self._is_a_step, under)):
            is_one_of_several = any(re.search(r"(?i)workflows", one.text) for one in (heading, *self._above(heading)))
            return bool(re.search(WORKFLOW, heading.text)) and not is_one_of_several
        siblings = (one for one in self.headings if one.heading == heading.heading and one != heading)
        return not any(self._under(one) and any(map(self._is_a_step, self._under(one))) for one in siblings)

    def _part(self, heading: Passage) -> Part | None:
        skill, span, under = self.skill, self.outline.governed(heading), self._under(heading)
        sections = [self.sections[one.position] for one in (heading, *under) if one.position in self.sections]
        if not sections or pointer_under(skill, heading) or not plain(heading.text):
            return None
        inside = skill.passages[span.start : sections[-1].body[-1].position + 1]
        staying = {position for one in sections for position in self.staying[one.passages[0].position]}
        staying.update(passage.position for passage in inside if passage.is_comment)
        staying.update(owner.position for at in list(staying) for owner in self.outline.owners(skill.passages[at]))
        going = {passage.position for passage in inside} - staying
        if not going or any(anchor_of(one) in self.linked for one in under if one.position in going):
            return None
        if any(self._is_the_workflow(one) for one in under) and not self._is_a_step(heading):
            return None
        whole = size_of(skill.lines[heading.end_line : inside[-1].end_line])
        # Each passage takes the gap above it along.
        gone = size_of(
            [
                line
                for at in going
                for line in skill.lines[skill.passages[at - 1].end_line : skill.passages[at].end_line]
            ]
        )
        if not gone.exceeds(SMALLEST_PART) or gone.tokens < (1 - MOST_THAT_STAYS) * whole.tokens:
            return None
        leaving = [Leaving(one, frozenset(going), tokens_of(skill, one.passages[0], one.body[-1])) for one in sections]
        listed = sum(len(p.text) for p in inside if p.kind in ("code", "table") or link_targets(p.text))
        characters = 1 + sum(len(passage.text) for passage in inside)
        cost = (
            self._need(heading)
            - 0.5 * listed / characters
            + sum(len(passage.text) for passage in inside if passage.position in self.risky) / characters
            + 100 / max(gone.tokens, 10 * gone.lines)  # few pages are better than many
            + 2 * (1 - gone.tokens / whole.tokens)  # and a section that goes whole, than one that leaves lines behind
            + (1.0 if under and gone.tokens > LARGEST_PAGE else 0)
        )
        saving = Size(gone.lines - POINTER.lines, gone.tokens - POINTER.tokens)
        return Part(heading, leaving, span, saving, cost, any(map(self._is_a_step, (heading, *self._above(heading)))))

    def _need(self, heading: Passage) -> float:
        above = self._above(heading)
        if any(_is_looked_up(one) and not self._is_a_step(one) for one in above):
            return SELDOM + 0.6  # the whole of what is looked up goes before a piece of it
        if self._is_a_step(heading):
            return AS_A_STEP + 0.5
        if any(map(self._is_a_step, self._under(heading))) and not _is_looked_up(heading):
            return IN_A_STEP + 1  # one workflow of several
        if any(map(self._is_a_step, above)):
            return SOMETIMES + 0.5 if _is_looked_up(heading) else IN_A_STEP + 0.5
        if _is_looked_up(heading):
            return SELDOM
        if any(
            not ALWAYS_READ.isdisjoint(words_of(one.text)) or self._is_the_workflow(one) for one in (heading, *above)
        ):
            return MOSTLY + 0.5 + 0.3 * len(above)
        # Authors put first what matters most.
        return SOMETIMES + 0.6 * len(above[:1]) + (1 - heading.position / len(self.skill.passages))


def _rows_meant_as_code(skill: GuidanceFile) -> set[int]:
    """People nest fences of one length, which Markdown does not allow. A template's headings then pass for real."""
    rows: set[int] = set()
    opened: list[tuple[int, int]] = []  # each fence's row and length
    for row, line in enumerate(skill.lines):
        if (fence := re.fullmatch(r"\s*(`{3,})([^`]*)", line)) and not (opened and len(fence[1]) < opened[-1][1]):
            if opened and not fence[2].strip():
                rows.update(range(opened.pop()[0], row))
            else:
                opened.append((row, len(fence[1])))
    return rows


def _is_looked_up(heading: Passage) -> bool:
    words = words_of(heading.text)
    return not LOOKED_UP.isdisjoint(words) and ALWAYS_READ.isdisjoint(words)
