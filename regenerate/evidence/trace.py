"""What one run did, cut down to what can be learned from: commands, errors, edits and searches."""

import re
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlint.lint.repo.manifests import PACKAGE_MANIFESTS, needed_by
from agentlint.lint.repo.path_mapping import PathMapper, posix_path
from agentlint.lint.repo.repository import Repository, upwards
from agentlint.plugin.run import Action, Observation, Run, Status, Step
from agentlint.regenerate.evidence.blame import MAX_USAGE, Blame, StepEnding, only_looks
from agentlint.regenerate.evidence.checkout import join
from agentlint.regenerate.evidence.errors import MAX_LINE, Speaker, normalised, rules_in
from agentlint.regenerate.evidence.lookups import LookupRecorder, Lookups, TraceEvent
from agentlint.regenerate.evidence.safety import LOCAL_ADDRESS, MARKERS
from agentlint.regenerate.evidence.said import MAX_KEPT, Note, Remark, notes_in, remarks_in
from agentlint.runs.commands.command_results import Result
from agentlint.runs.commands.effects import EDITS_FROM_CODE, edits_files, files_written, git_words, with_folders
from agentlint.runs.commands.programs import LONE_CALL, Invocation, Words, invocation_of, sets_up_the_shell
from agentlint.runs.commands.shell import Command, parse
from agentlint.runs.commands.tools import FOLDER_KEYS, PATH_KEYS, first_of

SEARCHES = frozenset({"grep", "rg", "ag", "egrep", "search_file_content", "grep_search"})
READERS = frozenset({"cat", "sed", "head", "nl", "bat", "less"})
LISTERS = frozenset({"ls", "tree", "find", "list", "list_dir", "list_directory"})
CREATES_FILES = frozenset({"write", "write_file", "create", "create_file"})
NOT_THERE = re.compile(r"(?i)not exist|not found|no such|ENOENT|cannot (?:find|access)")
TOO_LARGE = re.compile(r"(?i)\bexceeds\b|too (?:large|big)")
BY_THE_USER = re.compile(r"(?i)(?:the|by) user\b")
LEAVES_THE_SANDBOX = (
    ("sandbox_permissions", "require_escalated"),
    ("with_escalated_permissions", True),
    ("dangerouslyDisableSandbox", True),
)
ESCAPED = "the shell tool put a backslash before an exclamation mark"
SHELL_WENT_BACK = "Shell cwd was reset to "
WEB = re.compile(r"(?i)web|fetch|brows|mcp__|^(?:curl|wget|gh (?:issue|pr|api)) ")
SKILL_FILE = re.compile(r"skills/([\w.-]+)/SKILL\.md$")
DRIVE = re.compile(r"(?<!\w)[A-Za-z]:[\\/](?!/)")
LINTS = frozenset({"lint", "fix", "check"})
MAX_WORDS = 40  # in a command that could become advice, and among the variables that it depends on
MAX_STEPS = 50_000  # the last of a run; it counts once however long it is, and its trace stays in memory
MAX_DESCRIPTION = 60
MAX_WEB_TEXT = 500_000
QUIETENS = frozenset({"-q", "--quiet", "--silent", "-B", "--batch-mode", "-ntp", "--console=plain"})
INSTALLATION_VARIABLE = re.compile(r"((?:JAVA|ANDROID|ANDROID_SDK|DOTNET|CUDA)_(?:HOME|ROOT))=[/$~]")
ADDRESS_VARIABLE = re.compile(
    r"(?!\w{200})(\w*(?:DATABASE|DB|REDIS|MONGO|POSTGRES|MYSQL|BROKER|AMQP)\w*_(?:URL|URI|DSN))="
)


class TracedCommand(NamedTuple):
    """One command of a run, and how it ended. Paths in it are from `folder`, and that is from the repository's root."""

    step: int
    folder: str
    variables: Words
    words: Words
    result: Result
    cause: str
    epoch: int  # equal for two commands only if nothing was edited between them
    spent: int  # tokens of conversation before it
    thread: str
    invocation: Invocation
    never_began: bool  # it failed before it could find fault with the code
    worked: bool  # it passed, or else a pipe hid its status and it printed no error
    error: str = ""  # normalised
    named: Words = ()  # its words that its errors repeat
    is_misused: bool = False  # the error is about the command line itself, so that no edit to the code can cure it
    description: str = ""  # the agent's own, of a call that ran nothing else

    @property
    def line(self) -> Words:
        return self.variables + self.words

    @property
    def head(self) -> Words:
        """The command without its arguments."""
        return self.variables + self.invocation.launcher + self.invocation.name

    @property
    def has_failed(self) -> bool:
        return self.result in ("failed", "broken")


