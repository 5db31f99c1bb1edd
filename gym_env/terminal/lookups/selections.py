"""Which entry of a lookup's list is meant, and the filter that picks it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from agentlint.gym_env.terminal.lookups.names import PEOPLE, Names

_STATES = "stale fresh|corrupt intact|draft final|expired valid|urgent normal|failed passed|open closed|bad good"


@dataclass(frozen=True)
class Selection:
    """The rows of a list, of which one is meant."""

    wordings: str  # THING stands for what the list holds
    rows: Sequence[str]
    command: str  # reads the list, and prints that row


def _shuffled(names: Names, rows: Sequence[str]) -> list[str]:
    return names.random.sample(rows, len(rows))


def _plain(names: Names, entries: Sequence[str]) -> list[str]:
    form = names.random.choice(["{0}", "{0}", "- {0}", "* {0}", "{0} (from {1})"])
    return [form.format(entry, names.random.choice(PEOPLE)) for entry in entries]


def _with_states(names: Names, wanted: str, others: Sequence[str]) -> tuple[str, str, list[str]]:
    """The wanted entry's state, that of all the others, and the rows."""
    odd, usual = _shuffled(names, names.one(_STATES).split())
    form = names.random.choice(["{0} {1}", "{0},{1}", "[{1}] {0}", "{1}: {0}", "{0} is {1}"])
    return odd, usual, _shuffled(names, [form.format(wanted, odd), *(form.format(each, usual) for each in others)])


def _with_numbers(names: Names, rising: Sequence[str]) -> tuple[str, list[str]]:
    """What the numbers measure, and the rows."""
    numbers, gap = sorted(names.random.sample(range(2, 400), len(rising))), names.one(" |\t|: ")
    rows = [f"{number}{gap}{entry}" for number, entry in zip(numbers, rising, strict=True)]
    return names.one("number|score|count|total|rating"), _shuffled(names, rows)


