"""Places: the definitions that runs hunt for, the paths that they guess wrongly, and what they read."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from agentlint.lint.discovery import kind_of
from agentlint.lint.repo.repository import upwards
from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.grammar import force_of
from agentlint.regenerate.evidence.lookups import DEFINES, Lookups
from agentlint.regenerate.evidence.safety import is_harmless, is_plain_path
from agentlint.regenerate.evidence.trace import Trace
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, code, independent, listing
from agentlint.regenerate.lessons.spelling import HALF
from agentlint.regenerate.lessons.traps import DISSENT, TOKENS_PER_STEP

TOKENS_TO_SEARCH = 200
# One search is cheap, so a line on every request pays only if many runs make it.
SEARCHING_SHARE = 0.08
READING_SHARE = 0.15
MAX_NAMED = 3
MAX_SIGNPOSTS = 2
MAX_CANDIDATES = 200  # files in which a definition is looked for
IS_A_TEST = re.compile(r"(?:^|[/.])(?:[Tt]ests?|spec|__tests__|e2e)/|(?:^|/)test_|[._](?:test|spec)\.")
PLURAL = re.compile(r"[A-Za-z][a-z]{2,20}[^sui\W\d]s")
SAYS_NOTHING = frozenset("docs tests specs utils helpers packages apps crates libs sources modules projects".split())
DOCUMENTS = (".md", ".mdx", ".rst", ".adoc")
SETTINGS = (".json", ".toml", ".yml", ".yaml", ".lock", "ignore")
KNOWN_TO_ALL = re.compile(r"(?i)(?:readme|changelog|changes|release|license)")
Seen = dict[str, tuple[Occurrence, ...]]


def by_name(corpus: Corpus, names: Callable[[Lookups], dict[str, int]]) -> Seen:
    """The runs that looked each thing up, with the thing that most of them did first."""
    seen: dict[str, list[Occurrence]] = defaultdict(list)
    for trace in corpus.unfailed:
        for name, step in names(trace.lookups).items():
            seen[name].append(Occurrence(trace, step))
    runs = ((name, independent(found)) for name, found in seen.items() if len(found) >= min(2, corpus.min_runs))
    return dict(sorted(runs, key=lambda item: (-len(item[1]), item[0])))


def sought_names(corpus: Corpus) -> Seen:
    return by_name(corpus, lambda lookups: lookups.sought)


def listed_folders(corpus: Corpus) -> Seen:
    return by_name(corpus, lambda lookups: lookups.listed)


def files_read(corpus: Corpus) -> Seen:
    return by_name(corpus, lambda lookups: lookups.read)


def wrong_guesses(corpus: Corpus) -> Seen:
    """The paths that runs expected, each cut to its first part that the checkout lacks."""

    def outermost(lookups: Lookups) -> dict[str, int]:
        return {_first_lacking(path, corpus.checkout): step for path, step in lookups.missing.items()}

    def opened(trace: Trace) -> set[str]:
        return {above for path in trace.lookups.strays.keys() - trace.lookups.missing.keys() for above in upwards(path)}

    # What runs had was on another branch, or is made by the work. Among many commands, a failed one can pass unseen.
    had = Counter(path for trace in corpus.traces for path in opened(trace))
    return {path: seen for path, seen in by_name(corpus, outermost).items() if path and had[path] < DISSENT * len(seen)}


def searched_for(corpus: Corpus) -> list[Lesson]:
    """A line for each of the files that define the names which runs search for most."""
    by_file: dict[str, list[str]] = defaultdict(list)
    sought = corpus.once(sought_names)
    for name, evidence in sought.items():
        if is_common(evidence, SEARCHING_SHARE, corpus) and (path := _definition(name, evidence, corpus.checkout)):
            by_file[path].append(name)
    lessons = []
    for path, names in list(by_file.items())[:MAX_SIGNPOSTS]:
        names = names[:MAX_NAMED]
        evidence = independent(one for name in names for one in sought[name])
        text = f"- {listing(map(code, names))} {'is' if len(names) == 1 else 'are'} defined in {code(path)}."
        claim, is_offer = LessonClaim("place", "", (names[0],), (path,)), len(evidence) < 3 * corpus.min_runs
        lessons.append(Lesson(claim, text, evidence, TOKENS_TO_SEARCH * len(evidence), is_offer=is_offer))
    return lessons


def defines(checkout: Checkout, path: str, name: str) -> bool:
    word = re.escape(name)
    definition = rf"\b{DEFINES} +(?:\([^()\n]{{1,80}}\) )?{word}\b(?! *= *\w+\.\w+$)|^{word}\s*[:=]"
    imported = rf"\btype +{word} *(?:[,}}]|as\b|$)"  # in TypeScript's `import {{ type Name }}`
    return name in (text := checkout.text(path)) and bool(
        re.search(definition, re.sub(imported, "", text, flags=re.M), re.M)
    )


def absent_paths(corpus: Corpus) -> Iterator[Lesson]:
    """A line for each wrong guess that has a right one, and one line for the rest."""
    checkout = corpus.checkout
    nowhere: Seen = {}
    usual = {path: seen for path, seen in corpus.once(wrong_guesses).items() if corpus.spans_tasks(seen)}
    ignored = (
        checkout.repository.ignored_among([f"{path}{end}" for path in usual for end in ("", "/")]) if usual else set()
    )
    for guess, evidence in usual.items():
        path = guess.removeprefix("**/")
        if {guess, f"{guess}/"} & ignored or kind_of(path) or not is_plain_path(path) or is_there(guess, checkout):
            continue
        if len(set(path.split("/"))) <= path.count("/"):
            continue  # `core/core` comes of a shell that was in `core` already
        if right := _meant(path, checkout):
            slash = "/" if right in checkout.repository.folders else ""
            text = f"- There is no {code(_shown(path))}; it is {code(right + slash)}."
            claim = LessonClaim("absent", "", (guess,), (right,))
            yield Lesson(claim, text, evidence, TOKENS_PER_STEP * len(evidence), absent=(path,))
        elif is_common(evidence, SEARCHING_SHARE, corpus) and len(evidence) >= HALF * max(
            map(len, nowhere.values()), default=0
        ):
            nowhere[guess] = evidence
    if guesses := tuple(nowhere)[: MAX_NAMED + 1]:
        paths = tuple(guess.removeprefix("**/") for guess in guesses)
        evidence = independent(one for guess in guesses for one in nowhere[guess])
        names = listing((code(_shown(path)) + (" folder" if _shown(path) != path else "") for path in paths), "or")
        text = f"- There is no {names}; do not look for {'it' if len(paths) == 1 else 'them'}."
        claim = LessonClaim("absent", "", guesses)
        yield Lesson(claim, text, evidence, TOKENS_PER_STEP * len(evidence), absent=paths)


def is_there(guess: str, checkout: Checkout) -> bool:
    return checkout.repository.has_name(guess[3:]) if guess.startswith("**/") else checkout.has(guess)


def read_first(corpus: Corpus) -> Iterator[Lesson]:
    """The documents that many runs read without changing them, each with its title if that says more than its name."""
    found = {}
    for path, readers in corpus.once(files_read).items():
        if path.endswith(DOCUMENTS) and not kind_of(path) and not KNOWN_TO_ALL.match(path.rpartition("/")[2]):
            evidence = tuple(one for one in readers if all(edit.name != path for edit in one.trace.edits))
            if len(evidence) > HALF * len(readers) and is_common(evidence, READING_SHARE, corpus):
                found[path] = evidence
    if paths := tuple(filter(is_plain_path, found))[:MAX_NAMED]:
        evidence = independent(one for path in paths for one in found[path])
        text = f"- Tasks often draw on {listing(code(path) + _title_of(path, corpus.checkout) for path in paths)}."
        is_offer = len(evidence) < 3 * corpus.min_runs
        claim = LessonClaim("reading", "", ("background",), paths)
        yield Lesson(claim, text, evidence, TOKENS_TO_SEARCH * len(evidence), is_offer=is_offer)


def _title_of(path: str, checkout: Checkout) -> str:
    title = re.search(r"(?m)^# ([\w ,&/-]{3,50})$", checkout.text(path)[:2_000])
    says_more = title and _letters(title[1]) not in _letters(path) and is_harmless(title[1]) and not force_of(title[1])
    return f" ({title[1].strip()})" if title and says_more else ""


def large_files(corpus: Corpus) -> Iterator[Lesson]:
    """The files that runs keep failing to read in one go."""
    found = by_name(corpus, lambda lookups: lookups.too_large)
    seen = {path: runs for path, runs in found.items() if not path.endswith(DOCUMENTS)}  # a plan is one task's
    paths = tuple(path for path, evidence in seen.items() if corpus.is_enough(evidence) and is_plain_path(path))
    if paths := paths[:MAX_NAMED]:
        evidence = independent(one for path in paths for one in seen[path])
        are, them = ("is", "it") if len(paths) == 1 else ("are", "them")
        text = f"- {listing(map(code, paths))} {are} too large to read whole; search {them}, or read a range of lines."
        yield Lesson(LessonClaim("large", "", ("large",), paths), text, evidence, TOKENS_PER_STEP * len(evidence))


def is_common(evidence: tuple[Occurrence, ...], share: float, corpus: Corpus) -> bool:
    return len(evidence) >= share * corpus.runs and corpus.spans_tasks(evidence)


def _definition(name: str, evidence: tuple[Occurrence, ...], checkout: Checkout) -> str:
    """The file that defines a name, of those that its seekers then read. One named after it needs no signpost."""
    read = Counter(path for one in evidence for path, step in one.trace.lookups.read.items() if step >= one.step)
    files = (path for path, _ in read.most_common(MAX_CANDIDATES) if not path.endswith(DOCUMENTS + SETTINGS))
    paths = [path for path in files if not IS_A_TEST.search(path) and defines(checkout, path, name)]
    is_clear = len(paths) == 1 or (len(paths) > 1 and read[paths[1]] <= HALF * read[paths[0]])
    return paths[0] if is_clear and _letters(name) not in _letters(paths[0].rpartition("/")[2]) else ""


def _first_lacking(path: str, checkout: Checkout) -> str:
    return (
        path if path.startswith("**/") else next((one for one in reversed(upwards(path)) if not checkout.has(one)), "")
    )


def _meant(path: str, checkout: Checkout) -> str:
    """The one path of the checkout that differs from a guess only in its ending, or only in its folder."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    repository, start = checkout.repository, f"{folder}/{stem}".lstrip("/")
    beside = [one for one in repository.listed if one.startswith(start) and one.rpartition(".")[0] == start]
    is_a_file = "." in name
    elsewhere = repository.index.by_name.get(name, []) if is_a_file or folder else []
    return next(
        (found[0] for found in (beside if is_a_file else [], elsewhere) if len(found) == 1 and is_plain_path(found[0])),
        "",
    )


def _shown(path: str) -> str:
    return f"{path}/" if re.fullmatch(r"[a-z][\w-]*", path.rpartition("/")[2]) else path


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
