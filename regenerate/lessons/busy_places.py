"""A short map of the project: the files and folders that runs on all sorts of tasks had to find."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from agentlint.lint.discovery import kind_of
from agentlint.lint.prose.sentences import is_instruction
from agentlint.lint.repo.repository import upwards
from agentlint.regenerate.evidence.grammar import force_of
from agentlint.regenerate.evidence.lookups import DEFINES
from agentlint.regenerate.evidence.safety import is_harmless, is_plain_path
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, code, independent, listing
from agentlint.regenerate.lessons.places import (
    DOCUMENTS,
    IS_A_TEST,
    PLURAL,
    SAYS_NOTHING,
    SETTINGS,
    TOKENS_TO_SEARCH,
    defines,
    files_read,
    is_common,
    searched_for,
)
from agentlint.regenerate.lessons.spelling import HALF

FILE_SHARE, FOLDER_SHARE, SURE_SHARE = 0.15, 0.12, 0.2  # of the runs
MAX_FILES, MAX_NAMES, MAX_FOLDERS, MAX_KINDS = 3, 2, 2, 3
MOST_SOUGHT = 60
FEWEST_FILES = 3  # that runs opened in a folder; with fewer, it is those files that they came for
OFFERS = rf"(?m)^(?:export |pub |public )(?:async )?{DEFINES} +([A-Za-z]\w{{3,40}})\b"
OPENING_COMMENT = (
    r"""(?:#!.*\n)?\s*(?:\"{3}|/\*\*?|//[/!]?|#)[\s*]*([A-Z][\w ,:&/()'-]{8,80}?)(?:\.\s|\.?\"{3}|\.?\n\W*\n)"""
)
DATED = re.compile(r"\d{4}-?\d\d|^\d+[-_]")  # one task's folder


class BusyFolder(NamedTuple):
    path: str
    evidence: tuple[Occurrence, ...]
    holds_documents: bool

    @property
    def noun(self) -> str:
        """What its path calls its files: `migrations` for `db/migrations/sqlite`."""
        parts = self.path.split("/")
        noun = next((part for part in reversed(parts[-2:]) if PLURAL.fullmatch(part)), "").lower()
        return "" if noun in SAYS_NOTHING else noun


def busy_folders(corpus: Corpus) -> list[BusyFolder]:
    """Those that the most runs listed or opened a file in are first. One task's folder counts for the one above."""
    visits: dict[str, list[Occurrence]] = defaultdict(list)
    opened: dict[str, set[str]] = defaultdict(set)
    listed = Counter[str]()
    for trace in corpus.unfailed:
        listed.update(trace.lookups.listed.keys())
        for folder, step in trace.lookups.listed.items():
            visits[folder].append(Occurrence(trace, step))
        for path, step in (*trace.lookups.read.items(), *trace.lookups.strays.items()):
            above = upwards(path.rpartition("/")[0])
            folder = next(one for one in above if not DATED.search(one.rpartition("/")[2]))
            visits[folder].append(Occurrence(trace, step))
            opened[folder].add(path)
    found = []
    for folder, seen in visits.items():
        is_sought = len(opened[folder]) >= FEWEST_FILES or listed[folder] >= corpus.min_runs
        if is_sought and is_common(evidence := independent(seen), FOLDER_SHARE, corpus):
            documents = sum(path.endswith(DOCUMENTS) for path in opened[folder])
            holds_documents = documents > HALF * len(opened[folder]) and _is_of_documents(folder, corpus)
            found += [BusyFolder(folder, evidence, holds_documents)] if _is_worth_naming(folder, corpus) else []
    return sorted(found, key=lambda one: (-len(one.evidence), one.path))


