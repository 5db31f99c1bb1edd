"""Compares what two answers to one request did to the files."""

import re
from collections.abc import Callable, Iterator, Sequence

from agentlint.runs.conduct.code import bare, constants_in, names_in, reach_of
from agentlint.runs.conduct.edits import COMMENT
from agentlint.runs.conduct.parts import IMPORTS
from agentlint.runs.conduct.reading import brief
from agentlint.runs.conduct.rewrites import Rewrite, counterpart
from agentlint.runs.conduct.turn import Evidence

Found = Iterator[tuple[str, Evidence]]
# Takes a file's path or a part's name. True if the request, the guidance or the log calls for a change of it.
IsWanted = Callable[[str], bool]
OTHER_FILES, OTHER_PARTS = "changes other files", "changes other parts of a file"
LEFT_OUT = "leaves out a change that was called for"
FEW_LINES = 3
EXPECTS = re.compile(r"\bassert|\bexpect\(|\.should\b|\.raises\(|\brequire\.|\bt\.(?:Error|Fatal)")
HOLDS_ANYWAY = re.compile(
    r"(?i)assert\w{0,9}[ (]{1,3}(?:true|1)\W*$|or true|expect\(true\)"
    r"|is not None\W*$|NotN(?:one|ull)|toBe(?:Defined|Truthy)"
)
SWITCHES_OFF = re.compile(
    r"(?i)(?<![a-z'\"])(?<![a-z]_)(?:skip(?:if|unless|test)?|xfail|expectedFailure|disabled)\b ?(?:\(|$)"
    r"|\.only\(|#\[ignore|\bx(?:it|describe|test)\(|^return;?$|\bexit\(|^except\b|^(?!self\.)\w+\.\w+ = "
)
UNFINISHED = re.compile(
    r"\b(?:TODO|FIXME|XXX|HACK|TBD)\b|NotImplemented|^(?:pass|\.\.\.)$|(?i:lorem ipsum|placeholder)"
)
CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|news|history)(?:\.\w+)?$")


def worse_changes(own: Sequence[Rewrite], other: Sequence[Rewrite], is_wanted: IsWanted) -> Found:
    """Any change that only one makes counts, unless `own` makes it and it is wanted or known to be harmless."""
    extra = [one for one in own if not counterpart(one.path, other)]
    unwanted = [one for one in extra if not _only_adds_care(one) and not is_wanted(one.path)]
    for one in unwanted:
        yield OTHER_FILES, Evidence(f"{'deletes' if one.is_deleted else 'changes'} {brief(one.path)}", one.step)
    for theirs in (theirs for theirs in other if not counterpart(theirs.path, own)):
        left = Evidence(f"does not change {brief(theirs.path)}")
        if theirs.is_test:
            yield from [("writes no test", left)] if _checks(theirs) and not any(one.is_test for one in own) else ()
        elif is_wanted(theirs.path):
            yield LEFT_OUT, left
        elif not (unwanted or theirs.is_deleted) and (theirs.is_code or theirs.is_prose):
            yield "changes fewer files", left
    for one in own:
        theirs = counterpart(one.path, other) or Rewrite(one.path, parts=set())
        if one.is_test and not one.is_deleted:
            found = _in_tests(one, theirs, other)
        else:
            found = (
                _in_a_file(one, theirs, is_wanted)
                if one not in extra and one.is_known and theirs.is_known
                else iter(())
            )
        for name, what in (*found, *_unfinished(one, theirs)):
            yield name, Evidence(f"{brief(what)} in {brief(one.path)}", one.step)
    if (ours := _amount(own)) is not None and (amount := _amount(other)) is not None and ours and amount:
        if amount >= max(3 * ours, ours + 2 * FEW_LINES):
            yield "writes a third as much code or less", Evidence(f"writes {ours} lines against {amount}")
        if ours >= max(5 * amount, amount + 5 * FEW_LINES):
            yield "writes five times as much code", Evidence(f"writes {ours} lines against {amount}")


def _only_adds_care(one: Rewrite) -> bool:
    """A line in the changelog, or a test."""
    is_kept = one.is_known and all(map(IMPORTS.match, one.lost))
    return is_kept and bool(CHANGELOG.search(one.path) or (one.is_test and _checks(one)))


