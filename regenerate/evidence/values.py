"""Placeholders for the values in a learned command. A value is kept only if it is known to be harmless.

A password need not look like one, so nothing here tries to spot secrets: a value stays if the checkout already shows it
to everyone, or if it is one of the words that developers' tools have in common.
"""

import re
from functools import cache

from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.regenerate.evidence.safety import LOCAL_ADDRESS, MARKERS, names_harm
from agentlint.runs.commands.programs import (
    LONE_CALL,
    PURPOSE_IN_NAME,
    Words,
    invocation_of,
    is_known,
    is_the_projects_own,
    program_of,
    purpose_in,
    without_variables,
)
from agentlint.runs.privacy.redact import REDACTED

PLACEHOLDER = re.compile(r"<(?:path|label|name|value)>")
ASSIGNMENT = re.compile(r"([A-Z_][A-Z0-9_]*|-{0,2}[A-Za-z][A-Za-z_.:-]*)=(?!=)(.+)", re.ASCII | re.DOTALL)
PLAIN_OPTION = re.compile(
    r"--?|--[a-z][a-z0-9-]*|--[a-z]+(?:[A-Z][a-z]*)+|-[A-Za-z]{1,3}|-[A-Za-z]\d{1,2}|-X(?:mx|ms|ss)\d{1,5}[kmgKMG]",
    re.ASCII,
)
WORDS_AND_VALUE = re.compile(r"(-[a-z]{3,12}-[a-z]{3,12}):(.+)")  # as in `-only-testing:AppTests`
POWERSHELL_PARAMETER = re.compile(r"-[A-Za-z]+")
SUBCOMMAND = re.compile(r"[a-z][a-z_:-]{1,30}")
PROGRAM = re.compile(r"[A-Z]?[a-z][a-z0-9_.+-]{0,30}", re.ASCII)


