import json
import os
import sqlite3
import stat

import pytest

from tests.platforms import CAN_LINK, IS_WINDOWS, not_on_windows
from tests.runs.logs import claude_records, codex_call, codex_records, edit, jsonl, say, sh, user, write_sessions

FAILING, PASSING = sh("pytest", "1 failed, 2 passed", 1), sh("pytest", "3 passed")


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


def outcomes(project, *filters):
    listed = json.loads(project.run("runs", "list", "--format", "json", *filters).stdout)["runs"]
    return {run["id"]: run["outcome"] for run in listed}


def test_the_store_is_private_redacted_and_unseen_by_git(project, logs):
    token = "ghp_" + "a1B2" * 9
    write_sessions(logs, [sh(f"GH={token} gh api", "ann@example.org")], cwd="/home/annlee/app")
    assert "3 runs (3 new)" in project.run("runs", "import", logs).stdout
    assert "3 runs (3 unchanged)" in project.run("runs", "import", logs).stdout
    exported = project.run("runs", "export").stdout
    assert "gh api" in exported and not any(private in exported for private in (token, "annlee", "ann@"))
    if not IS_WINDOWS:  # which has no permission bits
        assert stat.S_IMODE((project.root / ".agentlint/runs/runs.sqlite").stat().st_mode) == 0o600
    assert project.git("status", "--porcelain") == ""


def test_a_dry_run_and_a_listing_create_nothing(project, logs):
    assert "3 new" in project.run("runs", "import", write_sessions(logs, [PASSING]), "--dry-run").stdout
    assert outcomes(project) == {} and not (project.root / ".agentlint").exists()


def test_bad_files_are_named_and_the_others_imported(project, logs):
    write_sessions(logs, [PASSING], 1)
    bad = {"cut.json": b'{\n "messages": [', "binary.jsonl": b"\0\1", "broken.jsonl.zst": b"not zstd"}
    for name, content in {**bad, "package.json": b"{}"}.items():
        (logs / name).write_bytes(content)
    if CAN_LINK:
        (logs / "loop.jsonl").symlink_to("loop.jsonl")
        bad["loop.jsonl"] = b""
    result = project.run("runs", "import", logs, "absent.jsonl", status=2)
    assert all(f"{name}: " in result.stderr for name in (*bad, "absent.jsonl"))
    assert "package.json" in result.stdout and list(outcomes(project)) == ["run-0"]
    assert "known format" in project.run("runs", "import", logs / "package.json", status=2).stderr


def test_a_newer_or_damaged_store_is_refused(project, logs):
    project.run("runs", "import", write_sessions(logs, [PASSING], 1))
    store = project.root / ".agentlint/runs/runs.sqlite"
    sqlite3.connect(store).execute("PRAGMA user_version = 99").connection.close()
    assert "newer agentlint" in project.run("runs", "list", status=2).stderr
    store.write_text("not a database" * 100)
    assert "runs.sqlite" in project.run("regenerate", status=2).stderr


def test_discovery_takes_only_this_repositorys_logs(project):
    slug = "".join(character if character.isalnum() else "-" for character in str(project.root))
    claude = project.home / ".claude/projects"
    write_sessions(claude / slug, [PASSING], 1, "root", cwd=str(project.root))
    write_sessions(claude / f"{slug}-web", [PASSING], 1, "inside", cwd=str(project.root / "web"))
    write_sessions(claude / f"{slug}-web", [PASSING], 1, "lookalike", cwd=f"{project.root}-web")
    day = project.home / ".codex/sessions/2026/03/01"
    day.mkdir(parents=True)
    for name, cwd in (("ours", project.root), ("theirs", "/elsewhere")):
        records = codex_records(name, codex_call("c", "shell", {"command": ["ls"]}, ""), cwd=str(cwd))
        (day / f"rollout-{name}.jsonl").write_text(jsonl(records))
    gemini = project.home / ".gemini/tmp/app"
    (gemini / "chats").mkdir(parents=True)
    (gemini / ".project_root").write_text(str(project.root))
    chat = [{"sessionId": "gem", "projectHash": "h"}, {"type": "user", "content": "Hello"}]
    (gemini / "chats/session-1.jsonl").write_text(jsonl(chat))
    project.run("runs", "import")
    assert set(outcomes(project)) == {"root-0", "inside-0", "ours", "gem"}

    project.run("runs", "delete", "ours")
    project.run("runs", "import")
    assert "ours" not in outcomes(project)
    project.run("runs", "import", day / "rollout-ours.jsonl")
    assert "ours" in outcomes(project)


