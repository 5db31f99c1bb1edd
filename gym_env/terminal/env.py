"""`Terminal-v0`: the Gymnasium environment in which an agent works a sandboxed shell."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from pathlib import Path
from random import Random
from typing import Any

import gymnasium

from agentlint.gym_env.errors import EnvironmentFault, InvalidAction, SetupError, TaskError
from agentlint.gym_env.sandboxes import Sandbox, SandboxLimits
from agentlint.gym_env.sandboxes.files import Scratch
from agentlint.gym_env.sandboxes.program import ProgramResult, quoted
from agentlint.gym_env.spaces import UnicodeText
from agentlint.gym_env.terminal.changes import Tree, difference, read_tree
from agentlint.gym_env.terminal.definition import AGENT_LOGS, DIRECTORY, IN_TURNS, MAX_INSTRUCTION, TerminalTask
from agentlint.gym_env.terminal.exposure import verifier_text
from agentlint.gym_env.terminal.session import Mounts, TerminalSession, VerifierResult
from agentlint.gym_env.terminal.start_failures import CANNOT_START, signs_in
from agentlint.gym_env.terminal.task import TaskSource, select
from agentlint.gym_env.terminal.task_set import TerminalTasks
from agentlint.plugin import run
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Tool, ToolCall

Observation = dict[str, Any]
Info = dict[str, Any]
_ROOM_FOR_NOTES = 1000
SUBMIT = "submit"
MAX_COMMAND = 2**18
BASH_TOOL = Tool(
    "bash",
    "Run a command in a bash shell. The folder and variables last between commands.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


class TerminalControls:
    """The terminal's `Controls`: one bash tool."""

    briefing = (
        "You work in a bash shell, which starts in the task's folder. Commands cannot read input. "
        "When the task is done, reply without a command."
    )
    tools: Sequence[Tool] = (BASH_TOOL,)

    def actions(self, call: ToolCall) -> Sequence[str]:
        if not (command := check_command(call.arguments.get("command", ""))).strip():
            raise InvalidAction("The bash tool needs a command.")
        return [command]

    def finish(self, answer: str) -> str:
        return f"{SUBMIT} {answer}".replace("\0", "")[:MAX_COMMAND].rstrip()

    def recorded(self, action: Any) -> run.Action:
        return run.Action(BASH_TOOL.name, {"command": str(action)}, command=str(action))

    def seen(self, observation: Any, info: Mapping[str, Any]) -> run.Observation:
        is_error = bool(info["exit_code"] or info["error"] or info["fault"])
        return run.Observation(observation["output"], info["exit_code"], is_error)


