"""Regenerates a repository's learned sections from its runs, or takes them out again."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlint.lint.archive.operations import Archived, discard, list_archived, restorable
from agentlint.lint.archive.record import RETIRED, read_records
from agentlint.lint.discovery import Guidance, kind_of
from agentlint.lint.parse import learned_rows, parse
from agentlint.lint.regenerate import rewrite, section
from agentlint.lint.regenerate.checkout import Checkout
from agentlint.lint.regenerate.homes import ROOT_FILES, Home, Homes
from agentlint.lint.regenerate.learn import learn
from agentlint.lint.regenerate.ledger import Ledger, Line, Page, read_ledger, write_ledger
from agentlint.lint.regenerate.lesson import MIN_RUNS, Lesson, Study
from agentlint.lint.regenerate.review import Contradiction, Missed, contradictions, missed
from agentlint.lint.regenerate.rewrite import Decision
from agentlint.lint.regenerate.statements import Prose
from agentlint.lint.regenerate.trace import trace_of
from agentlint.lint.settings import Settings
from agentlint.lint.writer import Change, Writer
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.run import Run
from agentlint.runs.transcript import utc

BUDGET = 500


class Options(NamedTuple):
    min_runs: int = MIN_RUNS
    budget: int = BUDGET  # tokens of learned lines in one file
    since_archive: bool = False
    reword: Callable[[str], str] | None = None
    only: frozenset[str] | None = None  # the files that may be changed, if not all


@dataclass
class Regeneration:
    runs: int  # independent ones that did not fail
    min_runs: int
    decisions: list[Decision] = field(default_factory=list)
    hand_edits: list[tuple[str, int]] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    missed: list[Missed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def regenerate(writer: Writer, settings: Settings, runs: Iterable[Run], options: Options) -> Regeneration:
    repository, ledger = writer.repository, read_ledger(writer)
    archived = restorable(list_archived(read_records(repository)[0]))
    since = _last_archiving(archived) if options.since_archive else ""
    traces = [trace_of(run, repository) for run in runs if run.started >= since]
    study = Study(traces, Checkout(repository), options.min_runs)
    learned = learn(study)
    guidance = Guidance(repository, settings, writer.read)
    homes = Homes(guidance, study)
    result = Regeneration(len({trace.origin for trace in study.teachers}), options.min_runs)
    result.decisions += (Decision("", Line.of(lesson), "left out", why, lesson) for lesson, why in learned.left_out)
    said = _prose_by_path(guidance, ledger, learned.lessons)
    for home, lessons in _by_home(learned.lessons, homes, ledger).items():
        context = [said[path] for path in sorted(homes.read_with(home.path)) if path in said]
        try:
            if options.only is not None and repository.real_path(home.path) not in options.only:
                continue
            if not guidance.is_ours(home.path):
                result.notes += [f"{home.path} is excluded, so nothing was written to it."] * bool(lessons)
            elif opened := _page_of(writer, home, ledger):
                decisions = rewrite.decide(*opened, lessons, context, study, options.budget)
                if options.reword:
                    decisions = rewrite.reworded(decisions, options.reword, options.budget)
                result.hand_edits += ((home.path, line) for line in _write(writer, *opened, decisions, ledger))
                result.decisions += decisions
        except AgentlintError as error:
            result.errors.append(str(error))
    everything = list(said.values())
    result.contradictions += contradictions(everything, learned.lessons, study)
    result.missed += missed(archived, everything, study, all_needs=options.since_archive)
    if any(decision.state == "added" for decision in result.decisions):
        result.notes += (f"{agent} made runs here, but does not load {homes.roots[0]}." for agent in homes.unreached())
    return result


def remove_sections(writer: Writer, settings: Settings) -> Regeneration:
    """Undo every regeneration. Lines that agentlint has no record of writing stay in their file."""
    ledger, result = read_ledger(writer), Regeneration(0, 0)
    guidance = Guidance(writer.repository, settings, writer.read)
    for path in sorted({*guidance.paths(), *filter(guidance.is_ours, ledger)}):
        try:
            if (file := _open(writer, path) if path in ledger else guidance.file(path)) and learned_rows(file):
                page = ledger.get(path, Page())
                writer.apply(Change(path, file.text, section.without_section(file, page)))
                result.decisions += (
                    Decision(path, one, "retired") for one in page.lines if section.find(file, one.text)
                )
                result.hand_edits += ((path, row + 1) for row in section.others_lines(file, page))
            ledger.pop(path, None)
        except AgentlintError as error:
            result.errors.append(str(error))
    write_ledger(writer, ledger)
    archived = list_archived(read_records(writer.repository)[0])
    discard(writer, [item for item in archived if item.entry.rule == RETIRED])  # they have no section to go back to
    return result


def _last_archiving(archived: list[Archived]) -> str:
    if not archived:
        raise AgentlintError(
            "--since-archive learns from runs made after `agentlint archive`, but the archive is empty"
        )
    return max(utc(item.record.archived_at) for item in archived)


def _by_home(lessons: list[Lesson], homes: Homes, ledger: Ledger) -> dict[Home, list[Lesson]]:
    """A topic stays in the file that it was first written to. Files with a section are visited even with no lesson."""
    placed: dict[object, list[str]] = defaultdict(list)
    for path, page in ledger.items():
        for line in page.lines:
            placed[line.claim.topic].append(path)
    by_path: dict[str, list[Lesson]] = {path: [] for path in ledger}
    prefaces: dict[str, str] = {}
    for lesson in lessons:
        wanted, earlier = homes.of(lesson), placed[lesson.claim.topic]
        prefaces |= dict(wanted)
        deeper = [path for path in earlier if path not in (*homes.roots, *ROOT_FILES)]
        for path in deeper or (homes.roots if earlier else [home.path for home in wanted]):
            by_path.setdefault(path, []).append(lesson)
    return {Home(path, prefaces.get(path, "")): found for path, found in by_path.items()}


def _page_of(writer: Writer, home: Home, ledger: Ledger) -> tuple[GuidanceFile, Page] | None:
    """The file to write to, and what is known of it. None for a skill or a package's file that the user deleted."""
    file, page = _open(writer, home.path), ledger.get(home.path, Page())
    page.lines = [line for line in page.lines if line.runs or (file and section.find(file, line.text))]
    if file is not None:
        return file, Page() if section.body_rows(file) is None else page
    if page.lines and home.path not in ROOT_FILES:
        return None
    return parse(home.path, kind_of(home.path) or "instructions", home.preface), Page(preface=home.preface)


