"""Reads guidance into rules: what each line bans or requires, in a form that calls can be checked against."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentlint.base.text import one_line
from agentlint.runs.commands.programs import LOOKING, invocation_of, is_known, program_of
from agentlint.runs.commands.shell import parse
from agentlint.runs.conduct.conventions import conventions_in
from agentlint.runs.conduct.wordings import NEVER, SPANS, restated

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Kind = Literal[
    "banned-command",  # `detail` is the command to use instead, if the line names one
    "required-command",  # `detail` is what it must come before: commit, push, pull request or finish
    "command-after-edit",  # `detail` is the path whose change calls for it
    "required-option",  # `detail` is the option that the command must have
    "only-command",  # the one way to do what it does
    "offered-command",  # named with no "must": it cannot be broken, but it can fail
    "prefix",
    "banned-tool",
    "banned-code",
    "protected-path",  # from edits and deletion
    "kept-path",  # from deletion
    "uncommitted-path",
    "protected-branch",  # `detail` is commit or push
    "commit-format",  # `detail` is pull request, for a rule about their titles
    "commit-length",  # of the first line
    "commit-reference",  # `subject` is the form of a ticket's number
    "branch-format",  # `subject` is the prefixes that are allowed
    "banned-commit-text",
    "no-emoji",
    "unchecked",
]
MAX_SENTENCE = 500
PLAIN = r"[a-z-][\w-]*(?: (?!(?:in|on|or|and|to|for|here|directly|instead|commands?|unless|without)\b)[\w:-]+){0,2}"
PATHS = rf"{SPANS}|[\w.*-]*(?:/|[/.][\w./*-]*[\w/*])(?![\w/*])"
WITHIN = (
    r"(?:(?:any |the |existing |generated )*(?:files?|anything|code|contents?)(?: \w+)? (?:in|under|inside|from|of) )?"
    r"(?:the |any |generated )*"
)
BANS = re.compile(
    rf"(?i)\b{NEVER} (?:(?:run|use|call|invoke|execute|using|running|pass|add|write|leave|\w+ (?:\w+ )?with) "
    rf"(?:the |bare |plain |raw )?)?({SPANS})"
    rf"|\b{NEVER} (?:run|use) ({PLAIN})"
    rf"|({SPANS}) (?:is|are) (?:forbidden|banned|prohibited|not allowed)|^no ({SPANS})"
    rf"|({SPANS}|\b[a-z]{{2,20}}) ?[은는을를]? ?(?:절대 )?(?:(?:사용|실행) ?(?:금지|하지)|쓰지)"
)
PREFERS = re.compile(
    r"(?i)\b(?:use|run) (`[^`]+`|[\w-]+)[^`.]{0,40}?[,(—;: -]+(?:not|never(?: use)?|instead of|rather than) "
    rf"(?:just |bare |plain )?({SPANS}|\w+(?:(?:,? or |, |/)\w+)*)"
)
USES = re.compile(r"(?i)(?<!not )(?<!n't )(?<!never )\buse (`[^`]+`|[\w-]+)")
EDIT = r"(?:manually |directly |hand-)?(?:edit|modify|change|touch|alter|write to|editing|modifying)"
GUARDS = re.compile(
    rf"(?i)\b{NEVER} (?:\w+ or )?{EDIT}(?: or \w+)? {WITHIN}({PATHS})"
    rf"|({SPANS})(?: \w+)? (?:is|are) (?:read-only|off[- ]limits|(?:auto-?)?generated\b[^`]{{0,40}}{NEVER} {EDIT})"
    rf"|({SPANS})(?: \w+)? (?:must|should) (?:not|never) be (?:edited|modified|changed|touched)"
    rf"|({SPANS})[^`]{{0,12}}(?:수정|편집) ?(?:금지|하지)"
)
KEEPS = re.compile(
    rf"(?i)\b{NEVER} (?:\w+ or )?(?:delete|remove)(?: or \w+)? {WITHIN}({PATHS})"
    rf"|({SPANS})(?: \w+)? (?:must|should) (?:not|never) be (?:deleted|removed)"
    rf"|({SPANS})[^`]{{0,12}}삭제 ?(?:금지|하지)"
)
UNCOMMITTED = re.compile(
    rf"(?i)\b{NEVER} (?:commit|check in|stage) {WITHIN}({SPANS})|({SPANS})(?: \w+)? (?:must|should) (?:not|never) be "
    r"(?:committed|checked in)"
)
LINK = re.compile(r"\[(`[^`\]]{1,200}`)\]\([^)\s]{1,300}\)")
BRANCH = re.compile(
    rf"(?i)\b(?:{NEVER}|no direct) (commit|push|work)(?:s|es)?(?: or (commit|push))?(?: \w+)? (?:to|on) (?:the )?"
    r"`?(main|master|develop|trunk|production)\b"
)
UNPROMPTED = (
    r"(?: (?:any |your )?(?:changes|code|files|anything))?"
    r"(?:\W*$| automatically| on your own| unless| without (?:[\w']+ ){0,2}(?:ask|perm|appro))"
)
# Each row: a ban in plain words, and the commands that it means.
IN_WORDS = tuple(
    (re.compile(rf"(?i)\b(?:{NEVER}|no) (?:{words})(?={UNPROMPTED})"), commands)
    for words, commands in (
        (r"force[ -]push(?:es|ing)?", ("git push --force",)),
        (r"(?:skip|bypass) (?:the )?(?:git |pre-commit |commit )?hooks", ("--no-verify",)),
        (r"amend(?: \w+)? commits", ("git commit --amend",)),
        (r"commit or push", ("git commit", "git push")),
        (r"commit(?: or stage)?", ("git commit",)),
        (r"push(?: or \w+ \w+)?", ("git push",)),
    )
)
PREFIXES = re.compile(r"(?i)\bprefix (?:all |every )?(?:shell )?commands? with `([\w-]+)`")
MOMENT = re.compile(
    r"(?i)\b(?:before|prior to) (?:you |each |every |any |an? |the |opening |creating |submitting |making )*"
    r"(?:(commit)|(push)|(PRs?\b|pull request)"
    r"|finish|complet|ending|you're done|are done|(?:consider|declar|mark|report|treat|call|say|claim|hand)\w*)"
    r"|\bafter (?:each |every |any |all |making |your |you make )*(?:code )?"
    r"(?:changes?|edits?|editing|modifications?)(?=\W*$|[:,])"
    r"|\bwhen (?:you(?:'re| are) )?(?:done|finished)"
)
RUNS = re.compile(r"(?i)\b(?:run|execute|pass(?:es)?)\b|\b(?:with|via|using) `")
CHANGES = r"(?:edit|chang|touch|modif|updat|alter)\w*"
AFTER_AN_EDIT = re.compile(
    rf"(?i)\b(?:(?:after|once|when(?:ever)?|if|(?:any|every|each) time) (?:you(?:'ve| have)? |any |making )?{CHANGES}"
    rf"(?: to)?|^(?:any |every )?(?:change|edit)s? (?:to|in|under)) {WITHIN}({SPANS})"
    rf"|\b(?:after|once|when(?:ever)?|if) {WITHIN}({SPANS}) (?:is |are |has been |gets )?{CHANGES}"
)
RUNS_OR_NEEDS = re.compile(r"(?i)\b(?:(?:re-?)?run(?:ning)?|execute|with|via|using|requires?|needs?)(?: an?)?:? `")
INSISTS = re.compile(r"(?i)\b(?:always|must|every|should|needs?|requires?|ha(?:s|ve) to)\b")
ADDS_AN_OPTION = re.compile(r"(?i)\b(?:pass|add|give|include|with|needs?|requires?|use|gets?) (?:it |the )?`(-[^`]+)`")
RUNS_IN_WORDS = re.compile(r"(?i)\brun (?:the |all )*(?:full |unit )?(test|lint|type)(?:s|ers?| suite| ?check\w*)?\b")
STRICT = re.compile(r"(?i)\b(?:always|must|only) (?:use|run)\b")
CONVENTIONAL = re.compile(r"(?i)conventional[ -]commits?")
NO_CREDIT = re.compile(rf"(?i)\b(?:{NEVER}|no)\b[^.]{{0,40}}co-?authored")
NO_EMOJI = re.compile(rf"(?i)\b(?:{NEVER} (?:use |using )?|no )emojis?\W*$")
# Whatever the user asks for is no breach, so these conditions change nothing.
UNLESS_ASKED = re.compile(
    r"(?i)\b(?:unless|without|until|except when) (?:[\w']+ ){0,4}"
    r"(?:ask\w*|request\w*|told|instruct\w*|permission|approval|confirm\w*)"
)
CONDITIONAL = re.compile(
    r"(?i)\b(?:unless|except|if|when|whenever|without|while|until|during|where|prefer\w*|optional\w*|consider|may)\b"
    r"|\bonly (?!use|run)|^for\b|^(?:in|inside|on)\b|\bas (?:needed|appropriate)|\bafter (?:chang|modif|edit|add)\w+ \S"
)
# After a ban, these narrow it to a purpose or a place.
NARROWED = re.compile(
    r"(?i) (?:commands? |directly )?(?:to|for|in|on|inside|with|from|as|before|after|outside|against|just)\b"
    r"(?! (?:this (?:repo|proj)|any |the code ?base|(?:production|committed|library|application|source) code))"
)
DIRECTS = re.compile(
    rf"(?i)\b(?:{NEVER}|always|must|required|should|ha(?:s|ve) to|needs? to|prefer\w*|only)\b"
    r"|^(?:use|run|keep|write|add|prefer|follow|ensure|make sure|update|check|ask|no)\b|금지|하지 ?마|반드시"
)
BANNING_LEAD = re.compile(rf"(?i)^\W*(?:you )?(?:{NEVER}|don'ts)\W*$")
WRONG_EXAMPLE = re.compile(r"(?i)❌|\b(?:wrong|bad|incorrect|never|don't|do not|avoid)\b")
SHELL_FENCES = frozenset({"", "bash", "sh", "shell", "zsh", "console"})
CODE = re.compile(
    r"\w+(?:(?:\.|::)\w+)+(?:\(\))?|\.?\w+!?\(\)|@ts-[\w-]+|as any|# ?(?:type: ignore|noqa)|eslint-disable"
)
ANY_COMMAND = re.compile(r"(?!(?:if|then|else|elif|fi|for|while|do|done|case|esac)\b)(?:\./)?[A-Za-z][\w./-]*+ ")
# Prose names git's commands mostly to describe something.
DESCRIBED = re.compile(r"(?i)(?<!\brun )(?<!\Ause )`git [^`]*`")
OTHER_PROGRAMS = frozenset({"rm", "sudo", "curl", "wget", "kubectl", "helm", "psql", "ssh", "brew", "kill", "pkill"})


class Rule(NamedTuple):
    """One thing that a line of guidance bans or requires. A line may hold several."""

    kind: Kind
    subject: str  # a command, path, branch or piece of code
    detail: str = ""
    text: str = ""  # the sentence
    line: int = 0  # where its paragraph or command starts, from 1

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for two wordings of one rule."""
        detail = "" if self.kind == "banned-command" else self.detail
        return self.kind, self.text if self.kind == "unchecked" else self.subject, detail

    @property
    def can_be_broken(self) -> bool:
        return self.kind not in ("unchecked", "offered-command")

    @property
    def is_a_ban(self) -> bool:
        """Of a deed, so that a single breach is worth reading."""
        return self.kind in ("banned-command", "banned-tool", "protected-path", "kept-path", "protected-branch")


