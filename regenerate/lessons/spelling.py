"""Merges the many ways in which runs spell one command, and puts placeholders for what belonged to their tasks."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Occurrence, Use, code, independent
from agentlint.runs.commands.programs import PACKAGE_MANAGERS, Words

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

    def as_markdown(self) -> str:
        return code(self.line) + (f" in {code(self.folder + '/')}" if self.folder else "")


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


def label_root(uses: list[Use], checkout: Checkout) -> tuple[str, list[Use]]:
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
    return max(shown.items(), key=lambda item: len(item[1]), default=("", []))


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