def _write(writer: Writer, file: GuidanceFile, page: Page, decisions: list[Decision], ledger: Ledger) -> list[int]:
    """Change the file and the ledger. Gives the lines of the section that are the user's."""
    if any(decision.state != "left out" for decision in decisions) or section.body_rows(file) is not None:
        write_ledger(writer, ledger | {file.path: rewrite.announced(file, page, decisions)})  # in case of a crash
        rewrite.carry_out(writer, file, page, decisions)
    written = _open(writer, file.path)
    ledger.pop(file.path, None)
    if written and section.body_rows(written) is not None:
        ledger[file.path] = page
    write_ledger(writer, ledger)
    return [row + 1 for row in section.others_lines(written, page)] if written else []


def _open(writer: Writer, path: str) -> GuidanceFile | None:
    text = writer.read(path)
    return None if text is None else parse(path, kind_of(path) or "instructions", text)


def _prose_by_path(guidance: Guidance, ledger: Ledger, lessons: list[Lesson]) -> dict[str, Prose]:
    """What people wrote in each file, in its learned section too."""
    fresh = {line for lesson in lessons for line in lesson.text.split("\n")}
    recorded = {path: fresh.union(*(line.text.split("\n") for line in page.lines)) for path, page in ledger.items()}
    files = filter(None, map(guidance.file, guidance.paths()))
    return {file.path: Prose(file, recorded.get(file.path, fresh)) for file in files}
