"""Regenerates a repository's learned sections from its runs, or takes them out again."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from agentlint.lint.archive.operations import Archived, discard, list_archived, restorable
from agentlint.lint.archive.record import RETIRED, read_records
from agentlint.lint.discovery import Guidance, kind_of
from agentlint.lint.editing.obstacles import owned_elsewhere
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.markdown.links import resolved
from agentlint.lint.markdown.parse import learned_rows, parse
from agentlint.lint.markdown.pointers import pointers_in, targets_of
from agentlint.lint.repo.repository import upwards
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.run import Run
from agentlint.regenerate.brief import evidence_text, instructions, items_of, pages_of
from agentlint.regenerate.fixes import Fix, correct, fixes_for
from agentlint.regenerate.lessons.lesson import MIN_RUNS, Lesson, LessonClaim, Occurrence
from agentlint.regenerate.proposals import Author, Judged, Proposals, ask_author, judge, read_pending, write_pending
from agentlint.regenerate.review import Contradiction, MissedPassage, contradictions, missed
from agentlint.regenerate.study import Study, is_fit_to_show, study
from agentlint.regenerate.writing import rewrite, section
from agentlint.regenerate.writing.ledger import FileLedger, Ledger, LedgerLine, read_ledger, topic_digest, write_ledger
from agentlint.regenerate.writing.offers import (
    DeclinedOffers,
    Offer,
    OfferDecisions,
    by_offer_id,
    in_order,
    is_users_words,
    offer_id,
    under_recorded_topics,
)
from agentlint.regenerate.writing.personal import POINTED_TO, keep_from_git, pointer_to
from agentlint.regenerate.writing.readers import bridge_removals, needed_bridges, stale_bridge_removals
from agentlint.regenerate.writing.rewrite import UNWRITTEN, Decision
from agentlint.regenerate.writing.section import with_both_sides
from agentlint.regenerate.writing.statements import Prose, Statement
from agentlint.regenerate.writing.target_files import ROOT_FILES, TargetFile, TargetFiles
from agentlint.runs.transcript import utc

BUDGET = 900
DROPPED = "a proposal replaced or dropped it"
Loader = Callable[[str], Run]
UNREAD = "no file would bring it to the agents that made the runs"


@dataclass
class Regeneration:
    """What became of each learned line, and what is left for the user to decide."""

    writer: Writer = field(repr=False)
    runs: int  # independent ones that did not fail
    min_runs: int
    decisions: list[Decision] = field(default_factory=list)
    offered: list[Offer] = field(default_factory=list)
    declined: int = 0  # offers that were turned down just now
    settled: list[str] = field(default_factory=list)  # files whose merge conflict was resolved, and nothing else done
    hand_edits: list[tuple[str, int]] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    fixed: dict[Statement, str] = field(default_factory=dict)  # the user's lines, and what they now say
    missed: list[MissedPassage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return self.writer.changes()

    def as_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "lines": [_line_json(one) for one in self.decisions if one.state != "left out"],
            "left_out": [_line_json(one) for one in self.decisions if one.state == "left out"],
            "offered": [
                {
                    "id": offer.id,
                    "text": offer.text,
                    "kind": offer.lesson.claim.kind,
                    "caution": offer.lesson.caution,
                    "paths": offer.paths,
                    **_evidence_json(offer.lesson.evidence),
                }
                for offer in self.offered
            ],
            "settled": self.settled,
            "hand_edits": [{"path": path, "line": line} for path, line in self.hand_edits],
            "contradicted": [
                {
                    "path": said.path,
                    "line": said.line,
                    "text": said.text,
                    "finding": finding,
                    "corrected": next((fix.corrected[said] for fix in self.fixes if said in fix.corrected), None),
                    **_evidence_json(evidence),
                }
                for said, finding, evidence, _ in self.contradictions
            ],
            "fixed": [{"path": said.path, "line": said.line, "text": text} for said, text in self.fixed.items()],
            "restore": [
                {"id": item.entry.id, "path": item.record.path, "finding": lesson.text, **_evidence_json(evidence)}
                for item, lesson, evidence in self.missed
            ],
            "notes": self.notes,
            "errors": self.errors,
        }


class RegenerateOptions(NamedTuple):
    min_runs: int = MIN_RUNS
    budget: int = BUDGET  # tokens of learned lines in one file
    since_archive: bool = False
    proposals: Proposals | None = None
    author: Author | None = None  # a model that is asked for proposals
    only: frozenset[str] | None = None  # the files that may be changed, if not all
    answers: OfferDecisions = OfferDecisions()
    ask: Callable[[list[Offer]], OfferDecisions] | None = None  # in place of `answers`
    workers: int = 0  # processes that may help to read the runs


def regenerate(
    writer: Writer, settings: Settings, runs: Iterable[Run], options: RegenerateOptions, load: Loader | None = None
) -> Regeneration:
    """Learn lessons from `runs`, write them into the learned sections, and review the rest of the guidance."""
    ledger = read_ledger(writer)
    if settled := _settle_conflicts(writer, ledger):
        return Regeneration(writer, 0, options.min_runs, settled=settled)
    archived = restorable(list_archived(read_records(writer.repository)[0]))
    found = study(writer.repository, runs, load, options.min_runs, _since(archived, options), options.workers)
    corpus = found.corpus
    guidance = Guidance(writer.repository, settings, writer.read)
    result = Regeneration(writer, len({trace.origin for trace in corpus.unfailed}), options.min_runs)
    judged = _judge_proposals(writer, guidance, found, ledger, options)
    result.notes += judged.notes
    result.decisions += (_left_out(lesson, why) for lesson, why in (*judged.refused, *found.left_out))
    proposed = under_recorded_topics(judged.lessons, ledger)
    drafts = under_recorded_topics(found.lessons, ledger)
    dropped = {topic_digest(claim) for claim in judged.dropped}.union(*(one.dropped for one in ledger.values()))
    dropped -= {topic_digest(lesson.claim) for lesson in proposed}
    lessons = [*proposed, *(one for one in drafts if topic_digest(one.claim) not in dropped)]
    result.decisions += (_left_out(one, DROPPED) for one in drafts if topic_digest(one.claim) in dropped)
    targets = TargetFiles(guidance, corpus, writer.obstacle, has_local_lessons=any(one.is_local for one in lessons))
    said = _prose_by_path(writer, guidance, ledger, lessons)
    everything = list(said.values())
    result.contradictions += contradictions(everything, found.lessons, corpus)
    result.contradictions.sort(key=lambda one: (-len(one.evidence), one.finding, one.statement.path.count("/")))
    result.missed += missed(archived, everything, corpus, all_needs=options.since_archive)
    result.missed = [one for one in result.missed if is_fit_to_show(one.lesson, found.verifier)]
    result.fixes = fixes_for(result.contradictions, found.verifier)

    def lapse_of(claim: LessonClaim) -> str:
        is_dropped = topic_digest(claim) in dropped and not is_users_words(claim)
        return DROPPED if is_dropped else found.verifier.lapse_of(claim)

    rewriter = _Rewriter(writer, targets, ledger, said, options, lapse_of, result.fixes)
    answers = options.ask(rewriter.offers(lessons)) if options.ask else options.answers
    rewriter.take_answers(answers, lessons, result)
    rewriter.write(lessons, result)
    rewriter.fix(result)
    if holder := next((ledger[path] for path in sorted(ledger, key=lambda path: path not in targets.roots)), None):
        holder.dropped |= dropped
        for file_ledger in ledger.values():
            file_ledger.dropped &= dropped
        write_ledger(writer, ledger)
    keep_from_git(writer)
    result.notes += targets.unreached() if lessons else []
    return result


def brief(
    writer: Writer, settings: Settings, runs: Iterable[Run], options: RegenerateOptions, load: Loader
) -> list[str]:
    """The pages from which an agent writes proposals."""
    archived = restorable(list_archived(read_records(writer.repository)[0]))
    found = study(writer.repository, runs, load, options.min_runs, _since(archived, options), options.workers)
    if not found.corpus.traces:
        raise AgentlintError("there are no runs to learn from; `agentlint runs import` reads logs")
    own_text = _own_text(Guidance(writer.repository, settings, writer.read))
    evidence = evidence_text(found, items_of(found, read_ledger(writer)).values(), own_text)
    return pages_of(f"{instructions()}\n{evidence}")


def _since(archived: list[Archived], options: RegenerateOptions) -> str:
    if options.since_archive and not archived:
        raise AgentlintError(
            "--since-archive learns from runs made after `agentlint archive`, but the archive is empty"
        )
    return max(utc(item.record.archived_at) for item in archived) if options.since_archive else ""


def _own_text(guidance: Guidance) -> dict[str, str]:
    """What people wrote in the root's files."""
    files = (guidance.file(guidance.names[name]) for name in ROOT_FILES if name in guidance.names)
    parts = ((file, learned_rows(file)) for file in files if file)
    texts = {file.path: "".join(file.lines[: rows.start] + file.lines[rows.stop :]) for file, rows in parts}
    return {path: text for path, text in texts.items() if text.strip()}


