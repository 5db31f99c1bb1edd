"""Turns proposals into choices that lose nothing and invent nothing. What fails falls back to a move, or stays."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from agentlint.lint.loading import loads
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.proposals.pointers import fault_in_page_name, fault_in_when, joined, page_name, tidied
from agentlint.lint.proposals.reading import ACTIONS, Proposal
from agentlint.lint.proposals.removals import REASONS, fault_in_archiving, is_repeated, label_of
from agentlint.lint.proposals.rewrites import expanded, fault_in_rewrite
from agentlint.lint.proposals.subjects import Subject, Survey
from agentlint.lint.slim.sections import Choice, title_of
from agentlint.lint.slim.staying import with_context
from agentlint.lint.slim.titles import plain
from agentlint.plugin.guidance import Passage

KEEP = Choice("keep")
SMALLEST_PAGE = 40  # tokens; a pointer of its own would cost as much

Overruling = Callable[[Subject, int], bool]  # whether the user lets this guarded line load on demand


class Refusal(NamedTuple):
    """A proposal that is not carried out as it was made."""

    section: str  # its handle
    title: str
    why: str
    instead: str

    def __str__(self) -> str:
        return f"{self.section}{f' ({self.title})' if self.title else ''}: {self.why}. {self.instead}."


class Review(NamedTuple):
    """The verifier's result."""

    choices: dict[str, Choice]
    refusals: list[Refusal]
    released: set[tuple[str, int]]  # guarded lines that the user let go, by key and line
    awaiting: list[tuple[Subject, int]]  # and those that a judge would let go, which stay
    undecided: list[Subject]


def refusal(subject: Subject, why: str, instead: str = "It stays") -> Refusal:
    return Refusal(subject.handle, _title(subject), why, instead)


def _title(subject: Subject) -> str:
    return excerpt(subject.section.heading.text if subject.section.heading else subject.file.path, 40)


def verified(survey: Survey, proposals: Iterable[Proposal], overrules: Overruling = lambda *_: False) -> Review:
    return _Verifier(survey, overrules).review(proposals)


