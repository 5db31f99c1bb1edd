"""The rules of a project's linters that runs break again and again."""

from collections import defaultdict
from collections.abc import Iterator

from agentlint.regenerate.evidence.safety import holds_no_secret
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Use, code, listing
from agentlint.regenerate.lessons.spelling import by_popularity, occurrences_of, stem_of
from agentlint.regenerate.lessons.traps import cost_of
from agentlint.runs.commands.programs import Words

MAX_RULES = 5
SHARE = 0.3  # of the runs that break the commonest rule
OFTEN = 0.06  # of all runs
NO_RULES = frozenset({"typecheck", "compile", "syntax", "parse"})  # a linter's name for code that does not build


def breaches_by_rule(corpus: Corpus) -> list[tuple[str, list[Use]]]:
    """The rules that runs broke and then mended. One that stays broken is the project's backlog, and no lesson."""
    broken: dict[str, list[Use]] = defaultdict(list)
    for trace in corpus.unfailed:
        last = {breach.rule: breach.command for breach in trace.breaches}
        for rule, command in last.items():
            later = (one for one in trace.attempts if one.step > command.step and one.epoch > command.epoch)
            if rule not in NO_RULES and any(one.head == command.head for one in later):
                broken[rule].append((trace, command))
    return sorted(broken.items(), key=lambda item: (-len(occurrences_of(item[1])), item[0]))


def broken_rules(corpus: Corpus) -> Iterator[Lesson]:
    """One line for each linter, with the rules to write for from the start."""
    by_linter: dict[Words, list[tuple[str, list[Use]]]] = defaultdict(list)
    known_as: dict[Words, Words] = {}  # a task and the tool that it runs report the same rules
    for rule, uses in corpus.once(breaches_by_rule):
        if corpus.spans_tasks(occurrences_of(uses)) and holds_no_secret(rule):
            stems = [
                stem for stem, _ in by_popularity(uses, lambda one: corpus.values.masked(stem_of(one), one.folder))
            ]
            linter = next((known_as[stem] for stem in stems if stem in known_as), stems[0])
            known_as = dict.fromkeys(stems, linter) | known_as
            by_linter[linter].append((rule, uses))
    for linter, rules in by_linter.items():
        most = len(occurrences_of(rules[0][1]))
        rules = [one for one in rules[:MAX_RULES] if len(occurrences_of(one[1])) >= SHARE * most]
        names = tuple(rule for rule, _ in rules)
        evidence = occurrences_of(use for _, uses in rules for use in uses)
        those = "that rule" if len(names) == 1 else "those rules"
        text = f"- New code often fails {code(linter)} on {listing(map(code, names))}; write to {those} from the start."
        claim, is_offer = LessonClaim("rules", "", linter, names), len(evidence) < OFTEN * corpus.runs
        yield Lesson(claim, text, evidence, cost_of(evidence), is_offer=is_offer, warns_of=(linter,))