def test_outcomes_in_order_of_trust(project, logs):
    def committing(message):
        project.write("a.py", message)
        project.commit(message)
        return sh(f'git commit -m "{message}"', f"[main {project.git('rev-parse', '--short', 'HEAD').strip()}] x")

    kept, undone = committing("Kept"), committing("Undone")
    project.git("revert", "--no-edit", "HEAD")
    committing("Round tax once per invoice (#12)")
    sessions = {
        "claims": ([edit("a.py"), PASSING, say("Done! Submitted.")], "unknown"),
        "recovers": ([edit("a.py"), FAILING, edit("a.py"), PASSING], "unknown"),
        "gives-up": ([edit("a.py"), FAILING, say("All tests pass!")], "failure"),
        "piped": ([edit("a.py"), sh("bun test | tail", " 2 fail")], "failure"),
        "only-looks": ([FAILING], "unknown"),
        "thanked": ([edit("a.py"), user("Perfect, thanks")], "unknown"),
        "sarcastic": ([edit("a.py"), user("Great, now nothing loads.")], "unknown"),
        "hedged": ([edit("a.py"), user("Thanks, but is it right?")], "unknown"),
        "rejected": ([edit("a.py"), PASSING, user("That doesn't work")], "failure"),
        "kept": ([edit("a.py"), FAILING, kept], "success"),
        "undone": ([edit("a.py"), user("Looks good"), undone], "failure"),
        "squashed": ([sh("git commit -m 'Round tax once per invoice'", "[topic 1234567] x")], "success"),
        "unmerged": ([sh("git commit -m 'Something that is on a branch'", "[topic 7654321] x")], "unknown"),
    }
    for name, (events, _) in sessions.items():
        write_sessions(logs, events, 1, name)
    project.run("runs", "import", logs)
    assert outcomes(project) == {f"{name}-0": expected for name, (_, expected) in sessions.items()}

    project.run("runs", "label", "kept-0.jsonl", "failure")
    project.run("runs", "import", logs)
    assert "kept-0" in outcomes(project, "--outcome", "failure")
    assert "failure -> success" in project.run("runs", "label", "kept", "auto").stdout


def test_a_verifiers_reward_is_read_from_the_trial(project, logs):
    for name, reward in (("won", "1\n"), ("lost", "0.0")):
        write_sessions(logs / name / "agent", [PASSING], 1, name)
        (logs / name / "verifier").mkdir()
        (logs / name / "verifier/reward.txt").write_text(reward)
    project.run("runs", "import", logs)
    assert outcomes(project) == {"won-0": "success", "lost-0": "failure"}