class _Verifier:
    def __init__(self, survey: Survey, overrules: Overruling) -> None:
        self.survey, self.overrules = survey, overrules
        self.result = Review({}, [], set(), [], [])
        self.wanted: dict[str, Proposal] = {}
        self.readers: dict[str, set[str]] = defaultdict(set)
        for load in loads(survey.guidance):
            for file in load.files:
                self.readers[file.path].add(load.agent.name)

    def review(self, proposals: Iterable[Proposal]) -> Review:
        self._match(proposals)
        pages: dict[str, list[tuple[Subject, Proposal]]] = defaultdict(list)
        for subject in self.survey.subjects:
            if not (proposal := self.wanted.get(subject.handle)):
                self.result.undecided.append(subject)
                continue
            choice = self._choice(subject, proposal)._replace(paths=frozenset({subject.file.path, *subject.copies}))
            self.result.choices[subject.key] = choice
            if choice.action == "move" and proposal.action == "move":
                alone = subject.key if subject.is_import else ""
                pages[alone or page_name(proposal.page) or f"{proposal.group} {proposal.when}"] += [(subject, proposal)]
        for members in pages.values():
            self._name_page(members)
        return self.result

    def _match(self, proposals: Iterable[Proposal]) -> None:
        subjects = {subject.handle: subject for subject in self.survey.subjects}
        for proposal in proposals:
            if not (subject := subjects.get(proposal.handle)):
                why = "no section of the brief has this id; its text may have changed"
                self.result.refusals.append(Refusal(excerpt(proposal.handle, 20), "", why, "It is ignored"))
            elif self.wanted.setdefault(subject.handle, proposal)[:-1] != proposal[:-1]:
                self.wanted[subject.handle] = Proposal(subject.handle, "keep")
                self._refuse(subject, "it has two different proposals")

    def _refuse(self, subject: Subject, why: str) -> Choice:
        self.result.refusals.append(refusal(subject, why))
        return KEEP

    def _choice(self, subject: Subject, proposal: Proposal) -> Choice:
        lines = range(len(subject.section.body))
        if proposal.action not in ACTIONS:
            return self._refuse(subject, f"its action must be one of {', '.join(ACTIONS)}")
        if proposal.action == "keep" or (self.survey.only_archives and proposal.action != "archive"):
            return KEEP
        if not proposal.keep.issubset(lines):
            example = f'"{subject.name_of(0)}" to "{subject.name_of(lines[-1])}"'
            return self._refuse(subject, f"`keep` takes lines of the proposal's own sections, here {example}")
        if subject.is_import and (proposal.action != "move" or proposal.keep):
            return self._refuse(subject, "an imported file can only stay or move whole")
        if subject.has_imports and proposal.action != "move":
            return self._refuse(subject, "it imports a file")
        if proposal.action == "rewrite":
            return self._rewrite(subject, proposal)
        return self._move(subject, proposal) if proposal.action == "move" else self._archive(subject, proposal)

    def _move(self, subject: Subject, proposal: Proposal) -> Choice:
        if subject.immovable:
            return self._refuse(subject, f"it {subject.immovable}")
        guarded = set(subject.guarded)
        for line in sorted(guarded & proposal.release - proposal.keep):
            if self.overrules(subject, line):
                guarded.remove(line)
                self.result.released.add((subject.key, line))
            else:
                self.result.awaiting.append((subject, line))
        if subject.is_import and guarded - proposal.release:
            return self._refuse(subject, "it has guarded lines, so it can move only if all are released")
        staying = frozenset(guarded | proposal.keep)
        holds_all = staying and (subject.is_import or not _leaving(subject, staying))
        return KEEP if holds_all else Choice("move", staying=staying)

    def _archive(self, subject: Subject, proposal: Proposal) -> Choice:
        label, staying = label_of(proposal.reason), subject.guarded | proposal.keep
        if not (leaving := _leaving(subject, staying)):
            return self._refuse(subject, "its guarded or kept lines need the rest as their context")
        if not (fault := fault_in_archiving(subject, leaving, label, self._remaining_for(subject))):
            staying = frozenset(range(len(subject.section.body))).difference(leaving)
            return Choice("archive", REASONS[label].text, staying=staying)
        is_minor = subject.section.tokens < SMALLEST_PAGE or subject.section.heading == title_of(subject.file)
        if subject.immovable or self.survey.only_archives or is_minor:
            return self._refuse(subject, fault)
        self.result.refusals.append(refusal(subject, fault, "It moves instead, to a page named by its heading"))
        return self._move(subject, proposal)

    def _rewrite(self, subject: Subject, proposal: Proposal) -> Choice:
        text, others = expanded(subject, proposal.text), self._remaining_for(subject)
        repeated = {line for line, passage in enumerate(subject.section.body) if is_repeated(passage, others)}
        if fault := fault_in_rewrite(subject, text, subject.dead | repeated):
            return self._refuse(subject, f"the rewrite is refused: {fault}")
        return Choice("rewrite", f"A judge shortened “{_title(subject)}”.", text=text)

    def _remaining_for(self, subject: Subject) -> list[Passage]:
        """What every agent that loads the subject will still find word for word, whatever else is decided."""
        readers = self._readers_of(subject)
        found: list[Passage] = []
        for other in self.survey.subjects:
            is_at_hand = readers <= self._readers_of(other) if readers else other.file is subject.file
            if other is not subject and is_at_hand:
                proposal = self.wanted.get(other.handle)
                lines = set(range(len(other.section.body))) - other.dead
                if proposal and proposal.action in ("archive", "rewrite"):
                    lines &= other.guarded | (proposal.keep if proposal.action == "archive" else set())
                found += (other.section.body[line] for line in lines)
        return found

    def _readers_of(self, subject: Subject) -> set[str]:
        return {agent for path in (subject.file.path, *subject.copies) for agent in self.readers[path]}

    def _name_page(self, members: Sequence[tuple[Subject, Proposal]]) -> None:
        """A file's sections that share a page share its pointer. Words that fail give way to those of the headings."""
        first, choices = members[0][0], self.result.choices
        guidance = "\n".join({f"{subject.file.path}\n{subject.file.text}" for subject, _ in members})
        page = "\n".join(_text_of(subject) for subject, _ in members)
        name = page_name(members[0][1].page)
        if name and (fault := fault_in_page_name(name, guidance)):
            self.result.refusals.append(refusal(first, f"its `page` {fault}", "The page is named by its heading"))
            name = ""
        whens = {one.key: tidied(proposal.when, one.file.text) for one, proposal in members if proposal.when}
        faults = {when: fault_in_when(when, page, guidance) for when in dict.fromkeys(whens.values())}
        for when, fault in faults.items():
            owner = next(one for one, _ in members if whens.get(one.key) == when)
            if fault:
                self.result.refusals.append(refusal(owner, f"its `when` {fault}", "The headings give the pointer"))
        if not name and (whens or len(members) > 1):
            name = plain(first.section.heading.text) if first.section.heading else first.key
        for subject, _ in members:
            paths = choices[subject.key].paths or frozenset()
            shared = [when for key, when in whens.items() if paths.intersection(choices[key].paths or ())]
            when = "" if any(map(faults.get, shared)) else joined(shared)
            choices[subject.key] = choices[subject.key]._replace(page=name, when=when)


def _leaving(subject: Subject, staying: Iterable[int]) -> list[int]:
    body = subject.section.body
    held = with_context(subject.file, subject.section, (body[line] for line in staying))
    return [line for line, passage in enumerate(body) if passage.position not in held]


def _text_of(subject: Subject) -> str:
    headings = (passage.text for passage in subject.file.passages if passage.kind == "heading")
    return "\n".join([subject.file.path, *headings, *(passage.text for passage in subject.section.body)])
