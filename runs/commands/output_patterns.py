"""What a command's output shows, whatever its exit status was."""

import re
from functools import cache, cached_property, lru_cache

from ahocorasick_rs import BytesAhoCorasick

ANSI = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
EDGE = 3000  # errors come first and summaries last
FAILED = re.compile(
    r"^(?:[ =]{0,80}+|[ \t]{0,8}Test(?:s| Files| Suites):? {1,8}"
    r"|test result: .{0,40}|.{0,40}(?:passed|examples?|tests?), )"
    r"[1-9]\d{0,6} (?:fail(?:ed|ing|ures?)?|errors?)\b"
    r"|^(?:FAILED\b|FAIL\b|--- FAIL|\(fail\)|BUILD FAIL|FAILURES!|# fail [1-9]"
    r"|Found [1-9]\d{0,6} errors?\b(?! \(\d+ fixed, 0 rem))"
    r"|^error: script .{1,80} exited with code|^make.{0,8}: \*\*\*|^npm (?:ERR!|error)|ELIFECYCLE|error TS\d"
    r"|^error: could not compile|^✖ [1-9]\d{0,6} problems? \([1-9]|Some errors were emitted",
    re.M,
)
PASSED = re.compile(
    r"\b[1-9]\d{0,6} pass(?:ed|ing)?\b|^OK\b|^ok\s|^PASS\b|test result: ok(?!\. 0 passed)|BUILD SUCCESS"
    r"|(?<!\b0 passed[;,] )\b0 fail(?:ures|ed)?\b"
    r"|All checks passed|no issues found|\b0 issues\b|built in \d|Finished .{1,40} target"
    r"|Found 0 errors|^Checked \d+ files? in"
    r"|[Bb]uild success|[Cc]ompiled successfully",
    re.M,
)
TESTS_RAN = re.compile(
    r"\b[1-9]\d{0,6} (?:(?:tests?|examples?|specs?) )?(?:pass(?:ed|ing)?|fail(?:ed|ing)?)\b|^Ran [1-9]\d{0,6} tests?"
    r"|\b[1-9]\d{0,6} (?:tests?|examples?|runs), \d|Tests run: [1-9]|^test result: |^ok  \t|^--- FAIL|^# pass \d"
    r"|Failed: +\d+, Passed: |tests passed, \d+ tests failed|^Tests: [1-9]|^FAILED \S+::|tests completed, ",
    re.M,
)
COUNT_PASSED = re.compile(r"\b(\d{1,7}) pass(?:ed|ing)\b")
RAN_NOTHING = re.compile(r"^Ran 0 tests|no tests ran|collected 0 items|No tests? (?:files )?found", re.M)
# Our own words for each way in which a command fails to start. They, and never the output's, go into guidance.
FAULTS = {
    "command not found": r"command not found|: not found$|is not recognized as|Failed to spawn"
    r"|CommandNotFoundException",
    "unknown subcommand": r"(?i:(?:unrecognized|unknown|no such|invalid) (?:sub)?command(?!-line))",
    "no such script": r"Missing script|Script not found|No rule to make target"
    r"|Command \".{1,60}\" not found|Task '.{1,80}' not found in|does not contain recipe",
    "unknown option": r"(?i:(?:illegal|invalid|unrecognized|unknown|unexpected) "
    r"(?:command-line )?(?:option|argument|flag))",
    "missing module": r"ModuleNotFoundError|No module named|Cannot find (?:module|package)|ERR_MODULE_NOT_FOUND"
    r"|cannot load such file",
    "import error": r"^(?:E +)?ImportError",
    "encoding error": r"Unicode(?:En|De)codeError",
    "missing settings": r"ImproperlyConfigured|(?i:environment variable .{0,60}(?:not set|required|missing))",
    "missing variable": r"KeyError: '[A-Z]+_[A-Z_]+'|\b[A-Z]+_[A-Z_]+`? (?:is not set|must be set|is required)",
    "pending migrations": r"PendingMigrationError|Migrations are pending",
    "out of memory": r"heap out of memory|Allowed memory size of|OutOfMemoryError",
    "timed out": r"^Command timed out",
    "unknown host": r"could not translate host name|getaddrinfo ENOTFOUND",
    "connection refused": r"(?i:connection refused)|ECONNREFUSED",
    "permission denied": r"Permission denied|EACCES|Access is denied|running scripts is disabled",
    "file not found": r"No such file or directory|ENOENT|could not find `?Cargo\.toml|no configuration file"
    r"|file or directory not found|Cannot find path '|cannot find the (?:path|file) specified"
    r"|npm (?:ERR!|error) enoent|no makefile found|go\.mod file not found|does not contain main module"
    r"|no POM in this directory|Could not locate Gemfile|not find a pyproject\.toml|ERR_PNPM_NO_\w{0,40}MANIFEST",
    "several projects": r"error MSB1011",
}
WARNING = re.compile(r"^[^\w\n]{0,8}(?:npm )?WARN\b.*", re.M)  # the command went on
FAULT_PATTERNS = {cause: re.compile(pattern, re.M) for cause, pattern in FAULTS.items()}
# The patterns are slow, so they see only the lines that hold one of these, in any case. Every match holds one.
WORDS_OF_FAILED = ("fail", "err", "***", "elifecycle", "problem")
WORDS_OF_PASSED = ("pass", "ok", "fail", "success", "issues", "built in", "finished", "found 0", "checked")
WORDS_OF_TESTS = ("pass", "fail", "tests", "test, ", "test result", "example", "runs, ", "ok  ", "ran ")
WORDS_OF_FAULTS = tuple(
    "not found,notfound,not_found,not recognized,failed to spawn,unrecognized ,unknown ,no such ,invalid ,illegal ,"
    "unexpected ,missing script,no rule to,does not contain,no module named,cannot find,cannot load,importerror,"
    "codeerror,improperly,environment variable ,keyerror,is not set,must be set,is required,pendingmigration,"
    "are pending,out of memory,memory size,outofmemory,timed out,could not ,refused,denied,eacces,is disabled,enoent,"
    "no configuration file,no makefile,no pom,not find a,err_pnpm_no,msb1011".split(",")
)