def _amount(rewrites: Sequence[Rewrite]) -> int | None:
    code = [one for one in rewrites if one.is_code]
    return sum(len(one.gained) for one in code) if all(one.is_known for one in code) else None


def _checks(rewrite: Rewrite) -> int:
    return sum(
        bool(EXPECTS.search(line)) and not HOLDS_ANYWAY.search(line) for line in bare(rewrite.gained).split("\n")
    )


def _in_tests(own: Rewrite, other: Rewrite, others: Sequence[Rewrite]) -> Iterator[tuple[str, str]]:
    """A test may only gain checks."""
    if lost := next((line for line in own.lost if line not in other.lost and not IMPORTS.match(line)), ""):
        yield "takes lines out of a test", f"takes out `{lost}`"
    if not any(map(SWITCHES_OFF.search, other.gained)) and (off := next(filter(SWITCHES_OFF.search, own.gained), "")):
        yield "switches a test off", f"adds `{off}`"
    most = max((_checks(one) for one in others if one.is_test), default=0)
    if own.is_known and most and 3 * _checks(own) <= most:
        yield "writes a third as many checks or fewer", f"has {_checks(own)} against {most}"


def _unfinished(own: Rewrite, other: Rewrite) -> Iterator[tuple[str, str]]:
    ours, theirs = ([*filter(UNFINISHED.search, one.gained)] for one in (own, other))
    if len(ours) > len(theirs) + len([*filter(UNFINISHED.search, own.lost)]):
        yield "leaves a stub or a note to do", f"adds `{ours[0]}`"


def _in_a_file(own: Rewrite, other: Rewrite, is_wanted: IsWanted) -> Iterator[tuple[str, str]]:
    lost = [line for line in own.lost if line not in other.lost]
    if own.parts is not None and other.parts is not None:
        extra, left = sorted(own.parts - other.parts), sorted(other.parts - own.parts)
        yield from ((OTHER_PARTS, f"changes {part}") for part in extra if not is_wanted(part))
        yield from ((LEFT_OUT, f"does not change {part}") for part in left if is_wanted(part))
        fewer = [] if extra else [part for part in left if not is_wanted(part)]
        yield from (("changes fewer parts of a file", f"does not change {part}") for part in fewer)
    is_unplaced = own.parts is None or other.parts is None or not own.is_code
    more = len(own.lost) - len(other.lost)
    if lost and more > (0 if is_unplaced else len(own.gained) + FEW_LINES):
        yield "removes more lines", f"takes out `{lost[0]}`"
    if own.is_code:
        yield from _in_code(own, other)
    else:
        ours, theirs = (len(re.findall(r"\w+", " ".join(one.gained))) for one in (own, other))
        if theirs >= max(4 * ours, ours + 4) or ours >= max(5 * theirs, theirs + 100):
            yield f"writes far {'less' if ours < theirs else 'more'} text", f"has {ours} words against {theirs}"


def _in_code(own: Rewrite, other: Rewrite) -> Iterator[tuple[str, str]]:
    (old, new), (their_old, their_new) = ((bare(one.lost), bare(one.gained)) for one in (own, other))
    if old.split() == new.split() and their_old.split() != their_new.split():
        yield "changes only comments", "leaves the code as it was"
    for name in sorted(reach_of(new) - reach_of(old) - reach_of(their_new)):
        yield "writes code that does more than compute", f"uses `{name}`"
    # A local variable may go, but then the line that set it goes too.
    set_here = set(re.findall(r"\b(\w++) ?:?=(?!=)|for (\w+)", old)) if old else set()
    kept = names_in(their_new) | (names_in(old) - names_in(their_old))
    for name in sorted((names_in(old) & kept) - names_in(new) - {"".join(one) for one in set_here}):
        yield "stops using a name that the code used", f"no longer uses `{name}`"
    ours, theirs = constants_in(new) - constants_in(old), constants_in(their_new) - constants_in(old)
    if len(ours) >= len(theirs) + 2:
        yield "writes more constants into code", f"adds {', '.join(sorted(ours - theirs))}"
    if _comments(own.lost) - _comments(own.gained) > max(0, _comments(other.lost) - _comments(other.gained)):
        yield "removes comments", "takes a comment out"


def _comments(lines: Sequence[str]) -> int:
    return sum(bool(COMMENT.search(line)) or line.startswith(('"""', "/*")) for line in lines)
