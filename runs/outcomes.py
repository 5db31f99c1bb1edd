"""Whether a run's own log shows that it failed. No log shows success: thanks and an agent's "Done!" are only words."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agentlint.plugin.run import Outcome, Run, Step
from agentlint.runs.commands.command_results import never_began, purposes_of, results_of
from agentlint.runs.commands.programs import CHECKS
from agentlint.runs.commands.shell import parse

# Elsewhere the user's turn may be a harness's, filled with a tool's output.
INTERACTIVE_AGENTS = frozenset("claude-code codex copilot-cli cursor droid gemini-cli opencode openhands pi".split())
MAX_REMARK = 300
REJECTS = re.compile(
    r"(?i)\b(?:(?:does|did)(?:n['’]?t| not) work|not working|still (?:fail|broken|wrong|not|doesn)|you broke|"
    r"that['’]?s (?:wrong|not what)|(?:revert|undo) (?:that|this|it|every|all|your))"
    r"|(?<!면 )(?<!면)안 ?(?:돼|되[네는잖]|됩|된다|됨)|(?:여전히|아직도) .{0,12}(?:실패|에러|오류)"
    r"|되돌려|원복해|롤백해|틀렸"
)
NEW_COMMIT = re.compile(r"^(?:\[[^\]\n]{1,120} |ok\W{1,4})([0-9a-f]{7,40})\b", re.M)


class MadeCommit(NamedTuple):
    sha: str  # abbreviated, and empty if the output did not show it
    subject: str


def infer_outcome(run: Run) -> Outcome:
    """The failure that the user's last remark or the last check shows, if either does."""
    return _users_verdict(run) or _failing_check(run) or Outcome()


def remarks(run: Run, *, with_opening: bool = False) -> Iterator[tuple[int, str]]:
    """What a person typed, by step: once the agent had started, or `with_opening`, from the first."""
    has_started, was_refused = with_opening, False
    for index, step in enumerate(run.steps if run.agent in INTERACTIVE_AGENTS and not run.scripted else ()):
        has_started = has_started or step.role == "agent"
        # A person speaks to a sub-agent only at its permission prompts.
        if has_started and step.role == "user" and (was_refused or not step.thread):
            yield index, step.text.strip()
        was_refused = bool(step.observation and step.observation.is_error)


def commits_of(run: Run) -> list[MadeCommit]:
    commits = []
    for step in run.steps:
        line = step.action and step.action.command
        if line and "git" in line and "commit" in line and step.observation and not step.observation.is_error:
            for words in (command.words for command in parse(line)):
                if "git" in words[:2] and "commit" in words[:5]:
                    made = NEW_COMMIT.search(step.observation.text)
                    commits.append(MadeCommit(made[1] if made else "", _subject(words)))
    return commits


def _subject(words: tuple[str, ...]) -> str:
    message = next((text for flag, text in pairwise(words) if flag in ("-m", "-am", "-qm")), "")
    lines = message.splitlines()[1 if message.startswith("$(cat <<") else 0 :]
    return lines[0].strip() if lines else ""


def _users_verdict(run: Run) -> Outcome | None:
    for index, text in deque(remarks(run), maxlen=1):
        # The remark judges only the work before it.
        if len(text) > MAX_REMARK or any(step.action and step.action.edits for step in run.steps[index:]):
            return None
        if REJECTS.search(text):
            return Outcome("failure", f"the user rejected the work at step {index + 1}")
    return None


def _failing_check(run: Run) -> Outcome | None:
    """The last check of all failed, and nothing was edited after it."""
    for index in reversed(range(len(run.steps))):
        step = run.steps[index]
        if step.action and step.action.edits:
            return None
        results = _check_results(step)
        if "failed" in results and any(earlier.action and _may_edit(earlier) for earlier in run.steps[:index]):
            return Outcome("failure", f"a check was still failing at step {index + 1}")
        if results:
            return None
    return None


def _may_edit(step: Step) -> bool:
    return step.action is not None and bool(step.action.edits or re.search(r"sed -i|<<", step.action.command or ""))


def _check_results(step: Step) -> set[str]:
    commands = parse(step.action.command or "") if step.action else ()
    purposes = purposes_of(commands, step.observation)
    if CHECKS.isdisjoint(purposes):
        return set()
    # A check that never began says nothing of the work.
    return {
        "broken" if never_began(verdict, purpose, step.observation) else verdict.result
        for verdict, purpose in zip(results_of(commands, step.observation), purposes, strict=True)
        if purpose in CHECKS
    }
