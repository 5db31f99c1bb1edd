"""What all miners share: a lesson, its claim, the corpus of runs, and the usual spelling of a command in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from typing import Any, NamedTuple, TypeVar

from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.evidence.values import HarmlessValues, opens_with
from agentlint.runs.commands.programs import PACKAGE_MANAGERS, Words

MIN_RUNS = 3
MOST = 0.8  # the share that counts as "most runs"
INDEXED_WORDS = 3
Index = TypeVar("Index")


class LessonClaim(NamedTuple):
    """What a line asserts, in a form that runs and the checkout can be held against."""

    kind: str
    folder: str
    subject: Words
    remedy: Words = ()
    elsewhere: str | None = None  # the remedy's folder, if it is not `folder`

    @property
    def topic(self) -> tuple[str, str, Words]:
        """Two claims on one topic are rivals: a file holds only one of them."""
        return self.kind, self.folder, self.subject

    @property
    def remedy_folder(self) -> str:
        return self.folder if self.elsewhere is None else self.elsewhere


class Occurrence(NamedTuple):
    """A step of a run that speaks for or against a lesson, and what the mistake there cost."""

    trace: Trace
    step: int
    steps_lost: int = 0
    tokens_lost: int = 0


@dataclass(frozen=True)
class Lesson:
    """One line of guidance, with the claim that it makes and the runs that show it."""

    claim: LessonClaim
    text: str
    evidence: tuple[Occurrence, ...]  # one for each independent run
    score: int  # about how many tokens of conversation the line would have saved
    skill: tuple[str, str] | None = None  # name and description, for a lesson that makes a skill of its own

    @property
    def last_seen(self) -> str:
        return max(occurrence.trace.started for occurrence in self.evidence)


class Corpus:
    """The runs to learn from. A failed run can speak against a lesson, but never for one."""

    def __init__(self, traces: list[Trace], checkout: Checkout, min_runs: int = MIN_RUNS) -> None:
        self.traces, self.checkout, self.min_runs = traces, checkout, min_runs
        self.values = HarmlessValues(checkout)
        self.unfailed = [trace for trace in traces if trace.status != "failure"]
        self._indexes: dict[object, Any] = {}
        self._by_opening: dict[Words, list[tuple[Trace, TracedCommand]]] = defaultdict(list)
        for trace in traces:
            for attempt in trace.attempts:
                line, use = _index_words(attempt.line), (trace, attempt)
                for length in range(1, len(line) + 1):
                    self._by_opening[line[:length]].append(use)

    def once(self, build: Callable[["Corpus"], Index]) -> Index:
        """What `build` makes of these runs, for the many lessons that would otherwise each go through them all."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        index: Index = self._indexes[build]
        return index

    def attempts_at(self, start: Words) -> list[tuple[Trace, TracedCommand]]:
        """Every attempt whose command line opens with `start`, in the order in which they were made."""
        candidates = self._by_opening.get(_index_words(start), [])
        return [(trace, attempt) for trace, attempt in candidates if opens_with(attempt.line, start)]

    def is_enough(self, occurrences: Iterable[Occurrence]) -> bool:
        """Whether they come from enough independent runs."""
        return len(independent(occurrences)) >= self.min_runs

    def spans_tasks(self, occurrences: Iterable[Occurrence]) -> bool:
        """Whether they come from enough different tasks, for what could be true of one alone."""
        return len({occurrence.trace.task for occurrence in independent(occurrences)}) >= self.min_runs


def _index_words(line: Words) -> Words:
    """A command's opening, less all that a placeholder could stand for."""
    return tuple(takewhile(lambda word: "<" not in word, (word.partition("=")[0] for word in line[:INDEXED_WORDS])))


def independent(occurrences: Iterable[Occurrence]) -> tuple[Occurrence, ...]:
    """The first occurrence in each run, counting a run's forks and retries with it."""
    first: dict[str, Occurrence] = {}
    for occurrence in occurrences:
        first.setdefault(occurrence.trace.origin, occurrence)
    return tuple(first.values())


