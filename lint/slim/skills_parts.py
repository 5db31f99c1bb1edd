"""Chooses the parts of an oversized skill that go to its references: the least needed, and no more than it takes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.inline import link_targets
from agentlint.lint.markdown.links import anchor_of, defined_label
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.pointers import pointer_under
from agentlint.lint.prose.plain_warnings import must_stay_loaded
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.skills.references import FOLDER
from agentlint.lint.skills.size import LIMIT, Size, size_of
from agentlint.lint.skills.triggers import HEADING
from agentlint.lint.slim.leaving import is_table_of_contents, why_it_cannot_move
from agentlint.lint.slim.sections import Section, sections_of, tokens_of
from agentlint.lint.slim.skills_warnings import safety_lines_in
from agentlint.lint.slim.titles import plain, slug
from agentlint.plugin.guidance import GuidanceFile, Passage

ROOMY = Size(470, 4_600)  # room for the frontmatter, for the next edit, and for a tokenizer that counts more
POINTER = Size(2, 55)
SMALLEST_PART = Size(9, 110)
LARGEST_PAGE = 4_000  # tokens; past this, each subsection had better have its own
SHORT_CHAPTER = 2_500
MOST_THAT_STAYS = 0.4  # of a part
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
# An agent needs these before it knows what to look up.
ORIENTS = r"(?i)when not to use|\b(?:bundled|reference|supporting) (?:files|resources)|\breferences\b|^\W*see also$"
NUMBERED = r"\W*+(?:[^\W\d]+ ?#?)?\d"
WORKFLOW = r"(?i)work ?flow|\bsteps\b|step.by.step|\bprocess\b|procedure|^instructions|절차|워크플로|流程|步骤|手順"
LOOKED_UP = word_set("""
    troubleshooting troubleshoot example sample advanced faq appendix reference api template pattern recipe scenario
    history changelog related resource integration configuration option parameter flag variable installation install
    glossary background migration optional experimental specific error issue debugging schema catalog deep detailed tip
""")
ALWAYS_READ = word_set("""
    quick quickstart essential core overview purpose goal principle rule constraint requirement required mandatory must
    important prerequisite checklist output input decision pitfall gotcha mistake anti convention guideline practice
    security validation verification criteria before first critical rationalization check
