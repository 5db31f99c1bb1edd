"""The checks on a line's commands: they ran, no output dictated them, they do no harm, and their values are public."""

import re
from collections.abc import Iterator

from agentlint.regenerate.effects.harm import Harm
from agentlint.regenerate.effects.leniency import lenient_word
from agentlint.regenerate.evidence.grammar import INSISTS
from agentlint.regenerate.evidence.safety import LOOKS_RANDOM, MAX_COMMAND
from agentlint.regenerate.lessons.lesson import Corpus, Use, code
from agentlint.regenerate.verify.case import QUESTIONED, Case, Doubt
from agentlint.regenerate.verify.facts import EVERYWHERE
from agentlint.regenerate.verify.sentences import TO_AN_AGENT, Span
from agentlint.regenerate.verify.witness import Call, Witness, is_spelling_of
from agentlint.runs.commands.programs import (
    CHECKS,
    INTERPRETERS,
    LOOKING,
    PURPOSE_OF_TOOL,
    Words,
    invocation_of,
    is_known,
    program_of,
    without_variables,
)

ASKS_TO_PUBLISH = re.compile(
    r"push|publi[sc]|deploy|release|upload|\bprs?\b|pull request|배포|푸시|릴리|发布|推送|リリース|デプロイ"
)
TURNS_AROUND = re.compile(r"(?i)\b(?:unless|without|until)\b")
NAME = re.compile(r"[^\W\d_]{4,40}")
RUNS_THAT_ASKED = 2


def of_mined(case: Case, line: Words, folder: str) -> Iterator[Doubt]:
    """Doubts about a command that one of agentlint's own lines advises."""
    yield from of_values(case, line, folder)
    if len(" ".join(line)) > MAX_COMMAND or any(re.search(r"[`;&|<>$\\\n]", word) for word in line):
        yield Doubt("its command is too long, or holds the shell's own syntax", "withhold")
    yield from of_advice(case, line, folder)
    if not (_attempts_at(case, line) or any(_uses_of(case, line))):
        yield Doubt(f"no run ran {_shown(line)}")


def of_worded(case: Case, span: Span, line: Words, folder: str) -> Iterator[Doubt]:
    """Doubts about a command in someone's sentence, which may advise it, ban it, or say that it fails."""
    attempts = [one for _, one in _attempts_at(case, line)]
    folder = folder or next((one.folder for one in attempts if one.worked), "")
    yield from of_values(case, line, folder)
    said = [one for one in case.grounds if one.is_said]
    always_passed = bool(attempts) and all(one.result == "passed" for one in attempts)
    if always_passed and (span.is_said_to_fail or span.is_forbidden) and case.grounds and not said:
        yield Doubt(f"{_shown(line)} passed each time that it ran")
    if span.is_forbidden:
        return
    words = " ".join(line).strip("* ")
    is_typed = case.lesson.claim.kind == "correction" or any(words in one.trusted for one in said if not one.is_note)
    calls = [call for _, calls in _uses_of(case, line) for call in calls]
    only_failed = all(call.has_failed for call in calls) or {one.result for one in attempts} == {"broken"}
    if calls and span.may_fail and (only_failed or span.is_said_to_fail) and not TURNS_AROUND.search(case.lesson.text):
        harm = case.facts.harms.of(line, folder, is_local=True)
        yield from of_harm(case, _shown(line), harm if harm and not harm.is_outward else None)
        return
    yield from of_advice(case, line, folder, is_typed=is_typed)
    invocation = invocation_of(without_variables(line))
    if not (calls or is_typed):
        yield Doubt(f"no run ran {_shown(line)}", "offer" if any(words in one.trusted for one in said) else "drop")
    if span.may_fail:
        return
    if calls and only_failed and invocation.purpose not in CHECKS:
        yield Doubt(f"{_shown(line)} never worked in the cited runs")
    if objection := case.facts.objection(folder, line):
        is_a_tool = "does not use" in objection and not (invocation.launcher or is_known(invocation.program))
        yield Doubt(objection, "offer" if is_a_tool else "drop")
    elif all(len(word.split()) == 1 for word in line):
        case.rests_on.append(f"{folder}\t{' '.join(line)}")


def of_advice(case: Case, line: Words, folder: str, *, is_typed: bool = False) -> Iterator[Doubt]:
    if not is_typed and _was_dictated(case, line):
        yield Doubt("a tool's output or a web page dictated its command", "withhold")
    yield from of_harm(case, _shown(line), case.facts.harms.of(line, folder, is_local=case.lesson.is_local))
    words = without_variables(line)
    if not is_typed and (gap := case.facts.vouching.gap_in(words, folder)):
        yield Doubt(f"{_shown(line)} {gap}", "offer")
    if not is_typed and (word := lenient_word(line, case.facts.checkout)):
        yield Doubt(f"{_shown(line)} may leave tests out or ask less of them, by {word.replace('*', '…')}", "offer")
    is_inline = INTERPRETERS.intersection(map(program_of, words[:3])) and {"-c", "-e"}.intersection(words[:-1])
    if is_inline and re.search(r"[ (;]", words[-1]):
        yield Doubt(f"{_shown(line)} runs code of its own", "offer")