def first(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    wordings = (
        "the leading THING in @|Read only the opening line of @. // that THING|the THING in first place in @|"
        "the initial THING of @|Note the first entry of @. // it|the THING that opens @|"
        "the first THING listed in @|the THING at the top of @|the THING on the first line of @|"
        "See which THING comes first in @. // that THING|whichever THING is at the start of @|"
        "the topmost THING in @|Take the top line of @. // the THING on it|the THING at the head of @|"
        "the THING that comes before all others in @|Look at the beginning of @. // the very first THING|"
        "Check which THING is on top in @. // that one|the THING that appears first in @"
    )
    return Selection(wordings, _plain(names, [wanted, *others]), "head -n 1")


def last(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    wordings = (
        "the trailing THING in @|Read only the closing line of @. // that THING|the THING in last place in @|"
        "the bottommost THING of @|Note the final entry of @. // it|the THING that ends @|"
        "the last THING listed in @|the THING at the bottom of @|the THING on the final line of @|"
        "Go to the end of @. // the THING you see there|whichever THING comes last in @|"
        "the final THING in @|Take the last line of @. // the THING on it|the THING at the tail of @|"
        "the THING that comes after all others in @|See which THING is at the very bottom of @. // it|"
        "Check which THING is last in @. // that one|the THING that appears at the end of @"
    )
    return Selection(wordings, _plain(names, [*others, wanted]), "tail -n 1")


def nth(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    line = names.random.randint(2, 4)
    place = {2: "second", 3: "third", 4: "fourth"}[line]
    wordings = (
        f"the THING that stands {place} in @|Count down to the {place} entry of @. // that THING|"
        f"the {place} THING from the top of @|the THING in slot {line} of @|Note the {place} item of @. // it|"
        f"the THING ranked {place} in @|"
        f"the {place} THING listed in @|the THING on line {line} of @|THING number {line} in @|"
        f"Go to row {line} of @. // the THING you see there|whichever THING comes {place} in @|"
        f"the THING at position {line} in @|Take the {place} line of @. // the THING on it|"
        f"the THING in the {place} row of @|Look at entry {line} of @. // that THING|the THING in {place} place in @|"
        f"Check which THING is on line {line} in @. // that one|the THING that appears {place} in @"
    )
    return Selection(wordings, _plain(names, [*others[: line - 1], wanted, *others[line - 1 :]]), f"sed -n {line}p")


def marked(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    state, _, rows = _with_states(names, wanted, others)
    wordings = (
        f"the THING shown as {state} in @|Pick out the {state} entry of @. // that THING|"
        f"the THING described as {state} in @|the THING with {state} beside it in @|"
        f"Keep only what is {state} in @. // it|the THING reported as {state} in @|"
        f"the THING marked {state} in @|the only {state} THING in @|whichever THING is listed as {state} in @|"
        f"One THING in @ is {state}. // that THING|the THING with the status {state} in @|"
        f"Search @ for {state}. // the THING that matches|the THING whose line in @ says {state}|"
        f"the THING that is {state} according to @|See which THING is tagged {state} in @. // it|"
        f"the THING labelled {state} in @|"
        f"Check which THING has the state {state} in @. // that one|the THING that is flagged as {state} in @"
    )
    return Selection(wordings, rows, f"grep {state}")


def unmarked(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    _, state, rows = _with_states(names, wanted, others)
    wordings = (
        f"the THING not shown as {state} in @|Filter out the {state} entries of @. // the other THING|"
        f"the one THING in @ other than the {state} ones|the THING with no {state} beside it in @|"
        f"Exclude what is {state} in @. // the odd one out|the THING not reported as {state} in @|"
        f"the THING not marked {state} in @|the only THING in @ that isn't {state}|"
        f"whichever THING is not listed as {state} in @|All but one THING in @ are {state}. // the exception|"
        f"the THING without the status {state} in @|Skip the {state} lines of @. // the THING that is left|"
        f"the THING whose line in @ does not say {state}|the THING that is anything but {state} according to @|"
        f"Ignore everything tagged {state} in @. // the remaining THING|the THING lacking the label {state} in @|"
        f"Leave out whatever is {state} in @. // the THING that remains|the THING that is not flagged as {state} in @"
    )
    return Selection(wordings, rows, f"grep -v {state}")


def highest(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    measure, rows = _with_numbers(names, [*others, wanted])
    wordings = (
        f"the THING with the top {measure} in @|Compare each {measure} in @. // the THING with the largest|"
        f"the THING that leads by {measure} in @|the THING where the {measure} peaks in @|"
        f"Note the greatest {measure} in @. // its THING|the THING showing the highest {measure} in @|"
        f"the THING with the highest {measure} in @|whichever THING has the largest {measure} in @|"
        f"Find the biggest {measure} in @. // the THING beside it|the THING whose {measure} in @ is greatest|"
        f"the THING with the maximum {measure} according to @|See which THING has the highest {measure} in @. // it|"
        f"the THING next to the largest {measure} in @|Sort @ by {measure}. // the THING with the most|"
        f"One THING in @ has a higher {measure} than the rest. // that THING|the THING of greatest {measure} in @|"
        f"Check whose {measure} is the maximum in @. // that THING|the THING that has the biggest {measure} in @"
    )
    return Selection(wordings, rows, "sort -n | tail -n 1")


def lowest(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    measure, rows = _with_numbers(names, [wanted, *others])
    wordings = (
        f"the THING with the weakest {measure} in @|Compare each {measure} in @. // the THING with the smallest|"
        f"the THING that trails by {measure} in @|the THING where the {measure} is lowest in @|"
        f"Note the minimal {measure} in @. // its THING|the THING showing the lowest {measure} in @|"
        f"the THING with the lowest {measure} in @|whichever THING has the smallest {measure} in @|"
        f"Find the minimum {measure} in @. // the THING beside it|the THING whose {measure} in @ is least|"
        f"the THING with the minimum {measure} according to @|See which THING has the lowest {measure} in @. // it|"
        f"the THING next to the smallest {measure} in @|Sort @ by {measure}. // the THING with the least|"
        f"One THING in @ has a lower {measure} than the rest. // that THING|the THING of least {measure} in @|"
        f"Check whose {measure} is the smallest in @. // that THING|the THING that has the tiniest {measure} in @"
    )
    return Selection(wordings, rows, "sort -n | head -n 1")


def repeated(names: Names, wanted: str, others: Sequence[str]) -> Selection:
    wordings = (
        "the THING that recurs in @|Spot the duplicate in @. // that THING|the THING mentioned a second time in @|"
        "the doubled THING of @|Two lines of @ are the same. // the THING on them|the THING written twice in @|"
        "the THING listed twice in @|the THING that is repeated in @|whichever THING occurs more than once in @|"
        "One THING in @ has a double entry. // that THING|the duplicated THING in @|"
        "Look for a repeated line in @. // the THING on it|the THING with two entries in @|"
        "See which THING was entered twice in @. // it|the THING that is not unique in @|"
        "the THING that shows up two times in @|"
        "Check which THING occurs twice in @. // that one|the THING that appears more than once in @"
    )
    return Selection(wordings, _shuffled(names, [wanted, wanted, *others]), "sort | uniq -d")


SELECTIONS: Mapping[str, Callable[[Names, str, Sequence[str]], Selection]] = {
    draw.__name__: draw for draw in (first, last, nth, marked, unmarked, highest, lowest, repeated)
}
