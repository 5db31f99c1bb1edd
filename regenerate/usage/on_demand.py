"""How often each skill, sub-agent and on-demand page was used, in the runs that had it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from agentlint.base.text import estimate_tokens
from agentlint.lint.agents import COMMANDS
from agentlint.lint.archive.record import read_records
from agentlint.lint.discovery import Guidance, is_command, kind_of
from agentlint.lint.loading import LoadedGuidance, found_skills
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.pages import with_pages
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.run import Run
from agentlint.regenerate.usage.history import Version
from agentlint.regenerate.usage.lookups import Loaded, loaded_by
from agentlint.regenerate.usage.sighting import Sighting

Kind = Literal["skill", "command", "sub-agent", "page", "reference"]
Verdict = Literal["never", "most", "some", "too few runs"]
VERDICTS: tuple[Verdict, ...] = ("never", "most", "some", "too few runs")
ENOUGH_RUNS = 10  # to say "never" or "most"
NAMED_PAGE = re.compile(r"(?<![\w./:@-])(?:\./)?([\w.][\w./-]{0,200}\.md)\b")


@dataclass
class OnDemand:
    """Guidance that loads only when it is asked for. A skill's reference is had only by runs that used the skill."""

    kind: Kind
    path: str
    name: str
    tokens: int  # of its text
    listed_tokens: int = 0  # that it adds to every request
    named_in: str = ""  # of a page: the guidance that leads to it
    aliases: set[str] = field(default_factory=set)  # the names that start it
    places: set[str] = field(default_factory=set)  # the paths that lead to it
    had: int = 0
    used: list[Sighting] = field(default_factory=list)

    @property
    def is_a_page(self) -> bool:
        return self.kind in ("page", "reference")

    @property
    def verdict(self) -> Verdict:
        if self.had < ENOUGH_RUNS:
            return "some" if self.used else "too few runs"
        return "never" if not self.used else "most" if 2 * len(self.used) > self.had else "some"

    def as_json(self) -> dict[str, Any]:
        own = {key: getattr(self, key) for key in ("kind", "path", "name", "tokens", "listed_tokens", "verdict", "had")}
        return own | {"named_in": self.named_in or None, "used": [one.as_json() for one in self.used]}


def on_demand_in(guidance: Guidance, today: Iterable[LoadedGuidance]) -> list[OnDemand]:
    """Skills first, so that a reference comes after its skill."""
    found: dict[str, OnDemand] = {}
    today = list(today)
    for loaded in today:
        listed = {one.file.path: estimate_tokens(one.entry) for one in (*loaded.skills, *loaded.sub_agents)}
        skills = [(file, place, "skill") for file, place in found_skills(loaded.agent, guidance).items()]
        for file, place, kind in (*skills, *((one.file, one.file.path, "sub-agent") for one in loaded.sub_agents)):
            names = _names_of(file, place)
            its_kind: Kind = "sub-agent" if kind == "sub-agent" else "command" if is_command(place) else "skill"
            one = found.setdefault(file.path, OnDemand(its_kind, file.path, names[0], estimate_tokens(file.text)))
            one.listed_tokens = max(one.listed_tokens, listed.get(file.path, 0))
            one.aliases.update(names)
            one.places.update((file.path, *guidance.names_of(file.path)))
    always = {file.path: file for loaded in today for file in loaded.files}
    for path, holder in _pages(guidance, always.values()):
        if path not in always and (holder in always or holder in found) and not kind_of(path):
            tokens, is_a_reference = estimate_tokens(guidance.repository.text_of(path)), holder in found
            page = OnDemand("reference" if is_a_reference else "page", path, path, tokens, 0, holder, places={path})
            found.setdefault(path, page)
    return list(found.values())


def _names_of(file: GuidanceFile, place: str) -> list[str]:
    from_place = posixpath.basename(place.removesuffix("/SKILL.md").removesuffix(".md"))
    nested = place.removeprefix(COMMANDS).removesuffix(".md").replace("/", ":") if place.startswith(COMMANDS) else ""
    return list(filter(None, (nested, frontmatter_of(file).text("name"), from_place)))


def _pages(guidance: Guidance, always: Iterable[GuidanceFile]) -> Iterator[tuple[str, str]]:
    """Each page with the file that leads to it: those of `slim`, those that people pointed to, skills' references."""
    repository = guidance.repository
    for record in read_records(repository)[0]:
        yield from ((one.path, record.path) for one in record.pages if one.has_pointer and repository.file_at(one.path))
    for file in always:
        prose = (passage.text for passage in file.passages if passage.kind != "code" and not passage.is_comment)
        for named in (one for text in prose for one in NAMED_PAGE.findall(text)):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), named))
            if (path := repository.file_at(beside) or repository.file_at(named)) and guidance.is_ours(path):
                yield path, file.path
    yield from with_pages(guidance).pages.items()


class UseCounter:
    def __init__(self, guidance: Guidance, today: Iterable[LoadedGuidance]) -> None:
        self._repository = guidance.repository
        self.items = on_demand_in(guidance, today)
        self._had_by = cache(self._present_in)

    def add(self, run: Run, version: Version) -> None:
        if not self.items:
            return
        loaded, had, used = loaded_by(run, self._repository), self._had_by(version), set[str]()
        for item in self.items:
            # A use shows that the run had it, whatever git says.
            if use := _use_of(item, loaded):
                item.used.append(Sighting(run.id, use[0] + 1, use[1]))
                used.add(item.path)
            is_within_reach = item.kind != "reference" or item.named_in in used
            item.had += bool(use) or (item.path in had and is_within_reach and item.places.isdisjoint(loaded.edited))

    def result(self) -> list[OnDemand]:
        return sorted(self.items, key=lambda one: (VERDICTS.index(one.verdict), -len(one.used), -one.had, one.path))

    def _present_in(self, version: Version) -> set[str]:
        loaded = version.loaded
        files = (*found_skills(loaded.agent, version.guidance), *(one.file for one in loaded.sub_agents))
        startable, always = {file.path for file in files}, {file.path for file in loaded.files}

        def is_pointed_to(page: OnDemand) -> bool:
            is_named = page.kind == "reference" or posixpath.basename(page.path) in version.text
            return is_named and page.path not in always and version.guidance.repository.exists(page.path)

        return {one.path for one in self.items if (is_pointed_to(one) if one.is_a_page else one.path in startable)}


def _use_of(item: OnDemand, loaded: Loaded) -> tuple[int, str] | None:
    """The first use, and how it shows. A skill that a run reads in order to edit it has not been used."""
    started = loaded.sub_agents if item.kind == "sub-agent" else loaded.skills
    uses = [(started[name], f"starts `{name}`") for name in item.aliases if name in started]
    if item.is_a_page or item.places.isdisjoint(loaded.edited):
        uses += ((loaded.read[path], f"reads {path}") for path in item.places if path in loaded.read)
        folders = tuple(path.removesuffix("SKILL.md") for path in item.places if item.kind == "skill")
        inside = (path for path in (loaded.read if folders else ()) if path.startswith(folders))
        uses += ((loaded.read[path], f"uses {path}") for path in inside if path not in loaded.edited)
    return min(uses, default=None)
