import hashlib
import json
import os
import shutil
import stat
import unicodedata

import pytest

from agentlint.runs.sources.found_session import remote_name
from tests.platforms import needs_symlinks
from tests.runs.logs import claude_records, codex_call, codex_records, edit, jsonl, sh, tool, user
from tests.runs.sources.places import REMOTE, TESTED, claude, codex, copilot, gemini, put, repository

STRANGE = "7" * 40
FORK = "git@git.example.org:someone/tidepool.git"


def remove(folder):
    for path in folder.rglob("*"):
        path.chmod(stat.S_IRWXU)  # git's objects are read-only
    shutil.rmtree(folder)


def sha256(path):
    return hashlib.sha256(os.fsencode(path)).hexdigest()


def committed(commit, subject="Add a moving average"):
    return sh(f"git commit -am '{subject}'", f"[topic {commit[:7]}] {subject}\n 1 file changed")


def test_a_log_is_found_whatever_its_folder_is_called(ours, found):
    for number, name in enumerate(["c--Users-me-app", "-home-me-my_app", "x" * 120 + "-1k2j3h", "renamed"]):
        claude(ours, f"named-{number}", ours.root, folder=name)
    claude(ours, "xdg", ours.root / "src", home=".config/claude")
    claude(ours, "theirs", ours.home, folder="renamed")
    copilot(ours, "state", ours.root, home=".local/state/.copilot")
    codex(ours, "uri", ours.root.as_uri())
    assert found() == {"named-0", "named-1", "named-2", "named-3", "xdg", "state", "uri"}


