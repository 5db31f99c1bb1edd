"""Has an agent that is a program work on a task: starts it, reads its log, and has its work scored."""

import contextlib
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from agentlint.base.text import one_line
from agentlint.gym_env.recording import outcome_of
from agentlint.harness.agents.confinement import AgentFolders, Exit, find_installed
from agentlint.harness.agents.gateway import PROVIDERS, Gateway, GatewayProvider, Upstream
from agentlint.harness.agents.meter import Meter
from agentlint.harness.agents.options import AgentOptions
from agentlint.harness.guidance import Briefing, briefing_in
from agentlint.harness.scene import Ending, Result, Scene
from agentlint.harness.workbench import about_task, terminal_of
from agentlint.plugin.errors import AgentlintError, SetupError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelError, ModelSpec
from agentlint.plugin.models.hosted import check_address, find_access, is_overflow, may_pass
from agentlint.plugin.run import Outcome, Run, Step
from agentlint.runs.importing import read_runs
from agentlint.runs.logs.logfile import UnreadableLog
from agentlint.runs.privacy.redact import REDACTED

DEFAULT_SECONDS = 3600
MOST_SECONDS = 10**8  # a timer cannot wait for ever
PLACEHOLDER_KEY = "held-by-agentlint"
MODEL_SETTINGS = ("temperature", "max_tokens", "text_commands")
CANNOT_START = (126, 127)
KILLED = 137
Value = TypeVar("Value")
# A shorter value is a switch such as "1" or "true", and would blank ordinary words.
SHORTEST_SECRET = 6


class Assignment(NamedTuple):
    """What an outside agent's `launch` function is told."""

    task: str
    directory: str  # the workspace, as the agent sees it
    home: Path
    model: ModelSpec  # `model.model` is empty where the choice is the agent's
    provider: GatewayProvider | None
    address: str  # stands for the provider's base URL
    key: str  # a placeholder; empty if the agent is to send a credential that the user granted
    arguments: Sequence[str]  # the user's
    workspace: Path  # as this process sees it


@dataclass(frozen=True)
class Launch:
    """How to start an outside agent's program for one task."""

    arguments: Sequence[str]
    stdin: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # in its home


