"""Needed options: for each error that recurs, the option whose presence foretells that a command gets past it."""

from collections import Counter
from collections.abc import Iterator

from agentlint.regenerate.evidence.errors import is_a_message
from agentlint.regenerate.evidence.trace import TracedCommand
from agentlint.regenerate.lessons.cures import by_option
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, code
from agentlint.regenerate.lessons.obstacles import Met, evidence_of, failures_in, grouped, plain_stem
from agentlint.regenerate.lessons.spelling import COSMETIC, occurrences_of, purpose_of, split_options
from agentlint.regenerate.lessons.traps import DISSENT, RUNS_THAT_SHOW_A_CURE, cost_of
from agentlint.runs.commands.programs import Words


def needed_options(corpus: Corpus) -> Iterator[Lesson]:
    """Of commands that do no job such as testing, where an error may as well come of the work."""
    failed = (one for one in corpus.once(failures_in) if one[1].speaker == "program" and one[1].command.has_failed)
    told = (one for one in failed if is_a_message(one[1].key))
    for _, alike in grouped((one for one in told if not purpose_of(one[1].command)), lambda failure: failure.key):
        groups = grouped(alike, lambda failure: plain_stem(failure, corpus)) if len(alike) >= corpus.min_runs else ()
        for stem, met in groups:
            if (
                len(stem) > 1
                and corpus.spans_tasks(evidence := evidence_of(met))
                and (cure := _cure(stem, met, corpus))
            ):
                line = (*stem, *cure)
                text = f"- Plain {code(stem)} fails; use {code(line)}."
                claim = LessonClaim("option", "", stem, line)
                yield Lesson(claim, text, evidence, cost_of(evidence), advises=(("", line),), warns_of=(stem,))


def _cure(stem: Words, met: list[Met], corpus: Corpus) -> Words:
    """The option that those who met the error went on with, and without which the command seldom works."""
    failed_at = {trace.id: failure.command.step for trace, failure in reversed(met)}
    since = min(trace.started for trace, _ in met)
    worked = [use for use in corpus.attempts_at(stem) if use[1].worked and use[0].started >= since]
    later = (use for use in worked if use[1].step > failed_at.get(use[0].id, use[1].step))
    next_tries = list({trace.origin: one for trace, one in reversed(list(later))}.values())
    tried = {option for _, failure in met for option in _options_of(failure.command)}
    for option, runs in Counter(one for attempt in next_tries for one in _options_of(attempt)).most_common():
        without = occurrences_of(use for use in worked if option not in _options_of(use[1]))
        is_agreed = runs >= max(RUNS_THAT_SHOW_A_CURE, MOST * len(next_tries))
        if is_agreed and option not in tried and len(without) <= DISSENT * len(evidence_of(met)):
            return option
    return ()


def _options_of(attempt: TracedCommand) -> list[Words]:
    """The long ones, each with a placeholder if it has a value."""
    options = by_option(split_options(attempt.invocation.arguments))[0]
    long = (one for one in options if one[0].startswith("--") and one[0] != "--" and not COSMETIC.match(one[0]))
    return list(dict.fromkeys((name, *["<value>"] * len(value)) for name, *value in long))