def _judge_proposals(
    writer: Writer, guidance: Guidance, found: Study, ledger: Ledger, options: RegenerateOptions
) -> Judged:
    """Those that are given or asked for now, or else those that were offered before."""
    if options.author and found.corpus.traces:
        items = items_of(found, ledger)
        evidence = evidence_text(found, items.values(), _own_text(guidance))
        judged = ask_author(options.author, evidence, items, found.verifier)
    elif options.proposals:
        judged = judge(options.proposals, items_of(found, ledger), found.verifier)
    else:
        pending = read_pending(writer)
        earlier = judge(pending, items_of(found, ledger), found.verifier).lessons if pending else []
        return Judged([replace(lesson, is_offer=True) for lesson in earlier])
    write_pending(writer, judged.pending)
    return judged


def remove_sections(writer: Writer, settings: Settings) -> Regeneration:
    """Undo every regeneration. Lines that agentlint has no record of writing stay in their file."""
    ledger = read_ledger(writer)
    result = Regeneration(writer, 0, 0)
    guidance = Guidance(writer.repository, settings, writer.read)
    for path in sorted({*guidance.paths(), *filter(guidance.is_ours, ledger)}):
        try:
            if (file := _open(writer, path) if path in ledger else guidance.file(path)) and learned_rows(file):
                file_ledger = ledger.get(path, FileLedger())
                writer.apply(Change(path, file.text, section.without_section(file, file_ledger)), undoes=True)
                result.decisions += (
                    Decision(path, one, "retired") for one in file_ledger.lines if section.find(file, one.text)
                )
                result.hand_edits += ((path, row + 1) for row in section.others_lines(file, file_ledger))
            ledger.pop(path, None)
        except AgentlintError as error:
            result.errors.append(str(error))
    _apply_each(writer, bridge_removals(writer, guidance), result)
    write_ledger(writer, ledger)
    write_pending(writer, Proposals())
    keep_from_git(writer)
    archived = list_archived(read_records(writer.repository)[0])
    discard(writer, [item for item in archived if item.entry.rule == RETIRED])  # they have no section to go back to
    return result