def code(words: Words | str) -> str:
    """A command or a path as a Markdown code span."""
    if isinstance(words, str):
        return f"`{words}`"
    # zsh takes `.[test]` for a pattern.
    return code(" ".join(f'"{word}"' if "[" in word else word for word in words))


Use = tuple[Trace, TracedCommand]
Family = tuple[str, Words]
Key = TypeVar("Key", bound=Hashable)

# Options that change what is printed or which tests are picked, not whether the command works.
COSMETIC = re.compile(
    r"-[qvxs]{1,4}$|-[kt]$|--(?:quiet|verbos\w+|silent|tb|no-header|(?:no-)?colou?r|reporter|maxfail|failfast|bail|lf|"
    r"durations|deselect|ignore|grep|testNamePattern|testPathPatterns?|nocapture)(?:=|$)|-run$"
)
PROJECTS = (".sln", ".slnx", ".csproj", ".fsproj")
TAKES_NO_VALUE = re.compile(r"--|-[qvxs]{1,4}|--(?:quiet|verbose|failfast|keepdb|no-?\w+)")

# Where a letter that is cosmetic elsewhere takes a value.
VALUED_LETTERS = {"gradle": "-x", "gradlew": "-x", "mvn": "-s", "mvnw": "-s"}


class Spelling(NamedTuple):
    """The usual way in which runs write a command, with placeholders."""

    folder: str
    head: Words
    arguments: Words
    narrowed: Words = ()  # the arguments that runs often gave instead, to run only a part

    @property
    def line(self) -> Words:
        return self.head + self.arguments


def family_of(attempt: TracedCommand) -> Family:
    """The key under which a command's spellings are grouped.

    It is the same for `./tests/run.py` and `cd tests && python3 run.py`, and for `npm test` and `npm run test`.
    """
    invocation = attempt.invocation
    if invocation.script:
        return "", (join(attempt.folder, invocation.script), *invocation.name[1:])
    return attempt.folder, (invocation.program, *(word for word in invocation.name[1:] if word != "run"))


def canonical(words: Words) -> Words:
    """A command without placeholders, or the differences between spellings that mean the same."""
    is_optional = words[1:2] == ("run",) and words[0] in PACKAGE_MANAGERS and words[:3] != ("bun", "run", "test")
    words = words[:1] + words[2:] if is_optional else words
    return tuple(word.strip('"').removeprefix("./") for word in words if "<" not in word and word != ".")


def split_options(words: Words) -> Words:
    """`--name=value` as `--name value`."""
    return tuple(part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word]))


def occurrences_of(uses: Iterable[Use]) -> tuple[Occurrence, ...]:
    return independent(Occurrence(trace, attempt.step) for trace, attempt in uses)


def by_popularity(uses: Iterable[Use], key: Callable[[TracedCommand], Key]) -> list[tuple[Key, list[Use]]]:
    """The uses grouped by `key`, with the group that most runs are in first."""
    groups: dict[Key, list[Use]] = defaultdict(list)
    for use in uses:
        groups[key(use[1])].append(use)
    return sorted(groups.items(), key=lambda group: (-len(occurrences_of(group[1])), len(str(group[0])), str(group[0])))


def spell(uses: list[Use], corpus: Corpus) -> Spelling:
    """The usual way to write a family's command."""
    (folder, head), usual = by_popularity(uses, lambda attempt: (attempt.folder, attempt.head))[0]
    name = usual[0][1].invocation.name
    uses = [
        use for use in uses if use[1].folder == folder and (use[1].invocation.script or use[1].invocation.name == name)
    ]
    common = _common(usual, lambda trace: trace.origin) & _common(usual, lambda trace: trace.task)
    shapes = by_popularity(uses, lambda attempt: _shape(attempt, common, corpus.checkout))
    frequent = [shape for shape, seen in shapes if corpus.is_enough(occurrences_of(seen))] or [shapes[0][0]]
    arguments = next((shape for shape in frequent if not any("<" in word for word in shape)), frequent[0])
    partial = (shape for shape in frequent if shape != arguments and {"<path>", "<label>"}.intersection(shape))
    narrowed = () if any("<" in word for word in arguments) else next(partial, ())
    line, part = (corpus.values.masked(head + words, folder) for words in (arguments, narrowed))
    return Spelling(folder, line[: len(head)], line[len(head) :], part[len(head) :])