class TerminalEnv(gymnasium.Env[Observation, str]):
    """A sandboxed shell. An action is a command line; `submit` ends the episode, and the task's verifier scores it.

    tasks: built-in names or patterns, task folders, `TerminalTask`s or templates; each reset draws one.
    sandbox: a sandbox plugin's name, or the sandbox itself. "none" runs commands with the user's full rights.
    image: the container image, under podman or docker, for tasks that bring none.
    network: whether commands and the verifier can reach it. A task that asks for it is refused until this is set.
    shared_verifier: run the verifier in the agent's own shell, as Harbor does. The agent can then tamper with it.
    limits: the fields of `SandboxLimits`: command_seconds, output_characters, memory_mb, processes and disk_mb.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 2}  # noqa: RUF012
    controls = TerminalControls()
    task_set = TerminalTasks

    def __init__(
        self,
        tasks: TaskSource | None = None,
        *,
        sandbox: str | Sandbox = "bubblewrap",
        image: str = "",
        network: bool | None = None,
        shared_verifier: bool = False,
        render_mode: str | None = None,
        **limits: Any,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise ValueError(f"render_mode must be 'ansi' or None, not {render_mode!r}")
        if network not in (None, True, False) or shared_verifier not in (True, False):
            raise SetupError("the terminal's network and shared_verifier are true or false")
        self.render_mode, self.limits = render_mode, _limits(limits)
        self._image, self._network, self._shared_verifier = image, network, shared_verifier
        self._sources = select("*/*" if tasks is None else tasks)
        self._sandbox: Sandbox = Plugins().load("sandboxes", sandbox)() if isinstance(sandbox, str) else sandbox
        self.action_space = UnicodeText(MAX_COMMAND)
        self.observation_space = gymnasium.spaces.Dict(
            instruction=UnicodeText(MAX_INSTRUCTION),
            output=UnicodeText(self.limits.output_characters + _ROOM_FOR_NOTES),
        )
        self.task = TerminalTask("")
        self.workspace: Path | None = None
        self.directory = DIRECTORY
        self.answer = ""  # what followed `submit`
        self.verifier_output = ""  # for people; it is in no observation
        self._session: TerminalSession | None = None
        self._scratch: Scratch | None = None
        self._running = False
        self._before: Tree = {}
        self._after: Tree | None = None
        self._instruction = self._screen = ""
        self._solving: str | None = None
        self._printed = ""
        self._control_is_guarded: bool | None = None  # None unless this environment is another's control
        self._unguarded: set[str] = set()  # the fingerprints of tasks whose verifiers cannot bear the guards
        self._controls: dict[tuple[str, bool], tuple[float, str]] = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """`options` may hold "task", for this episode alone, and "prepare", a function to call on the workspace."""
        super().reset(seed=seed)
        options = dict(options or {})
        sources = select(options.pop("task")) if "task" in options else self._sources
        prepare = options.pop("prepare", None)
        if options:
            raise ValueError(f"the options are 'task' and 'prepare', not {next(iter(options))!r}")
        self._discard()
        if not (self._scratch and self._scratch.is_ours and self._scratch.empty()):
            self._scratch = Scratch()
        random = Random(int(self.np_random.integers(2**63)))
        source = sources[self.np_random.integers(len(sources))]
        self.task = task = source if isinstance(source, TerminalTask) else source(random)
        if task.wants_network and self._network is None and (self._sandbox.usual_image or not task.image):
            raise SetupError(f"{task.name}: asks for the network: set the terminal's option network to true or false")
        session = TerminalSession(
            task,
            self._sandbox,
            self._scratch,
            self.limits,
            network=bool(self._network),
            shared=self._shared_verifier,
            image=self._image,
        )
        self._session, self.workspace, self.directory = session, session.workspace, session.directory
        session.lay_out(prepare)
        self._before, self._after = read_tree(session.workspace), None
        self._instruction = self._screen = session.translated(task.instruction)[:MAX_INSTRUCTION]
        self._running, self.answer, self.verifier_output = True, "", ""
        return self._observation(""), self._info()

    def step(self, action: str) -> tuple[Observation, float, bool, bool, Info]:
        if not (self._running and self._session):
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        try:
            word, answer, *_ = [*check_command(action).strip().split(maxsplit=1), "", ""]
            return self._score(self._session, answer) if word == SUBMIT else self._run(self._session, action)
        except InvalidAction as refusal:
            return self._observation(str(refusal)), 0.0, False, False, self._info(error=str(refusal))
        except EnvironmentFault as fault:
            self._running = False
            self._session.stop_shell()
            return self._observation(""), 0.0, False, True, self._info(fault=str(fault))

    def render(self) -> Any:
        return self._screen if self.render_mode else None

    def close(self) -> None:
        self._discard()
        scratch, self._scratch = self._scratch, None
        if scratch:
            scratch.remove()

    @property
    def temporary(self) -> Path:
        """The folder that the agent and the verifier know as /tmp."""
        return self._live_session().temporary

    def solution(self) -> Iterator[str]:
        """The task's solution, from a fresh reset. It ends in `submit`, with its last line of output as any answer."""
        session, script = self._live_session(), self.task.solution
        if not script:
            raise TaskError(f"{self.task.name} has no solution")
        if self.task.solution_files:
            session.show_solution()
        script = session.translated(script)
        if script.startswith(IN_TURNS):
            yield from filter(str.strip, script.removeprefix(IN_TURNS).splitlines())
        else:
            is_one_line = "\n" not in script.strip() and "exit" not in script and not self.task.solution_files
            self._solving = script.strip() if is_one_line else f"bash -c {quoted(script)} /solution/solve.sh"
            yield self._solving
        is_a_question = AGENT_LOGS in verifier_text(self.task)
        yield self.controls.finish(self._printed.strip().rpartition("\n")[2] if is_a_question else "")

    @property
    def has_network(self) -> bool:
        return bool(self._network) or self.directory == str(self.workspace)  # with no sandbox, nothing is mounted

    def trees(self) -> tuple[Tree, Tree]:
        """The workspace at the start, and as the agent has left it."""
        after = read_tree(self._live_session().workspace, self._before) if self._after is None else self._after
        return self._before, after

    def diff(self) -> str:
        """What the agent has changed in the workspace, as a patch for `git apply`."""
        return difference(*self.trees())

    def progress(self) -> dict[str, Any]:
        """What a fork of this episode must have too."""
        return {"files": self.diff()}

    def run_program(
        self,
        argv: Sequence[str],
        *,
        stdin: str | bytes = "",
        environment: Mapping[str, str] | None = None,
        readable: Mounts = (),
        writable: Mounts = (),
        network: bool = False,
        timeout: float | None = None,
    ) -> ProgramResult:
        """Run a program over the workspace, in a sandbox of its own. A PATH that ends in `:$PATH` extends the usual."""
        return self._live_session().run_program(argv, stdin, environment or {}, readable, writable, network, timeout)

    def _run(self, session: TerminalSession, command: str) -> tuple[Observation, float, bool, bool, Info]:
        # A solution is a whole episode's work in one command.
        seconds = self.limits.command_seconds * (10 if command == self._solving else 1)
        ran = session.run(command, seconds)
        if session.quota.check():
            return self._score(session, "")
        output = "\n".join(filter(None, (ran.output.rstrip("\n"), f"[{ran.problem}]"))) if ran.problem else ran.output
        self._screen, self._printed = f"$ {command}\n{output}", output
        return self._observation(output), 0.0, False, False, self._info(exit_code=ran.exit_code, error=ran.problem)

    def _score(self, session: TerminalSession, answer: str) -> tuple[Observation, float, bool, bool, Info]:
        if not self._shared_verifier:
            session.stop_shell()
        self._after = read_tree(session.workspace, self._before)  # before the verifier adds its own files
        if session.quota.check():
            problem = f"more than {self.limits.disk_mb} MB was written, which ends the episode"
            verdict = VerifierResult(0.0, problem=problem)
        else:
            edited = [name for name, file in self._after.items() if self._before.get(name, file)[:3] != file[:3]]
            verdict = self._verify(session, answer, edited) if self.task.verifier else VerifierResult(0.0)
        session.stop_shell()
        self.verifier_output = verdict.output
        if verdict.reward <= 0:
            self._check_that_it_starts(verdict)
        self._running, self.answer = False, answer
        info = self._info(
            is_success=verdict.reward >= 1, error=verdict.problem, unprotected="; ".join(verdict.unprotected)
        )
        return self._observation(""), verdict.reward, True, False, info

    def _verify(self, session: TerminalSession, answer: str, edited: list[str]) -> VerifierResult:
        """Guards stay on unless they alone fail the task's solution. With none, nothing tells a forgery from that."""
        if self._control_is_guarded is not None:
            return session.verify(answer, edited, is_guarded=self._control_is_guarded)
        is_guarded = bool(self.task.solution) and not (self._unguarded and self.task.fingerprint() in self._unguarded)
        verdict = session.verify(answer, edited, is_guarded=is_guarded)
        if verdict.reward < 1 and verdict.was_hampered and self._control(True)[0] < 1 <= self._control(False)[0]:
            self._unguarded.add(self.task.fingerprint())
            return session.verify(answer, edited, is_guarded=False)
        return verdict

    def _check_that_it_starts(self, verdict: VerifierResult) -> None:
        """Raises a fault if the verifier lacks its tools.

        The agent's programs could print the same words to escape a 0, so they must appear without its work too.
        """
        task = self.task
        signs = signs_in(verdict.output, task.instruction, has_solution=bool(task.solution))
        if self._control_is_guarded is not None or not signs:
            return
        reward, output = self._control(False)
        if shared := [sign for sign in signs if reward <= 0 and sign in output]:
            raise EnvironmentFault(f"{CANNOT_START}: {shared[0]}")

    def _control(self, is_guarded: bool) -> tuple[float, str]:
        """The verifier's reward and output for the task's solution or, with none, for the untouched workspace."""
        if (key := (self.task.fingerprint(), is_guarded)) in self._controls:
            return self._controls[key]
        options: dict[str, Any] = {"image": self._image, "network": self._network, **asdict(self.limits)}
        options["shared_verifier"] = self._shared_verifier
        with closing(TerminalEnv(self.task, sandbox=self._sandbox, **options)) as control:
            control._control_is_guarded = is_guarded
            control.reset()
            for action in control.solution() if self.task.solution else [SUBMIT]:
                reward = control.step(action)[1]
            return self._controls.setdefault(key, (reward, control.verifier_output))

    def _live_session(self) -> TerminalSession:
        if not self._session:
            raise gymnasium.error.ResetNeeded("there is no workspace: call reset()")
        return self._session

    def _discard(self) -> None:
        session, self._session, self.workspace, self._running = self._session, None, None, False
        if session:
            session.close()

    def _observation(self, output: str) -> Observation:
        return {"instruction": self._instruction, "output": output}

    def _info(self, **facts: Any) -> Info:
        # Vector environments gather each key into one array, so `exit_code` is a number even when nothing ran.
        usual = {"is_success": False, "error": "", "fault": "", "exit_code": 0, "unprotected": ""}
        return {"task": self.task.name, "scored": bool(self.task.verifier), **usual, **facts}


def check_command(command: object) -> str:
    if not isinstance(command, str):
        raise InvalidAction(f"The command must be a string, not {type(command).__name__}.")
    if len(command) > MAX_COMMAND or "\0" in command:
        raise InvalidAction(f"A command has at most {MAX_COMMAND:,} characters, and no NUL.")
    return command


def _limits(given: Mapping[str, Any]) -> SandboxLimits:
    names = [field.name for field in fields(SandboxLimits)]
    for name, value in given.items():
        if name not in names:
            known = ", ".join(["tasks", "sandbox", "image", "network", "shared_verifier", *names])
            raise SetupError(f"the terminal has no option {name!r}; it has {known}")
        if type(value) not in ((int, float) if name == "command_seconds" else (int,)) or not value > 0:
            raise SetupError(f"the terminal's {name} must be a positive number, not {value!r}")
    return SandboxLimits(**given)
