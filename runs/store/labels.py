"""Outcomes that come from outside a log: the user's CSV file, what a verifier left beside it, and git's history."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from agentlint.base.git import Git
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Outcome, Status
from agentlint.runs.logs.logfile import MIB, log_stem, parse_json
from agentlint.runs.store.run_store import RunSummary, Store

SPELLINGS: dict[Status, str] = {
    "success": "success succeeded successful pass passed resolved true yes ok 1 1.0 성공",
    "failure": "failure fail failed unresolved false no 0 0.0 실패",
    "unknown": "unknown",
}
STATUSES = {spelling: status for status, spellings in SPELLINGS.items() for spelling in spellings.split()}
MIN_PREFIX = 4
MAX_BYTES = 16 * MIB
MIN_SUBJECT = 20  # "Fix tests" could be anyone's commit
REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,40})")


class RunNames:
    """Finds runs by id, by their log's name or path, or by the start of an id."""

    def __init__(self, summaries: Iterable[RunSummary]) -> None:
        self._sources = {summary.id: _as_typed(summary.source) for summary in summaries}
        self._by_stem, self._by_tail = defaultdict(list), defaultdict(list)
        for run_id, source in self._sources.items():
            parts = source.split("/")
            self._by_stem[log_stem(parts[-1]).casefold()].append(run_id)
            for start in range(1, len(parts)):
                self._by_tail["/".join(parts[start:])].append(run_id)

    def find(self, name: str) -> list[str]:
        path = _as_typed(name).removeprefix("./")
        if name in self._sources:
            return [name]
        return self._by_tail.get(path) or self._by_stem.get(log_stem(path.rpartition("/")[2]).casefold(), [])

    def one(self, name: str) -> str:
        found = self.find(name) or [one for one in self._sources if len(name) >= MIN_PREFIX and one.startswith(name)]
        if not found:
            raise AgentlintError(f"no run is called '{name}'; `agentlint runs list` shows them")
        if len(found) > 1:
            raise AgentlintError(f"'{name}' could be any of {len(found)} runs: {', '.join(found[:5])}")
        return found[0]


def _as_typed(path: str) -> str:
    """macOS may spell a Korean or accented file name in other code points than a keyboard does."""
    return normalize("NFC", path.replace("\\", "/"))


def read_labels(path: Path) -> dict[str, Status]:
    """The `run,outcome` rows of a CSV file. Other columns, and rows with no outcome, are passed over."""
    with path.open("rb") as file:
        contents = file.read(MAX_BYTES + 1)
    if len(contents) > MAX_BYTES:
        raise AgentlintError(f"{path}: is larger than the limit of {MAX_BYTES // MIB} MiB")
    try:
        rows = _rows(contents.decode("utf-8-sig"))
    except (UnicodeDecodeError, csv.Error) as error:
        raise AgentlintError(f"{path}: cannot be read as CSV in UTF-8: {error}") from error
    labels: dict[str, Status] = {}
    for line, name, word in rows:
        if not word or word.lower() == "outcome":
            continue
        status = STATUSES.get(word.lower())
        if status is None or not name:
            problem = f"'{word}' is not success, failure or unknown" if name else "the run is not named"
            raise AgentlintError(f"{path}:{line}: {problem}")
        if labels.setdefault(name, status) != status:
            raise AgentlintError(f"{path}:{line}: '{name}' is given two different outcomes")
    if not rows:
        raise AgentlintError(f"{path}: has no rows of the form `run,outcome`")
    return labels


def _rows(text: str) -> list[tuple[int, str, str]]:
    tables = []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        table = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        tables.append([(line, row) for line, row in table if len(row) >= 2])
        for at, (_, row) in enumerate(table):
            header = [cell.lower() for cell in row]
            if "run" in header and "outcome" in header:
                run, outcome = header.index("run"), header.index("outcome")
                padded = ((line, cells + [""] * len(header)) for line, cells in table[at:])
                return [(line, cells[run], cells[outcome]) for line, cells in padded]
    return [(line, row[0], row[1]) for line, row in max(tables, key=len)]


def verifier_outcome(log: Path) -> Outcome:
    """The reward of a Harbor trial, or the verdict of a SWE-bench report that lies beside the log."""
    if log.parent.name == "agent":
        for name in ("reward.txt", "reward.json"):
            reward = _sidecar(log.parent.parent / "verifier" / name)
            reward = reward.get("reward") if isinstance(reward, dict) else reward
            if isinstance(reward, int | float):
                status: Status = "success" if reward >= 1 else "failure"
                return Outcome(status, f"the verifier's reward was {reward:g}")
    report = _sidecar(log.with_name("report.json"))
    verdict = report.get(log_stem(log.name)) if isinstance(report, dict) else None
    if isinstance(verdict, dict) and isinstance(verdict.get("resolved"), bool):
        return Outcome("success" if verdict["resolved"] else "failure", "the verdict in report.json")
    return Outcome()


def _sidecar(path: Path) -> Any:
    status = path.stat() if path.is_file() else None
    return _parsed(path, status.st_mtime_ns, status.st_size) if status and status.st_size <= MAX_BYTES else None


@lru_cache(maxsize=1)  # one report may lie beside thousands of logs
def _parsed(path: Path, *_version: int) -> Any:
    return parse_json(path.read_bytes().removeprefix(BOM_UTF8))


class CommitHistory:
    """The current branch's commits by hash and by subject, and which of them were reverted."""

    def __init__(self, git: Git, since: str) -> None:
        self.shas: set[str] = set()
        self.by_subject: dict[str, str] = {}
        self.reverted: set[str] = set()
        limit = [f"--since={since}"] if since else ["--max-count=20000"]
        log = git("log", "-z", "--no-show-signature", "--format=%H%n%B", *limit, "HEAD", "--")
        for entry in filter(None, log.decode(errors="replace").split("\0")):
            sha, *lines = entry.split("\n")
            self.shas.add(sha[:7])
            # Newest first, so a revert that was itself reverted is known to be void.
            if sha[:7] not in self.reverted:
                self.reverted.update(undone[:7] for undone in REVERTS.findall(entry))
            # A squash merge adds a pull request's number, and lists the subjects that it swallowed.
            for subject in [*lines[:1], *(line[2:] for line in lines if line.startswith("* "))]:
                self.by_subject[re.sub(r" \(#\d+\)$", "", subject)] = sha[:7]

    def find(self, commit: Sequence[str]) -> str | None:
        """The short hash under which the branch has a commit, which is given as its hash and its subject."""
        sha, subject = commit
        if sha[:7] in self.shas:
            return sha[:7]
        return self.by_subject.get(subject) if len(subject) >= MIN_SUBJECT else None

    def outcome(self, commits: list[list[str]]) -> Outcome:
        found = [sha for sha in map(self.find, commits) if sha]
        if kept := [sha for sha in found if sha not in self.reverted]:
            return Outcome("success", f"its commit {kept[-1]} is in the current branch")
        # A commit that is not found may be waiting on another branch.
        return Outcome("failure", f"its commit {found[-1]} was reverted") if found else Outcome()


def judge_by_history(store: Store, git: Git) -> None:
    """Give each run that made commits an outcome, by whether they were kept or reverted."""
    committed = store.commits()
    if committed:
        history = CommitHistory(git, min(started for started, _ in committed.values()))
        for run_id, (_, commits) in committed.items():
            store.judge(run_id, "git", history.outcome(commits))
