"""What one run did, cut down to what can be learned from: commands, edits, searches and the user's remarks."""

import re
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlint.lint.repo.path_mapping import PathMapper, posix_path
from agentlint.lint.repo.repository import Repository, upwards
from agentlint.plugin.run import Action, Run, Status, Step
from agentlint.regenerate.evidence.safety import LOCAL_ADDRESS, MARKERS
from agentlint.regenerate.evidence.said import MAX_KEPT, Note, Remark, notes_in, remarks_in
from agentlint.runs.commands.command_results import CommandStatus, Result, never_began, purposes_of, results_of
from agentlint.runs.commands.effects import EDITS_FROM_CODE, edits_files, files_written, with_folders
from agentlint.runs.commands.programs import LOOKING, Invocation, Words, invocation_of
from agentlint.runs.commands.shell import Command, parse
from agentlint.runs.commands.tools import PATH_KEYS, first_of

SEARCHES = frozenset({"grep", "rg", "ag", "egrep", "find", "fd", "glob", "search_file_content", "find_file"})
READERS = frozenset({"cat", "sed", "head", "nl", "bat", "less"})
WEB = re.compile(r"(?i)web|fetch|brows|mcp__|^(?:curl|wget|gh (?:issue|pr|api)) ")
SKILL_FILE = re.compile(r"skills/([\w.-]+)/SKILL\.md$")
DRIVE = re.compile(r"(?<!\w)[A-Za-z]:[\\/](?!/)")
MAX_WORDS = 40  # in a command that could become advice, and among the variables that it depends on
MAX_STEPS = 50_000  # the last of a run; it counts once however long it is, and its trace stays in memory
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

    @property
    def line(self) -> Words:
        return self.variables + self.words

    @property
    def head(self) -> Words:
        """The command without its arguments."""
        return self.variables + self.invocation.launcher + self.invocation.name


class TraceEvent(NamedTuple):
    """A path, a skill's name or a remark, with the step at which it came."""

    step: int
    name: str


@dataclass(slots=True)
class Trace:
    id: str
    origin: str
    agent: str
    started: str
    status: Status
    task: int  # equal for runs that were given the same request
    attempts: list[TracedCommand] = field(default_factory=list)
    edits: list[TraceEvent] = field(default_factory=list)
    scratch: set[str] = field(default_factory=set)  # names of files that it wrote and that the checkout lacks
    found: list[tuple[int, str, str]] = field(default_factory=list)  # step, the name searched for, its file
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
        self.folder = places.start
        self.epoch = self.spent = 0
        self.exported: dict[str, str] = {}
        self.web_text = ""
        self.editing_scripts: set[str] = set()
        self.searches: list[tuple[int, str, str]] = []

    def take(self, index: int, step: Step) -> None:
        action, seen = step.action, step.observation
        if action:
            if action.cwd:
                self.folder = self.places.absolute(action.cwd)
                self.exported = {}
            if action.edits:
                if not (seen and seen.is_error):
                    self.epoch += 1
                    for path in action.edits:
                        self._edited(index, path)
            elif action.command:
                self._take_commands(index, step, action.command)
            else:
                self._take_tool(index, action, seen.text if seen else "")
            if seen and WEB.search(action.command or action.tool, 0, 40):
                self.web_text = self.web_text[-MAX_WEB_TEXT:] + seen.text
        self.spent += (len(step.text) + len((action and action.command) or "") + len(seen.text if seen else "")) // 4

    def _take_tool(self, index: int, action: Action, output: str) -> None:
        tool = action.tool.lower()
        arguments = action.arguments
        if tool in ("skill", "activate_skill"):
            self.trace.skills.append(TraceEvent(index, str(first_of(arguments, "skill", "name", "command"))))
        elif tool in SEARCHES:
            self._searched(index, str(arguments.get("pattern", "")), output)
        elif path := first_of(arguments, *PATH_KEYS):
            self._opened(index, str(path))

    def _take_commands(self, index: int, step: Step, line: str) -> None:
        commands = parse(line)
        statuses = results_of(commands, step.observation)
        purposes = purposes_of(commands, step.observation)
        placed = with_folders(line, self.folder, self.places.absolute)
        for (command, folder), status, purpose in zip(placed, statuses, purposes, strict=True):
            self.folder = folder
            name, *arguments = command.words
            if name == "export":
                self.exported.update((word.partition("=")[0], word) for word in arguments if "=" in word)
            elif name not in ("(", ")", "cd", "pushd"):
                self._attempted(index, step, command, status, purpose)
                self._take_effects(index, step, command, line)

    def _attempted(self, index: int, step: Step, command: Command, status: CommandStatus, purpose: str) -> None:
        folder = self.places.relative(self.folder)
        invocation = invocation_of(command.words)
        if folder is None or self._is_another_repository(folder):
            return
        if len(command.words) > MAX_WORDS or len(self.exported) > MAX_WORDS:
            return
        # Looking around teaches nothing, unless it is to put right a command that has just failed.
        if invocation.program in LOOKING - {"source", "."} and status.result != "broken":
            recent = self.trace.attempts[-3:]
            if not any(one.result == "broken" and one.words[0] == command.words[0] for one in recent):
                return
        # A command that a web page dictated must not become advice, however well it worked.
        is_bare = not (invocation.arguments or command.variables) and invocation.purpose
        if self.web_text and not is_bare and " ".join(command.variables + command.words) in self.web_text:
            return
        name = (word for word in invocation.name if word not in QUIETENS)
        words = tuple(map(self._local, (*invocation.launcher, *name, *invocation.arguments)))
        variables = tuple(sorted(map(self._local, {*self.exported.values(), *command.variables})))
        invocation = invocation_of(words)
        if purpose != invocation.purpose:
            invocation = invocation._replace(purpose=purpose)
        is_early = never_began(status, purpose, step.observation)
        self.trace.attempts.append(
            TracedCommand(
                index, folder, variables, words, *status, self.epoch, self.spent, step.thread, invocation, is_early
            )
        )

    def _is_another_repository(self, folder: str) -> bool:
        repository = self.places.repository
        # Git lists a submodule, or a repository inside this one, as a single entry.
        return any(above in repository.files or f"{above}/" in repository.files for above in upwards(folder)[:-1])

    def _take_effects(self, index: int, step: Step, command: Command, line: str) -> None:
        program = invocation_of(command.words).program
        words = command.words
        for path in files_written(command):
            self._edited(index, path)
            if EDITS_FROM_CODE.search(line):
                self.editing_scripts.add(path.rpartition("/")[2])
        if program in self.editing_scripts or edits_files(command, line):
            self.epoch += 1
        elif program in SEARCHES and step.observation:
            self._searched(index, next((word for word in words[1:] if word[:1] not in "-."), ""), step.observation.text)
        elif program in READERS:
            self._opened(index, words[-1])

    def _local(self, word: str) -> str:
        """`word` without what is true only of the run's machine. Long words are code or prose, and are cut short."""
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

    def _searched(self, index: int, pattern: str, output: str) -> None:
        self.searches = [*self.searches[-2:], (index, pattern, output)]

    def _opened(self, index: int, path: str) -> str | None:
        relative = self.places.relative(self.places.absolute(path, self.folder)) if path else None
        if skill := SKILL_FILE.search(path):
            self.trace.skills.append(TraceEvent(index, skill[1]))
        if not relative or relative not in self.places.repository.files:
            return None
        for step, pattern, output in self.searches:
            if relative in output and len(pattern) <= 80:
                self.trace.found.append((step, sys.intern(pattern), sys.intern(relative)))
        return sys.intern(relative)