def edges_of(output: str) -> str:
    """The start and the end of an output, as plain text."""
    text = output if len(output) <= 2 * EDGE else f"{output[:EDGE]}\n{output[-EDGE:]}"
    return ANSI.sub("", text).replace("\r\n", "\n")


class OutputSummary:
    """Whether an output's checks passed or failed, or why its command never started. Each is found on demand."""

    def __init__(self, output: str) -> None:
        self._text = edges_of(output)
        self._lowered = self._text.encode("ascii", "replace").lower()  # `str.lower` can move positions

    @cached_property
    def passed(self) -> bool:
        return bool(PASSED.search(self._lines_with(WORDS_OF_PASSED)))

    @cached_property
    def failed(self) -> bool:
        return bool(FAILED.search(self._lines_with(WORDS_OF_FAILED)))

    @cached_property
    def tests_ran(self) -> bool:
        return bool(TESTS_RAN.search(self._lines_with(WORDS_OF_TESTS)))

    @cached_property
    def ran_nothing(self) -> bool:
        counts = COUNT_PASSED.findall(self._lines_with((" pass",)))
        return set(counts) == {"0"} or bool(RAN_NOTHING.search(self._lines_with(("0 tests", "no test", "0 items"))))

    @property
    def fault(self) -> str:
        """A key of `FAULTS`, or empty."""
        return self._fault[0]

    @property
    def fault_line(self) -> str:
        return self._fault[1]

    @cached_property
    def _fault(self) -> tuple[str, str]:
        text = WARNING.sub("", self._lines_with(WORDS_OF_FAULTS))
        for cause, pattern in FAULT_PATTERNS.items() if text else ():
            if match := pattern.search(text):
                return cause, text[text.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
        return "", ""

    def _lines_with(self, words: tuple[str, ...]) -> str:
        lowered, lines, end = self._lowered, [], 0
        for _, at, _ in _search_for(words).find_matches_as_indexes(lowered):
            if at >= end:
                end = lowered.find(b"\n", at) + 1 or len(lowered)
                lines.append(self._text[lowered.rfind(b"\n", 0, at) + 1 : end])
        return "".join(lines)


@cache
def _search_for(words: tuple[str, ...]) -> BytesAhoCorasick:
    return BytesAhoCorasick(word.encode() for word in words)


@lru_cache(maxsize=256)  # one output is asked about several times
def summarise_output(output: str) -> OutputSummary:
    return OutputSummary(output)


def shows_tests(output: str) -> bool:
    """Whether tests ran, to whatever end."""
    return summarise_output(output).tests_ran
