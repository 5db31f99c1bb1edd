"""Merges the many ways in which runs spell one command, and puts placeholders for what belonged to their tasks."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.evidence.values import SUBCOMMAND
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Occurrence, Use, code, independent, weight_of
from agentlint.runs.commands.effects import TAKES_PATHS
from agentlint.runs.commands.programs import (
    INTERPRETERS,
    PACKAGE_MANAGERS,
    WITH_SUBCOMMANDS,
    Words,
    is_a_utility,
    is_the_projects_own,
    purpose_in,
)

Family = tuple[str, Words]
Key = TypeVar("Key", bound=Hashable)
# Options that change only what is printed. Any other is kept if the runs keep giving it.
COSMETIC = re.compile(
    r"-[qvxs]{1,4}$|--?(?:quiet|verbos\w+|silent|tb|no-header|nologo|(?:no-)?colou?r|reporter|logger|maxfail|failfast|"
    r"bail|durations|nocapture)(?:[=:]|$)"
)
HALF = 0.5
MAX_HEADS = 5
ONLY_CHECKS = frozenset({"--check", "--diff", "-l", "--verify-no-changes"})
NAMES_A_PACKAGE = frozenset("--filter -F -w --workspace workspace --cwd --prefix -C --dir".split())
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


def subcommand_of(attempt: TracedCommand) -> Words:
    """The plain word after a command's name, where the name does not yet say what it does: `diff` in `gh pr diff`."""
    invocation = attempt.invocation
    is_complete = (
        invocation.purpose or invocation.program == "git" or (invocation.task and is_the_projects_own(invocation))
    )
    first = invocation.arguments[:1]
    if is_complete or not (first and SUBCOMMAND.fullmatch(first[0])):
        return ()
    # In `nix flake check` and `nix run .#build`, it is the second word that names the job.
    second = invocation.arguments[1:2] if _has_unlisted_tasks(attempt) and not purpose_in(first[0]) else ()
    return first + tuple(word for word in second if re.fullmatch(r"(?:\.#)?[a-z]+", word) and purpose_in(word))


def _has_unlisted_tasks(attempt: TracedCommand) -> bool:
    """Whether it is a development tool, of whose subcommands we know nothing."""
    invocation = attempt.invocation
    is_a_tool = not (invocation.program in TAKES_PATHS | INTERPRETERS or is_a_utility(invocation))
    return is_a_tool and invocation.program not in WITH_SUBCOMMANDS and not invocation.task


def stem_of(attempt: TracedCommand) -> Words:
    """A command without its options and operands."""
    return attempt.head + subcommand_of(attempt)


def purpose_of(attempt: TracedCommand) -> str:
    """What a command is for. Any program's subcommand may say so, as in `dune build`."""
    invocation = attempt.invocation
    if invocation.purpose or not _has_unlisted_tasks(attempt):
        return invocation.purpose
    return purpose_in(" ".join(subcommand_of(attempt)))


def family_of(attempt: TracedCommand) -> Family:
    """The key under which a command's spellings are grouped.

    It is the same for `./tests/run.py` and `cd tests && python3 run.py`, and for `npm test` and `npm run test`.
    """
    invocation = attempt.invocation
    if invocation.script:
        return "", (join(attempt.folder, invocation.script), *invocation.name[1:])
    name = (word for word in invocation.name[1:] if word != "run" or word == invocation.task)
    return attempt.folder, (invocation.program, *name, *subcommand_of(attempt))


def job_of(attempt: TracedCommand, checkout: Checkout) -> Family:
    """The key under which all the ways of doing one job are grouped.

    A package's task is one job under any package manager, run there or from the root. So is a renamed script's.
    """
    invocation = attempt.invocation
    if invocation.script and invocation.task and invocation.program not in WITH_SUBCOMMANDS:
        folder = join(attempt.folder, invocation.script).rpartition("/")[0]
        return folder, (posixpath.splitext(invocation.script)[1], invocation.task)
    if invocation.program not in PACKAGE_MANAGERS or not is_the_projects_own(invocation):
        return family_of(attempt)
    chosen = (name for option, name in pairwise(split_options(invocation.name)) if option in NAMES_A_PACKAGE)
    package = checkout.package_named(name, attempt.folder) if (name := next(chosen, "")) else attempt.folder
    return family_of(attempt) if package is None else (package, ("", invocation.task))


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
    """The uses grouped by `key`, the weightiest group first."""
    groups: dict[Key, list[Use]] = defaultdict(list)
    for use in uses:
        groups[key(use[1])].append(use)
    return sorted(
        groups.items(), key=lambda group: (-weight_of(occurrences_of(group[1])), len(str(group[0])), str(group[0]))
    )


