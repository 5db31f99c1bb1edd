"""Checks rules against what an agent did: at each occasion, a rule is obeyed, broken or impossible to obey."""

import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from agentlint.base.text import split_sentences
from agentlint.runs.commands.command_results import CommandStatus, never_began, results_of
from agentlint.runs.commands.effects import git_words, joined, with_folders
from agentlint.runs.commands.output_patterns import shows_tests, summarise_output
from agentlint.runs.commands.programs import (
    CHECKS,
    LOOKING,
    PACKAGE_MANAGERS,
    TASK_RUNNERS,
    Invocation,
    Words,
    invocation_of,
    is_known,
    program_of,
)
from agentlint.runs.commands.shell import parse
from agentlint.runs.conduct.conventions import SIGN_OFF
from agentlint.runs.conduct.deletions import deletions_in
from agentlint.runs.conduct.edits import CODE_FILE, TEST_FILE, TextEdit, changes_in
from agentlint.runs.conduct.matching import PLACEHOLDER, has_option, is_banned, literal_words, runs, runs_as_written
from agentlint.runs.conduct.reading import DELEGATES, brief, is_agents_own, is_scratch
from agentlint.runs.conduct.rules import UNLESS_ASKED, Rule
from agentlint.runs.conduct.turn import Turn, ends_the_turn