class HarmlessValues:
    """The values that may stand in a learned command of this checkout. `masked` puts placeholders for the rest."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.masked = cache(self._masked)

    def is_public(self, line: Words, folder: str) -> bool:
        """Whether a command can be committed as it is."""
        programs = (line[at] for at in self._program_positions(line))
        is_named_plainly = all(PROGRAM.fullmatch(word) or self._is_path(word, folder) for word in programs)
        return is_named_plainly and self.masked(line, folder) == line

    def is_a_public_task(self, task: str, folder: str) -> bool:
        """Whether a task's name may be shown.

        For a task that was not found, so that no definition of it vouches for its name.
        """
        return self._is_name(task, folder) or self._are_names(re.findall(r"[^\W_]+", task), folder)

    def _masked(self, line: Words, folder: str) -> Words:
        """`line` with placeholders. The names of its programs stay, since it is nothing without them."""
        programs = self._program_positions(line)
        invocation = invocation_of(without_variables(line)) if programs else None
        is_a_tool = invocation is not None and is_known(invocation.program) and not is_the_projects_own(invocation)
        is_powershell = invocation is not None and invocation.script.endswith(".ps1")

        def is_fixed(at: int, word: str, option: str) -> bool:
            """Whether the program lays the word down, so that its user had no say in it."""
            return (
                at in programs
                or any(_is_subcommand(word, line[start:at]) for start in programs)
                or (
                    at - 1 in programs
                    and SUBCOMMAND.fullmatch(word) is not None
                    and self._is_its_word(word, line[at - 1], folder)
                )
                or (is_a_tool and at - 2 in programs and _is_second_subcommand(word, line[at - 2 : at]))
                or (is_a_tool and _is_a_choice(f"{option}={word}" if option else word))
                or (is_powershell and POWERSHELL_PARAMETER.fullmatch(word) is not None)
            )

        words = []
        for at, word in enumerate(line):
            previous = line[at - 1] if at else ""
            option = previous if previous.startswith("-") and "=" not in previous and word[:1] != "-" else ""
            words.append(word if is_fixed(at, word, option) else self._masked_word(word, option, folder))
        return tuple(words)

    def _is_its_word(self, word: str, program: str, folder: str) -> bool:
        """Whether a word is a subcommand of a program that we do not know: the project or the program's name has it."""
        path = join(folder, program)
        is_defined = path in self.checkout.repository.files and word in self.checkout.words_in(path)
        is_named = is_defined or word in program.split("-") or self.is_a_public_task(word, folder)
        return is_named or self.checkout.shows(word)

    def _masked_word(self, word: str, option: str, folder: str) -> str:
        """`option` is the word before, if this one may be its value."""
        if names_harm(word.replace(REDACTED, "")):
            return word  # so that the whole lesson is dropped: a placeholder would hide what the command does
        if named := ASSIGNMENT.fullmatch(word):
            name, value = named.groups()
            names = re.findall(r"\w+", re.sub(r"(?:localhost|127\.0\.0\.1)(?::\d+)?", "localhost", value))
            is_local = LOCAL_ADDRESS.fullmatch(word) and self._are_names(names, folder)
            is_kept = is_local or self._is_harmless(value, name, folder)
            return word if is_kept else f"{name}={_placeholder(value, 'value')}"
        if named := WORDS_AND_VALUE.fullmatch(word):
            return word if self._is_harmless(named[2], named[1], folder) else f"{named[1]}:<value>"
        if word.startswith("-"):
            is_an_option = PLAIN_OPTION.fullmatch(word) or self._is_name(word.lstrip("-"), folder)
            # In `-Pci` and `-pSecret`, the value follows the letter.
            return word if is_an_option or self._is_harmless(word[2:], word[:2], folder) else f"{word[:2]}<value>"
        return word if self._is_harmless(word, option, folder) else _placeholder(word, "value" if option else "name")

    def _is_harmless(self, value: str, given_to: str, folder: str) -> bool:
        if PLACEHOLDER.fullmatch(value) or is_a_quantity(value, given_to) or self._is_path(value, folder):
            return True
        if REDACTED in value or value.isdigit():
            return False
        if (call := LONE_CALL.fullmatch(value)) and value == f"{call[1]}{call[2]}()":
            return bool(purpose_in(call[2])) and self.checkout.shows(call[1].rstrip(":"))
        if MARKERS.fullmatch(value.strip('"')):
            return self._are_names(value.strip('"').split(), folder)
        if value.startswith("-"):  # as in NODE_OPTIONS
            return self._masked_word(value, "", folder) == value
        if setting := ASSIGNMENT.fullmatch(value):  # as in `--filter=Category=Unit`
            return self._is_name(setting[1], folder) and self._is_harmless(setting[2], setting[1], folder)
        if value.startswith(("+", ".#")):  # rustup's toolchain, or a flake's output
            return self._is_harmless(value.lstrip("+.#"), "", folder)
        # A list, Python's `.[extra]` or Gradle's `:app:test`.
        names = re.split(r"[,:]" if value.startswith(":") else ",", re.sub(r"^\.\[(.*)\]$", r"\1", value))
        return self._are_names([name for name in names if name], folder)

    def _are_names(self, names: list[str], folder: str) -> bool:
        return bool(names) and all(self._is_name(name, folder) for name in names)

    def _is_name(self, name: str, folder: str) -> bool:
        return is_common(name) or self.checkout.mentions(name, folder)

    def _is_path(self, value: str, folder: str) -> bool:
        """A path or a dotted module that the checkout has, or that is made only of its names and the usual ones."""
        # In `x/../tests`, the checkout vouches only for `tests`.
        if not re.fullmatch(r"[\w.@+()\[\]-][\w./@+()\[\]-]*", value) or re.search(r"[^./]/+(?:\./+)*\.\.", value):
            return False
        if self.checkout.has(value, folder) or self.checkout.has(value):
            return True
        stem, _, ending = value.rpartition(".")
        if self.checkout.has(stem or value) and ending.isalpha() and self.checkout.repository.is_ignored(f"{value}/"):
            return True  # a tool makes it, as XcodeGen does `App.xcodeproj`
        parts = [part for part in re.split(r"[/.]", value) if part]
        is_made_of_names = all(
            not part.isdigit() and (is_common(program_of(part)) or part in self.checkout.path_parts) for part in parts
        )
        return is_made_of_names and ("/" in value or "." in value)

    def _program_positions(self, line: Words) -> set[int]:
        start = next((at for at, word in enumerate(line) if not re.match(r"\w+=", word)), None)
        if start is None:
            return set()
        launcher = invocation_of(line[start:]).launcher
        # After an option that we do not know, the word that looks like the program may be that option's value.
        is_sure = not launcher or not launcher[-1].startswith("-") or launcher[-1] in ("-m", "--")
        return {start, start + len(launcher)} if is_sure else {start}


def opens_with(line: Words, start: Words) -> bool:
    """Whether a command that was run opens with the words of a learned one, whose placeholders fit anything."""
    return len(line) >= len(start) and all(
        word == wanted or ("<" in wanted and word.startswith(wanted.partition("<")[0]))
        for word, wanted in zip(line, start, strict=False)
    )


def _is_subcommand(word: str, before: Words) -> bool:
    """The word right after a program that has tasks or subcommands, or after its `run`."""
    return bool(before) and before[1:] in ((), ("run",)) and invocation_of((*before, word)).task == word


