"""The Orchestrator: runs the Generator and the Discriminator in rounds, until the reward passes every check.

A reward's source is checked first, then its scores for the initial state, the golden one and every probe.
"""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from agentlint.factory.domain import Complaint, Domain, Probe, RewardFault, State, TaskDescription, TaskSpec, TaskStates
from agentlint.gym_env.desktop.code_reward import CodeReward, Crash
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes import Sandbox
from agentlint.plugin.errors import AgentlintError

# Each is given its own last answer, and what was wrong with it.
Generator = Callable[[TaskSpec, Any, str], Any]
Discriminator = Callable[[TaskDescription, str, Sequence[Complaint]], str]
_DISAGREEMENT = "A reward written from the instruction alone does not accept your golden state. Check it again."
MODULES = (
    *("collections", "configparser", "copy", "csv", "datetime", "decimal", "difflib", "fnmatch", "functools", "io"),
    *("itertools", "json", "math", "operator", "pathlib", "posixpath", "re", "statistics", "string", "tomllib"),
    *("typing", "unicodedata", "base64", "hashlib", "html", "struct", "xml", "zipfile", "zlib"),
)
_OUTSIDE = {"open", "eval", "exec", "__import__", "input"}
_CLOCKS = {"now", "today", "utcnow"}
# Among the probes a reward finds no files, and in a terminal task it would: what was checked would not be what runs.
_FILES = set("open FileIO read_text read_bytes exists is_file is_dir iterdir glob rglob stat".split())
_MUST_PASS = (RewardFault.REJECTS_GOLDEN, RewardFault.REJECTS_VALID, RewardFault.HARD_CODED)


class CandidateRejected(AgentlintError):
    """A candidate task is dropped. `stage` is the step of the factory that dropped it."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


@dataclass(frozen=True)
class VerifiedTask:
    states: TaskStates
    reward: str
    rounds: int
    probes: int


@dataclass(frozen=True)
class FailedCheck:
    complaint: Complaint
    about: str = ""  # may quote a state, so it stays on the Orchestrator's side

    def __str__(self) -> str:
        return f"{self.complaint} Seen with: {self.about}" if self.about else str(self.complaint)


def orchestrate(
    domain: Domain, spec: TaskSpec, generator: Generator, discriminator: Discriminator, rounds: int
) -> VerifiedTask:
    """Verifies a task, or raises `CandidateRejected`. No role is trusted: states are built and rewards run here."""
    draft, note, source = None, "", ""
    complaints: list[Complaint] = []
    states: TaskStates | None = None
    rejection = CandidateRejected("generator", "no round was run")
    for number in range(1, rounds + 1):
        if not states:
            draft = generator(spec, draft, note)
            try:
                states = replace(domain.build_states(spec, draft), instruction=spec.description.instruction)
            except TaskError as error:
                note, rejection = str(error), CandidateRejected("generator", str(error))
                continue
        source = discriminator(spec.description, source, tuple(complaints))
        probes = list(domain.probes(states))
        failures = check_reward(source, states, probes)
        if not failures:
            return VerifiedTask(states, source, number, len(probes))
        # The barrier: a failure's `about` quotes the states, and its complaint cannot.
        complaints = [failure.complaint for failure in failures]
        rejection = CandidateRejected("reward", " ".join(map(str, failures)))
        if any(complaint.fault is RewardFault.REJECTS_GOLDEN for complaint in complaints):
            states, note = None, _DISAGREEMENT  # Either of them may be the one that is wrong.
    raise rejection


def check_reward(
    source: str, states: TaskStates, probes: Iterable[Probe], sandbox: Sandbox | None = None
) -> list[FailedCheck]:
    if complaint := check_source(source):
        return [FailedCheck(complaint)]
    return run_probes(CodeReward(source), states, probes, sandbox)


def check_source(source: str) -> Complaint | None:
    """The static check. The sandbox is what confines a reward; this refuses those that could not be right."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return Complaint(RewardFault.NOT_PYTHON, getattr(error, "lineno", 0) or 0)
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "reward"]
    if not found or len(found[-1].args.args) < 2:
        return Complaint(RewardFault.NO_FUNCTION)
    if outside := next(filter(_reaches_outside, ast.walk(tree)), None):
        return Complaint(RewardFault.FORBIDDEN_IMPORT, getattr(outside, "lineno", 0))
    final = found[-1].args.args[1].arg
    if not any(isinstance(node, ast.Name) and node.id == final for node in ast.walk(found[-1])):
        return Complaint(RewardFault.HARD_CODED, found[-1].lineno)
    return None


def run_probes(
    reward: Callable[[State, State], float], states: TaskStates, probes: Iterable[Probe], sandbox: Sandbox | None = None
) -> list[FailedCheck]:
    """Scores the two states and the probes, and gives one failure for each kind of fault."""
    cases = [
        Probe(RewardFault.REJECTS_GOLDEN, states.golden, "the golden state"),
        Probe(RewardFault.ACCEPTS_INITIAL, states.initial, "the initial state"),
        *(probe for probe in probes if probe.fault in _MUST_PASS or probe.final != states.golden),
    ]
    # In no fixed order, so that a reward cannot tell them apart by counting.
    order = Random().sample(range(len(cases)), len(cases))
    pairs = [(cases[index].initial or states.initial, cases[index].final) for index in order]
    scores = reward.scores(pairs, sandbox) if isinstance(reward, CodeReward) else [float(reward(*one)) for one in pairs]
    failures: dict[RewardFault, FailedCheck] = {}
    for index, score in sorted(zip(order, scores, strict=True)):
        if failure := check_score(cases[index], score):
            failures.setdefault(failure.complaint.fault, failure)
    if RewardFault.REJECTS_GOLDEN in failures:  # These follow from it, and would mislead.
        failures = {fault: failure for fault, failure in failures.items() if fault not in _MUST_PASS[1:]}
    return list(failures.values())


def check_score(probe: Probe, score: float | Crash) -> FailedCheck | None:
    if isinstance(score, Crash):
        return FailedCheck(Complaint(RewardFault.CRASHES, score.line, score.kind), f"{probe.about} ({score.message})")
    about = f"{probe.about}, which scored {score:g}"
    if not 0 <= score <= 1:
        return FailedCheck(Complaint(RewardFault.OUT_OF_RANGE), about)
    if probe.fault in _MUST_PASS:
        is_right = score == 1
    else:
        is_right = score == 0 if probe.fault is RewardFault.ACCEPTS_INITIAL else score < probe.must_be_under
    return None if is_right else FailedCheck(Complaint(probe.fault), about)


def _reaches_outside(node: ast.AST) -> bool:
    match node:
        case ast.Import(names):
            return any(name.name.partition(".")[0] not in MODULES for name in names)
        case ast.ImportFrom(module):
            return str(module).partition(".")[0] not in (*MODULES, "__future__")
        case ast.Call(ast.Name(name)):
            return name in _OUTSIDE
        case ast.Call(ast.Attribute(_, name)):
            return name in _CLOCKS | _FILES
    return False