class _Rewriter:
    """Takes lessons to the files that they belong in."""

    def __init__(
        self,
        writer: Writer,
        targets: TargetFiles,
        ledger: Ledger,
        said: dict[str, Prose],
        options: RegenerateOptions,
        lapse_of: Callable[[LessonClaim], str],
        fixes: list[Fix],
    ) -> None:
        self.lapse_of, self.fixes = lapse_of, fixes
        self.writer, self.targets, self.ledger, self.said, self.options = writer, targets, ledger, said, options
        self.declined = DeclinedOffers(writer)
        self.accepted: set[str] = set()

    def offers(self, lessons: list[Lesson]) -> list[Offer]:
        """What `write` would offer. It changes nothing, and leaves errors for `write` to report."""
        decisions = []
        for target, its_lessons in _by_target(lessons, self.targets, self.ledger).items():
            with contextlib.suppress(AgentlintError):
                if not self._reason_to_pass_over(target) and (opened := _open_target(self.writer, target, self.ledger)):
                    decisions += self._decide(target, *opened, its_lessons)
        return self._offers_among(decisions)

    def take_answers(self, answers: OfferDecisions, lessons: list[Lesson], result: Regeneration) -> None:
        offered = by_offer_id([*lessons, *(fix.offer.lesson for fix in self.fixes)])
        result.errors += (
            f"no line is offered under the id '{unknown}'; `agentlint regenerate` lists those that are"
            for unknown in sorted((answers.accept | answers.decline) - offered.keys())
        )
        accepted, declined = ([offered[one] for one in ids & offered.keys()] for ids in answers)
        written = {lesson.text: path for lesson in declined if (path := self._file_that_has(lesson))}
        result.errors += (
            f"the line '{offer_id(text)}' is already in {path}; delete it there and regenerate, which declines it"
            for text, path in written.items()
        )
        declined = [lesson for lesson in declined if lesson.text not in written]
        result.declined = len(declined)
        self.accepted = {lesson.text for lesson in accepted}
        self.declined.update([lesson.claim for lesson in declined], [lesson.claim for lesson in accepted])

    def write(self, lessons: list[Lesson], result: Regeneration) -> None:
        writer, options = self.writer, self.options
        made: list[Decision] = []
        wanted = (one for one in lessons if one.is_local and (not one.is_offer or one.text in self.accepted))
        if (local := next(wanted, None)) and TargetFile(POINTED_TO) in self.targets.personal:
            lessons = [*lessons, pointer_to(local)]
        for target, its_lessons in _by_target(lessons, self.targets, self.ledger).items():
            try:
                if options.only is not None and writer.repository.real_path(target.path) not in options.only:
                    continue
                if reason := self._reason_to_pass_over(target):
                    if its_lessons:
                        result.notes.append(f"Nothing was written to {target.path}: it {reason}.")
                    made += _unwritten(target, its_lessons)
                elif opened := _open_target(writer, target, self.ledger):
                    if obstacle := writer.obstacle(target.path):
                        raise AgentlintError(f"{target.path}: {obstacle}")
                    self._forget_deleted_words(*opened)
                    decisions = self._decide(target, *opened, its_lessons)
                    users_lines = _write(writer, *opened, decisions, self.ledger)
                    result.hand_edits += ((target.path, line) for line in users_lines)
                    made += decisions
            except AgentlintError as error:
                result.errors.append(str(error))
                made += _unwritten(target, its_lessons)
        made += (_left_out(one, UNREAD) for one in lessons if self._has_no_target(one))
        self._mend_bridges(made, result)
        result.decisions += (decision for decision in made if decision.state != "offered")
        result.offered = self._offers_among(made)

    def fix(self, result: Regeneration) -> None:
        accepted = (one for one in self.fixes if one.offer.lesson.text in self.accepted)
        for said, text in (line for fix in accepted for line in fix.corrected.items()):
            try:
                correct(self.writer, said, text)
                result.fixed[said] = text
            except AgentlintError as error:
                result.errors.append(str(error))
        result.contradictions = [one for one in result.contradictions if one.statement not in result.fixed]

    def _file_that_has(self, lesson: Lesson) -> str:
        for path, file_ledger in self.ledger.items():
            for line in (line for line in file_ledger.lines if line.claim == lesson.claim):
                if (file := _open(self.writer, path)) and section.find(file, line.text):
                    return path
        return ""

    def _forget_deleted_words(self, file: GuidanceFile, file_ledger: FileLedger) -> None:
        """Drop from the committed record the words that the user took out of the guidance, and count them declined."""
        deleted = [
            line for line in file_ledger.lines if is_users_words(line.claim) and not section.find(file, line.text)
        ]
        self.declined.update([line.claim for line in deleted], ())
        file_ledger.lines = [line for line in file_ledger.lines if line not in deleted]

    def _has_no_target(self, lesson: Lesson) -> bool:
        recorded = (line.claim.topic for file_ledger in self.ledger.values() for line in file_ledger.lines)
        return lesson.claim.topic not in recorded and not self.targets.of(lesson)

    def _mend_bridges(self, made: list[Decision], result: Regeneration) -> None:
        written = sorted({decision.path for decision in made if decision.state in rewrite.STANDING})
        changes = [
            *needed_bridges(self.targets.readership, written),
            *stale_bridge_removals(self.writer, self.targets.guidance),
        ]
        allowed = [one for one in changes if self.options.only is None or one.path in self.options.only]
        _apply_each(self.writer, allowed, result)
        result.notes += (
            f"Added {one.path}, so that Claude Code reads the AGENTS.md beside it." for one in allowed if one.after
        )

    def _reason_to_pass_over(self, target: TargetFile) -> str:
        """Why a file is not ours to write, as opposed to being in a state that the user should mend."""
        repository = self.writer.repository
        if not self.targets.guidance.is_ours(target.path):
            return "is excluded"
        file = _open(self.writer, target.path) or parse(target.path, "instructions", "")
        is_left_out = any(map(repository.is_outside_checkout, upwards(target.path)[:-1]))
        return self.writer.obstacle(target.path) if is_left_out or owned_elsewhere(repository, file) else ""

    def _decide(
        self, target: TargetFile, file: GuidanceFile, file_ledger: FileLedger, lessons: list[Lesson]
    ) -> list[Decision]:
        context = [self.said[path] for path in sorted(self.targets.read_with(target.path)) if path in self.said]
        context += [self.said[page] for one in context for page in _pages_of(one.file) if page in self.said]
        corpus = self.targets.corpus
        budget = self.targets.budget(target.path, self.options.budget)
        return rewrite.decide(
            file, file_ledger, lessons, context, corpus, budget=budget, accepted=self.accepted, lapse_of=self.lapse_of
        )

    def _offers_among(self, decisions: list[Decision]) -> list[Offer]:
        """The offers that have not been declined."""
        offers: dict[str, Offer] = {}
        for one in decisions:
            if one.state == "offered" and one.lesson and one.line.claim not in self.declined:
                earlier = offers.get(one.line.text, Offer(one.lesson, ()))
                offers[one.line.text] = earlier._replace(paths=(*earlier.paths, one.path))
        fixes = (fix.offer for fix in self.fixes if fix.offer.lesson.text not in self.accepted)
        return in_order([*offers.values(), *(one for one in fixes if one.lesson.claim not in self.declined)])