def usual_head(uses: list[Use], corpus: Corpus) -> tuple[Family, list[Use]]:
    """The folder and the head that most runs used, of those that the checkout still has."""

    def head_of(attempt: TracedCommand) -> Family:
        variables = corpus.values.masked(attempt.variables, attempt.folder)
        return attempt.folder, variables + attempt.head[len(variables) :]

    heads = by_popularity(uses, head_of)
    return next((one for one in heads[:MAX_HEADS] if not corpus.checkout.objection(one[0][1], one[0][0])), heads[0])


def spell(uses: list[Use], corpus: Corpus) -> Spelling:
    """The usual way to write a family's command."""
    (folder, head), usual = usual_head(uses, corpus)
    name = usual[0][1].invocation.name
    uses = [
        use for use in uses if use[1].folder == folder and (use[1].invocation.script or use[1].invocation.name == name)
    ]
    common = _common(usual, lambda trace: trace.origin, corpus) & _common(usual, lambda trace: trace.task, corpus)
    shapes = by_popularity(uses, lambda attempt: _shape(attempt, common, corpus.checkout))
    frequent = [shape for shape, seen in shapes if corpus.is_enough(occurrences_of(seen))] or [shapes[0][0]]
    if purpose_of(usual[0][1]) == "format":
        frequent = [shape for shape in frequent if ONLY_CHECKS.isdisjoint(shape)] or frequent
    runs = {shape: len(occurrences_of(seen)) for shape, seen in shapes}

    def fullest(choices: list[Words]) -> Words:
        """Of the spellings that are about as usual as any, the one that tells most."""
        return max((shape for shape in choices if runs[shape] >= HALF * runs[choices[0]]), key=_options_in, default=())

    partial = [shape for shape in frequent if any("<" in word for word in shape)]
    whole = [shape for shape in frequent if shape not in partial]
    arguments = fullest(whole or partial)
    narrowed = fullest([shape for shape in partial if whole and {"<path>", "<label>", "<name>"}.intersection(shape)])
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


def _options_in(shape: Words) -> int:
    return sum(word.startswith("-") for word in shape)


def _common(uses: list[Use], unit: Callable[[Trace], Hashable], corpus: Corpus) -> set[str]:
    """The operands that most units gave, and the options, with their values, that half of them gave."""
    given: dict[str, set[Hashable]] = defaultdict(set)
    for trace, attempt in uses:
        arguments = attempt.invocation.arguments
        for word in (*arguments, *split_options(arguments), *map("=".join, pairwise(arguments))):
            given[word].add(unit(trace))
            given[word.partition("=")[0]].add(unit(trace))
    everyone = len({unit(trace) for trace, _ in uses})
    many = min(MOST * everyone, max(HALF * everyone, corpus.min_runs))
    return {word for word, units in given.items() if len(units) >= (many if word.startswith("-") else MOST * everyone)}


def _shape(attempt: TracedCommand, common: set[str], checkout: Checkout) -> Words:
    """An attempt's arguments, less options that few runs gave, with placeholders for values that few gave."""
    is_test = purpose_of(attempt) == "test"
    subcommand = subcommand_of(attempt)
    shape: list[str] = []
    option = ""  # the word before, if this one may be its value
    for word in attempt.invocation.arguments:
        name, equals, _ = word.partition("=")
        is_path = "/" in word or checkout.has(word.partition("::")[0], attempt.folder)
        is_a_suite = join(attempt.folder, word) in checkout.repository.folders and "/" in word
        picks_tests = is_test and not equals and option not in shape and not (is_a_suite or word.endswith(PROJECTS))
        is_usual = word in common or f"{option}={word}" in common
        takes_a_value = word == VALUED_LETTERS.get(attempt.invocation.program)
        if word.startswith("-") and word != "--":
            if name in common and (takes_a_value or not COSMETIC.match(word)):
                shape.append(word if word in common else f"{name}=<value>")
        elif word.isdigit() and not option:
            pass  # a level of verbosity
        elif option and option not in shape and (not is_path or option.startswith(("--ignore", "--deselect", "--out"))):
            pass  # the value of an option that was dropped
        elif word == "--" or _is_whole_suite(word) or (is_usual and not picks_tests) or word in subcommand:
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
