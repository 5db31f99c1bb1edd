"""Lays the parts that leave a skill out as its references, and puts a pointer where each is needed."""

import posixpath
import re
from collections.abc import Callable
from itertools import chain, count
from typing import NamedTuple

from agentlint.lint.archive.cut import cut_exactly
from agentlint.lint.archive.moves import Move
from agentlint.lint.archive.pages import PagePlan, lay_out
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import parse
from agentlint.lint.markdown.pointers import linked, with_pointers, with_pointers_under
from agentlint.lint.repo.repository import Repository
from agentlint.lint.skills.references import FOLDER
from agentlint.lint.slim.destinations import file_name
from agentlint.lint.slim.skills_parts import Part, page_name
from agentlint.lint.slim.titles import plain, slug
from agentlint.lint.slim.wording import language_of, pointer_for_file
from agentlint.plugin.guidance import GuidanceFile

LONGEST_CONTENTS = 170  # characters


class Phrasing(NamedTuple):
    """A pointer stands under the heading that names its subject, and so does not repeat it."""

    at_a_step: str
    needed: str
    otherwise: str
    comma: str = ", "


PHRASINGS = {
    "en": Phrasing(
        "Before doing this step, read `{}`.", "Before going on, read `{}`.", "When the task needs this{}, read `{}`."
    ),
    "ko": Phrasing(
        "이 단계를 수행하기 전에 `{}` 문서를 읽으세요.",
        "계속하기 전에 `{}` 문서를 읽으세요.",
        "이 내용{}이 필요할 때는 `{}` 문서를 읽으세요.",
    ),
    "ja": Phrasing(
        "この手順の前に `{}` を読んでください。",
        "先に進む前に `{}` を読んでください。",
        "この内容{}が必要なときは `{}` を読んでください。",
        "、",
    ),
    "zh": Phrasing("执行此步骤前，请阅读 `{}`。", "继续之前，请阅读 `{}`。", "需要此内容{}时，请阅读 `{}`。", "、"),
}
OCCASIONS = {
    r"^troubleshooting\b|^(?:common|known) (?:issues|errors|problems)|^faq$": "When something fails or is unclear",
    r"(?:^| )examples?$": "When you need an example",
    r"^what (?:is|are) |^why |^background$|^(?:core |key )?concepts$": "When you need the background",
    r"^(?:installation|setup)$": "When it is not yet set up",
}


def named_pages(skill: GuidanceFile, parts: list[Part], is_free: Callable[[str], bool]) -> dict[str, Part]:
    """Each part by its own page, from the skill's folder. A name that is taken gains what the part stands under."""
    pages: dict[str, Part] = {}
    for part in parts:
        name = page_name(part.heading)
        above = [page_name(one) for one in outline_of(skill).owners(part.heading) if one.level > 1]
        wider = (f"{one}-{name}" for one in (*above, slug(posixpath.basename(posixpath.dirname(skill.path)))) if one)
        names = chain((file_name(one, 1) for one in (name, *wider)), (file_name(name, number) for number in count(2)))
        pages[next(path for one in names if (path := f"{FOLDER}/{one}") not in pages and is_free(path))] = part
    return pages


def planned_split(skill: GuidanceFile, pages: dict[str, Part], exists: Callable[[str], bool]) -> Move:
    pointers = {part.heading.position: linked(_pointer(skill, part, name), name) for name, part in pages.items()}
    plans = [
        # The page repeats the warnings that stay, so that it reads whole.
        PagePlan(
            posixpath.join(posixpath.dirname(skill.path), name),
            part.shown,
            plain(part.heading.text),
            pointers[part.heading.position],
        )
        for name, part in pages.items()
    ]
    made = cut_exactly(skill, {position for part in pages.values() for position in part.going})
    places = made.places()
    after = with_pointers_under(made.after, ((places[at], one) for at, one in pointers.items() if at in places))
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


def _pointer(skill: GuidanceFile, part: Part, name: str) -> str:
    phrasing, title = PHRASINGS[language_of(skill.text)], plain(part.heading.text)
    contents = _contents(skill, part, phrasing.comma)
    for pattern, when in OCCASIONS.items() if phrasing is PHRASINGS["en"] else ():
        if re.search(pattern, title, re.IGNORECASE) and not (part.is_a_step and part.is_needed):
            return f"{when}{contents}, read `{name}`."
    if part.is_a_step or part.is_needed:
        return (phrasing.at_a_step if part.is_a_step else phrasing.needed).format(name)
    return phrasing.otherwise.format(contents, name)


def _contents(skill: GuidanceFile, part: Part, comma: str) -> str:
    """Its subheadings in brackets, in the author's own spelling, since an agent may come for any of them."""
    under = (skill.passages[at] for at in sorted(part.going))
    titles = [_short_title(one.text) for one in under if one.kind == "heading" and one.heading == part.heading.position]
    titles = list(dict.fromkeys(filter(None, titles)))
    if len(titles) < 2:
        return ""
    fitting = max(n for n in range(1, len(titles) + 1) if n == 1 or len(comma.join(titles[:n])) <= LONGEST_CONTENTS)
    return f" ({comma.join([*titles[:fitting], *['…'] * (fitting < len(titles))])})"


def _short_title(heading: str) -> str:
    title = re.sub(
        r"(?i)^(?:pattern|example|problem|issue|error|option|approach)(?: \w\w?)?(?::| [-–—]) +", "", plain(heading)
    )
    short = re.split(r" \(|（| [-–—] |, ", title)[0]
    return short if short.count("`") % 2 == 0 else title
