"""The words and numbers that developers' tools have in common, which tell nothing of any one project or person."""

import re

from agentlint.runs.commands.programs import PURPOSE_IN_NAME, is_known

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
    """One of the words, or several of them joined, as in `x86_64-unknown-linux-gnu` or `no:cacheprovider`."""
    parts = re.split(r"[-:/]+|(?<=[a-z])(?=[A-Z])|\.(?=UTF)", value.replace("UTF-8", "UTF"))
    return _is_a_word(value) or all(part == "UTF" or _is_a_word(part) for part in parts)


def is_a_quantity(value: str, name: str) -> bool:
    """A longer number may be a PIN or an account's, unless its option or variable is one that measures."""
    return bool(SMALL_NUMBER.fullmatch(value) or (NUMBER.fullmatch(value) and MEASURES.search(name)))


def _is_a_word(word: str) -> bool:
    return word.lower() in COMMON_WORDS or is_known(word) or VERSIONED_PLATFORM.fullmatch(word) is not None
