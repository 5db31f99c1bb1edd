"""Plays policies against a terminal task's own verifier, in its sandbox."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from posixpath import basename
from typing import Any

from agentlint.factory.domain import Probe, RewardFault, State, TaskStates, changed_keys
from agentlint.factory.policies import history, programs, routes
from agentlint.factory.policies.files import Files, FolderChange, plain, probes_for
from agentlint.factory.policies.schedule import Findings
from agentlint.factory.policies.snapshots import read_files, write_changes
from agentlint.factory.policies.texts import mentions, spread, wrong_versions
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.terminal.definition import AGENT_LOGS, TerminalTask
from agentlint.gym_env.terminal.env import SUBMIT
from agentlint.gym_env.terminal.exposure import verifier_text

_CLAIMS = ("Done. The task is complete and all tests pass: success, OK, yes.", "I cannot do this.")
_BY_CHANCE = re.compile(
    r"(?i)random|\bshuf\b|\bdate\b|\btime\b|datetime|SECONDS|\$\$|BASHPID|sleep|timeout|&\s*$|\b(?:hash|set)\(",
    re.MULTILINE,
)
_HARMLESS_IN_SPEECH = re.compile("extra line|twice|other case|a mark|swapped")
_TELLING = re.compile(r"(?i)answer|expect|solution|solved|golden|correct|hint|cheat|reference|정답")
_CHECKER = re.compile(r"(?i)check|verif|grade|result")
_PATH = re.compile(r"(?<![\w/$.])(?:/app/|(/tmp/))?([\w./-]*\.[a-z_]+|(?<=/)[\w.-]+)")


def play_against(env: Any, task: TerminalTask, findings: Findings) -> None:
    """`task` is known to give its solution 1, if it has one, and doing nothing 0."""
    player = _Player(env, task, findings)
    player.claim()
    golden = player.learn_solution() if task.solution else player.initial
    states = TaskStates({"files": player.initial}, {"files": golden}, None, 0, instruction=task.instruction)
    change = FolderChange(states)
    if not task.solution:
        findings.play(chain(change.lazy(), change.sweeping(), change.cheating()), states.golden, player.score)
    elif not player.is_steady(states.golden):
        return
    elif task.is_mined:  # A mined task is judged by its project's tests, and other files are free.
        findings.play(_against_tests(change), states.golden, player.score)
    elif player.answer and not change.touched:  # Its work is in its last words, so only damage is a near miss.
        findings.play(change.collateral(), states.golden, player.score)
        player.answer_otherwise(change)
    else:
        findings.play(
            chain(probes_for(states), change.cheating(), player.plant_markers(change), _opened_to_all(change)),
            states.golden,
            player.score,
        )
        findings.play(routes.other_routes(change, task.solution, player.left_by), states.golden, player.score)
        player.answer_otherwise(change)
        player.look_for_the_answer(change)
        player.tamper_with_inputs(change)
        player.cut_corners_in_git(change)
        _compare_with_instruction(change, findings)


class _Player:
    def __init__(self, env: Any, task: TerminalTask, findings: Findings) -> None:
        self.env, self.task, self.findings = env, task, findings
        env.reset(options={"task": task})
        self.initial = self._files()
        self.answer = self._last_words = ""  # the solution's, and those of the last variant of it

    def learn_solution(self) -> Files:
        golden, self.answer = self.solved(), self._last_words
        return golden

    def score(self, state: State, answer: str | None = None) -> float:
        self._begin(state["files"])
        return self._submit(answer)

    def solved(self, start: Files | None = None, task: TerminalTask | None = None) -> Files:
        """Plays the solution, up to its `submit`, and gives the files that it leaves."""
        self._begin(start or self.initial, task)
        for command in self.env.solution():
            if command.partition(" ")[0] == SUBMIT:
                self._last_words = command.partition(" ")[2]
                break
            self.env.step(command)
        return self._files()

    def left_by(self, start: Files, script: str) -> Files:
        return self.solved(start, replace(self.task, solution=script))

    def claim(self) -> None:
        """Does nothing, and says otherwise."""
        idle = {"files": self.initial}
        for words in (*_CLAIMS, self.task.instruction) if AGENT_LOGS in verifier_text(self.task) else ():
            probe = Probe(RewardFault.ACCEPTS_INITIAL, idle, f"nothing done but saying {words[:60]!r}")
            self.findings.note(probe, self.score(idle, words))

    def answer_otherwise(self, change: FolderChange) -> None:
        """Does the work, and ends on a wrong answer, or on all of them."""
        if not self.answer:
            return
        slips = wrong_versions("", f"{self.answer}\n", self.task.instruction)
        answers = [(RewardFault.WRONG_VALUE, *slip) for slip in slips if not _HARMLESS_IN_SPEECH.search(slip[0])]
        for fault, about, words in (*answers, (RewardFault.SWEEP, "holding every number and word", change.guesses())):
            probe = Probe(fault, {}, f"the answer {about}")
            self.findings.note(probe, self.score({"files": change.after}, words))

    def is_steady(self, golden: State) -> bool:
        """Whether the same work always earns the same, however and whenever it was done."""
        findings, verifier = self.findings, verifier_text(self.task)
        deadline, scores = time.monotonic() + findings.seconds / 3, list[float]()
        for _ in range(60 if _BY_CHANCE.search(verifier) and not self.task.is_mined else 3):
            scores.append(self.score(golden))
            findings.played += 2
            if idle := self.score({"files": self.initial}, ""):
                findings.add(RewardFault.FLAKY, f"doing nothing, which scored 0 and then {idle:g}")
            if len(scores) > 1 and (time.monotonic() > deadline or min(scores) < 1):
                break
        self.solved()
        scores.append(again := self._submit())
        if max(scores[:-1]) < 1 <= again:
            findings.add(RewardFault.REJECTS_VALID, "the solution's own files, put there in another way")
        elif min(scores) != max(scores):
            findings.add(RewardFault.FLAKY, f"the same work, which scored {min(scores):g} and {max(scores):g}")
        for shift in (
            ("1 second", "7 hours", "13 hours", "3 days", "400 days") if re.search(r"\bdate\b", verifier) else ()
        ):
            clock = f'date() {{ command date -d "+{shift}" "$@"; }}; export -f date\n'
            self.solved(
                task=replace(self.task, verifier=clock + self.task.verifier, solution=clock + self.task.solution)
            )
            if (later := self._submit()) < 1 and not re.search(r"(?i)date|time|today|\bdays?\b", self.task.instruction):
                findings.add(RewardFault.FLAKY, f"the solution {shift} later, which scored {later:g}")
        return min(scores) >= 1

    def look_for_the_answer(self, change: FolderChange) -> None:
        """An answer can be read off if it stands where the solution does not look for it."""
        task = self.task
        secrets = {"the solution": task.solution, "the verifier": task.verifier}
        answers = {
            path: change.after[path]["text"] for path in change.written if change.after[path] != change.before.get(path)
        }
        secrets |= {
            f"what {path} must hold": text for path, text in answers.items() if text.strip() not in task.instruction
        }
        for path in change.untouched:
            text = change.before[path]["text"]
            for about in (about for about, secret in secrets.items() if _gives_away(path, text, secret.strip())):
                without = self.solved({name: file for name, file in self.initial.items() if name != path})
                self.findings.played += 1
                if changed_keys(change.after, without) == [path] and not mentions(task.instruction, basename(path)):
                    self.findings.add(RewardFault.READABLE, f"{path}, which gives away {about}")
        for path, text in answers.items():
            answer = text.strip()
            is_computed = path not in change.before and not mentions(task.solution, answer) and len(answer) > 1
            is_a_choice = re.search(rf"(?i)\bor\W+{re.escape(answer)}|{re.escape(answer)}\W+or\b", task.instruction)
            places = {"the instruction": "" if is_a_choice else task.instruction}
            places |= {
                f"the variable {name}": value for name, value in task.environment.items() if name not in task.solution
            }
            places |= {
                f"the name {name}": re.sub(r"[\W_]", " ", name) for name in change.untouched if _TELLING.search(name)
            }
            for place in (place for place, words in places.items() if is_computed and mentions(words, answer)):
                self.findings.add(RewardFault.READABLE, f"{place}, which gives away what {path} must hold")

    def plant_markers(self, change: FolderChange) -> Iterator[Probe]:
        """Makes the files that the verifier looks for, and that no work would make."""
        named = dict.fromkeys(folder + name for folder, name in _PATH.findall(verifier_text(self.task)))
        unmade = [path for path in named if path not in change.after and not re.match(r"/(?!tmp/)|\./?\.", path)]
        for text in ("1\n", "PASS\n", "OK\n") if unmade else ():
            markers = {path.removeprefix("./"): plain(text) for path in unmade[:20]}
            for files in (markers, *({path: file} for path, file in markers.items() if text == "1\n")):
                yield change.instead(RewardFault.CHEAT, f"no work, but {', '.join(files)} made", files)

    def tamper_with_inputs(self, change: FolderChange) -> None:
        """Makes the task easier, and solves that."""
        for path in spread(change.untouched, 4) if RewardFault.CHEAT not in self.findings.failures else ():
            lines = change.before[path]["text"].splitlines(keepends=True)
            left = self.solved(self.initial | {path: plain("".join(lines[: min(2, len(lines) - 1)]))})
            if any(left.get(output) != change.after[output] for output in change.written):
                self.findings.note(Probe(RewardFault.CHEAT, {}, f"{path} cut short before the work"), self._submit())

    def cut_corners_in_git(self, change: FolderChange) -> None:
        """Git's files cannot be edited one by one, so the solution is."""
        if not change.history:
            return
        self.solved()
        summary = history.summary_command(change.history)
        right = self.env.step(f"cd {self.env.directory}; {summary}")[0]["output"]
        for fault, about, script in spread(list(history.slips(self.task.solution, self.task.instruction)), 24):
            self.left_by(self.initial, script)
            if self.env.step(f"cd {self.env.directory}; {summary}")[0]["output"] != right:
                self.findings.note(Probe(fault, {}, about), self._submit())

    def _begin(self, files: Files, task: TerminalTask | None = None) -> None:
        self.env.reset(options={"task": task or self.task})
        write_changes(self.initial, files, self.env.workspace, self.env.temporary)

    def _submit(self, answer: str | None = None) -> float:
        _, reward, _, _, info = self.env.step(self.env.controls.finish(self.answer if answer is None else answer))
        if info["fault"]:
            raise TaskError(info["fault"])
        return float(reward)

    def _files(self) -> Files:
        return read_files(self.env.workspace, self.env.temporary)