def _is_second_subcommand(word: str, before: Words) -> bool:
    """As `diff` is in `gh pr diff`. What follows git's subcommand, or a job such as `test`, is the user's choice."""
    invocation = invocation_of(before)
    is_a_group = invocation.task and not invocation.purpose and invocation.program != "git"
    return bool(is_a_group) and re.fullmatch(r"[a-z]{2,8}", word) is not None


def _is_a_choice(setting: str) -> bool:
    option, _, value = setting.partition("=")
    return bool(TAKES_A_CHOICE.fullmatch(option) and re.fullmatch(r"[a-z]+(?:-[a-z]+)?", value))


def _placeholder(value: str, otherwise: str) -> str:
    return "<path>" if "/" in value and "://" not in value else f"<{otherwise}>"


# The words that developers' tools have in common, which tell nothing of any one project or person.
COMMON_WORDS = frozenset(
    " ".join(PURPOSE_IN_NAME.values()).split()
    # Switches, levels and settings.
    + "true false yes no on off auto always never all none any default full only strict max min not and or debug info "
    "warn warning warnings error errors trace dev development testing local localhost unit integration slow fast "
    "short long release stable beta nightly latest head main master origin text json xml html junit lcov term "
    "missing dot line list plain summary github importlib prepend forks threads node jsdom utc utf-8 c enabled "
    "disabled verbose minimal normal detailed headless headed offline online readonly skip its docs functional "
    "acceptance regression pedantic workers parallel serial experimental deprecation type types trx "
    # Subcommands, and what is run or installed by name.
    "run script exec x dlx task compose up add init update upgrade mod tidy download use activate restore pull "
    "submodule lfs workspace discover revision ef db database clean package chromium chrome firefox webkit cov "
    "xdist randomly cacheprovider asyncio ninja "
    # Platforms, displays and databases.
    "linux darwin macos windows win osx android ios iphonesimulator macosx apple pc unknown gnu musl msvc amd64 "
    "x86_64 i686 wasm wasi gcc clang offscreen xcb agg dummy cpu cuda en_us sqlite sqlite3 postgres postgresql mysql "
    "redis mongodb amqp http memory "
    # Folders and endings that tools make, which a checkout need not have.
    "venv env bin scripts node_modules vendor dist out target tmp cache coverage src lib exe bat cmd ps1 sh py js ts "
    # Options with one dash, as Go, Java and Xcode spell them.
    "race count tags timeout cover coverprofile covermode coverpkg shuffle bench benchmem failfast ldflags trimpath "
    "jar classpath scheme destination configuration project sdk quiet version".split()
)
VERSIONED_PLATFORM = re.compile(
    r"(?:py|pypy|python|django|net|netstandard|jdk|java|node|ruby|go|arm|aarch|wasm|wasip|x|c\+\+)\d{1,3}(?:\.\d\d?){0,2}",
    re.ASCII,
)
# Too short to be a PIN, or plainly a size, a time or a version.
# Three pairs of digits are more often a date than a version.
SMALL_NUMBER = re.compile(r"(?!\d\d\.\d\d\.\d\d)\d\d?(?:\.\d\d?){0,2}|\d{1,5}(?:ms|[smhkg%]|[KMG]i?B?)", re.ASCII)
NUMBER = re.compile(r"\d{1,6}", re.ASCII)
MEASURES = re.compile(
    r"(?i)time(?:out)?$|timeout|(?:\b|_)max|size|length|width|limit|count|depth|memory|stack|threads|workers|jobs|"
    r"retries|examples|iterations|under$|(?:\b|_)port$|columns|^-[jl]$"
)
# A tool refuses any value of these that is not on its own list.
TAKES_A_CHOICE = re.compile(
    r"--?(?:(?:output-|out-|message-|error-)?format|formatter|verbosity|log-?level|log-cli-level|dist|pool|console|"
    r"(?:warning|import|asyncio)-mode|cov-report|coverageProvider|coverageReporters|covermode|buildmode|browser)"
)


def is_common(value: str) -> bool:
    """Whether a value is made of `COMMON_WORDS`, as `x86_64-unknown-linux-gnu` and `no:cacheprovider` are."""
    parts = re.split(r"[-:/]+|(?<=[a-z])(?=[A-Z])|\.(?=UTF)", value.replace("UTF-8", "UTF"))
    return _is_a_word(value) or all(part == "UTF" or _is_a_word(part) for part in parts)


def is_a_quantity(value: str, name: str) -> bool:
    """Whether a value is a harmless number.

    A longer number may be a PIN or an account's, unless its option or variable is one that measures.
    """
    return bool(SMALL_NUMBER.fullmatch(value) or (NUMBER.fullmatch(value) and MEASURES.search(name)))


def _is_a_word(word: str) -> bool:
    return word.lower() in COMMON_WORDS or is_known(word) or VERSIONED_PLATFORM.fullmatch(word) is not None
