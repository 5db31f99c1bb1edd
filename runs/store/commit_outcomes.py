"""Whether the commits that runs made are still in the checkout's history."""

import re
from collections.abc import Sequence

from agentlint.base.git import Git
from agentlint.plugin.run import Outcome
from agentlint.runs.store.run_store import Store

MIN_SUBJECT = 20  # "Fix tests" could be anyone's commit
REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,40})")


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
