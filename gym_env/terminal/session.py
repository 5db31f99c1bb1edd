"""One episode's scratch folders, and everything that runs over them: the agent's shell, programs and the verifier."""

import json
import math
import os
import re
import shlex
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes import Plan, Sandbox, SandboxLimits
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.files import (
    Files,
    Scratch,
    as_bytes,
    copy_files,
    names_in,
    read_plain,
    remove,
    write_files,
)
from agentlint.gym_env.sandboxes.program import DiskQuota, ProgramResult, Watcher, run_in
from agentlint.gym_env.terminal import exposure
from agentlint.gym_env.terminal.definition import AGENT_LOGS, DIRECTORY, SOLUTION, TESTS, VERIFIER_LOGS, TerminalTask
from agentlint.gym_env.terminal.leavings import disarm, listing, unasked_change
from agentlint.gym_env.terminal.sealing import (
    GUARDS,
    MAX_REWARD,
    VerifierRun,
    keeping_guards,
    named_rewards,
    reads_itself,
    run_sealed,
    sealed,
    write_guards,
)
from agentlint.gym_env.terminal.shell import CommandResult, Shell
from agentlint.gym_env.terminal.task import commit_everything

Mounts = Mapping[str, str | Path] | Iterable[str | Path]  # by the path inside, or paths that keep their names


@dataclass(frozen=True)
class VerifierResult:
    """What a verifier decided. One that decides nothing gives 0: the agent's work may be what broke it."""

    reward: float
    output: str = ""
    problem: str = ""
    unprotected: tuple[str, ...] = ()  # how the agent's code could have reached it
    was_hampered: bool = False  # by a guard that some verifiers cannot bear