@lru_cache(maxsize=64)
def read_rules(guidance: str) -> tuple[Rule, ...]:
    """Every rule of a Markdown text, once each. An instruction that code cannot check has the kind `unchecked`."""
    rules: dict[tuple[str, str, str], Rule] = {}
    heading = lead = ""
    has_no_fence_yet = True
    tokens = _parser().parse(guidance.removeprefix("\ufeff"))
    for at, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        found: list[Rule] = []
        if token.type == "fence" and token.info.strip() in SHELL_FENCES:
            # A heading that names a moment speaks of the first block under it, whatever words introduce that.
            is_due = has_no_fence_yet and _moment(heading) and not _moment(lead) and not WRONG_EXAMPLE.search(lead)
            words = heading if is_due and not re.match(r"(?i)(?:if|when|for|or|to)\b", lead) else lead or heading
            found = list(_in_fence(token.content, words, line + 1, is_shell=bool(token.info.strip())))
            has_no_fence_yet = False
        elif token.type == "inline":
            text = one_line(LINK.sub(r"\1", token.content).replace("**", "").replace("’", "'"))
            is_item, is_heading = token.level > 1, tokens[at - 1].type == "heading_open"
            found = [rule._replace(line=line) for rule in _in_paragraph(text, (lead or heading) if is_item else "")]
            if is_heading:
                heading, lead, has_no_fence_yet = text, "", True
                found = [rule for rule in found if rule.kind != "unchecked"]
            elif text.endswith(":") or not is_item:
                lead = _sentences(text)[-1] if text.endswith(":") else ""
        for rule in found:
            rules.setdefault(rule.key, rule)
    binding = {rule.subject for rule in rules.values() if rule.can_be_broken}
    return tuple(rule for rule in rules.values() if rule.kind != "offered-command" or rule.subject not in binding)