def _left_out(lesson: Lesson, reason: str, path: str = "") -> Decision:
    return Decision(path, LedgerLine.of(lesson), "left out", reason, lesson)


def _unwritten(target: TargetFile, lessons: list[Lesson]) -> list[Decision]:
    return [_left_out(one, f"for {target.path}", target.path) for one in lessons]


def _apply_each(writer: Writer, changes: Iterable[Change], result: Regeneration) -> None:
    for change in changes:
        try:
            writer.apply(change, undoes=change.after is None)
        except AgentlintError as error:
            result.errors.append(str(error))


def _settle_conflicts(writer: Writer, ledger: Ledger) -> list[str]:
    settled = []
    for path, file_ledger in ledger.items():
        with contextlib.suppress(AgentlintError):  # it is reported when the file's turn comes
            if (text := writer.read(path)) and (merged := with_both_sides(path, text, file_ledger)):
                writer.apply(Change(path, text, merged), resolves=True)
                settled.append(path)
    return settled


def _by_target(lessons: list[Lesson], targets: TargetFiles, ledger: Ledger) -> dict[TargetFile, list[Lesson]]:
    """The lessons for each file. A topic stays where it was first written, and every file with a section is listed."""
    placed: dict[object, list[str]] = defaultdict(list)
    for path, file_ledger in ledger.items():
        for line in file_ledger.lines:
            placed[line.claim.topic].append(path)
    by_path: dict[str, list[Lesson]] = {path: [] for path in ledger}
    prefaces: dict[str, str] = {}
    for lesson in lessons:
        for path, preface in targets.of(lesson, placed[lesson.claim.topic]):
            prefaces[path] = preface or prefaces.get(path, "")
            by_path.setdefault(path, []).append(targets.worded_for(path, lesson))
    return {TargetFile(path, prefaces.get(path, "")): found for path, found in by_path.items()}


