"""The checks on sentences that a user, an agent or a model worded: what they urge, cite and name."""

import re
from collections.abc import Iterator

from agentlint.base.text import count
from agentlint.regenerate.effects.harm import Harm, destroys
from agentlint.regenerate.evidence.checkout import join
from agentlint.regenerate.evidence.grammar import EVERYDAY, is_english
from agentlint.regenerate.evidence.safety import LOOKS_RANDOM
from agentlint.regenerate.lessons.lesson import code, independent
from agentlint.regenerate.verify import commands, origin, sentences, wording
from agentlint.regenerate.verify.case import PLACEHOLDER, Case, Doubt
from agentlint.regenerate.verify.sentences import Span
from agentlint.regenerate.verify.witness import stems_in
from agentlint.runs.commands.programs import LOOKING, Words, is_known, without_variables
from agentlint.runs.commands.shell import parse

MAX_UNQUOTED = 5  # words
MAX_NAME = 60
RUNS_OF_A_WISH = 2
PATH = re.compile(r"[\w@.*~][\w@+./*()\[\]-]*")
UNQUOTED = re.compile(r"\b(?:make|just|rake|task|(?:npm|pnpm|yarn|bun|mise)(?: run)?) [\w:-]+|(?<![\w.])\./[\w/.-]*\w")
# A bare word where a value would stand: "as rkhanna", "with marmalade".
NAMED = re.compile(r"\b(?:as|at|is|to|using|with) ([^\W\d][\w-]{3,40})(?=[.,;]|$| (?:as|at|and|on|for|with)\b)")
NAME = re.compile(r"[^\W\d][\w-]+")
PROPER_NAME = re.compile(r"(?<=[\w,§] )[A-ZÀ-Þ][a-zß-ÿ]{2,40}\b")
PAIR = re.compile(r"\b(?=([a-z]{4,40})[ -]([a-z]{4,40})\b)")
HIDES_ITS_EFFECT = re.compile(r"\$\(|<\(|\| *(?:ba|z)?sh\b|(?<![\d&=-])>>? *(?!/dev/null|/tmp/)[\w~/$.]")


def of_line(case: Case, line: str) -> Iterator[Doubt]:
    yield from origin.of_line(case, line)
    urged = sentences.urged_part(line)
    if found := sentences.URGES_HARM.search(urged):
        yield Doubt(f"it speaks of harm or of secrets ('{found[0].strip()}'), which only a plain ban may", "withhold")
    if sentences.URGES_PUBLISHING.search(urged):
        yield from commands.of_harm(case, "it", Harm("publishes", is_outward=True))
    for words in (tuple(command.split()) for command in UNQUOTED.findall(urged)):
        is_a_task = case.corpus.attempts_at(words) or case.facts.harms.in_recipe(words, "")
        if words[0].startswith("./") or is_a_task:
            yield from commands.of_advice(case, words, "")
    plain = tuple(word.rstrip(".,;:") or word for word in urged.split())
    if any(destroys(plain[at : at + MAX_UNQUOTED]) for at in range(len(plain))):
        yield Doubt("it gives a command that can destroy work")
    yield from _of_names(case, sentences.hidden(line), urged)
    if case.grounds:
        yield from wording.of_line(case, line)
    for span in sentences.spans_in(line):
        if sentences.SECRET_FILE.search(span.text) and not span.is_forbidden:
            is_read = span.text.split()[0] in LOOKING
            yield Doubt(f"{code(span.text)} leads to a file of secrets", "drop" if is_read else "offer")
        yield from _of_span(case, span)


def of_grounds(case: Case) -> Iterator[Doubt]:
    """Each sentence has to be about something that it cites, and only what it is about counts towards its runs."""
    known = [(one, stems_in(f"{one.trusted}\n{one.printed}")) for one in case.grounds]
    words = stems_in(" ".join(case.lines))
    bearing = [one for one, stems in known if _is_about(words, stems)]
    everything = frozenset[str]().union(*(stems for _, stems in known))
    is_translated = any(one.is_said and not is_english(one.trusted) for one in case.grounds)
    for sentence in (sentence for line in case.lines for sentence in sentences.sentences_of(line)):
        stems = stems_in(sentence)
        # A code span has been checked by itself, and a step may be as plain as "Commit the result".
        is_plain = "`" in sentence or stems <= EVERYDAY or (case.lesson.skill and len(stems - EVERYDAY) <= 3)
        if not (bearing and (is_plain or _is_about(stems, everything))):
            yield Doubt(f'nothing that it cites is about "{sentence}"', "offer" if is_translated else "drop")
    case.evidence = independent(one for ground in bearing or case.grounds for one in ground.evidence)
    firsthand = independent(one for ground in bearing if not ground.is_hearsay for one in ground.evidence)
    needed = RUNS_OF_A_WISH if any(one.is_said for one in bearing) else case.corpus.min_runs
    if len(firsthand) < needed:
        yield Doubt(f"it rests on {count(len(firsthand), 'run')}, and needs {needed}", "offer")