@pytest.mark.parametrize(
    "text",
    [
        "run,outcome\nrun-0.jsonl,success\nrun-1,failure\n",
        "\ufeffMarch results\r\n\r\nNote;Outcome;Run\r\nx; PASS ;logs\\run-0.jsonl\r\n;;\r\n;Failed;run-1\r\n;;run-2",
        "run-0\tTrue\nrun-1\t0\n",
    ],
)
def test_labels_as_people_save_them(project, logs, text):
    project.run("runs", "import", write_sessions(logs, [PASSING]), "--outcomes", project.write("o.csv", text))
    assert outcomes(project) == {"run-0": "success", "run-1": "failure", "run-2": "unknown"}


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("run,outcome\nrun-0,maybe\n", 2, "o.csv:2: 'maybe'"),
        ("run,outcome\nrun-0,pass\nrun-0,fail\n", 2, "two different outcomes"),
        ("run,outcome\nnobody,pass\n", 0, "'nobody' is not an imported run"),
    ],
)
def test_doubtful_labels_are_reported(project, logs, text, status, message):
    arguments = (write_sessions(logs, [PASSING], 1), "--outcomes", project.write("o.csv", text))
    assert message in project.run("runs", "import", *arguments, status=status).stderr


def test_show_reads_as_a_conversation_and_cannot_drive_the_terminal(project):
    log = project.write("s.jsonl", jsonl(claude_records("s", [user("Fix \x1b]0;x\x07it"), say("On it."), FAILING])))
    project.run("runs", "import", log)
    shown = project.run("runs", "show", "s").stdout
    assert "[2] agent\n  On it.\n  $ pytest\n" in shown and "exit status 1" in shown and "\x1b" not in shown
    assert "no run is called 'nope'" in project.run("runs", "show", "nope", status=2).stderr


def test_filters_and_deleting(project, logs):
    project.run("runs", "import", write_sessions(logs, [PASSING]))
    assert list(outcomes(project, "--since", "2026-03-02", "--before", "2026-03-03")) == ["run-1"]
    assert list(outcomes(project, "--search", "task RUN-2", "--agent", "claude-code")) == ["run-2"]
    project.run("runs", "delete", status=2)
    project.run("runs", "delete", "--all", "--dry-run")
    project.run("runs", "delete", "--before", "2026-03-03")
    assert list(outcomes(project)) == ["run-2"]


@not_on_windows("FIFOs")
def test_an_export_goes_into_a_pipe_and_leaves_no_stale_file(project, logs, tmp_path):
    project.run("runs", "import", write_sessions(logs, [PASSING], 1))
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        project.run("runs", "export", "-o", pipe)
        assert pipe.is_fifo() and json.loads(reader.read())["session_id"] == "run-0"
    earlier = project.write("out.jsonl", "earlier")
    project.run("runs", "export", "nope", "-o", earlier, status=2)
    assert earlier.read_text() == "earlier"
    project.run("runs", "export", "--outcome", "failure", "-o", earlier)
    assert earlier.read_text() == ""


def test_what_the_user_typed_after_a_notice_is_theirs_and_a_log_that_reads_otherwise_is_the_same_run(project, logs):
    notice = "<system_instruction>\nYou work in a tree.\n</system_instruction>"
    for first in (notice, f"{notice}\n\nFix the cart."):
        log = project.write("s.jsonl", jsonl(claude_records("s", [user(first), PASSING])))
        project.run("runs", "import", log)
    assert list(outcomes(project)) == ["s"]
    steps = json.loads(project.run("runs", "show", "s", "--format", "json").stdout)["steps"]
    assert [(step["role"], step["text"]) for step in steps[:2]] == [("system", notice), ("user", "Fix the cart.")]


@pytest.mark.parametrize(
    "shape",
    [
        lambda task: {"info": {"exit_status": "Submitted"}, "messages": [{"role": "user", "content": task}]},
        lambda task: {"history": [{"role": "user", "content": task}], "trajectory": []},
    ],
)
def test_trajectories_gathered_in_one_file_are_all_read(project, shape):
    log = project.write("all.jsonl", jsonl(map(shape, ("One", "Two"))))
    assert "2 runs (2 new)" in project.run("runs", "import", log).stdout


def test_a_committed_store_is_refused(project, logs):
    project.run("runs", "import", write_sessions(logs, [PASSING], 1))
    project.git("add", "-f", ".agentlint/runs/runs.sqlite")
    assert "is committed" in project.run("runs", "import", logs, status=2).stderr