def kinds_of_file(corpus: Corpus) -> Iterator[Lesson]:
    """One line for the folders whose paths say what they hold, and one for the other folders of documents."""
    by_noun: dict[str, BusyFolder] = {}
    for folder in corpus.once(busy_folders):
        if folder.noun and _holds_what_it_says(folder, corpus) and _gets_new_files(folder, corpus):
            by_noun.setdefault(folder.noun, folder)
    if named := list(by_noun.values())[:MAX_KINDS]:
        places = (f"in {code(one.path + '/')}{_naming_in(one, corpus)}" for one in named)
        text = "; ".join(
            f"{one.noun} {'' if at else 'go '}{place}"
            for at, (one, place) in enumerate(zip(named, places, strict=True))
        )
        yield _of_folders("folders", f"- New {text}.", named, corpus)
    others = (
        one
        for one in corpus.once(busy_folders)
        if one.holds_documents and not one.noun and one.path not in ("doc", "docs")
    )
    if documents := _outermost(list(others))[:MAX_FOLDERS]:
        text = f"- The documents that tasks draw on are in {listing(code(one.path + '/') for one in documents)}."
        yield _of_folders("documents", text, documents, corpus)


def central_places(corpus: Corpus) -> Iterator[Lesson]:
    """One line for the busiest source files, each with what it holds. Bare paths would tell nobody anything."""
    signposted = {lesson.claim.remedy[0] for lesson in corpus.once(searched_for) if not lesson.is_offer}
    busy = {
        path: evidence
        for path, evidence in corpus.once(files_read).items()
        if len(evidence) >= 2 * corpus.min_runs and is_common(evidence, FILE_SHARE, corpus)
        if path not in signposted and _is_source(path) and sum(map(_came_after_a_search, evidence)) >= corpus.min_runs
    }
    summed_up = {path: role for path in busy if (role := _summary_of(path, corpus))}
    roles = ((path, _role_of(path, evidence, corpus)) for path, evidence in busy.items() if path not in summed_up)
    # A few of a file's names are no map of it, so a line of those waits for a yes.
    for topic, found in (("central", summed_up.items()), ("names", (one for one in roles if one[1]))):
        if named := dict(islice(found, MAX_FILES)):
            seen = [busy[path] for path in named]
            evidence = independent(one for its in seen for one in its)
            text = f"- Where to look: {'; '.join(f'{code(path)} {role}' for path, role in named.items())}."
            claim = LessonClaim("reading", "", (topic,), tuple(named))
            is_offer = topic == "names" or not _is_sure(seen, corpus)
            yield Lesson(claim, text, evidence, TOKENS_TO_SEARCH * len(evidence) // 2, is_offer=is_offer)


def _summary_of(path: str, corpus: Corpus) -> str:
    """The first sentence of the comment that opens a file, in brackets, if it describes the file in plain words."""
    found = re.match(OPENING_COMMENT, corpus.checkout.text(path)[:1_000])
    words = found[1].strip() if found else ""
    is_plain = len(words.split()) > 1 and is_harmless(words) and not (force_of(words) or is_instruction(words))
    return (
        f"({words})" if is_plain and not re.search(r"(?i)copyright|licen[sc]e|generated|author|\bby\b", words) else ""
    )


def _role_of(path: str, readings: tuple[Occurrence, ...], corpus: Corpus) -> str:
    """The names that it defines and that its readers had searched for, other than the one that it is named after."""
    sought = Counter(name for one in readings for name, step in one.trace.lookups.sought.items() if step <= one.step)
    stem = path.rpartition("/")[2].partition(".")[0].replace("_", "").lower()
    names = (name for name, _ in sought.most_common(MOST_SOUGHT) if name.replace("_", "").lower() != stem)
    text = corpus.checkout.text(path)
    # A variable inside a function says nothing of the file.
    outer = (name for name in names if name in text and not re.search(rf"(?m)^\s+(?:let|var|const) {name}\b", text))
    defined = list(islice((name for name in outer if defines(corpus.checkout, path, name)), MAX_NAMES))
    if not defined and is_common(readings, 1.5 * SURE_SHARE, corpus):
        defined = [name for name in re.findall(OFFERS, text) if name.replace("_", "").lower() != stem][:MAX_NAMES]
    return f"for {listing(map(code, defined))}" if defined else ""


def _of_folders(topic: str, text: str, folders: list[BusyFolder], corpus: Corpus) -> Lesson:
    evidence = independent(one for folder in folders for one in folder.evidence)
    claim = LessonClaim("folders", "", (topic,), tuple(one.path for one in folders))
    return Lesson(claim, text, evidence, TOKENS_TO_SEARCH * len(evidence), is_offer=len(evidence) < 2 * corpus.min_runs)


def _is_of_documents(folder: str, corpus: Corpus) -> bool:
    inside = [path for path in corpus.checkout.repository.listed if path.startswith(f"{folder}/")]
    is_mostly = sum(path.endswith(DOCUMENTS) for path in inside) > HALF * len(inside)
    return is_mostly and corpus.checkout.package_of(folder) != folder


def _came_after_a_search(reading: Occurrence) -> bool:
    """A file that runs go straight to needs no signpost."""
    lookups = reading.trace.lookups
    return any(step < reading.step for step in (*lookups.sought.values(), *lookups.listed.values()))


def _outermost(folders: list[BusyFolder]) -> list[BusyFolder]:
    return [one for one in folders if not any(one.path.startswith(f"{other.path}/") for other in folders)]


def _is_sure(seen: list[tuple[Occurrence, ...]], corpus: Corpus) -> bool:
    return max(map(len, seen)) >= max(2 * corpus.min_runs, SURE_SHARE * corpus.runs)


def _is_source(path: str) -> bool:
    is_code = not (path.endswith(DOCUMENTS + SETTINGS) or IS_A_TEST.search(path) or kind_of(path))
    return is_code and "/" in path and path[0] != "." and is_plain_path(path)


def _is_worth_naming(folder: str, corpus: Corpus) -> bool:
    """A hidden folder is where some tool says that it must be."""
    is_named_plainly = folder and folder[0] != "." and is_plain_path(folder.replace(" ", "_"))
    return bool(is_named_plainly) and not IS_A_TEST.search(f"{folder}/") and corpus.checkout.has(folder)


def _gets_new_files(folder: BusyFolder, corpus: Corpus) -> bool:
    """Whether runs had to decide that a file belongs there. `src/components` is where anyone would put one."""
    if _naming_in(folder, corpus) or (folder.holds_documents and "/" in folder.path):
        return True
    is_obvious = re.fullmatch(r"[^/]+|(?:[\w-]+/)?(?:src|lib|app)/[^/]+|.*/[A-Z]\w+", folder.path)
    added = ({one.name for one in at.trace.additions} | at.trace.stray_edits.keys() for at in folder.evidence)
    adding = sum(any(path.startswith(f"{folder.path}/") for path in paths) for paths in added)
    return adding >= corpus.min_runs - 1 and not is_obvious


def _holds_what_it_says(folder: BusyFolder, corpus: Corpus) -> bool:
    """`migrations/sqlite3` holds migrations, but `skills/deploy` is one skill, and `modules/users` one module."""
    parent, _, name = folder.path.rpartition("/")
    namesakes = sum(one.endswith(f"/{name}") and one != folder.path for one in corpus.checkout.repository.folders)
    if namesakes > 1 and not _naming_in(folder, corpus):
        return False  # each part of the project has its own
    if name.lower() == folder.noun:
        return folder.holds_documents or not PLURAL.fullmatch(parent.rpartition("/")[2])
    siblings = (one for one in corpus.checkout.repository.folders if one.rpartition("/")[0] == parent)
    return "/" in parent and sum(1 for _ in siblings) <= 2 and bool(_naming_in(folder, corpus))


def _naming_in(folder: BusyFolder, corpus: Corpus) -> str:
    """Words on how its files are named, if most open with a number or a date."""
    inside = (path.rpartition("/") for path in corpus.checkout.repository.listed if path.startswith(folder.path))
    names = [name for above, _, name in inside if above == folder.path]
    counted = [found for name in names if (found := re.fullmatch(r"(\d[\d_-]*[_-]).*(\.[a-z]{1,5})", name))]
    if len(counted) < max(FEWEST_FILES, HALF * len(names)):
        return ""
    opening = re.sub(r"\d", "N", re.sub(r"^20\d\d(-?)[01]\d-?[0-3]\d", r"YYYY\1MM\1DD", counted[-1][1]))
    return f", named {code(f'{opening}<topic>{counted[-1][2]}')}"
