"""Rewords learned lines for the shell that their runs used. Claims stay in POSIX syntax, so all shells share them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from agentlint.plugin.run import Action, Run
from agentlint.regenerate.lessons.lesson import PROSE_KINDS, Lesson
from agentlint.runs.commands.dialects import Dialect, dialect_of, usual_dialect

SAMPLED_COMMANDS = 500
CODE_SPAN = re.compile(r"`([^`]+)`")
VARIABLES = re.compile(r"(?:\w+=\S* )+(?=[\w.])(?!\w+=)")
# PowerShell cuts `-Dfile.encoding=x` in two at the dot.
SPLIT_BY_POWERSHELL = re.compile(r"(?<= )-\w[^\s.]*\.\S*")


def shells_of(run: Run) -> frozenset[Dialect]:
    actions = (step.action for step in run.steps if step.action and step.action.command)
    return frozenset(_shell_of(action, run) for action in islice(actions, SAMPLED_COMMANDS))


def for_its_shells(lesson: Lesson, shells_by_run: Mapping[str, frozenset[Dialect]]) -> Lesson:
    """A lesson with its commands in PowerShell's syntax, or in both, if that is what its runs used."""
    shells = {shell for occurrence in lesson.evidence for shell in shells_by_run[occurrence.trace.id]}
    if "powershell" not in shells or lesson.claim.kind in (*PROSE_KINDS, "place", "together"):
        return lesson

    def worded(span: re.Match[str]) -> str:
        translated = f"`{in_powershell(span[1])}`"
        return translated if len(shells) == 1 or translated == span[0] else f"{span[0]} (PowerShell: {translated})"

    return replace(lesson, text=CODE_SPAN.sub(worded, lesson.text))


def in_powershell(line: str) -> str:
    """A learned command, whose words hold no quote or expansion, in PowerShell's syntax."""
    variables = found[0] if (found := VARIABLES.match(line)) else ""
    assignments = (variable.partition("=") for variable in variables.split())
    settings = "".join(f"$env:{name}='{value}'; " for name, _, value in assignments)
    return settings + SPLIT_BY_POWERSHELL.sub(r"'\g<0>'", line.removeprefix(variables))


def _shell_of(action: Action, run: Run) -> Dialect:
    named = dialect_of(action.tool) or dialect_of(str(action.arguments.get("shell")))
    sets_a_variable = "$env:" in str(action.arguments).lower()
    is_powershell = named == "powershell" or (not named and (sets_a_variable or usual_dialect(run.cwd)))
    return "powershell" if is_powershell else "posix"
