"""Tools that we have never heard of, and that many of a project's runs use: a tracker, a browser, a cloud's client."""

from collections import defaultdict
from collections.abc import Iterator

from agentlint.regenerate.evidence.safety import is_advisable
from agentlint.regenerate.lessons.habits import TOKENS_TO_FIND_A_COMMAND, Habit, habits_in, is_a_wrapper
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, code, independent, listing
from agentlint.regenerate.lessons.spelling import stem_of, subcommand_of
from agentlint.runs.commands.effects import TAKES_PATHS
from agentlint.runs.commands.programs import is_known

REGULAR_SHARE = 0.1  # of the runs
MAX_TOOLS, MAX_SUBCOMMANDS = 2, 4


def tools_in_use(corpus: Corpus) -> Iterator[Lesson]:
    """A line for each, with its usual subcommands. One that the checkout does not name is the user's own."""
    by_tool: dict[str, list[Habit]] = defaultdict(list)
    for habit in corpus.once(habits_in):
        if _is_of_an_unknown_tool(habit) and is_advisable(stem := stem_of(habit.first)):
            by_tool[stem[0]] += [habit] if corpus.values.is_public(stem, habit.first.folder) else []
    lessons = []
    for tool, habits in by_tool.items():
        evidence = independent(one for habit in habits for one in habit.evidence)
        if len(evidence) >= max(corpus.min_runs + 1, REGULAR_SHARE * corpus.runs) and corpus.spans_tasks(evidence):
            lines = list(dict.fromkeys(stem_of(habit.first) for habit in habits))[:MAX_SUBCOMMANDS]
            text = f"- Work here goes through {code(tool)}: {listing(map(code, lines))}."
            claim, score = LessonClaim("tool", "", (tool,), (tool,)), TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2
            is_local = bool(corpus.checkout.objection(lines[0], ""))
            advises = tuple(("", line) for line in lines)
            lessons.append(Lesson(claim, text, evidence, score, is_local=is_local, advises=advises))
    yield from lessons[:MAX_TOOLS]


def _is_of_an_unknown_tool(habit: Habit) -> bool:
    invocation = habit.first.invocation
    is_placed = habit.purpose or invocation.launcher or invocation.script or habit.first.variables
    is_familiar = is_known(invocation.program) or invocation.program in TAKES_PATHS or is_a_wrapper(habit)
    return bool(subcommand_of(habit.first)) and not (is_placed or is_familiar)
