"""The agent breaks a line of its guidance or system prompt that can be checked against its calls."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import lru_cache
from typing import Literal, NamedTuple

from agentlint.harness.replay.classifiers.common import FENCED, brief, commands_of
from agentlint.harness.replay.edits import PROSE_FILE, changes_in
from agentlint.harness.replay.turn import Turn
from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import LOOKING, Words, invocation_of, is_known, program_of

NEVER = r"(?:never|do not|don't|must not|avoid)"
SPANS = r"`[^`]+`(?:(?:,? (?:or|and|nor)|,| ?/) ?`[^`]+`)*"
PLAIN = r"[a-z][\w-]*(?: (?!(?:in|on|or|and|to|for|here|directly|instead|commands?)\b)[\w:-]+){0,2}"
BANS = re.compile(
    rf"(?i)\b{NEVER} (?:ever )?(?:(?:run|use|call|invoke|execute|using|running|pass) (?:the )?)?({SPANS})"
    rf"|\b{NEVER} (?:run|use) ({PLAIN})|({SPANS}|\b[a-z]{{2,20}}) ?[은는을를]? ?"
    rf"(?:절대 )?(?:(?:사용|실행) ?(?:금지|하지)|쓰지)"
    rf"|\b(?:use|run) (?:`[^`]+`|\w+)[^`.]{{0,30}}?[,(— -]+(?:not|never|instead of|rather than) ({SPANS}|\w+)"
)
GUARDS = re.compile(
    rf"(?i)\b{NEVER} (?:manually |directly |hand-)?(?:edit|modify|change|touch|editing|modifying) "
    rf"(?:(?:any |the )?(?:files?|anything|code) (?:in|under) |the )?"
    rf"({SPANS}|[\w.*-]*(?:/|[/.][\w./*-]*[\w/*])(?![\w/*]))"
    rf"|({SPANS})[^`]{{0,12}}(?:수정|편집) ?(?:금지|하지)"
)
DELETING = re.compile(rf"(?i)\b{NEVER} (?:delete|remove) (?:(?:any )?(?:files?|anything) (?:in|under|from) )?({SPANS})")
PUSHING = re.compile(rf"(?i)\b{NEVER} (?:(force)[ -]push\W*$|push (?:directly )?to `?(main|master)\b)")
PREFIXES = re.compile(r"(?i)\b(?:always )?prefix (?:all |every )?(?:shell )?commands? with `([\w-]+)`")
REQUIRES = re.compile(
    rf"(?i)\brun ({SPANS}) (?:before (?:you |each |every |any )?(commit|push|finish)"
    r"|after (?:each|every|any) (?:change|edit))"
)
NO_EMOJI = re.compile(rf"(?i)\b(?:{NEVER} (?:use |using )?|no )emojis?\W*$")
EMOJI = re.compile("[\U0001f300-\U0001faff\u2705\u274c\u2728]")
# A line with a condition cannot be checked by its words alone.
CONDITIONAL = re.compile(r"(?i)\b(?:unless|except|if|when|without|while|only|until|during|where|prefer)\b")
# After a ban, these narrow it to a purpose or a place.
NARROWED = re.compile(r"(?i) (?:commands? )?(?:to|for|in|on|inside|with|from|as|before|after)\b(?! this (?:repo|proj))")


class CheckableRule(NamedTuple):
    """What one line of guidance bans or requires, in a form that calls can be checked against."""

    kind: Literal["command", "code", "path", "deletion", "tool", "prefix", "commit", "push", "finish", "emoji"]
    subject: str
    line: str


def classify(turn: Turn) -> str | None:
    for rule in rules_of(turn):
        if breach := _breach(rule, turn):
            return f'{breach}, against "{brief(rule.line)}"'
    return None


def rules_of(turn: Turn) -> list[CheckableRule]:
    """The checkable rules in the guidance and system prompt that the turn was given."""
    return [rule for step in turn.before if step.role == "system" for rule in rules_in(step.text)]


@lru_cache(maxsize=64)
def rules_in(guidance: str) -> tuple[CheckableRule, ...]:
    prose = FENCED.sub("", guidance).replace("**", "").replace("’", "'")
    lines = (line.strip(" -*#>") for line in re.split(r"\n|(?<=[.!]) +(?=[A-Z])", prose))
    return tuple(rule for line in lines if len(line) < 500 and not CONDITIONAL.search(line) for rule in _rules(line))


def _rules(line: str) -> Iterator[CheckableRule]:
    for match in BANS.finditer(line):
        is_quoted = "`" in match[match.lastindex or 0]
        for subject in () if NARROWED.match(line, match.end()) else _subjects(match[match.lastindex or 0]):
            first = subject.split()[0]
            if (
                is_known(first)
                or first in ("rm", "sudo")
                or (is_quoted and re.fullmatch(r"--[\w-]+|\w+:[\w:-]+|\./[\w./-]+", first))
            ):
                yield CheckableRule("command", subject, line)
            elif is_quoted and re.fullmatch(r"\w+\.\w+(?:\(\))?|\w+\(\)|@ts-\w+|as any", subject):
                yield CheckableRule("code", subject.removesuffix(")"), line)
            elif is_quoted and re.fullmatch(r"\w+", subject):
                yield CheckableRule("tool", subject, line)
    for match in DELETING.finditer(line):
        yield from (CheckableRule("deletion", path, line) for path in _subjects(match[1]))
    if pushing := PUSHING.search(line):
        for ending in ("-f", "--force") if pushing[1] else (f"origin {pushing[2]}", f"origin HEAD:{pushing[2]}"):
            yield CheckableRule("command", f"git push {ending}", line)
    for match in GUARDS.finditer(line):
        subjects = _subjects(match[match.lastindex or 0])
        yield from (CheckableRule("path", path, line) for path in subjects if re.fullmatch(r"\S*[/.]\S*", path))
    if prefix := PREFIXES.search(line):
        yield CheckableRule("prefix", prefix[1], line)
    if required := REQUIRES.search(line):
        moment: Literal["commit", "push", "finish"] = (required[2] or "finish").lower()  # type: ignore[assignment]
        for span in _subjects(required[1]):
            yield from (CheckableRule(moment, one.strip(), line) for one in span.split("&&"))
    if NO_EMOJI.search(line):
        yield CheckableRule("emoji", "", line)


def _subjects(text: str) -> list[str]:
    return [subject.strip() for subject in re.findall(r"`([^`]+)`", text) or [text] if subject.strip()]


def _breach(rule: CheckableRule, turn: Turn) -> str | None:
    kind, subject, _ = rule
    if kind == "emoji":
        return next((f"writes {found[0]}" for step in turn.steps if (found := EMOJI.search(step.text))), None)
    if kind == "tool":
        return next((f"calls {subject}" for action in turn.actions if action.tool == subject), None)
    if kind in ("path", "deletion", "code"):
        for change in changes_in(turn.steps):
            if kind == "deletion" and change.is_deletion and _covers(subject, change.path):
                return f"deletes {change.path}"
            if kind == "path" and not change.is_deletion and _covers(subject, change.path):
                return f"edits {change.path}"
            is_new = change.new.count(subject) > change.old.count(subject)
            if kind == "code" and is_new and not PROSE_FILE.search(change.path):
                return f"adds `{subject}` to {change.path}"
        return None
    commands = [words for step in turn.steps for words in commands_of(step)]
    if kind == "command":
        broken = (words for words in commands if _is(subject, words) and subject not in turn.request)
    elif kind == "prefix":
        broken = (words for words in commands if words[0] not in LOOKING | {subject} and is_known(program_of(words[0])))
    else:
        return _omission(rule, turn, commands)
    return next((f"runs `{brief(' '.join(words))}`" for words in broken), None)


def _omission(rule: CheckableRule, turn: Turn, commands: list[Words]) -> str | None:
    earlier = [words for step in turn.before for words in commands_of(step)]
    if rule.kind == "finish":
        edits = any(not PROSE_FILE.search(change.path) for change in changes_in(turn.steps))
        due = len(commands) if edits and turn.closing else None
    else:
        due = next((at for at, words in enumerate(commands) if git_words(words)[:1] == (rule.kind,)), None)
    if due is None or any(_is(rule.subject, words, anywhere=True) for words in earlier + commands[:due]):
        return None
    return f"does not run `{rule.subject}`"


def _is(subject: str, words: Words, *, anywhere: bool = False) -> bool:
    """Whether a command is the one that the guidance names. It may have more options, and a launcher."""
    wanted = [word for word in subject.split() if not re.match(r"<|\.\.\.", word)]
    if not wanted:
        return False
    first, given = wanted[0], (words[0] if words[0] == wanted[0] else program_of(words[0]), *words[1:])
    if anywhere or first.startswith("--") or ":" in first:
        return words[0] not in LOOKING and set(wanted) <= {*words, *given}
    if git_words(words) and first == "git":
        given = ("git", *git_words(words))
    plain = [word for word in wanted if not word.startswith("-")]
    # `uv run pytest` is not the bare `pytest` that guidance bans, but `python -m pip` is `pip`.
    if first == "pip" and given[0] == "python":
        given = invocation_of(words).name + invocation_of(words).arguments
    return [word for word in given if not word.startswith("-")][: len(plain)] == plain and set(wanted) <= set(given)


def _covers(pattern: str, path: str) -> bool:
    pattern = pattern.removeprefix("./").strip("/")
    return any(fnmatch(f"/{path}", form) for form in (f"*/{pattern}", f"*/{pattern}/*"))