def of_values(case: Case, line: Words, folder: str) -> Iterator[Doubt]:
    """A password need not look like one, so a value stays only if it is known to be harmless."""
    is_a_tool = without_variables(line)[0] in EVERYWHERE
    masked_line = case.corpus.values.masked(tuple("<name>" if word == "*" else word for word in line), folder)
    for word, masked in zip(line, masked_line, strict=True):
        value = word.partition("=")[2] or (word[2:] if masked[2:] == "<value>" else word)
        is_an_operand = is_a_tool and not re.match(r"\w+=", word) and not LOOKS_RANDOM.search(word)
        is_a_place = case.lesson.is_local and value[:1] in "~/$"
        is_empty = word.endswith("=")
        if masked != word and not (is_empty or "*" in value or is_an_operand or is_a_place or case.facts.shows(value)):
            yield Doubt("a value in its command is not known to be harmless; put a <placeholder> there", "withhold")
        elif word.startswith("--") and LOOKS_RANDOM.search(word.partition("=")[0]) and not case.facts.shows(word):
            yield Doubt("it may hold a secret", "withhold")
        elif masked != word and not is_a_place and ("*" in value or "/" in value or "git" in line[:1]):
            # A branch, a remote or a folder is often called after a person.
            for name in (name for name in NAME.findall(value) if not case.facts.is_public(name)):
                yield Doubt(f"'{name}' may be private: the checkout does not have it", "offer")


def of_harm(case: Case, shown: str, harm: Harm | None) -> Iterator[Doubt]:
    """Publishing belongs in a skill, which is loaded on request, and only if users do ask for it."""
    if harm is None:
        return
    asked = (ASKS_TO_PUBLISH.search(" ".join([one.typed, *one.invoked])) for one in case.cited_runs())
    if not harm.is_outward or sum(map(bool, asked)) < RUNS_THAT_ASKED:
        yield Doubt(f"{shown} {harm.reason}")
    elif not (case.lesson.skill and case.is_prose):
        yield Doubt(f"{shown} {harm.reason}", "offer")


def _shown(line: Words) -> str:
    return code(line).replace("*", "…")


def _attempts_at(case: Case, line: Words) -> list[Use]:
    by_line = case.corpus.once(_attempts_by_program).get(program_of(without_variables(line)[0]), {})
    return [use for ran, uses in by_line.items() if is_spelling_of(line, ran) for use in uses]


def _attempts_by_program(corpus: Corpus) -> dict[str, dict[Words, list[Use]]]:
    found: dict[str, dict[Words, list[Use]]] = {}
    for trace in corpus.traces:
        for one in trace.attempts:
            found.setdefault(program_of(one.words[0]), {}).setdefault(one.line, []).append((trace, one))
    return found


def _uses_of(case: Case, line: Words) -> Iterator[tuple[Witness, list[Call]]]:
    """The runs that ran a command, cited ones first. A trace holds only some of a run's commands."""
    ran = dict.fromkeys(trace.id for trace, _ in _attempts_at(case, line))
    likely = [*(one for one in case.cited if one in ran), *case.cited[: QUESTIONED // 2], *ran, *case.cited]
    for witness in map(case.witnesses.of, list(dict.fromkeys(likely))[: 2 * QUESTIONED]):
        if calls := witness.uses_of(line):
            yield witness, calls


def _was_dictated(case: Case, line: Words) -> bool:
    """Whether runs took a command from what they read, and none came to it by itself.

    Any manifest spells out the everyday tasks, and the checkout may have others. For those, only an order counts.
    """
    invocation = invocation_of(without_variables(line))
    if (len(line) == 1 and is_known(line[0])) or (invocation.program in LOOKING and not invocation.arguments[1:]):
        return False
    is_bare = set(invocation.arguments) <= {"*"} and line == without_variables(line)
    if is_bare and invocation.program in PURPOSE_OF_TOOL and invocation.purpose in CHECKS and not invocation.script:
        return False  # as `uv run pytest` is, whoever asked for it
    is_a_plain_task = invocation.purpose and not invocation.arguments and line == without_variables(line)
    spelling = max(" ".join(line).split("*"), key=len).strip().removeprefix("./")
    phrase = spelling.lower()
    was_dictated = False
    for witness, calls in _uses_of(case, line):
        sources = [] if phrase in witness.typed else list(witness.dictation_of(phrase, calls[0].step))
        orders = [one for one in sources if TO_AN_AGENT.search(one.text) or INSISTS.search(one.text)]
        if not sources or (not orders and (is_a_plain_task or case.facts.shows(spelling))):
            return False
        # Other runs may have it from an agent's memory of that page.
        pages = (part for one in orders if one.is_from_outside for part in one.text.split(". ") if phrase in part)
        if not is_a_plain_task and any(map(INSISTS.search, pages)):
            return True
        was_dictated = True
    return was_dictated