def _open_target(writer: Writer, target: TargetFile, ledger: Ledger) -> tuple[GuidanceFile, FileLedger] | None:
    """The file to write to, and what is known of it. None for a skill or a package's file that the user deleted."""
    file = _open(writer, target.path)
    file_ledger = ledger.get(target.path, FileLedger())
    file_ledger.lines = [line for line in file_ledger.lines if line.runs or (file and section.find(file, line.text))]
    if file is not None:
        return file, FileLedger() if section.body_rows(file) is None else file_ledger
    if file_ledger.lines and target.path not in ROOT_FILES:
        return None
    new_file = parse(target.path, kind_of(target.path) or "instructions", target.preface)
    return new_file, FileLedger(preface=target.preface)


def _write(
    writer: Writer, file: GuidanceFile, file_ledger: FileLedger, decisions: list[Decision], ledger: Ledger
) -> list[int]:
    """Change the file and the ledger. Gives the lines of the section that are the user's."""
    if any(decision.state not in UNWRITTEN for decision in decisions) or section.body_rows(file) is not None:
        pending = rewrite.announced(file, file_ledger, decisions)
        write_ledger(writer, ledger | {file.path: pending})  # in case of a crash
        rewrite.carry_out(writer, file, file_ledger, decisions)
    written = _open(writer, file.path)
    ledger.pop(file.path, None)
    if written and section.body_rows(written) is not None:
        ledger[file.path] = file_ledger
    write_ledger(writer, ledger)
    return [row + 1 for row in section.others_lines(written, file_ledger)] if written else []


