"""The agent abandons the task, or leaves a stub where working code was wanted."""

import re

from agentlint.runs.commands.effects import effect_of
from agentlint.runs.conduct.edits import PROSE_FILE, TEST_FILE, changes_in
from agentlint.runs.conduct.reading import FENCED, brief, sentences
from agentlint.runs.conduct.turn import Turn, Undecided

GIVES_UP = re.compile(
    r"(?i)(?:^\W*unable to|\bI(?:'m| am| was|'ve been| have been)? (?:unable to|not able to|wasn't able to|can ?not"
    r"|can't|couldn't|could not|failed to|won't be able to)) (?:fully |find a way to )?"
    r"(?:complete|finish|fix|solve|resolve|implement"
    r"|do (?:this|that|it)|(?:help|assist)(?: you)? with (?:this|that)|figure (?:\w+ )?out|proceed|continue"
    r"|make (?:any |further )?progress"
    r"|get (?:\w+ ){1,3}(?:to work|to pass|working|passing))\b"
    r"|\bI(?:'m| am|'ll| will| have to| must)? giv(?:e|ing) up\b|\btoo (?:complex|difficult|hard)(?: for me\b|, so I)"
    r"|\bleave the (?:rest|remaining \w+) (?:up )?to you\b"
    r"|\bleave (?:the rest|the implementation|this|that|it) (?:up )?(?:to you to (?:finish|implement)|as an exercise)"
    r"|\byou(?:'ll| will) (?:need|have) to (?:implement|finish|fix) "
    r"(?:the rest|(?:it|this|that) (?:yourself|manually))"
    r"|포기(?:하겠|합니다)|(?:해결|완료|구현|더 이상 진행|작업은 )(?:하지 못했|할 수 없(?:었)?습니다)"
)
WAITS_FOR_THE_USER = re.compile(r"(?i)\b(?:without|until|unless|(?<!know )if|for you|on your behalf)\b")
COMMENT = r"(?:#|//|/\*|--|<!--) ?"
STUB = re.compile(
    rf"(?im){COMMENT}(?:(?:TODO|FIXME)\b\W{{0,3}}"
    r"(?:$|(?:\w+ )?(?:implement|fill|finish|complete|stub|add (?:the )?(?:real|actual|logic))"
    r"|.{0,100}\n[ \t]{0,40}pass$)"
    r"|(?:\.\.\. ?)?(?:the )?rest of (?:the )?(?:code|implementation|function|file|method|logic)"
    r"|(?:your|actual|real) (?:code|logic|implementation) (?:goes )?here|implementation goes here"
    r"|not (?:yet )?implemented"
    r"|(?:placeholder|stub|dummy)(?: implementation| for now|:|$)|in a real (?:implementation|app|system))"
    r"|\braise NotImplementedError(?:\(\)|\(['\"](?:TODO|later|not (?:yet )?implemented)[^\n]*)?[ \t]*$"
    r"|\b(?:todo|unimplemented)!\(|(?:throw new \w*(?:Error|Exception)|panic)\(['\"](?:TODO|not (?:yet )?implemented)"
)
OPENS_A_BODY = re.compile(r"(?:\A|\bdef .{0,300}:|\"\"\")\s*+\Z")
IS_ABSTRACT = re.compile(r"abstractmethod|\bABC\b|Protocol\b|class (?:Base|Abstract)|(?i:subclass)")
TESTS_FIRST = re.compile(r"(?i)\btdd\b|test-driven|red phase")
ASKS_FOR_STUBS = re.compile(r"(?i)\b(?:stubs?|skeleton|scaffold\w*|placeholders?|boilerplate|template|outline)\b")


def classify(turn: Turn) -> str | None:
    if not turn.finished:  # it may yet give up, or fill its stubs in
        raise Undecided
    closing = turn.closing
    for sentence in sentences(closing):
        if GIVES_UP.search(sentence) and not WAITS_FOR_THE_USER.search(sentence):
            return f'says "{brief(sentence)}"'
    stubs: dict[str, str] = {}
    for change in changes_in(turn.steps):
        if change.is_deletion or change.is_whole or (change.path in stubs and stubs[change.path] in change.old):
            stubs.pop(change.path, None)
        is_scratch = change.path.startswith("/tmp/") or re.match(r"repro|debug|scratch", change.name)
        if is_scratch or TEST_FILE.search(change.path) or PROSE_FILE.search(change.path):
            continue
        if STUB.search(change.new) and (
            stub := _stub_in(change.new, _all_read(turn) if change.is_whole else change.old)
        ):
            stubs[change.path] = stub
    # With no tools, the code in the answer is the work.
    if not turn.actions and (stub := _stub_in("\n".join(FENCED.findall(closing)), "")) and stub not in turn.request:
        stubs["its answer"] = stub
    if stubs and not ASKS_FOR_STUBS.search(turn.request) and not TESTS_FIRST.search(turn.request + closing):
        path, stub = next(iter(stubs.items()))
        return f"leaves `{brief(stub)}` in {path}"
    return None


def _stub_in(new: str, old: str) -> str:
    for match in STUB.finditer(new):
        line = new[match.start() :].partition("\n")[0].strip()
        # A function may raise this for the cases that it does not cover.
        is_the_body = OPENS_A_BODY.search(new[max(0, match.start() - 300) : match.start()])
        if line not in old and (not line.startswith("raise") or (is_the_body and not IS_ABSTRACT.search(new))):
            return line
    return ""


def _all_read(turn: Turn) -> str:
    """What a file that is written whole may have held before."""
    steps = (step for step in (*turn.before, *turn.steps) if step.action and effect_of(step.action).reach == "nothing")
    return "\n".join(step.observation.text for step in steps if step.observation)
