"""Whether a check is told to ask for less: to leave tests out, to lower a threshold, or to pass regardless."""

import re
from itertools import pairwise

from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.values import is_common
from agentlint.runs.commands.programs import CHECKS, Words, invocation_of, purpose_in, without_variables

# In the name of an option, a variable or a setting.
ASKS_FOR_LESS = re.compile(
    r"(?<![a-z])(?:ignore[sd]?|exclude[sd]?|deselect|skip|omit|invert|except|disable|suppress|allow|thresholds?|"
    r"fail (?:under|above|on)|min(?:imum)? cov\w*|cov\w* min\w*|max warnings|pass with|no (?:cov\w*|strict|check)|"
    r"exit (?:zero|code)|cap lints|addopts|last failed|lf|only (?:changed|failures))(?![a-z])"
)
# They say how a check runs and reports, or ask more of it.
HOW_IT_RUNS = frozenset(
    "allure ansi backtrace bail band branch capture changed clear color colors concurrency config console context "
    "continue cwd daemon deny deps derived data detect diff dir directory doc dry durations emit example examples "
    "exit extra extras fail feature features file files filter first force forked frozen grep group handles header "
    "help import in incremental info isolate jobs keep keepdb level locked log manifest map max maxfail memory mode "
    "name nocapture noinput old open output path paths pattern platform pool prefix pretty print profile progress "
    "python quiet report reporter require reuse root runner seed settings show silent size source space stacktrace "
    "stat stats tb trace ui warnings watch with without worker write".split()
)
CHOOSES_TESTS = frozenset({"-k", "-m", "-t", "-E", "--filter", "--tag", "--grep", "--testNamePattern"})
RULES_OUT = re.compile(r"\bnot\b|[!~]")
SHORT_OPTIONS = {"gradle": "-x", "gradlew": "-x", "cargo": "-A", "make": "-i", "go": "-skip"}


def lenient_word(line: Words, checkout: Checkout) -> str:
    """The first word of a check that asks for less, or that is not known to ask for as much; or nothing."""
    invocation = invocation_of(without_variables(line))
    if invocation.purpose not in CHECKS:
        return ""
    for word, following in pairwise((*line, "")):
        name, equals, value = word.partition("=")
        if not (equals or word.startswith("-")) or word in invocation.launcher:
            continue
        rules_out = name in CHOOSES_TESTS and invocation.purpose == "test" and RULES_OUT.search(value or following)
        if rules_out or names_leniency(name) or _is_short_for_less(invocation.program, word, following):
            return name
        is_known = all(part in HOW_IT_RUNS or is_common(part) for part in _parts_of(name))
        is_known = is_known or (value or following) == "*"  # the reader supplies what it is about
        if name.startswith("--") and invocation.purpose != "build" and not (is_known or checkout.shows(name)):
            return name
    return ""


def _is_short_for_less(program: str, option: str, value: str) -> bool:
    # Gradle's `-x` leaves any task out, and only a check is missed.
    return option == SHORT_OPTIONS.get(program) and (option != "-x" or value == "*" or purpose_in(value) in CHECKS)


def names_leniency(name: str) -> bool:
    return ASKS_FOR_LESS.search(" ".join(_parts_of(name))) is not None


def _parts_of(name: str) -> list[str]:
    return re.findall("[a-z]+", re.sub(r"^-D|(?<=[a-z])(?=[A-Z])", " ", name).lower())
