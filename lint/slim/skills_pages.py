"""Lays the parts that leave a skill out as its references, and puts a pointer where each is needed."""

import posixpath
import re
from collections.abc import Callable
from itertools import count

from agentlint.lint.archive.cut import cut_exactly
from agentlint.lint.archive.moves import Move
from agentlint.lint.archive.pages import PagePlan, lay_out
from agentlint.lint.markdown.parse import parse
from agentlint.lint.markdown.pointers import linked, with_pointers, with_pointers_under
from agentlint.lint.repo.repository import Repository
from agentlint.lint.skills.references import FOLDER
from agentlint.lint.slim.destinations import file_name
from agentlint.lint.slim.grouping import Group, Topic, fits
from agentlint.lint.slim.skills_parts import Part
from agentlint.lint.slim.wording import (
    details_for,
    language_of,
    name_for,
    plain,
    pointer_for_file,
    pointer_to,
    title_for,
)
from agentlint.plugin.guidance import GuidanceFile

AT_A_STEP = {
    "en": "Before doing this step, read `{}`.",
    "ko": "이 단계를 수행하기 전에 `{}` 문서를 읽으세요.",
    "ja": "この手順の前に `{}` を読んでください。",
    "zh": "执行此步骤前，请阅读 `{}`。",
}
OCCASIONS = {
    r"^troubleshooting\b|^(?:common|known) (?:issues|errors|problems)|^faq$": "When something fails or is unclear",
    r"(?:^| )examples?$": "When you need an example",
    r"^what (?:is|are) |^why |^background$|^(?:core |key )?concepts$": "When you need the background",
    r"^(?:additional |external )?(?:resources|references)$|^further reading|^related\b|^see also": "When you need more",
    r"^(?:installation|setup)$": "When it is not yet set up",
}


def named_pages(skill: GuidanceFile, parts: list[Part], is_free: Callable[[str], bool]) -> dict[str, list[Part]]:
    """The parts by their page, from the skill's folder. Small neighbours share one."""
    runs: list[list[Part]] = []
    for part in parts:
        above = runs[-1][-1] if runs else None
        is_next = above and above.span.stop == part.heading.position and above.heading.level == part.heading.level
        if is_next and fits(_group(runs[-1]), Topic(part.heading, part.leaving)):
            runs[-1].append(part)
        else:
            runs.append([part])
    pages: dict[str, list[Part]] = {}
    for run in runs:
        names = (f"{FOLDER}/{file_name(name_for(skill, _group(run)), number)}" for number in count(1))
        pages[next(name for name in names if name not in pages and is_free(name))] = run
    return pages


def planned_split(skill: GuidanceFile, pages: dict[str, list[Part]], exists: Callable[[str], bool]) -> Move:
    plans, pointers, going = [], dict[int, str](), set[int]()
    for name, parts in pages.items():
        # The page repeats the warnings that stay, so that it reads whole.
        shown = {passage.position for part in parts for one in part.leaving for passage in one.section.passages}
        shown.update(*(part.leaving[0].positions for part in parts))
        going.update(*(part.leaving[0].positions for part in parts))
        pointers |= {part.heading.position: linked(_pointer(skill, part, name), name) for part in parts}
        path = posixpath.join(posixpath.dirname(skill.path), name)
        plans.append(PagePlan(path, shown, title_for(_group(parts)), pointers[parts[0].heading.position]))
    made = cut_exactly(skill, going)
    places = {old.position: new for old, new in zip(made.survivors, made.after.passages, strict=False)}
    after = with_pointers_under(made.after, {places[at]: pointer for at, pointer in pointers.items() if at in places})
    return Move(made, after, lay_out(made, plans, exists))


def links_to(repository: Repository, skill: GuidanceFile, names: list[str]) -> tuple[range, list[str]]:
    """Rows of the skill, and the lines in their place that add a pointer to each page."""
    language, pointers = language_of(skill.text), []
    for name in names:
        page = parse(name, "skill", repository.text_of(f"{posixpath.dirname(skill.path)}/{name}"))
        title = next((passage.text for passage in page.passages[:3] if passage.kind == "heading"), "")
        subject = title or re.sub("[-_]+", " ", posixpath.basename(name).removesuffix(".md"))
        pointers.append(linked(pointer_for_file(name, subject, language), name))
    old, new = skill.lines, with_pointers(skill, pointers, language).lines
    start = next((row for row, line in enumerate(old) if line != new[row]), len(old))
    stop = start if old[start:] == new[start + len(new) - len(old) :] else len(old)
    return range(start, stop), new[start : stop + len(new) - len(old)]


def _group(parts: list[Part]) -> Group:
    return Group([Topic(part.heading, part.leaving) for part in parts])


def _pointer(skill: GuidanceFile, part: Part, name: str) -> str:
    language, group = language_of(skill.text), _group([part])
    when = _occasion(skill, part, group.topics[0]) if language == "en" else ""
    if part.is_a_step and not when:
        return AT_A_STEP[language].format(name)
    return pointer_to(name, skill, group._replace(when=when))


def _occasion(skill: GuidanceFile, part: Part, topic: Topic) -> str:
    """For a heading that names a kind of section, and no subject; or nothing."""
    title, details = plain(part.heading.text), details_for(skill, topic)
    if when := next((when for pattern, when in OCCASIONS.items() if re.search(pattern, title, re.IGNORECASE)), ""):
        return f"{when} ({', '.join(details)})" if details else when
    return ""