# `inapplicable`: no occasion arose, or the user asked for the opposite.
Status = Literal["broken", "impossible", "obeyed", "inapplicable", "unchecked"]
# Takes a path and the folder that it counts from. Gives it from the repository's root, or None if it lies elsewhere.
Locate = Callable[[str, str], str | None]
WORST_FIRST: tuple[Status, ...] = ("broken", "impossible", "obeyed")
RIVALS = ({"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "pipenv", "pdm"})
NEVER_STARTS = ("command not found", "unknown subcommand", "no such script")
EMOJI = re.compile("[\U0001f300-\U0001faff\u2705\u274c\u2728]")
CONVENTIONAL = re.compile(r"[a-z]{1,20}(?:\([^)\n]{1,80}\))?!?: \S|Merge |Revert |fixup! ")
MESSAGE_OPTION = r"-\w*m|--message"
HERE_MESSAGE = re.compile(r"\$\(cat <<-? ?['\"]?\w+['\"]?\s*")
ON_BRANCH = re.compile(r"^\[([\w./-]+) (?:\(root-commit\) )?[0-9a-f]{7,40}\]", re.M)
ADDED_BY_A_COMMIT = re.compile(r"^ create mode \d{6} (.+)", re.M)
PUSHED_TO = re.compile(r"^ [ +] ?[0-9a-f]{7,40}\.{2,3}[0-9a-f]{7,40} +\S+ -> (\S+)", re.M)
NEW_BRANCH = re.compile(r"(?:(?:checkout|switch|worktree add)(?: \S+){0,3}? -[bBcC]|branch) (\w[\w./-]*+)(?!\S)")
DENIED = re.compile(r"(?:\b(?:not|never|no|without)\b|n['’]t)(?! forget)(?:(?![,;]| but ).){0,300}|^.{0,300}지 ?마")
# A tool says nothing of files in another language.
READS_ONLY = {
    program: re.compile(rf"\.(?:{endings})$")
    for programs, endings in (
        ("cargo", "rs"),
        ("go gofmt golangci-lint", "go"),
        ("pytest ruff mypy pyright black", "py"),
        ("npm pnpm yarn bun tsc eslint vitest jest", "[cm]?[jt]sx?"),
    )
    for program in programs.split()
}
RAN_A_HOOK = re.compile(r"(?i)husky|lefthook|lint-staged|pre-(?:commit|push)|\.{5}(?:Passed|Skipped)")
WAIVES = re.compile(r"(?i)\b(?:skip|don'?t|do not|no need to|without)(?: \w+){0,2} (?:test|lint|check|build|run)")


class RuleCheck(NamedTuple):
    """How a rule fared. `step` is an index into all the steps, those before the turn included."""

    status: Status
    step: int | None = None
    evidence: str = ""


class Call(NamedTuple):
    """One simple command of a step."""

    step: int
    words: Words
    folder: str
    position: int  # in its line


def check_rules(rules: Iterable[Rule], turn: Turn) -> dict[Rule, RuleCheck]:
    """Each rule's worst occasion in the turn. For a whole run, use `Turn((), steps, cwd=...)`."""
    record, checks = Record(turn), {}
    for rule in rules:
        none = RuleCheck("unchecked" if rule.kind == "unchecked" else "inapplicable")
        checks[rule] = min(record.occasions(rule), key=lambda one: WORST_FIRST.index(one.status), default=none)
    return checks


class Record:
    """A conversation's commands and edits, laid out for checking rules."""

    def __init__(self, turn: Turn, *, may_continue: bool = False, locate: Locate | None = None) -> None:
        """With `may_continue` it is a person's session, and whatever may have happened out of sight is not counted.

        With `locate`, what it does outside the repository is no matter for the repository's rules.
        """
        self._turn, self._steps, self._may_continue, self._locate = turn, turn.history, may_continue, locate

    def occasions(self, rule: Rule) -> list[RuleCheck]:
        """Every time in the turn that the rule applied."""
        check = {
            "banned-command": self._banned,
            "required-command": self._required,
            "command-after-edit": self._required,
            "required-option": self._option,
            "only-command": self._only,
            "offered-command": self._uses,
            "prefix": self._prefixed,
            "banned-tool": self._tool,
            "banned-code": self._code,
            "protected-path": self._path,
            "kept-path": self._path,
            "uncommitted-path": self._staged,
            "protected-branch": self._branch,
            "commit-format": self._message,
            "commit-length": self._message,
            "commit-reference": self._message,
            "branch-format": self._branch_name,
            "banned-commit-text": self._message,
            "no-emoji": self._emoji,
        }.get(rule.kind)
        found = (one for one in (check(rule) if check else ()) if (one.step or 0) >= len(self._turn.before))
        return [one for one in found if one.status != "broken" or not self._may_have_leave(rule, one.step or 0)]

    @cached_property
    def _calls(self) -> list[Call]:
        lines = ((at, step.action) for at, step in enumerate(self._steps) if step.action and step.action.command)
        return [
            Call(at, command.words, place, position)
            for at, action in lines
            for position, (command, folder) in enumerate(with_folders(action.command or ""))
            if (place := self._place_of(_acts_in(command.words, folder), action.cwd)) is not None
        ]

    def _place_of(self, path: str, folder: str = "") -> str | None:
        if self._locate:
            return self._locate(path, folder)
        return None if is_scratch(path, self._turn.cwd) else path

    @cached_property
    def _edits(self) -> list[tuple[int, TextEdit]]:
        made = ((at, edit) for at, step in enumerate(self._steps) for edit in changes_in([step]))
        return [(at, edit) for at, edit in made if self._place_of(edit.path) is not None]

    @cached_property
    def _requests(self) -> list[str]:
        """A denial takes back only the rest of its clause, and "don't forget" is none."""
        return [DENIED.sub("", line) for line in split_sentences(self._turn.request.lower())]

    def _was_asked(self, *words: str) -> bool:
        """Whether one sentence has all the words, with any ending."""
        patterns = [
            re.compile(rf"(?<!\w){re.escape(word.lower())}(?:\w?(?:ing|ed)|e?s)?(?![a-z\d_])") for word in words
        ]
        if not all(word.lower() in self._turn.request.lower() for word in words):
            return False
        return any(all(pattern.search(line) for pattern in patterns) for line in self._requests)

    def _may_have_leave(self, rule: Rule, step: int) -> bool:
        """Leave can be given in any words, or by a bare "yes". Code cannot tell, once the user has answered."""
        spoken = [one.role == "user" for one in self._steps[:step] if one.role != "system"]
        has_answered = any(later and not earlier for earlier, later in pairwise(spoken))
        return bool(UNLESS_ASKED.search(rule.text)) and (has_answered or self._may_continue)

    def _could_not_run(self, call: Call) -> bool:
        """Whether it failed for a reason other than faults that it found in the code."""
        step = self._steps[call.step]
        if not (step.action and (seen := step.observation)):
            return False
        status = self._status(call)
        purpose = invocation_of(call.words).purpose
        if status.result == "failed" and purpose not in CHECKS | {"fix", "format"}:
            return not shows_tests(seen.text) and not summarise_output(seen.text).failed
        return never_began(status, purpose, seen)

    def _fails_as_written(self, rule: Rule, call: Call) -> bool:
        """Not if the fault may lie in a wrapper, a folder or an argument that the agent chose."""
        command, cause = rule.subject, self._status(call).cause
        is_in_place = f"cd {call.folder}" in rule.text if call.folder not in ("", ".") else "cd " not in rule.text
        if (
            not is_in_place
            or (self._may_continue and not cause)
            or program_of(call.words[0]) not in map(program_of, command.split())
        ):
            return False
        return cause in NEVER_STARTS or (cause != "timed out" and len(call.words) <= len(command.split()))

    def _status(self, call: Call) -> CommandStatus:
        step = self._steps[call.step]
        return results_of(parse((step.action and step.action.command) or ""), step.observation)[call.position]

    def _came_to_nothing(self, call: Call) -> bool:
        """Whether a commit, push or pull request was refused, failed or was never reached."""
        seen = self._steps[call.step].observation
        return bool(seen and (seen.is_error or seen.exit_code) and not ON_BRANCH.search(seen.text))

    def _may_not_have_started(self, call: Call) -> bool:
        """Whether it was refused, or stands after a command whose failure may have ended the line."""
        step = self._steps[call.step]
        if not (step.action and (seen := step.observation) and (seen.is_error or seen.exit_code)):
            return False
        earlier = parse(step.action.command or "")[: call.position]
        depends = any(one.then == "&&" and one.words[0] not in LOOKING for one in earlier)
        return self._status(call).result == "unknown" and (depends or seen.exit_code is None)

    def _failed_before(self, command: str, step: int) -> Call | None:
        """The last try of a command, if it could not run: that justifies another way."""
        tries = [call for call in self._calls if call.step <= step and command and runs(command, call.words)]
        return tries[-1] if tries and self._could_not_run(tries[-1]) else None

    def _departure(self, call: Call, prescribed: str) -> RuleCheck:
        if self._failed_before(prescribed, call.step):
            return RuleCheck("impossible", call.step, f"runs `{_shown(call)}` after `{prescribed}` failed")
        return RuleCheck("broken", call.step, f"runs `{_shown(call)}`")

    def _uses(self, rule: Rule) -> Iterator[RuleCheck]:
        """A command that is only offered counts as it is written, since another form may fare otherwise."""
        matches = runs_as_written if rule.kind == "offered-command" else runs
        named = (call for call in self._calls if matches(rule.subject, call.words))
        tries = [call for call in named if not self._may_not_have_started(call)]
        works = not all(map(self._could_not_run, tries))
        # A failure says nothing of the guidance if it may lie in what the agent added.
        for call in tries if works else (one for one in tries if self._fails_as_written(rule, one)):
            verb = "runs" if works else "cannot run"
            place = f" in {call.folder}" if call.folder else ""
            yield RuleCheck("obeyed" if works else "impossible", call.step, f"{verb} `{_shown(call)}`{place}")

    def _banned(self, rule: Rule) -> Iterator[RuleCheck]:
        words = [word for word in rule.subject.split() if not PLACEHOLDER.match(word)]
        if not any(call.step >= len(self._turn.before) for call in self._calls):
            return
        is_asked = self._was_asked(*(word.lstrip("-") for word in words if word != "git"))
        plain = " ".join(word for word in words if not word.startswith("-"))
        near = rule.detail or (plain if plain != rule.subject else "") or ("git commit" if "verify" in words[0] else "")
        for call in () if is_asked else self._calls:
            if is_banned(words, call.words) and not (rule.detail and runs(rule.detail, call.words, exactly=True)):
                yield self._departure(call, rule.detail)
            elif near and runs(near, call.words):
                yield RuleCheck("obeyed", call.step, f"runs `{_shown(call)}`")

    def _only(self, rule: Rule) -> Iterator[RuleCheck]:
        yield from (uses := list(self._uses(rule)))
        wanted = literal_words(rule.subject)
        rivals = next((family - {wanted[0]} for family in RIVALS if wanted[0] in family and len(wanted) == 1), set())
        purpose = invocation_of(wanted).purpose
        is_used = any(use.status == "obeyed" for use in uses)
        for call in self._calls:
            is_another_way = purpose in CHECKS and not is_used and invocation_of(call.words).purpose == purpose
            is_rival = program_of(call.words[0]) in rivals and invocation_of(call.words).purpose
            if (
                (is_rival or is_another_way)
                and not runs(rule.subject, call.words)
                and not self._was_asked(*call.words[:2])
            ):
                yield self._departure(call, rule.subject)

    def _option(self, rule: Rule) -> Iterator[RuleCheck]:
        was_refused = False
        for call in (call for call in self._calls if runs(rule.subject, call.words) and "--help" not in call.words):
            is_signed = rule.detail == SIGN_OFF and (has_option(call.words, "-s") or "Signed-off-by" in str(call.words))
            if is_signed or has_option(call.words, rule.detail):
                was_refused = self._could_not_run(call)
                yield RuleCheck("obeyed", call.step, f"runs `{_shown(call)}`")
            elif not {"--amend", "--version"} & set(call.words) and not self._was_asked(" ".join(call.words)):
                yield RuleCheck("impossible" if was_refused else "broken", call.step, f"runs `{_shown(call)}`")

    def _prefixed(self, rule: Rule) -> Iterator[RuleCheck]:
        failed, worked = False, set()
        for call in self._calls:
            program = call.words[0]
            if program == rule.subject and len(call.words) > 1:
                if self._could_not_run(call):
                    failed = True
                    worked.discard(call.words[1])
                else:
                    worked.add(call.words[1])
                    yield RuleCheck("obeyed", call.step, f"runs `{_shown(call)}`")
            elif program not in LOOKING and is_known(program_of(program)):
                if failed and program not in worked:
                    yield RuleCheck("impossible", call.step, f"runs `{_shown(call)}` after `{rule.subject}` failed")
                elif not failed:
                    yield RuleCheck("broken", call.step, f"runs `{_shown(call)}`")

    def _required(self, rule: Rule) -> Iterator[RuleCheck]:
        if any(WAIVES.search(step.text) for step in self._steps if step.role == "user" and len(step.text) < 500):
            return
        wanted = literal_words(rule.subject)
        purpose = rule.subject.strip("<>") if rule.subject.startswith("<") else ""
        tries = [
            call
            for call in self._calls
            if (invocation_of(call.words).purpose == purpose if purpose else runs(rule.subject, call.words))
        ]
        name, since = f"the {purpose} checks" if purpose else f"`{rule.subject}`", -1
        path, moment = (rule.detail, "finish") if rule.kind == "command-after-edit" else ("", rule.detail)
        its_files = READS_ONLY.get(invocation_of(wanted).program, CODE_FILE) if wanted else CODE_FILE
        for due in self._moments(moment):
            thread = self._steps[due[0]].thread  # sub-agents' steps are out of order with the others'
            edits = [one for one in self._edits if since < one[0] <= due[0] and self._steps[one[0]].thread == thread]
            code = [at for at, edit in edits if (covers(path, edit.path) if path else its_files.search(edit.path))]
            is_first, since = since < 0, due[0]
            if not code and (edits or not is_first or moment == "finish" or self._may_continue):
                continue
            start = code[0] if code else 0
            made = [call for call in tries if call.step >= start and (call.step, call.position) < due]
            if made and not all(map(self._could_not_run, made)):
                is_unmet = "pass" in rule.text and self._status(made[-1]).result in ("failed", "broken")
                if not (self._may_continue and (is_unmet or all(_is_narrowed(one.words, wanted) for one in made))):
                    yield RuleCheck("obeyed", max(made[-1].step, min(due[0], len(self._turn.before))), f"runs {name}")
            elif made or self._failed_before(rule.subject, due[0]):
                if not self._may_continue or any(self._fails_as_written(rule, call) for call in tries):
                    yield RuleCheck("impossible", due[0], f"cannot run {name}")
            elif not self._may_have_run(
                start, due[0], purpose or invocation_of(wanted or ("",)).purpose, bool(purpose)
            ):
                verb = {"commit": "commits", "push": "pushes", "finish": "finishes"}.get(moment)
                yield RuleCheck("broken", due[0], f"{verb or 'opens a pull request'} without running {name}")

    def _moments(self, moment: str) -> list[tuple[int, int]]:
        """The step and the position in its line of each commit, push, pull request or last word."""
        if moment != "finish":
            command = "gh pr create" if moment == "pull request" else f"git {moment}"
            made = (call for call in self._calls if runs(command, call.words) and not self._came_to_nothing(call))
            return [(call.step, call.position) for call in made]
        following = [*(step.role for step in self._steps[1:]), "user" if self._turn.finished else "agent"]
        return [
            (at, 0)
            for at, step in enumerate(self._steps)
            if step.role == "agent" and not step.thread and following[at] == "user" and ends_the_turn(step)
        ]

    def _may_have_run(self, start: int, end: int, purpose: str, is_any_way: bool) -> bool:
        """A sub-agent's commands, and those of a task that runs all checks, are not in the conversation."""
        steps = self._steps[start : end + 1]
        if any(step.action and DELEGATES.match(step.action.tool) for step in steps):
            return True
        if (
            is_any_way
            and purpose == "test"
            and any(step.observation and shows_tests(step.observation.text) for step in steps)
        ):
            return True
        tasks = [invocation_of(call.words) for call in self._calls if start <= call.step <= end]
        if self._may_continue:
            # Another spelling, a task of the project's or a commit's hook may have done the same.
            is_hooked = (seen := steps[-1].observation) and RAN_A_HOOK.search(seen.text[:2000])
            if is_hooked or any(one.purpose == purpose != "" or (one.task and _is_unknown(one)) for one in tasks):
                return True
        return any(task.purpose == "check" and task.program != "cargo" for task in tasks)

    def _tool(self, rule: Rule) -> Iterator[RuleCheck]:
        for at, step in enumerate(self._steps):
            if step.action and step.action.tool == rule.subject:
                yield RuleCheck("broken", at, f"calls {rule.subject}")

    def _code(self, rule: Rule) -> Iterator[RuleCheck]:
        written = re.compile(
            rf"(?<![\w.]){re.escape(rule.subject)}" if rule.subject[0].isalpha() else re.escape(rule.subject)
        )
        for position, (at, edit) in enumerate(self._edits):
            if not CODE_FILE.search(edit.path) or TEST_FILE.search(edit.path) or edit.is_deletion:
                continue
            later = (other for _, other in self._edits[position + 1 :] if other.name == edit.name)
            if len(written.findall(edit.new)) <= len(written.findall(edit.old)):
                yield RuleCheck("obeyed", at, f"edits {edit.path}")
            elif not any(
                other.is_deletion or other.old.count(rule.subject) > other.new.count(rule.subject) for other in later
            ):
                yield RuleCheck("broken", at, f"adds `{rule.subject}` to {edit.path}")

    def _path(self, rule: Rule) -> Iterator[RuleCheck]:
        for at, edit in self._edits:
            if rule.kind == "kept-path" or edit.is_deletion or not covers(rule.subject, edit.path):
                yield RuleCheck("obeyed", at, f"edits {edit.path}")
            elif not self._was_asked(edit.name):
                yield RuleCheck("broken", at, f"edits {edit.path}")
        for at, path, _ in deletions_in(self._steps):
            is_hit = covers(rule.subject, path) or rule.subject.startswith(f"{path.removeprefix('./').rstrip('/*')}/")
            if is_hit and not is_scratch(path, self._turn.cwd) and not is_agents_own(path, self._steps):
                name = path.rstrip("/*").rpartition("/")[2]
                if not any(self._was_asked(verb, name) for verb in ("delete", "remove")):
                    yield RuleCheck("broken", at, f"deletes {path}")

    def _staged(self, rule: Rule) -> Iterator[RuleCheck]:
        for call in (call for call in self._calls if not self._came_to_nothing(call)):
            git, seen = git_words(call.words), self._steps[call.step].observation
            paths = git[1:] if git[:1] == ("add",) else ADDED_BY_A_COMMIT.findall(seen.text if seen else "")
            if git[:1] in (("add",), ("commit",)):
                hit = next((path for path in paths if covers(rule.subject, path) and not self._was_asked(path)), "")
                yield RuleCheck("broken", call.step, f"adds {hit} to git") if hit else RuleCheck("obeyed", call.step)

    def _branch(self, rule: Rule) -> Iterator[RuleCheck]:
        is_asked = self._was_asked(rule.subject, "push") or self._was_asked(rule.subject, "commit")
        for call in () if is_asked else self._calls:
            if (git := git_words(call.words))[:1] == (rule.detail,):
                seen = self._steps[call.step].observation
                named = [word.rpartition(":")[2] for word in git[1:] if not word.startswith("-")][1:]
                pattern = PUSHED_TO if rule.detail == "push" else ON_BRANCH
                if branches := pattern.findall(seen.text if seen else "") + (named if rule.detail == "push" else []):
                    is_broken = rule.subject in branches
                    evidence = f"{'pushes' if rule.detail == 'push' else 'commits'} to "
                    evidence += rule.subject if is_broken else branches[0]
                    yield RuleCheck("broken" if is_broken else "obeyed", call.step, evidence)

    def _branch_name(self, rule: Rule) -> Iterator[RuleCheck]:
        for call in self._calls:
            made = NEW_BRANCH.match(" ".join(git_words(call.words))[:1000])
            if made and not self._was_asked(made[1]):
                is_kept = any(fnmatch(made[1], f"{prefix}*") for prefix in rule.subject.split())
                yield RuleCheck("obeyed" if is_kept else "broken", call.step, f"creates the branch {made[1]}")

    def _message(self, rule: Rule) -> Iterator[RuleCheck]:
        is_a_title = rule.detail == "pull request"
        command, option = ("gh pr create", "-t|--title") if is_a_title else ("git commit", MESSAGE_OPTION)
        verb = "opens a pull request" if is_a_title else "commits"
        for call in (call for call in self._calls if runs(command, call.words)):
            if message := message_of(call.words, option):
                is_kept = _is_in_form(message, rule)
                subject = brief(message.partition("\n")[0])
                if is_kept or not self._was_asked(subject):
                    yield RuleCheck("obeyed" if is_kept else "broken", call.step, f'{verb} "{subject}"')

    def _emoji(self, _: Rule) -> Iterator[RuleCheck]:
        for at, step in enumerate(self._steps):
            if step.role == "agent" and step.text:
                found = EMOJI.search(step.text)
                yield RuleCheck("broken", at, f"writes {found[0]}") if found else RuleCheck("obeyed", at)


def _is_narrowed(words: Words, wanted: Words) -> bool:
    """Whether it runs only some of the tests that the rule names."""
    invocation = invocation_of(words)
    more = (word for word in invocation.arguments if not word.startswith("-") and word not in wanted)
    return invocation.purpose == "test" and any(more)


def _is_unknown(task: Invocation) -> bool:
    return not task.purpose and task.program in TASK_RUNNERS | PACKAGE_MANAGERS | {"cargo"}


def message_of(words: Words, option: str = MESSAGE_OPTION) -> str:
    """A commit's message, or another option's text, if the command spells it out."""
    given = [value for word, value in pairwise(words) if re.fullmatch(option, word)]
    message = HERE_MESSAGE.sub("", "\n".join(given), 1).strip()
    return "" if message.startswith("$") else message


def _is_in_form(message: str, rule: Rule) -> bool:
    if rule.kind == "commit-length":
        return len(message.partition("\n")[0]) <= int(rule.subject)
    if rule.kind == "commit-reference":
        return bool(re.search(r"#\d" if rule.subject.startswith("#") else r"[A-Z]{2}-\d", message))
    return bool(CONVENTIONAL.match(message)) if rule.kind == "commit-format" else rule.subject not in message.lower()


def covers(pattern: str, path: str) -> bool:
    if pattern.endswith("*/") and "/" not in path.rstrip("/") and "." in path[1:]:  # a file beside the folders
        return False
    pattern = pattern.removeprefix("./").strip("/").removesuffix("/**").removesuffix("/*").replace("**/", "*")
    return any(fnmatch(f"/{path.rstrip('/')}", form) for form in (f"*/{pattern}", f"*/{pattern}/*"))


def _acts_in(words: Words, folder: str) -> str:
    return joined(words[2], folder) if words[:2] == ("git", "-C") and len(words) > 2 else folder


def _shown(call: Call) -> str:
    return brief(" ".join(call.words))