@dataclass(frozen=True)
class OutsideAgent:
    """An agent that is a program. Called with a `Scene`, it does the work, so a plugin can announce it as it is."""

    program: str
    advice: str  # how to install it
    launch: Callable[[Assignment], Launch]
    logs: str  # a pattern for its logs, in its home
    providers: tuple[str, ...] = tuple(PROVIDERS)
    default_provider: str = ""  # for when no model is named, and the agent picks its own
    needs_model: bool = True
    settings: tuple[str, ...] = ()  # those of MODEL_SETTINGS that `launch` passes on
    credentials: tuple[str, ...] = ()  # variables that do instead of the provider's key, if granted
    loads_as: str = ""  # its name among the guidance loaders; empty if it loads none itself
    has_asides: bool = False  # whether it asks its model for more than the conversation's replies
    mend_log: Callable[[Path], None] = lambda _: None  # called on each before it is read
    breakdown: Callable[[Run], str] = lambda _: ""  # what its log shows of a fault that it worked on through

    def __call__(self, scene: Scene) -> Result:
        name, options = scene.agent.name, AgentOptions.of(scene.agent.options)
        if not scene.env.has_wrapper_attr("run_program"):
            raise AgentlintError(f"{name} works only in a terminal; for this environment use --agent loop or stirrup")
        variables, model = options.granted_variables(), self._model(scene)
        has_credential = not variables.keys().isdisjoint(self.credentials)
        upstream = self._upstream(model, has_credential=has_credential)
        secrets = [*variables.values(), *([upstream.key] if upstream else [])]
        command, files = find_installed(options.command or [self.program], self.advice)
        files += options.granted_paths()
        task, started = self.prompt(scene), time.monotonic()
        workspace = scene.env.get_wrapper_attr("workspace")
        # Beside the workspace, where the terminal's disk limit counts it.
        with tempfile.TemporaryDirectory(dir=workspace.parent, ignore_cleanup_errors=True) as scratch:
            folders = AgentFolders(Path(scratch).resolve())
            meter = Meter(scene.limits, model.retries, folders.stopping.set)
            gateway = Gateway(upstream, options.granted_hosts(), meter)
            launch = self.launch(
                Assignment(
                    task=task,
                    directory=scene.env.get_wrapper_attr("directory"),
                    home=folders.home,
                    model=model,
                    provider=upstream.provider if upstream else None,
                    address=gateway.model_address,
                    key="" if has_credential else PLACEHOLDER_KEY,
                    arguments=options.arguments,
                    workspace=workspace,
                )
            )
            folders.write(launch.files)
            try:
                ended = folders.run(
                    scene.env,
                    [*command, *launch.arguments],
                    stdin=launch.stdin,
                    environment={**variables, **gateway.proxy_variables(), **launch.environment},
                    readable=files,
                    gateway=gateway,
                    seconds=min(scene.limits.seconds or DEFAULT_SECONDS, MOST_SECONDS),
                )
            except KeyboardInterrupt:
                if scene.on_progress:  # its log is about to be deleted
                    scene.on_progress(without_secrets(self._run(scene, folders, meter, task, Exit(0, "", "")), secrets))
                raise
            run = self._run(scene, folders, meter, task, ended)
        run, ended, meter.failure = without_secrets((run, ended, meter.failure), secrets)
        ending, fault = ending_of(name, ended, gateway, self.breakdown(run))
        turns = meter.turns if upstream else sum(step.role == "agent" for step in run.steps)
        result = Result(run, 0.0, ending, fault, turns, time.monotonic() - started, cached_tokens=meter.cached)
        if fault:
            return replace(result, run=replace(run, outcome=Outcome("unknown", fault)))
        return without_secrets(scored(scene, result), secrets)

    def _model(self, scene: Scene) -> ModelSpec:
        name, model = scene.agent.name, scene.agent.model or ModelSpec(self.default_provider)
        if (model.name or self.needs_model) and model.provider not in self.providers:
            choices = " or ".join(f"{provider}:MODEL" for provider in self.providers)
            raise AgentlintError(f"{name} needs --model {choices}; for a server of your own, add --base-url")
        if scene.agent.model and not model.model:
            raise AgentlintError(f"'{model.name}' names no model: write {model.provider}:MODEL")
        for setting in MODEL_SETTINGS:
            if getattr(model, setting) is not None and setting not in self.settings:
                raise AgentlintError(f"{name} cannot be given --{setting.replace('_', '-')}")
        return model

    def _upstream(self, model: ModelSpec, *, has_credential: bool) -> Upstream | None:
        if not (provider := PROVIDERS.get(model.provider)):
            return None
        if has_credential:
            url, key = check_address(model.base_url or os.getenv(provider.address_variable) or provider.address), ""
        else:
            try:
                access = find_access(model, provider.address, provider.address_variable, [provider.key_variable])
            except ModelError as error:
                if "needs a key" not in str(error):
                    raise
                raise ModelError(f"{error}. An agent's scratch home has none of your logins.") from None
            url, key = access.url, access.key
        return Upstream(provider, url.rstrip("/"), key, model.timeout, self.has_asides)

    def prompt(self, scene: Scene) -> str:
        """It holds any guidance that the agent would not find, or a trial's arms would all be the same."""
        instruction: str = scene.observation["instruction"]
        if self.loads_as and instruction.lstrip().startswith("/"):  # a path, which it would take for a slash command
            instruction = f"The task:\n{instruction}"
        own = briefing_in(scene.env.get_wrapper_attr("workspace"), self.loads_as) if self.loads_as else Briefing()
        missed = Briefing("" if own.text else scene.briefing.text, () if own.skills else scene.briefing.skills)
        # Where the task is no project's, as for a question, they would only be in the way.
        terminal = terminal_of(scene)
        facts = about_task(terminal, scene.limits.seconds) if terminal and terminal.task.git else []
        return "\n\n".join(filter(None, (instruction, "\n".join(facts), missed.as_prompt())))

    def _run(self, scene: Scene, folders: AgentFolders, meter: Meter, task: str, ended: Exit) -> Run:
        for file in (files := folders.logs(self.logs)):
            self.mend_log(file)
        logged, printed = read_logs(files, scene.plugins), ended.stdout.strip()
        return replace(
            scene.blank,
            steps=logged.steps or (Step("user", task), *([Step("agent", printed)] if printed else [])),
            model=scene.blank.model or logged.model,
            tools=logged.tools,
            # A log can lack what a stopped agent spent last, and a server can leave the counts out of a stream.
            input_tokens=meter.read or logged.input_tokens,
            output_tokens=meter.written or logged.output_tokens,
        )