def label_root(uses: list[Use], checkout: Checkout) -> tuple[str, list[Use]] | None:
    """The folder under which a test runner's arguments are dotted paths, and the uses that show it."""
    shown: dict[str, list[Use]] = defaultdict(list)
    for trace, attempt in uses:
        script_folder = join(attempt.folder, attempt.invocation.script).rpartition("/")[0]
        for label in filter(re.compile(r"\A\w++(?:\.\w++)+").fullmatch, attempt.invocation.arguments):
            module = "/".join(label.split(".")[:2])
            for root in dict.fromkeys((attempt.folder, script_folder, join(attempt.folder, "tests"))):
                if checkout.has(f"{module}.py", root) or checkout.has(module, root):
                    shown[root].append((trace, attempt))
                    break
    commonest = Counter({root: len(seen) for root, seen in shown.items()}).most_common(1)
    return (commonest[0][0], shown[commonest[0][0]]) if commonest else None


def _common(uses: list[Use], unit: Callable[[Trace], Hashable]) -> set[str]:
    """The arguments, and names of options, that most units gave."""
    given: dict[str, set[Hashable]] = defaultdict(set)
    for trace, attempt in uses:
        arguments = attempt.invocation.arguments
        for word in (*arguments, *split_options(arguments), *map("=".join, pairwise(arguments))):
            given[word].add(unit(trace))
            given[word.partition("=")[0]].add(unit(trace))
    needed = MOST * len({unit(trace) for trace, _ in uses})
    return {word for word, units in given.items() if len(units) >= needed}


def _shape(attempt: TracedCommand, common: set[str], checkout: Checkout) -> Words:
    """An attempt's arguments, less options that few runs gave, with placeholders for values that few gave."""
    is_test = attempt.invocation.purpose == "test"
    shape: list[str] = []
    option = ""  # the word before, if this one may be its value
    for word in attempt.invocation.arguments:
        name, equals, _ = word.partition("=")
        is_path = "/" in word or checkout.has(word.partition("::")[0], attempt.folder)
        is_a_suite = join(attempt.folder, word) in checkout.repository.folders and "/" in word
        picks_tests = is_test and not equals and option not in shape and not (is_a_suite or word.endswith(PROJECTS))
        takes_a_value = word == VALUED_LETTERS.get(attempt.invocation.program)
        if word.startswith("-") and word != "--":
            if name in common and (takes_a_value or not COSMETIC.match(word)):
                shape.append(word if word in common else f"{name}=<value>")
        elif word.isdigit() and not option:
            pass  # a level of verbosity
        elif option and option not in shape and (not is_path or option.startswith(("--ignore", "--deselect"))):
            pass  # the value of an option that was dropped
        elif word == "--" or _is_whole_suite(word) or (word in common and not picks_tests):
            shape.append(word)
        elif equals and re.fullmatch(r"[\w-]+", name):
            shape += [f"{name}=<value>"] if name in common else []
        else:
            shape.append("<path>" if is_path else "<label>" if picks_tests else "<name>")
        may_take_a_value = word.startswith("-") and not equals and not TAKES_NO_VALUE.fullmatch(word)
        option = word if takes_a_value or may_take_a_value else ""
    collapsed = tuple(word for word, _ in groupby(shape))
    return collapsed[:-1] if collapsed[-1:] == ("--",) else collapsed


def _is_whole_suite(word: str) -> bool:
    return re.fullmatch(r"\.|\./\.\.\.|(?:\./)?(?:tests?|spec|src)/?|run|discover", word) is not None