class TerminalSession:
    def __init__(
        self,
        task: TerminalTask,
        sandbox: Sandbox,
        scratch: Scratch,
        limits: SandboxLimits,
        *,
        network: bool = False,
        shared: bool = False,
        image: str = "",
    ) -> None:
        """With `shared`, the verifier runs in the agent's own shell. `image` is for a task that has none."""
        self.task, self._sandbox, self._limits, self._network, self._shared = task, sandbox, limits, network, shared
        if task.setup and bool(task.setup.image) != bool(sandbox.usual_image):
            needed = "podman or docker" if task.setup.image else "bubblewrap"
            raise SetupError(f"{task.name}: was set up for the sandbox {needed}, and runs in no other")
        source = task.image or (task.setup and task.setup.image) or image or sandbox.usual_image
        self._image = sandbox.image(source) if source else None
        self._directory = task.directory or (self._image.directory if task.image and self._image else "") or DIRECTORY
        self._root, self._folder = scratch.path, scratch.folder
        self._running = ExitStack()
        self.close = weakref.finalize(self, _clean_up, self._running, os.getpid())
        self.workspace, self.temporary = self._folder("app"), self._folder("tmp")
        self._shell: tuple[Shell, Watcher] | None = None
        self._solution: dict[str, Path] = {}
        self.home = self._folder("agent-home")
        self._translate = sandbox.translator(self._plan("agent"))
        if task.setup and self._translate:
            raise SetupError(f"{task.name}: its set-up has to be mounted, which takes a sandbox")

    def lay_out(self, prepare: Callable[[Path], object] | None) -> None:
        """Fill the workspace with the task's files."""
        task = self.task
        if task.image and self._image:
            self._sandbox.unpack(self._image, {self._directory: self.workspace, "/tmp": self.temporary})
        if task.source:
            names = names_in(task.source) if task.source_names is None else task.source_names
            copy_files(task.source, names, self.workspace)
        write_files(task.files, self.workspace)
        if task.setup:  # before `prepare`, since set-up may have generated guidance
            copy_files(task.setup.generated, names_in(task.setup.generated), self.workspace)
        if prepare:
            prepare(self.workspace)
        if task.git:
            mounted = (PurePosixPath(path) for path in (task.setup.mounts if task.setup else ()))
            inside = [
                f"/{path.relative_to(self._directory)}" for path in mounted if path.is_relative_to(self._directory)
            ]
            commit_everything(self.workspace, ["__pycache__/", *inside])
        self._listing = listing(self.workspace)
        self.quota = DiskQuota(self._root, self._limits.disk_mb)

    @property
    def directory(self) -> str:
        return self.translated(self._directory)

    def translated(self, text: str) -> str:
        """Text with the sandbox's paths made real, where no sandbox mounts them."""
        return self._translate(text) if self._translate else text

    def run(self, command: str, seconds: float) -> CommandResult:
        if not self._shell:
            self._shell = self._running.enter_context(self._opened_shell(self._plan("agent")))
        shell, watcher = self._shell
        self._unlock()
        ran = shell.run(command, seconds)
        return replace(ran, problem="; ".join(filter(None, (*watcher.take_notes(), ran.problem))))

    def stop_shell(self) -> None:
        self._shell = None
        self._running.close()

    def show_solution(self) -> None:
        """Put the solution's files where it expects them. That takes a new shell."""
        self.stop_shell()
        self._solution = {SOLUTION: self._folder("solution")}
        self._translate = self._sandbox.translator(self._plan("agent"))
        write_files(self.task.solution_files, self._solution[SOLUTION])

    def verify(self, answer: str, edited: Collection[str] = (), *, is_guarded: bool = True) -> VerifierResult:
        """Score the work. `edited` are the files whose content has changed.

        With `is_guarded`, the agent's Python modules run in a process of their own, and an image is read-only.
        """
        task, party = self.task, "agent" if self._shared else "verifier"
        if not self._shared:
            self.stop_shell()
        self._unlock()
        now = listing(self.workspace)
        if task.may_change is not None and (unasked := unasked_change(self._listing, now, edited, task.may_change)):
            return VerifierResult(0.0, unasked)
        if self._shared or self._translate:
            verdict = self._verdict(self._plan(party), answer, {})
            return replace(verdict, unprotected=("the verifier runs where the agent does",))
        changed = [*edited, *(now.keys() - self._listing.keys())]
        imports = task.is_mined or exposure.imports_any(task, changed, self.workspace, self._listing)
        is_apart = imports and is_guarded and exposure.can_import_apart(task)
        is_read_only = is_guarded or not task.image
        # With no network it installs nothing in its home, so what Python finds there is the work of the agent's code.
        variables = {} if self._network else {"PYTHONNOUSERSITE": "1"}
        variables |= {"AGENTLINT_AGENTS_FOLDERS": f"{self._directory}:/tmp"} if is_apart else {}
        verdict = self._verdict(self._plan(party, is_read_only=is_read_only), answer, variables)
        ways = [*verdict.unprotected, *exposure.open_ways(task, changed, imports=imports, is_apart=is_apart)]
        ways += [exposure.IMAGE] * (not is_read_only)
        was_hampered = not task.is_mined if is_apart else bool(task.image and is_read_only)  # Mining tried it apart.
        return replace(verdict, unprotected=tuple(ways), was_hampered=was_hampered)

    def _verdict(self, plan: Plan, answer: str, variables: Mapping[str, str]) -> VerifierResult:
        task, (tests, logs, said) = self.task, self._verifier_folders()
        if blocked := plan.readable.keys() - plan.safely_readable().keys():  # its stand-in could be the test runner
            return VerifierResult(0.0, problem=f"{min(blocked)} was replaced or locked, so the verifier cannot use it")
        translate = self._sandbox.translator(plan)
        for folder in (tests, logs, said):  # a shared verifier's were open to the agent
            for name in os.listdir(folder):
                remove(folder / name)
        name = "test.sh" if task.writes_reward else "check.sh"
        rewritten = sealed(task.verifier, task.tests) if task.writes_reward and not self._shared else None
        script = task.verifier if self._shared else keeping_guards(rewritten or task.verifier)
        on_disk = {name: script} if self._shared or reads_itself(script) else {}
        write_files(_translated({**task.tests, **on_disk}, translate), tests)
        write_files({"answer.txt": answer.encode(errors="replace")}, said)
        ran = self._run_shared(name, translate) if self._shared else self._run_sealed(plan, name, script, variables)
        if not task.writes_reward:
            return verdict_of(ran, None)
        files = {name: read_plain(logs / name, MAX_REWARD) for name in named_rewards(task.verifier, task.tests)}
        return verdict_of(ran, {name: ran.rewards.get(name) for name in files} if rewritten else files)

    def _run_shared(self, name: str, translate: Callable[[str], str] | None) -> VerifierRun:
        variables = shlex.join(f"{key}={value}" for key, value in self.task.verifier_environment.items())
        command = f"cd {shlex.quote(self._directory)} && env -- {variables} bash {TESTS}/{name}"
        ran = self.run(translate(command) if translate else command, self.task.verifier_seconds)
        self.stop_shell()
        return VerifierRun(ran.output, ran.exit_code, ran.problem, {})

    def _run_sealed(self, plan: Plan, name: str, script: str, more: Mapping[str, str]) -> VerifierRun:
        task = self.task
        if not self._translate:  # with no sandbox there is nothing to guard
            folders = {self._directory: self.workspace, "/tmp": self.temporary}
            runs_python = bool(re.search(r"python|pytest", script))
            disarm(folders, self._listing, task.instruction, runs_python=runs_python)
        variables = self._variables(plan, {**more, **task.verifier_environment})
        return run_sealed(self._sandbox, plan, self.quota, name, script, variables, task.verifier_seconds)

    def run_program(
        self,
        argv: Sequence[str],
        stdin: str | bytes,
        environment: Mapping[str, str],
        readable: Mounts,
        writable: Mounts,
        network: bool,
        timeout: float | None,
    ) -> ProgramResult:
        usual = self._plan("agent")
        readable, writable = {**usual.readable, **_mounts(readable)}, {**usual.writable, **_mounts(writable)}
        plan = replace(usual, readable=readable, writable=writable, network=network or self._network)
        self._unlock()
        return run_in(self._sandbox, plan, self.quota, argv, stdin, self._variables(plan, environment), timeout)

    @contextmanager
    def _opened_shell(self, plan: Plan) -> Iterator[tuple[Shell, Watcher]]:
        self._unlock()
        with Watcher(self._sandbox.open(plan), self.quota) as watcher:
            shell = Shell(watcher.box, self._variables(plan, {}), self._limits)
            try:
                yield shell, watcher
            finally:
                shell.abandon()

    def _variables(self, plan: Plan, more: Mapping[str, str]) -> dict[str, str]:
        setup = self.task.setup.environment if self.task.setup else {}
        translate = self._sandbox.translator(plan) or str
        return {name: translate(value) for name, value in {**setup, **self.task.environment, **more}.items()}

    def _plan(self, party: str, *, is_read_only: bool = False) -> Plan:
        """The sandbox of the "agent" or the "verifier".

        The verifier has a home of its own: settings in the agent's could run code in its tools.
        """
        writable = {"/tmp": self.temporary}
        if not self.task.image:
            writable |= {"/dev/shm": self.temporary, HOME: self._folder(f"{party}-home")}
        writable[self._directory] = self.workspace
        readable = {**(self.task.setup.mounts if self.task.setup else {}), **self._solution}
        if party == "verifier" or self._shared:
            # Verifiers made for Harbor may build in their folder.
            for_tests = writable if self.task.image and not (self._shared or is_read_only) else readable
            for_tests[TESTS], writable[VERIFIER_LOGS], readable[AGENT_LOGS] = self._verifier_folders()
        if party == "verifier":
            readable[GUARDS] = guards = self._root / "guards"
            if not guards.exists():  # It lasts from one episode to the next.
                write_guards(guards)
        image = self._image.name if self._image else ""
        plan = Plan(self._directory, writable, readable, self.task.hidden, self._network, self._limits, image)
        return replace(plan, read_only_image=is_read_only)

    def _verifier_folders(self) -> tuple[Path, Path, Path]:
        return self._folder("tests"), self._folder("verifier-logs"), self._folder("agent-logs")

    def _unlock(self) -> None:
        """An agent that locks its workspace must not keep the sandbox from starting, which would count as a fault."""
        with suppress(OSError):
            if self.workspace.stat().st_mode & 0o700 != 0o700:
                self.workspace.chmod(0o755)