@pytest.mark.parametrize(("on_disk", "logged"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_either_unicode_form_names_the_checkout(ours, found, on_disk, logged):
    name = "조수 café"
    ours.root = ours.root.rename(ours.root.with_name(unicodedata.normalize(on_disk, name)))
    spelled = ours.root.with_name(unicodedata.normalize(logged, name))
    claude(ours, "claude", spelled / "src")
    gemini(ours, "gemini", sha256(spelled))
    assert found() == {"claude", "gemini"}


@needs_symlinks
def test_a_checkout_is_reached_through_a_link(ours, found, tmp_path):
    link = tmp_path / "shortcut"
    link.symlink_to(ours.root)
    claude(ours, "claude", link)
    gemini(ours, "marked", "app", root=link)
    gemini(ours, "hashed", sha256(link), read=link / "README.md")
    assert found() == {"claude", "marked", "hashed"}


def test_a_removed_worktree_is_tied_by_its_remote_and_commit(ours, found):
    gone = ours.home / ".codex/worktrees"
    codex(ours, "same", gone / "a/tidepool", ours.head, REMOTE)
    codex(ours, "ssh", gone / "b/anything", ours.head, "git@work-alias:harbour/tidepool")
    copilot(ours, "copilot", gone / "c", headCommit=ours.head, repository="harbour/tidepool")
    codex(ours, "namesake", gone / "d" / ours.root.name, STRANGE, FORK)
    codex(ours, "fork", gone / "e/tidepool", ours.head, FORK)
    codex(ours, "recreated", gone / "f/tidepool", STRANGE, REMOTE)
    codex(ours, "silent", gone / "g" / ours.root.name)
    ours.git("remote", "add", "someone", FORK)
    assert found() == {"same", "ssh", "copilot"}


def test_a_removed_worktree_is_tied_by_what_its_sessions_did(ours, found, tmp_path):
    def beside(name):
        return tmp_path / f"{ours.root.name}-{name}"

    ours.git("worktree", "add", "-q", "--detach", beside("made"))
    ours.git("-C", beside("made"), "commit", "-q", "--allow-empty", "-m", "On no branch")
    dangling = ours.git("-C", beside("made"), "rev-parse", "HEAD")
    ours.git("worktree", "remove", beside("made"))
    ours.git("branch", "tide-table")
    history = sh("git log --oneline", f"{ours.head[:7]} Start the gauge")
    claude(ours, "made", beside("made"), committed(dangling))
    claude(ours, "same-folder", beside("made"))
    claude(ours, "listed", tmp_path / "anywhere", history)
    claude(ours, "branch", beside("branch"), edit("src/tide.py"), gitBranch="tide-table")
    claude(ours, "own", ours.root / ".claude/worktrees/calm-otter")
    claude(ours, "name-only", beside("old"), edit("src/tide.py"), gitBranch="main")
    claude(ours, "fork-commit", beside("fork"), history, committed(STRANGE))
    claude(ours, "fork-push", beside("pushed"), history, sh("git push", f"To {FORK}\n * [new branch] a -> a"))
    claude(ours, "visitor", beside("visit"), sh(f"cd '{ours.root}' && git log --oneline", history["output"]))
    assert found() == {"made", "same-folder", "listed", "branch", "own"}


def test_a_worktree_that_was_seen_is_remembered(ours, found, tmp_path):
    ours.git("worktree", "add", "-q", "--detach", tmp_path / "brief")
    assert found() == set()
    ours.git("worktree", "remove", tmp_path / "brief")
    claude(ours, "later", tmp_path / "brief")
    assert found() == {"later"}
    repository(ours, tmp_path / "brief")
    claude(ours, "successor", tmp_path / "brief")
    assert "successor" not in found()


def test_repositories_inside_this_one_are_not_this_one(ours, found):
    ours.write(".gitignore", "code/\n")
    ours.write("retired/old.py")
    ours.git("update-index", "--add", "--cacheinfo", f"160000,{STRANGE},vendor/dropped")
    ours.git("add", ".gitignore", "retired")
    ours.git("commit", "-qm", "More")
    ours.git("rm", "-rq", "--cached", "retired", "vendor/dropped")
    ours.git("update-index", "--add", "--cacheinfo", f"160000,{STRANGE},vendor/empty")
    ours.git("commit", "-qm", "Less")
    remove(ours.root / "retired")
    repository(ours, ours.root / "src/nested")
    for folder in ("code/notes", "vendor/empty", "fresh"):
        (ours.root / folder).mkdir(parents=True)
    foreign = ("src/nested", "src/nested/gone", "code/notes", "code/deleted", "deleted", "vendor/empty")
    for folder in (*foreign, "vendor/dropped", "src", "fresh", "retired"):
        claude(ours, folder.replace("/", "-"), ours.root / folder)
    codex(ours, "ignored", ours.root / "code/notes", ours.head, REMOTE)
    codex(ours, "worktree", ours.root / "code/tree", ours.head, REMOTE)
    gemini(ours, "gemini", "nested", root=ours.root / "src/nested")
    assert found() == {"src", "fresh", "retired", "worktree"}


def test_a_live_checkout_of_a_fork_is_not_ours(ours, found, tmp_path):
    ours.git("clone", "-q", ours.root, tmp_path / "tidepool")
    claude(ours, "fork", tmp_path / "tidepool", sh("git log --oneline", f"{ours.head[:7]} Start"))
    assert found() == set()


def test_an_earlier_project_at_this_path_is_not_ours(ours, found):
    def read(path):
        return tool("Read", "text", file_path=str(ours.root / path))

    ours.git("mv", "src/tide.py", "src/tides.py")
    ours.git("mv", "src/gauge.py", "src/gauges.py")
    ours.commit()
    codex(ours, "old-remote", ours.root, STRANGE, "https://git.example.org/me/blog")
    codex(ours, "old-commit", ours.root, STRANGE)
    claude(ours, "old-files", ours.root, read("README.md"), read("Gemfile"), edit("app/post.rb"))
    codex(ours, "lost-commit", ours.root, STRANGE, REMOTE)
    codex(ours, "moved-remote", ours.root, ours.head, "https://git.example.org/old-name/tidepool")
    claude(ours, "renamed-files", ours.root, read("src/tide.py"), edit("src/gauge.py"))
    new_files = [step for name in "ab" for step in (tool("Write", file_path=f"{name}.py"), edit(f"{name}.py"))]
    claude(ours, "abandoned", ours.root, *new_files, committed(STRANGE))
    assert found() == {"lost-commit", "moved-remote", "renamed-files", "abandoned"}


def test_lost_commits_and_other_remotes_do_not_disown_a_session_at_this_path(ours, found):
    upstream = "https://git.example.org/upstream/tidepool"
    ours.git("remote", "add", "upstream", upstream)
    ours.git("branch", "tide-table")
    squashed = sh("git log --oneline", f"{STRANGE[:7]} Half done")
    codex(ours, "upstream", ours.root, STRANGE, upstream)
    codex(ours, "alias", ours.root, STRANGE, "git@work:harbour/tidepool")
    claude(ours, "file", ours.root, squashed, edit("src/tide.py"))
    claude(ours, "branch", ours.root, squashed, gitBranch="tide-table")
    claude(ours, "dependency", ours.root, sh("cd vendor/dep && git remote -v", f"origin\t{FORK} (fetch)"))
    claude(ours, "readme-only", ours.root, squashed, edit("README.md"))
    claude(ours, "other-remote", ours.root, sh("cd src && git remote -v", f"origin\t{FORK}"), edit("src/tide.py"))
    assert found() == {"upstream", "alias", "file", "branch", "dependency"}


def test_what_a_session_opened_outweighs_what_was_never_committed(ours, found):
    def reading(name, *lines):
        calls = [item for line in lines for item in codex_call(line, "exec_command", {"cmd": line}, "text")]
        put(ours.home / f".codex/sessions/{name}.jsonl", jsonl(codex_records(name, calls, str(ours.root))))

    reading("by-shell", "sed -n '1,200p' src/tide.py", "nl -ba src/gauge.py | head")
    reading("another", "cat Gemfile", "cat README.md", "cat app/post.rb")
    claude(ours, "notes", ours.root, edit("plan.md"), edit("src/draft.py"), edit("src/tide.py"))
    codex(ours, "no-commit", ours.root, "unknown")
    assert found() == {"by-shell", "notes", "no-commit"}


def test_a_session_in_this_clone_outlives_both_its_remote_and_its_commit(ours, found):
    os.utime(ours.root / ".git/HEAD", (1, 1))
    patch = "*** Begin Patch\n*** Update File: src/tide.py\n*** Update File: src/gauge.py\n*** End Patch"
    edits = codex_call("p", "apply_patch", {"input": patch}, "Done")
    git = {"commit_hash": STRANGE, "repository_url": FORK}
    put(ours.home / ".codex/sessions/renamed.jsonl", jsonl(codex_records("renamed", edits, str(ours.root), git=git)))
    codex(ours, "stranger", ours.root, STRANGE, FORK)
    assert found() == {"renamed"}


def test_a_silent_session_from_the_time_of_an_earlier_project_is_that_projects(ours, found):
    for day in (1, 3):
        claude(ours, f"old-{day}", ours.root, edit("app/post.rb"), edit("Gemfile"), day=day)
    claude(ours, "readme", ours.root, edit("README.md"), day=0)
    claude(ours, "between", ours.root, day=2)
    claude(ours, "after", ours.root, day=4)
    assert found() == {"after"}


def test_a_sub_agent_goes_where_its_parent_goes(ours, found, stored, tmp_path):
    for name, cwd, helper_cwd in (("ours", ours.root, tmp_path / "gone"), ("theirs", ours.home, ours.root)):
        log = claude(ours, name, cwd)
        for helper, file in (("a", f"{name}/subagents/agent-a.jsonl"), ("b", "agent-b.jsonl")):
            records = claude_records(name, [user("Look"), TESTED], str(helper_cwd), isSidechain=True, agentId=helper)
            put(log.parent / file, jsonl(records))
    assert found() == {"ours"}
    assert {step.thread for step in stored("ours").steps} == {"", "a", "b"}


def test_an_unchanged_log_is_not_opened_again(ours, found, tmp_path):
    log = claude(ours, "other", tmp_path / "gone", sh("git log --oneline", f"{STRANGE[:7]} Theirs"))
    assert found() == set()
    before = log.stat()
    log.write_bytes(log.read_bytes().replace(STRANGE[:7].encode(), ours.head[:7].encode()))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found() == set()
    os.utime(log, (1, 1))
    assert found() == {"other"}


def test_foreign_runs_of_an_earlier_import_are_set_aside(ours, found):
    logs = {name: claude(ours, name, ours.root / "src/client") for name in ("kept-log", "lost-log", "named")}
    claude(ours, "ours", ours.root)
    ours.write("src/client/main.rs")
    assert len(found()) == 4
    ours.run("runs", "import", logs["named"])
    logs["lost-log"].unlink()
    repository(ours, ours.root / "src/client")

    def exported():
        return {json.loads(line)["session_id"] for line in ours.run("runs", "export").stdout.splitlines()}

    assert "Set aside 2 runs" in ours.run("runs", "import").stdout
    assert exported() == {"ours", "named"} and len(found()) == 4
    remove(ours.root / "src/client/.git")
    assert "Set aside" not in ours.run("runs", "import").stdout
    assert len(exported()) == 4


@pytest.mark.parametrize(
    "url", [REMOTE, "git@git.example.org:harbour/tidepool", "ssh://me:pass@git.example.org:22/harbour/tidepool.git/"]
)
def test_a_remote_has_one_name(url):
    assert remote_name(url) == "git.example.org/harbour/tidepool"
