"""Rewords learned lines: for the shell that their runs used, and by a model.

Claims stay in POSIX syntax, so that all shells share a lesson. A model sees only lines that have passed every gate, and
can add no claim to them.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec, ask
from agentlint.plugin.run import Action, Run
from agentlint.regenerate.lessons.lesson import Lesson
from agentlint.runs.commands.dialects import Dialect, dialect_of, usual_dialect

SAMPLED_COMMANDS = 500
CODE_SPAN = re.compile(r"`([^`]+)`")
VARIABLES = re.compile(r"(?:\w+=\S* )+(?=[\w.])(?!\w+=)")
# PowerShell cuts `-Dfile.encoding=x` in two at the dot.
SPLIT_BY_POWERSHELL = re.compile(r"(?<= )-\w[^\s.]*\.\S*")
BRIEFING = (
    "Copy-edit this line of guidance for coding agents. Fix its grammar, capitals and punctuation, put the advice "
    "before the reason, and put the names of programs and types in backticks. Keep what is in backticks exactly. Add "
    "no fact and drop none. Reply with the line alone."
)
# With these, and whole sentences in another order, a line still says the same. Nothing else is taken.
DISPENSABLE = frozenset({"a", "an", "the", "please"})
EQUIVALENTS = {
    "do not": r"don['’]?t",
    "does not": r"doesn['’]?t",
    "run": r"execute",
    "try again": r"retry",
    "needs": r"requires",
    "changing": r"editing|modifying",
    "instead of": r"rather than",
    "if": r"when(?:ever)?",
}
LEANS_ON_THE_LAST = frozenset("it its they them that this then otherwise so and but or also there in only not".split())
_TOKEN = re.compile(r"`[^`]+`|\w(?:[\w'’./-]*\w)?|\S")
Phrase = tuple[str, ...]


def shells_of(run: Run) -> frozenset[Dialect]:
    actions = (step.action for step in run.steps if step.action and step.action.command)
    return frozenset(_shell_of(action, run) for action in islice(actions, SAMPLED_COMMANDS))


def for_its_shells(lesson: Lesson, shells_by_run: Mapping[str, frozenset[Dialect]]) -> Lesson:
    """A lesson with its commands in PowerShell's syntax, or in both, if that is what its runs used."""
    shells = {shell for occurrence in lesson.evidence for shell in shells_by_run[occurrence.trace.id]}
    if "powershell" not in shells or lesson.claim.kind in ("correction", "place", "together"):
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


class Rewording:
    """A function from a learned line to the model's wording of it, or to the line itself if that says anything else."""

    def __init__(self, spec: ModelSpec, plugins: Plugins) -> None:
        from agentlint.lint.judge.reply_cache import ReplyCache
        from agentlint.plugin.models import open_model

        self._model = open_model(spec, plugins)
        self._answers = ReplyCache(spec, BRIEFING)
        self.refused: set[str] = set()

    def __call__(self, line: str) -> str:
        if "\n" in line or not line.startswith("- "):  # a procedure's steps
            return line
        if (wording := self._answers.known().get(line)) is None:
            reply = ask(self._model, BRIEFING, line.removeprefix("- "), seed=0)
            wording = "- " + reply.message.text.strip().removeprefix("- ") if reply.stop == "done" else ""
            self._answers.add({line: wording})
        if says_the_same(line, wording):
            return wording
        self.refused.add(line)
        return line


def says_the_same(line: str, wording: str) -> bool:
    """Whether a wording differs from a line only in punctuation, articles, `EQUIVALENTS` and the order of sentences."""
    if line == wording:
        return True
    if not (wording.isprintable() and re.match(r"- (?:[^\W\d_]|`)", wording)):
        return False
    tokens = _TOKEN.findall(line[2:])
    new_tokens = _TOKEN.findall(wording[2:])
    spans, new_spans = (Counter(token for token in each if token[0] == "`") for each in (tokens, new_tokens))
    if spans - new_spans or not all(span[1:-1].isidentifier() for span in new_spans - spans):
        return False
    if any(line.count(mark) != wording.count(mark) for mark in "()"):
        return False
    before = _sentences(tokens)
    after = _sentences(new_tokens)
    if [phrase for sentence in before for phrase in sentence] == [phrase for sentence in after for phrase in sentence]:
        return True
    return sorted(before) == sorted(after) and LEANS_ON_THE_LAST.isdisjoint(sentence[0][0] for sentence in before)


def _sentences(tokens: list[str]) -> list[list[Phrase]]:
    """Punctuation may change, but not move: "Never, use X" is not "Never use X"."""
    sentences: list[list[list[str]]] = [[[]]]
    for token, following in zip(tokens, [*tokens[1:], "."], strict=True):
        is_a_name = token in ("a", "A") and (following in ".;,:—" or (token == "A" and bool(sentences[-1][-1])))
        if token in ".;":
            sentences.append([[]])
        elif token in ",:—":
            sentences[-1].append([])
        elif token.lower() not in DISPENSABLE or is_a_name:
            sentences[-1][-1].append(token)
    phrased = ([_phrase(words) for words in sentence if words] for sentence in sentences)
    return [sentence for sentence in phrased if sentence]


def _phrase(words: list[str]) -> Phrase:
    first = words[0] if words[0][0] == "`" else words[0][0].lower() + words[0][1:]
    text = " ".join([first, *words[1:]])
    for usual, others in EQUIVALENTS.items():
        parts = text.split("`")
        parts[::2] = (re.sub(rf"(?<!\S)(?:{others})(?!\S)", usual, part) for part in parts[::2])
        text = "`".join(parts)
    return tuple(token.strip("`") for token in _TOKEN.findall(text))