def verdict_of(ran: VerifierRun, files: Mapping[str, bytes | None] | None) -> VerifierResult:
    """The reward of a verifier that has run. `files` are its reward files, if it writes any."""
    nothing = VerifierResult(0.0, ran.output, unprotected=(exposure.SHELL,) * ran.was_traceable)
    if ran.problem:
        return replace(nothing, problem=f"the verifier did not finish: {ran.problem.partition(';')[0]}")
    try:
        return replace(nothing, reward=float(ran.exit_code == 0) if files is None else _reward_in(files))
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        return replace(nothing, problem=f"the verifier gave no reward: {error}")


def _reward_in(files: Mapping[str, bytes | None]) -> float:
    if (content := files.get("reward.json")) is not None:
        rewards = json.loads(content)
        if isinstance(rewards, dict):  # named rewards: the one called so, or else their mean
            values = [rewards["reward"]] if "reward" in rewards else list(rewards.values())
            rewards = sum(values) / len(values) if values else math.nan
        reward = float(rewards)
    elif (content := files.get("reward.txt")) is not None:
        reward = float(content)
    else:
        raise ValueError("it wrote neither reward.txt nor reward.json")
    if not math.isfinite(reward):
        raise ValueError(f"{reward} is not a finite number")
    return reward


def _clean_up(running: ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # not in a forked copy
        running.close()


def _mounts(given: Mounts) -> dict[str, Path]:
    pairs = given.items() if isinstance(given, Mapping) else ((path, path) for path in given)
    return {str(inside): Path(outside).absolute() for inside, outside in pairs}


def _translated(files: Files, translate: Callable[[str], str] | None) -> Files:
    if not translate:
        return files
    texts = {name: as_bytes(content).decode(errors="surrogateescape") for name, content in files.items()}
    return {name: text if "\0" in text else translate(text) for name, text in texts.items()}