def last_answer(run: Run) -> str:
    return next((step.text for step in reversed(run.steps) if step.role == "agent" and not step.thread), "")


def scored(scene: Scene, result: Result) -> Result:
    finish = scene.env.get_wrapper_attr("controls").finish(last_answer(result.run))
    _, reward, terminated, _, info = scene.env.step(finish)
    return replace(
        result,
        run=replace(result.run, outcome=outcome_of(float(reward), terminated, info)),
        reward=float(reward),
        ending="fault" if info["fault"] else result.ending,
        fault=info["fault"],
        rubric=str(info.get("rubric") or ""),
    )


def ending_of(name: str, ended: Exit, gateway: Gateway, breakdown: str) -> tuple[Ending, str]:
    """The ending, and the fault if it is one. What would spoil every attempt is raised.

    Exit statuses come last: agents exit with 0 after an outage, and with anything when they are stopped.
    """
    meter, upstream = gateway.meter, gateway.upstream
    if upstream and (failure := meter.failure):
        is_too_long = is_overflow(failure.status, failure.message)
        if is_too_long and meter.turns:
            return "context", ""
        cause = f"answered {failure.status}" if failure.status else "failed"
        fault = f"{name}: {upstream.address} {cause}: {one_line(failure.message[:4000])[:500]}"
        is_lasting = failure.is_absent or (failure.status >= 300 and not may_pass(failure.status))
        if is_lasting and not meter.turns and not is_too_long:
            raise ModelError(fault)
        return "fault", fault
    said = one_line((ended.stderr.strip() or ended.stdout)[-4000:])[-500:] or "it printed nothing"
    if gateway.refused:
        said += f" (not granted with --allow-host: {', '.join(list(gateway.refused)[:5])})"
    if ended.status in CANNOT_START and not meter.turns and not meter.ending:
        raise SetupError(f"{name} cannot start in the sandbox: {said}. --agent-readable shows it more files.")
    if upstream and not meter.turns:
        when = " before the time was up" if meter.ending == "seconds" else ""
        return "fault", f"{name} had no reply from its model{when}: {said}"
    if breakdown:
        return "fault", f"{name}: {breakdown}"
    if meter.ending:
        return meter.ending, ""
    if ended.status == KILLED:
        return ("resources", "") if ended.limit else ("fault", f"{name} was killed, perhaps for lack of memory: {said}")
    return ("fault", f"{name} exited with status {ended.status}: {said}") if ended.status else ("finished", "")


def read_logs(files: Iterable[Path], plugins: Plugins) -> Run:
    """An agent's logs as one run, with sub-agents' steps last. One that was stopped may have left a log unreadable."""
    importers, parts = plugins.load_all("importers"), list[Run]()
    for file in files:
        with contextlib.suppress(UnreadableLog, OSError):
            parts += read_runs(file, importers, Counter())
    parts.sort(key=lambda run: bool(run.steps[0].thread))
    return replace(
        parts[0] if parts else Run("", "", ()),
        steps=tuple(step for run in parts for step in run.steps),
        input_tokens=sum(run.input_tokens for run in parts),
        output_tokens=sum(run.output_tokens for run in parts),
    )


def without_secrets(value: Value, secrets: Iterable[str]) -> Value:
    """`value` with these exact secrets blanked. Redaction goes by a secret's shape, and would miss some."""
    pieces = {piece.strip() for secret in secrets for piece in (secret, *secret.splitlines())}
    known = sorted((piece for piece in pieces if len(piece) >= SHORTEST_SECRET), key=len, reverse=True)

    def clean(part: Any) -> Any:
        if isinstance(part, str):
            for secret in known:
                part = part.replace(secret, REDACTED)
        elif isinstance(part, dict):
            return {clean(name): clean(item) for name, item in part.items()}
        elif isinstance(part, list | tuple):
            return type(part)(map(clean, part))
        elif is_dataclass(part) and not isinstance(part, type):
            texts = (each.name for each in fields(part) if each.name not in ("role", "status", "ending"))
            return replace(part, **{name: clean(getattr(part, name)) for name in texts})
        return part

    cleaned: Value = clean(value) if known else value
    return cleaned