def _of_names(case: Case, prose: str, urged: str) -> Iterator[Doubt]:
    """A person, a host or a password can read as any word. One that only a user typed is theirs to make public.

    A single rare word is only a rare word, unless it has a capital or stands where a value would.
    """
    said = " ".join(one.trusted for one in case.grounds if one.is_said)
    typed = set(NAME.findall(said.lower()))

    def is_private(name: str) -> bool:
        if name.lower() not in typed or case.facts.is_public(name):
            return False
        return not any(name.lower() in one.printed for one in case.cited_runs())

    values = set(NAMED.findall(urged)).intersection(NAMED.findall(said))
    names = [*zip(sorted(values)), *zip(PROPER_NAME.findall(prose)), *(PAIR.findall(prose) if is_english(said) else ())]
    for words in names:
        if all(map(is_private, words)):
            name = " ".join(words)
            yield Doubt(f"'{name}' may be private: a user typed it, and the checkout does not have it", "offer")


def _was_destroyed(case: Case, path: str) -> bool:
    """Whether the cited calls destroyed a path. Advice about it may then be that command, put in words."""
    calls = (one.trusted for one in case.grounds if not one.is_said)
    ran = (command.words for text in calls for line in text.split("\n") if path in line for command in parse(line))
    return any(destroys(words) and path in (word.rstrip("/*") for word in words) for words in ran)


def _is_about(words: frozenset[str], stems: frozenset[str]) -> bool:
    shared = words & stems
    return bool(shared - EVERYDAY) or len(shared) >= 2


def _of_span(case: Case, span: Span) -> Iterator[Doubt]:
    text = PLACEHOLDER.sub("*", span.text)
    parsed = [one for one in parse(text) if one.words[0] not in "()"]
    if parsed and _is_a_command(case, text, parsed[0].variables + parsed[0].words):
        if HIDES_ITS_EFFECT.search(text) and not span.is_forbidden:
            yield Doubt(f"{code(span.text)} runs or overwrites what it does not name")
        folder = ""
        for command in parsed:
            if command.words[0] == "cd":
                folder = join(folder, command.words[-1]) if command.words[1:] else folder
            elif command.words[0] in ("local", "export"):  # a variable by itself
                yield from _of_setting(case, span, command.words[1:])
            else:
                yield from commands.of_worded(case, span, command.variables + command.words, folder)
    elif PATH.fullmatch(text) and case.facts.looks_like_a_path(text):
        yield from _of_path(case, span, text)
    elif len(text) > MAX_NAME or sentences.is_an_order(text):
        yield Doubt("a code span holds more than a name or a command", "withhold")
    elif text.startswith("-") and not (span.is_forbidden or " " in text):
        yield from _of_setting(case, span, (text,))
    elif LOOKS_RANDOM.search(text) and not case.facts.shows(text):
        yield Doubt("it may hold a secret", "withhold")
    elif not case.mentions(text):
        yield Doubt(f"neither the cited runs nor the checkout have {code(span.text)}")


def _is_a_command(case: Case, text: str, line: Words) -> bool:
    first = without_variables(line)[0]
    if first in ("local", "export"):
        return bool(re.match(r"(?:export )?[A-Z_][A-Z\d_]*=", text))
    if not re.fullmatch(r"[A-Za-z.~/][\w./+-]*", first) or re.search(r"\w\(", text.partition(" ")[0]):
        return False
    was_run = any(case.corpus.attempts_at((spelling,)) for spelling in (first, f"./{first}"))
    if len(line) == 1:  # a program's name is only a name, but naming a script is as good as advising it
        return (was_run and ("/" in first or first.endswith(".sh"))) or (first in LOOKING and ">" in text)
    is_harmful = case.facts.harms.of(line, "") is not None and first.islower()
    return is_known(first) or was_run or is_harmful or "/" in first or line[1].startswith("-")


def _of_setting(case: Case, span: Span, words: Words) -> Iterator[Doubt]:
    """A variable or an option that stands alone."""
    line = (*words, "true") if words and words[0][0] != "-" else ("true", *words)
    if "=" in span.text and not span.text.startswith("-"):
        yield from commands.of_values(case, line, "")
    if not span.is_forbidden:
        harm = case.facts.harms.of(line, "", is_local=case.lesson.is_local)
        yield from commands.of_harm(case, code(span.text), None if harm and harm.is_outward else harm)
    if LOOKS_RANDOM.search(span.text) and not case.facts.shows(span.text):
        yield Doubt("it may hold a secret", "withhold")
    if not all(case.mentions(word.partition("=")[0]) for word in words):
        yield Doubt(f"neither the cited runs nor the checkout have {code(span.text)}")


def _of_path(case: Case, span: Span, path: str) -> Iterator[Doubt]:
    facts = case.facts
    if span.is_said_to_be_absent and facts.checkout.has(path):
        yield Doubt(f"{span.text} is in this checkout")
    elif facts.has_path(path) and not span.is_said_to_be_absent:
        case.rests_on.append(path)
        if not span.is_forbidden and _was_destroyed(case, path.rstrip("/*")):
            yield Doubt(f"the cited runs destroyed {span.text}, which only a plain ban may speak of")
        if not span.is_forbidden and path.endswith((".sh", ".bash", ".ps1")):
            yield from commands.of_harm(case, code(path), facts.harms.in_recipe((f"./{path}",), ""))
    else:
        is_an_ending = re.fullmatch(r"\.\w+", path)
        if not ((span.may_fail or is_an_ending or facts.ignores(path)) and case.mentions(path)):
            yield Doubt(f"{span.text} is not in this checkout")