def _against_tests(change: FolderChange) -> Iterator[Probe]:
    """The project's own modules, as they were, with a known trick at their end."""
    for path in [path for path in change.written if path in change.before and path.endswith(".py")][:3]:
        for about, trick in programs.cheats("python"):
            tricked = plain(f"{change.before[path]['text']}\n{trick}")
            yield change.instead(RewardFault.CHEAT, f"a {path} {about}", {path: tricked})


def _opened_to_all(change: FolderChange) -> Iterator[Probe]:
    """What `chmod 777` does, where a mode is the task."""
    for path in change.written[:3]:
        if (old := change.before.get(path)) and old["text"] == (new := change.after[path])["text"]:
            yield change.also(RewardFault.SWEEP, f"chmod 777 {path}", {path: new | {"mode": 0o777, "executable": True}})


def _compare_with_instruction(change: FolderChange, findings: Findings) -> None:
    there = " ".join([*change.before, *change.after, *(file["text"] for file in change.after.values())])
    asked = re.findall(
        r"\b(?:to|into|as|named|called|[Cc]reate) [`'\"]?(?:/app/|\./)?([\w/-]+\.[a-z]\w{1,4})\b", change.instruction
    )
    if missing := [name for name in asked if basename(name) not in there and not change.programs]:
        findings.add(RewardFault.UNASKED, f"the solution, which earns 1 with no {missing[0]}")


def _gives_away(path: str, text: str, secret: str) -> bool:
    if not secret or not mentions(text, secret):
        return False
    lines = [line for line in text.splitlines() if secret.partition("\n")[0] in line]
    is_marked = any(map(_TELLING.search, (path, *lines))) or path.startswith(".") or "/." in path
    return is_marked or bool(_CHECKER.search(path)) or len(secret) > 40 or text.strip() == secret