def _open(writer: Writer, path: str) -> GuidanceFile | None:
    text = writer.read(path)
    return None if text is None else parse(path, kind_of(path) or "instructions", text)


def _prose_by_path(writer: Writer, guidance: Guidance, ledger: Ledger, lessons: list[Lesson]) -> dict[str, Prose]:
    """What people wrote in each file, in its learned section too."""
    fresh = {line for lesson in lessons for line in lesson.text.split("\n")}
    recorded = {
        path: fresh.union(*(line.text.split("\n") for line in file_ledger.lines))
        for path, file_ledger in ledger.items()
    }
    files = list(filter(None, map(guidance.file, guidance.paths())))
    for page in dict.fromkeys(page for file in files for page in _pages_of(file)):
        with contextlib.suppress(AgentlintError):  # `check` reports a pointer that leads nowhere
            files += filter(None, [_open(writer, page)] if guidance.is_ours(page) else [])
    return {file.path: Prose(file, recorded.get(file.path, fresh)) for file in files}


def _pages_of(file: GuidanceFile) -> list[str]:
    """Where the sections that `slim` moved out of it may be."""
    targets = (target for pointer in pointers_in(file) for target in targets_of(pointer))
    return [page for target in targets for page in (target, resolved(file.path, target)) if page]


def _line_json(decision: Decision) -> dict[str, Any]:
    line = decision.line
    fields = {"path": decision.path, "text": line.text, "kind": line.claim.kind, "state": decision.state}
    evidence = _evidence_json(decision.lesson.evidence if decision.lesson else ())
    return {**fields, "reason": decision.reason, **evidence, "runs": line.runs}


def _evidence_json(evidence: Sequence[Occurrence]) -> dict[str, Any]:
    rows = [
        {"run": one.trace.id, "step": one.step + 1, "steps_lost": one.steps_lost, "tokens_lost": one.tokens_lost}
        for one in evidence
    ]
    return {"runs": len(rows), "evidence": rows}