class Failure(NamedTuple):
    """An error, or a refusal by the harness, with the command that met it."""

    key: str  # normalised, so that it is the same in other runs
    text: str  # untrusted
    speaker: Speaker
    named: Words
    command: TracedCommand
    stayed_in: str = ""  # the folder that an earlier step left the shell in, if that is not the root


class Breach(NamedTuple):
    """A linter's rule that a command found broken."""

    rule: str
    command: TracedCommand


@dataclass(slots=True)
class Trace:
    id: str
    origin: str
    agent: str
    started: str
    status: Status
    task: int  # equal for runs that were given the same request
    attempts: list[TracedCommand] = field(default_factory=list)  # less those that only look
    failures: list[Failure] = field(default_factory=list)
    harmless_errors: Words = ()  # normalised; passing tests printed them
    tool_errors: list[tuple[int, str, str]] = field(default_factory=list)  # a step, a tool, and untrusted text
    breaches: list[Breach] = field(default_factory=list)
    unsandboxed: list[int] = field(default_factory=list)  # the steps that asked to run outside the sandbox
    edits: list[TraceEvent] = field(default_factory=list)
    additions: list[TraceEvent] = field(default_factory=list)  # new files, in folders that the checkout has
    scratch: set[str] = field(default_factory=set)  # names of files that it wrote and that the checkout lacks
    stray_edits: dict[str, int] = field(default_factory=dict)  # the paths of those inside it, each with a step
    lookups: Lookups = field(default_factory=Lookups)
    skills: list[TraceEvent] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def wrote_script_of(self, attempt: TracedCommand) -> bool:
        return attempt.invocation.script.rpartition("/")[2] in self.scratch


def trace_of(run: Run, repository: Repository) -> Trace:
    request = next((step.text for step in run.steps if step.role == "user"), run.id)
    trace = Trace(run.id, run.origin or run.id, run.agent, run.started, run.outcome.status, hash(request))
    trace.remarks = remarks_in(run)
    tracer = _Tracer(trace, PathMapper(repository, run))
    first = max(0, len(run.steps) - MAX_STEPS)
    for index, step in enumerate(run.steps[first:], first):
        tracer.take(index, step)
        if len(trace.notes) < MAX_KEPT:
            trace.notes += notes_in(index, step)
    return trace