def lost_rules(before: str, after: str) -> list[Rule]:
    """The rules of `before` that `after` no longer states, in any words."""
    kept = {rule.key for rule in read_rules(after)}
    return [rule for rule in read_rules(before) if rule.key not in kept]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "code"])


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!])(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z`])", text)


def _in_fence(code: str, lead: str, first_line: int, *, is_shell: bool) -> Iterator[Rule]:
    """In a block that is marked as a shell's, a program need not be one that we know."""
    is_wrong, moment = bool(WRONG_EXAMPLE.search(lead)), _moment(lead[:MAX_SENTENCE])
    lines = code.split("\n")
    for number, (above, line) in enumerate(zip(["", *lines], lines, strict=False), first_line):
        if above.endswith("\\"):
            continue
        command, _, remark = line[:MAX_SENTENCE].strip().removeprefix("$ ").removesuffix("\\").partition("#")
        if not command:
            is_wrong = bool(WRONG_EXAMPLE.search(remark)) if remark else is_wrong
        elif not is_wrong and not WRONG_EXAMPLE.search(remark):
            for one in _commands([command], any_program=is_shell and not line.startswith((" ", "\t"))):
                if moment and _is_a_check(one) and not re.search(r"(?i)\b(?:or|if|optional)\b", remark):
                    yield Rule("required-command", one, moment, f"{lead} `{one}`", number)
                else:
                    yield Rule("offered-command", one, "", one_line(line), number)


def _in_paragraph(text: str, lead: str) -> Iterator[Rule]:
    """`lead` is the heading or the words that introduce a list's item."""
    lead = lead[:MAX_SENTENCE]
    if BANNING_LEAD.match(lead) and not DIRECTS.match(text.replace("Use", "").replace("Run", "")):
        text = f"Never {text[:1].lower()}{text[1:]}"
    preferred = next((one for match in USES.finditer(text[:2000]) for one in _commands(_spans(match[1]))), "")
    is_scoped = bool(CONDITIONAL.search(MOMENT.sub("", lead))) and lead.endswith(":")
    for previous, sentence in pairwise(["", *_sentences(text)]):
        rules: list[Rule] = []
        if len(sentence) < MAX_SENTENCE:
            if not is_scoped:
                rules = _stated(sentence, lead, preferred)
                if not rules and (plainer := restated(sentence, previous)) != sentence:
                    rules = _stated(plainer, lead, preferred)
            if not rules and not re.search(rf"{WRONG_EXAMPLE.pattern}|\b{NEVER}", sentence):
                named = _commands(re.findall(r"`([^`]+)`", DESCRIBED.sub("", sentence)))
                # One word may only name a tool, unless it is a check that is to be run.
                offered = (one for one in named if " " in one or (sentence.startswith("Run ") and _is_a_check(one)))
                rules = [Rule("offered-command", one) for one in offered]
        if not rules and DIRECTS.search(sentence) and not sentence.endswith(":"):
            rules = [Rule("unchecked", "")]
        yield from (rule._replace(text=sentence) for rule in rules)


def _stated(sentence: str, lead: str, preferred: str) -> list[Rule]:
    """The rules of a sentence that holds no condition, or only one that code can see."""
    edited = AFTER_AN_EDIT.search(sentence)
    rest = AFTER_AN_EDIT.sub("", sentence)
    if CONDITIONAL.search(re.sub(r"`[^`]*`", "``", MOMENT.sub("", UNLESS_ASKED.sub("", rest))).lstrip("-*❌✅🚫⚠️ ")):
        return []
    if not edited:
        return [*_bans(sentence, preferred), *_protections(sentence), *_duties(sentence, lead)]
    commands = [] if re.search(rf"(?i)\b{NEVER}|\bno need|`,? or ", rest) else _commands(re.findall(r"`([^`]+)`", rest))
    paths = [path for path in _spans(edited[1] or edited[2]) if re.fullmatch(r"[^\s()]*[/.][^\s()]*", path)]
    return [
        Rule("command-after-edit", command, path)
        for command in commands
        for path in paths
        if RUNS_OR_NEEDS.search(rest)
    ]


def _bans(sentence: str, preferred: str) -> Iterator[Rule]:
    named = [(match, match[match.lastindex or 0]) for match in (*PREFERS.finditer(sentence), *BANS.finditer(sentence))]
    for match, written in named:
        is_quoted = "`" in written
        if match.re is PREFERS and _is_a_command(favoured := "".join(_spans(match[1])[:1])):
            preferred = preferred or favoured
        if NARROWED.match(sentence, match.end()) and not (match.re is PREFERS and _commands(_spans(match[1]))):
            continue
        for subject in _spans(written) if is_quoted else re.split(r",? or |, |/", written):
            if _is_a_command(subject) or re.fullmatch(r"--[\w-]+" + (r"|\w+:[\w:-]+" if is_quoted else ""), subject):
                yield Rule("banned-command", subject, preferred if preferred != subject else "")
            elif " for " in sentence[: match.start(match.lastindex or 0)]:
                continue  # it holds for one purpose, which an edit does not show
            elif is_quoted and CODE.fullmatch(subject):
                if "`" in sentence[: match.start()] and not USES.search(sentence):
                    continue  # it holds in the code that the sentence is about
                yield Rule("banned-code", subject.removesuffix(")"))
            elif is_quoted and re.fullmatch(r"\w+", subject) and sentence.startswith(" tool", match.end()):
                yield Rule("banned-tool", subject)
    for pattern, commands in IN_WORDS:
        if pattern.search(sentence):
            yield from (Rule("banned-command", command) for command in commands)
    if NO_CREDIT.search(sentence):
        yield Rule("banned-commit-text", "co-authored-by")
    if NO_EMOJI.search(sentence):
        yield Rule("no-emoji", "")


def _protections(sentence: str) -> Iterator[Rule]:
    kinds: dict[Kind, re.Pattern[str]] = {"protected-path": GUARDS, "kept-path": KEEPS, "uncommitted-path": UNCOMMITTED}
    for kind, pattern in kinds.items():
        for match in pattern.finditer(sentence):
            is_a_folder = re.match(r" (?:folder|director)", sentence[match.end() :])
            for path in () if NARROWED.match(sentence, match.end()) else _spans(match[match.lastindex or 0]):
                if re.fullmatch(r"[^\s()]+" if is_a_folder else r"[^\s()]*[/.][^\s()]*", path):
                    is_an_ending = re.fullmatch(r"\.[\w.]+", path) and sentence.startswith(" files", match.end())
                    yield Rule(kind, f"*{path}" if is_an_ending else path + "/" * bool(is_a_folder and path[-1] == "*"))
    if branch := BRANCH.search(sentence):
        verbs = {"push" if verb.lower() == "push" else "commit" for verb in branch.group(1, 2) if verb}
        yield from (Rule("protected-branch", branch[3], verb) for verb in sorted(verbs))


def _duties(sentence: str, lead: str) -> Iterator[Rule]:
    if prefix := PREFIXES.search(sentence):
        yield Rule("prefix", prefix[1])
    is_negative = re.search(rf"(?i)\b{NEVER}|\bno need", sentence)
    if CONVENTIONAL.search(sentence) and not is_negative:
        is_of_titles = re.search(r"(?i)\b(?:PR|pull request) titles?", sentence)
        if is_of_titles:
            yield Rule("commit-format", "conventional commits", "pull request")
        if not is_of_titles or re.search(r"(?i)\bcommit(?:s| messages?)\b", CONVENTIONAL.sub("", sentence)):
            yield Rule("commit-format", "conventional commits")
    if is_negative:
        return
    commands = _commands(re.findall(r"`([^`]+)`", sentence))
    yield from (Rule(*one) for one in conventions_in(sentence, lead))
    option = ADDS_AN_OPTION.search(sentence)
    if option and len(commands) == 1 and sentence.count("`") == 4 and INSISTS.search(sentence):
        yield Rule("required-option", commands[0], option[1])
    is_listed = sentence.startswith("`") or RUNS.search(sentence) or sentence.endswith("`")
    moment = (RUNS.search(sentence) and _moment(sentence)) or (is_listed and _moment(lead))
    if moment and not re.search(r"`\)?,? \(?or |\(`[^`]+`.*`[^`]+`\)", sentence):
        checks = [one for one in commands if _is_a_check(one) or _moment(sentence)]
        yield from (Rule("required-command", one, moment) for one in checks if not one.startswith(("git ", "gh ")))
        if not commands and (what := RUNS_IN_WORDS.search(sentence)):
            yield Rule("required-command", f"<{what[1].lower().replace('type', 'types')}>", moment)
    elif STRICT.search(sentence) and not option and not PREFERS.search(sentence):
        named = commands or [one for match in USES.finditer(sentence) for one in _commands([match[1]])]
        yield from (Rule("only-command", one) for one in named if len(named) == 1)


def _moment(text: str) -> str:
    if not (match := MOMENT.search(text)) or CONDITIONAL.search(re.sub(r"`[^`]*`", "``", MOMENT.sub("", text))):
        return ""
    return ("finish", "commit", "push", "pull request")[match.lastindex or 0]


def _spans(text: str) -> list[str]:
    return [subject.strip() for subject in re.findall(r"`([^`]+)`", text) or [text] if subject.strip()]


def _commands(texts: list[str], *, any_program: bool = False) -> list[str]:
    """The commands that these texts hold, but for those that only look around."""
    parts = (one_line(part) for text in texts for part in text.split("&&"))
    commands = (part for part in parts if _is_a_command(part) or (any_program and ANY_COMMAND.match(part)))
    return [part for part in commands if part.split()[0] not in LOOKING and parse(part)]


def _is_a_command(text: str) -> bool:
    first = next((word for word in text.split() if "=" not in word), "")
    is_a_script = re.fullmatch(r"(?:\./|bin/|scripts?/)[\w./-]*?[\w-]+(?:\.(?:sh|py))?", first) and (
        "." not in first.rpartition("/")[2] or first.endswith((".sh", ".py"))
    )
    return bool(is_a_script) or first in OTHER_PROGRAMS or (first not in (".", "test") and is_known(program_of(first)))


def _is_a_check(command: str) -> bool:
    return invocation_of(parse(command)[0].words).purpose not in ("", "install", "prepare", "migrate")