""")
# How much a task that uses the skill needs a part.
SELDOM, SOMETIMES, MOSTLY, IN_A_STEP, AS_A_STEP = 0.0, 1.0, 2.5, 3.0, 5.0
# A part costs its tokens times that, and so much for its page: more if subsections stay, and most if half of one does.
PAGE_COST, THINNED_COST, DIVIDED_COST = 1_500, 2_500, 15_000
MOST_TRIED = 40


class Part(NamedTuple):
    """A heading with all that is under it. The heading stays, over a pointer, and so do the warnings."""

    heading: Passage
    span: range  # of positions, as are the next two
    going: set[int]
    shown: set[int]  # on its page
    saving: Size
    cost: float
    is_a_step: bool
    is_needed: bool  # by most tasks, so that its pointer must not make it a matter of choice


def parts_to_move(skill: GuidanceFile, guidance: Guidance) -> list[Part]:
    """In their order in the skill; none if even all that may move would leave it too large."""
    parts = list(_Parts(skill, guidance).all())
    size, head = size_of(skill.lines[skill.body_start :]), size_of(skill.lines[: skill.body_start])
    tight = Size(LIMIT.lines - head.lines, LIMIT.tokens - head.tokens)
    plans = [
        (penalty * _cost(plan), plan)
        for goal, penalty in ((ROOMY, 1), (tight, 2), (LIMIT, 4))  # room to spare is not worth any price
        if (plan := _cheapest(parts, Size(size.lines - goal.lines, size.tokens - goal.tokens)))
    ]
    best = min(plans, key=lambda one: one[0])[1] if plans else []
    return sorted(best, key=lambda part: part.heading.position)


def page_name(heading: Passage) -> str:
    title = re.sub(r"(?i)^(?:(?:step|phase) )?\d[\w.]*[ .:—–-]+(?=\w)", "", plain(heading.text))
    return slug(re.split(r"(?<=.{3})(?:[(（]| [-–—] )|(?<=.{12}): ", title)[0]) or "notes"


def _cheapest(parts: list[Part], excess: Size) -> list[Part]:
    """Parts that together save the excess: chosen greedily, and then each large one is tried in place of others."""
    plan: list[Part] = []
    for part in sorted(parts, key=lambda part: part.cost / max(1, _bulk(part.saving))):
        if not excess.exceeds(_saving(plan := _with(plan, part))):
            break
    else:
        return []
    plan = _pruned(plan, excess)
    for part in 2 * sorted(parts, key=lambda part: -_bulk(part.saving))[:MOST_TRIED]:
        other = _pruned(_with(plan, part), excess, keeping=part)
        plan = other if _cost(other) < _cost(plan) and not excess.exceeds(_saving(other)) else plan
    return _pruned(plan, excess)


def _with(plan: list[Part], part: Part) -> list[Part]:
    if any(part is other or part.heading.position in other.span for other in plan):
        return plan
    return [*(other for other in plan if other.heading.position not in part.span), part]


def _pruned(plan: list[Part], excess: Size, keeping: Part | None = None) -> list[Part]:
    """Without the parts that the others make needless, the dearest first."""
    saving, kept = _saving(plan), []
    for part in sorted(plan, key=lambda part: -part.cost / max(1, _bulk(part.saving))):
        rest = Size(saving.lines - part.saving.lines, saving.tokens - part.saving.tokens)
        if part is keeping or excess.exceeds(rest):
            kept.append(part)
        else:
            saving = rest
    return kept


def _saving(plan: list[Part]) -> Size:
    return Size(sum(part.saving.lines for part in plan), sum(part.saving.tokens for part in plan))


def _cost(plan: list[Part]) -> float:
    return sum(part.cost for part in plan)


def _bulk(size: Size) -> int:
    """In tokens, or what its lines come to against the limit."""
    return max(size.tokens, size.lines * LIMIT.tokens // LIMIT.lines)


class _Parts:
    """Works out what each heading of a skill could give up, and at what cost."""

    def __init__(self, skill: GuidanceFile, guidance: Guidance) -> None:
        self.skill, self.guidance, self.outline = skill, guidance, outline_of(skill)
        self.headings = [passage for passage in skill.passages if passage.kind == "heading" and passage.parent is None]
        self.title = self.headings[0] if self.headings and self.headings[0].level == 1 else None
        self.has_main_sections = [heading.level for heading in self.headings[:2]] == [1, 2]
        self.sections = {one.heading.position: one for one in sections_of(skill) if one.heading}
        self.has_steps = any(map(self._is_a_step, self.headings))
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
            if is_real and heading != self.title and not self._is_the_workflow(heading):
                part = self._part(heading, may_divide=False) or self._part(heading, may_divide=True)
                yield from filter(None, [part])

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
            or re.search(ORIENTS, section.heading.text)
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
            if tokens_of(self.skill, heading, last) <= SHORT_CHAPTER:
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

    def _part(self, heading: Passage, *, may_divide: bool) -> Part | None:
        """Unless it `may_divide` them, sections with a line that must stay do so whole."""
        skill, span, under = self.skill, self.outline.governed(heading), self._under(heading)
        sections = [self.sections[one.position] for one in (heading, *under) if one.position in self.sections]
        if not sections or pointer_under(skill, heading) or not plain(heading.text):
            return None
        inside = skill.passages[span.start : sections[-1].body[-1].position + 1]
        staying = {position for one in sections for position in self.staying[one.passages[0].position]}
        staying.update(passage.position for passage in inside if passage.is_comment)
        if staying and not may_divide:
            if self._is_a_step(heading) or any(re.match(NUMBERED, one.text) for one in under):
                return None  # a series would be read out of order
            held = [one for one in sections if any(passage.position in staying for passage in one.body)]
            staying.update(passage.position for one in held for passage in one.passages[1:])
            sections = [one for one in sections if one not in held]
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
        listed = sum(len(p.text) for p in inside if p.kind in ("code", "table") or link_targets(p.text))
        characters = 1 + sum(len(passage.text) for passage in inside)
        need = self._need(heading, listed / characters)
        rate = (
            need
            + (1.2 - listed / characters)  # listings and tables are looked up, and prose is read
            + sum(len(passage.text) for passage in inside if passage.position in self.risky) / characters
            + (1.0 if under and gone.tokens > LARGEST_PAGE else 0)
            + self._awkwardness(heading, inside)
        )
        cost = rate * _bulk(gone) + (DIVIDED_COST if may_divide else THINNED_COST if staying else PAGE_COST)
        saving = Size(gone.lines - POINTER.lines, gone.tokens - POINTER.tokens)
        shown = going.union(passage.position for one in sections for passage in one.passages)
        is_a_step = any(map(self._is_a_step, (heading, *self._above(heading))))
        return Part(heading, span, going, shown, saving, cost, is_a_step, is_needed=need >= MOSTLY)

    def _awkwardness(self, heading: Passage, inside: Sequence[Passage]) -> float:
        """What a reader would mind in the result, however little the part is needed."""
        namesake = posixpath.join(posixpath.dirname(self.skill.path), FOLDER, f"{page_name(heading)}.md")
        numbered = [one for one in (heading, *self._above(heading)) if re.match(NUMBERED, one.text)]
        return (
            1.0 * bool(self._above(heading))  # a piece of a chapter
            + 3.0 * any(not self._is_a_step(one) for one in numbered)  # a gap in a series
            + 2.0 * self.guidance.repository.exists(namesake)  # a second page on one subject
            + 1.0 * any(re.search(OWN_FILE, passage.text) for passage in inside)  # a reference two links away
        )

    def _need(self, heading: Passage, listed: float) -> float:
        above = self._above(heading)
        if any(_is_looked_up(one) and not self._is_a_step(one) for one in above):
            return SELDOM
        if self._is_a_step(heading):
            return AS_A_STEP + 0.5
        if any(map(self._is_a_step, self._under(heading))) and not _is_looked_up(heading):
            return IN_A_STEP + 1  # one workflow of several
        if any(map(self._is_a_step, above)):
            return SOMETIMES if _is_looked_up(heading) else IN_A_STEP
        if any(
            not ALWAYS_READ.isdisjoint(words_of(one.text)) or self._is_the_workflow(one) for one in (heading, *above)
        ):
            return MOSTLY + 1
        if _is_looked_up(heading):
            return SELDOM
        if listed < 0.3 and (re.match(NUMBERED, heading.text) or self.has_steps):
            return MOSTLY  # prose beside a procedure says how to go about it
        # Authors put first what matters most.
        return SOMETIMES + (1 - heading.position / len(self.skill.passages))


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
