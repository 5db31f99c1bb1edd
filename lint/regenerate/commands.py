"""The commands that really build, test and lint."""

from collections import defaultdict
from collections.abc import Iterator

from agentlint.lint.regenerate.lesson import Claim, Lesson, Sighting, Study, code
from agentlint.lint.regenerate.spelling import Use, by_popularity, family_of, label_root, sightings, spell

TITLES = {
    "install": "Set up",
    "build": "Build",
    "test": "Test",
    "lint": "Lint",
    "fix": "Fix lint findings",
    "format": "Format",
    "types": "Type-check",
    "check": "Check",
    "generate": "Generate",
    "migrate": "Migrate",
}
TOKENS_TO_FIND_A_COMMAND = 400
RIVAL_SHARE = 0.25


def working_commands(study: Study) -> Iterator[Lesson]:
    by_purpose: dict[str, list[Use]] = defaultdict(list)
    for trace in study.teachers:
        for attempt in trace.attempts:
            invocation = attempt.invocation
            if (
                attempt.result == "passed"
                and invocation.purpose
                and invocation.script.rpartition("/")[2] not in trace.scratch
            ):
                by_purpose[invocation.purpose].append((trace, attempt))
    for purpose in TITLES:
        leaders: dict[str, int] = {}
        for (folder, family), uses in by_popularity(by_purpose[purpose], family_of):
            evidence = sightings(uses)
            # A rare second way to do one job is a detour, unless the project itself gives it a name.
            is_named = ":" in uses[0][1].invocation.task or "-" in uses[0][1].invocation.task
            is_rare = len(evidence) < RIVAL_SHARE * leaders.setdefault(folder, len(evidence))
            if study.is_enough(evidence) and (is_named or not is_rare):
                yield from _lessons(study, purpose, family, uses)


def against_command(claim: Claim, study: Study) -> list[Sighting]:
    """Runs in which the command never got going."""
    head = tuple(word for word in claim.remedy if "<" not in word)
    uses = [use for use in study.attempts_at(head) if use[1].folder == claim.folder]
    ran = {trace.origin for trace, attempt in uses if attempt.result in ("passed", "failed")}
    return list(sightings(use for use in uses if use[1].result == "broken" and use[0].origin not in ran))


def _lessons(study: Study, purpose: str, family: tuple[str, ...], uses: list[Use]) -> Iterator[Lesson]:
    spelling = spell(uses, study)
    if purpose == "install" and any(word[0] != "-" and not study.checkout.has(word) for word in spelling.arguments):
        return  # it adds a package, which is one task's business
    evidence = sightings(uses)
    score = TOKENS_TO_FIND_A_COMMAND * len(evidence)
    text = f"{TITLES[purpose]}: {code(spelling.line)}"
    if spelling.folder != study.checkout.package_of(spelling.folder):
        text += f" in {code(spelling.folder + '/')}"
    if spelling.narrowing and purpose == "test" and all(word == "--" or "<" in word for word in spelling.narrowing):
        text += f" (add {code(spelling.narrowing)} to run a part)"
    yield Lesson(Claim("command", spelling.folder, family, spelling.line), f"- {text}", evidence, score)
    root, shown = label_root(uses, study.checkout) or ("", [])
    if (
        "<label>" in spelling.line + spelling.narrowing
        and root != spelling.folder
        and study.is_enough(sightings(shown))
    ):
        example = f"{code(f'{root}/<folder>/<file>.py')} is {code('<folder>.<file>')}"
        text = f"- A test label is a dotted path from {code(root + '/')}, not from the root: {example}."
        yield Lesson(Claim("label", spelling.folder, family, (root,)), text, sightings(shown), score // 2)