class _Tracer:
    """Fills in a `Trace` step by step, following the shell's folder and variables."""

    def __init__(self, trace: Trace, places: PathMapper) -> None:
        self.trace, self.places = trace, places
        self.lookups = LookupRecorder(trace.lookups, places)
        self.folder = places.start
        self.epoch = self.spent = 0
        self.exported: dict[str, str] = {}
        self.web_text = ""
        self.editing_scripts: set[str] = set()

    def take(self, index: int, step: Step) -> None:
        action, seen = step.action, step.observation
        if action:
            if action.cwd:
                self.folder = self.places.absolute(action.cwd)
                self.exported = {}
            if action.edits:
                if not (seen and seen.is_error):
                    self._take_edits(index, action)
            elif action.command:
                self._take_commands(index, step, action, action.command)
            else:
                self._take_tool(index, action, seen or Observation())
            if seen and WEB.search(action.command or action.tool, 0, 40):
                self.web_text = self.web_text[-MAX_WEB_TEXT:] + seen.text
        self.spent += (len(step.text) + len((action and action.command) or "") + len(seen.text if seen else "")) // 4

    def _take_edits(self, index: int, action: Action) -> None:
        self.epoch += 1
        patch = action.command or str(first_of(action.arguments, "input", "patch", "patchText"))
        lookups = self.trace.lookups
        for path in action.edits:
            relative = self.lookups.relative(path, self.folder) or ""
            is_unseen = relative not in lookups.read and relative not in lookups.strays
            is_new = is_unseen and (action.tool.lower() in CREATES_FILES or f"Add File: {path}" in patch)
            if is_new and relative.rpartition("/")[0] in self.places.repository.folders:
                self.trace.additions.append(TraceEvent(index, relative))
            self._edited(index, path)

    def _take_tool(self, index: int, action: Action, seen: Observation) -> None:
        tool, arguments = action.tool.lower(), action.arguments
        path = str(first_of(arguments, *PATH_KEYS) or "")
        if tool in ("skill", "activate_skill"):
            self.trace.skills.append(TraceEvent(index, str(first_of(arguments, "skill", "name", "command"))))
        elif seen.is_error:
            if NOT_THERE.search(seen.text, 0, MAX_LINE):
                self.lookups.missed(index, path, self.folder)
            elif TOO_LARGE.search(seen.text, 0, MAX_LINE):
                self.lookups.found_too_large(index, path, self.folder)
            elif len(self.trace.tool_errors) < MAX_KEPT and not BY_THE_USER.search(seen.text, 0, MAX_LINE):
                lines = seen.text.strip()[: 2 * MAX_LINE].split("\n")
                text = next((line for line in lines if len(line.split()) > 2), lines[0])  # and not "### Error"
                self.trace.tool_errors.append((index, tool, text[:MAX_LINE]))
        elif tool in SEARCHES:
            self.lookups.searched(index, str(first_of(arguments, "pattern", "query")))
        elif tool == "glob":
            pattern = str(first_of(arguments, "pattern", "glob_pattern"))
            self.lookups.globbed(index, pattern, self.places.absolute(path, self.folder), seen.text)
        elif tool in LISTERS:
            self.lookups.listed(index, path, self.folder)
        elif path:
            self._opened(index, path)

    def _take_commands(self, index: int, step: Step, action: Action, line: str) -> None:
        ending = StepEnding(parse(line), step.observation)
        inherited, tried = self.folder, len(self.trace.attempts)
        keeps_its_folder = not first_of(action.arguments, *FOLDER_KEYS)
        is_lost = False  # a `cd` failed
        for at, (command, folder) in enumerate(with_folders(line, self.folder, self.places.absolute)):
            blames = ending.blames_of(at)
            name, *arguments = command.words
            is_lost = is_lost or (name in ("cd", "pushd") and bool(blames))
            self.folder = self.folder if is_lost else folder
            is_a_try = not only_looks(command.words) or sets_up_the_shell(command.words)
            if name == "export":
                self.exported.update((word.partition("=")[0], word) for word in arguments if "=" in word)
            elif (is_a_try or blames) and (attempt := self._traced(index, step, command, ending, at)):
                self.trace.attempts += [attempt] if is_a_try and self._is_at_home() else []
                stayed_in = attempt.folder if self.folder == inherited and keeps_its_folder else ""
                self._take_failures(attempt, blames, ending.refusal, stayed_in)
            if not ending.refusal:
                self._take_effects(index, command, line, blames)
        output = step.observation.text if step.observation else ""
        if ending.refusal or SHELL_WENT_BACK in output[-500:]:
            self.folder = inherited if ending.refusal else self.places.start
        if len(self.trace.attempts) == tried + 1 and (only := self.trace.attempts[-1]).worked and not only.error:
            said = "" if only.invocation.purpose else str(action.arguments.get("description", ""))[:MAX_DESCRIPTION]
            self.trace.attempts[-1] = only._replace(description=sys.intern(said))
        if len(self.trace.attempts) > tried:
            if "!" in line and "\\!" not in line and "\\!" in output[:MAX_USAGE] and self.trace.attempts[-1].error:
                self.trace.failures.append(Failure(ESCAPED, ESCAPED, "shell", (), self.trace.attempts[-1]))
            self.trace.harmless_errors += tuple(set(ending.harmless_errors()).difference(self.trace.harmless_errors))
            self._take_breaches(self.trace.attempts[tried:], output)
            if any(action.arguments.get(key) == value for key, value in LEAVES_THE_SANDBOX):
                self.trace.unsandboxed.append(index)

    def _traced(self, index: int, step: Step, command: Command, ending: StepEnding, at: int) -> TracedCommand | None:
        folder = self.places.relative(self.folder) or ""
        invocation = invocation_of(command.words)
        # The shell and its PATH are the same in any folder.
        if not (self._is_at_home() or any(one.error.speaker == "shell" for one in ending.blames_of(at))):
            return None
        if len(command.words) > MAX_WORDS or len(self.exported) > MAX_WORDS:
            return None
        # A command that a web page dictated must not become advice, however well it worked.
        is_bare = not (invocation.arguments or command.variables) and invocation.purpose
        if self.web_text and not is_bare and " ".join(command.variables + command.words) in self.web_text:
            return None
        name = (word for word in invocation.name if word not in QUIETENS)
        words = tuple(map(self._local, (*invocation.launcher, *name, *invocation.arguments)))
        variables = tuple(sorted(map(self._local, {*self.exported.values(), *command.variables})))
        invocation = invocation_of(words)
        if ending.purposes[at] != invocation.purpose:
            invocation = invocation._replace(purpose=ending.purposes[at])
        verdict = ending.verdict_on(at)._asdict()
        if invocation.purpose and not verdict["never_began"]:
            folder, words = self._in_its_package(folder, words, invocation.program)
            invocation = invocation._replace(arguments=words[len(invocation.launcher + invocation.name) :])
        place = (index, sys.intern(folder), variables, words)
        return TracedCommand(
            *place, epoch=self.epoch, spent=self.spent, thread=step.thread, invocation=invocation, **verdict
        )

    def _in_its_package(self, folder: str, words: Words, program: str) -> tuple[str, Words]:
        """A command as it would be run today beside its manifest, which it may name, or which may have moved."""
        repository, manifest = self.places.repository, next(iter(needed_by(program)), "")
        if manifest not in PACKAGE_MANIFESTS:
            return folder, words
        if "--manifest-path" in words[2:-1]:
            at = words.index("--manifest-path")
            if (path := join(folder, words[at + 1])) in repository.files:
                return path.rpartition("/")[0], words[:at] + words[at + 2 :]
        found = repository.index.by_name.get(manifest, [])
        has_moved = not folder and len(found) == 1 and found[0].count("/") == 1
        return found[0].rpartition("/")[0] if has_moved else folder, words

    def _take_failures(self, attempt: TracedCommand, blames: list[Blame], refusal: str, stayed_in: str) -> None:
        if refusal:
            speaker: Speaker = "user" if BY_THE_USER.search(refusal) else "harness"
            self.trace.failures.append(Failure(normalised(refusal), refusal, speaker, (), attempt))
        for error, _, named, _ in blames:
            text, words = sys.intern(error.text[:MAX_LINE]), tuple(map(self._local, named))
            key = normalised(error.text, named)
            self.trace.failures.append(Failure(key, text, error.speaker, words, attempt, stayed_in))

    def _take_breaches(self, attempts: list[TracedCommand], output: str) -> None:
        """A compiler's and a test's errors are of the work in hand, and no rule."""
        checkers = [one for one in attempts if one.invocation.purpose in LINTS and one.result != "passed"]
        commits = [one for one in attempts if one.has_failed and git_words(one.words)[:1] == ("commit",)]
        if linters := [one for one in checkers if one.has_failed] or checkers or commits:
            self.trace.breaches += (Breach(rule, linters[-1]) for rule in dict.fromkeys(rules_in(output)))

    def _is_at_home(self) -> bool:
        """Whether the shell is in this repository. Git lists a submodule, or one inside it, as a single entry."""
        folder, files = self.places.relative(self.folder), self.places.repository.files
        return folder is not None and not any(above in files or f"{above}/" in files for above in upwards(folder)[:-1])

    def _take_effects(self, index: int, command: Command, line: str, blames: list[Blame]) -> None:
        program, words = invocation_of(command.words).program, command.words
        for path in files_written(command):
            self._edited(index, path)
            if EDITS_FROM_CODE.search(line):
                self.editing_scripts.add(path.rpartition("/")[2])
        if program in self.editing_scripts or edits_files(command, line):
            self.epoch += 1
        elif program in SEARCHES:
            self.lookups.searched(index, next((word for word in words[1:] if word[:1] not in "-."), ""))
        elif program in READERS and not blames and ("/" in words[-1] or "." in words[-1]):
            self._opened(index, words[-1])
        for word in words[1:3] if program in LISTERS else ():
            self.lookups.listed(index, word, self.folder)
        for blame in blames if only_looks(words) else ():
            for word in blame.named if NOT_THERE.search(blame.error.text) else ():
                if word != words[0] and not word.startswith("-"):
                    self.lookups.missed(index, word, self.folder)

    def _local(self, word: str) -> str:
        """`word` without what is true only of the run's machine. Long words are code or prose, and are cut short."""
        if call := LONE_CALL.fullmatch(word):
            return f"{call[1]}{call[2]}()"
        if (variable := ADDRESS_VARIABLE.match(word)) and not LOCAL_ADDRESS.fullmatch(word):
            return f"{variable[1]}=<value>"
        if variable := INSTALLATION_VARIABLE.match(word):
            return f"{variable[1]}=<path>"
        if MARKERS.fullmatch(word):
            return f'"{word}"'
        if "$" in word:
            word = re.sub(r"\$(?:PWD\b|\{PWD\}|\(pwd\))", ".", word)
        if drive := DRIVE.search(word):
            word = word[: drive.start()] + posix_path(word[drive.start() :])
        if self.folder != "/" and self.folder in word:
            word = re.sub(
                re.escape(self.folder) + r"(?:/(?=\w)|(?![\w.-]))", lambda at: "" if at[0][-1] == "/" else ".", word
            )
        return sys.intern(word if len(word) <= 200 else word[:200] + "\n")

    def _edited(self, index: int, path: str) -> None:
        if relative := self._opened(index, path):
            self.trace.edits.append(TraceEvent(index, relative))
        elif path:
            self.trace.scratch.add(path.rpartition("/")[2])
            if (stray := self.lookups.relative(path, self.folder)) in self.trace.lookups.strays:
                self.trace.stray_edits.setdefault(stray, index)

    def _opened(self, index: int, path: str) -> str | None:
        if skill := SKILL_FILE.search(path):
            self.trace.skills.append(TraceEvent(index, skill[1]))
        return self.lookups.opened(index, path, self.folder)
