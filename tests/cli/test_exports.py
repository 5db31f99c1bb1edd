"""Where an export may go, and which runs it may hold."""

import json
import stat

import pytest

from tests.platforms import needs_symlinks, not_on_windows
from tests.runs.logs import claude_records, jsonl, user


def chat(*said, **fields):
    turns = [{"role": "assistant" if at % 2 else "user", "content": text} for at, text in enumerate(said)]
    return {"messages": turns, **fields}


def take(project, name, *records):
    project.run("runs", "import", project.write(name, jsonl(records)))


def atif(session, *said, **ours):
    thread = {"agentlint": {"thread": ours.pop("thread", "")}}
    steps = [{"source": "agent", "message": text, "extra": thread} for text in said]
    facts = {"schema_version": "ATIF-v1.7", "session_id": session, "agent": {"name": "toy"}}
    return {**facts, "steps": steps, "extra": {"agentlint": ours}}


PRIVATE = ("private question", "private answer", "more", "and more")
COPIES = {
    "the same file without the flag": ("a.jsonl", [chat(*PRIVATE)]),
    "the same file in another order": ("a.jsonl", [chat("new", "fine"), chat(*PRIVATE)]),
    "another file": ("b.jsonl", [chat(*PRIVATE)]),
    "a copy that consents": ("b.jsonl", [chat(*PRIVATE, consent=True)]),
    "a shorter copy": ("b.jsonl", [chat(*PRIVATE[:2])]),
    "a longer copy": ("b.jsonl", [chat(*PRIVATE, "again", "yes")]),
    "a fork": ("b.jsonl", [chat("private detour", "ok", conversation_id="c")]),
}


@pytest.mark.parametrize(("name", "records"), COPIES.values(), ids=COPIES)
def test_a_refusal_holds_for_what_comes_later(project, name, records):
    take(project, "a.jsonl", chat(*PRIVATE, conversation_id="c", do_not_train=True), chat("public", "answer"))
    take(project, name, *records)
    for shape in ("atif", "chat"):
        exported = project.run("runs", "export", "--format", shape)
        assert "public" in exported.stdout and "private" not in exported.stdout
        assert "whose training was refused" in exported.stderr


@pytest.mark.parametrize(
    "fields", [{"tags": ["billing", "do-not-train"]}, {"isDoNotTrain": "yes"}, {"meta": {"exclude_from_training": 1}}]
)
def test_a_refusal_is_read_in_other_forms(project, fields):
    take(project, "a.jsonl", chat(*PRIVATE, **fields), chat("public", "answer", tags=["billing", "training"]))
    exported = project.run("runs", "export").stdout
    assert "public" in exported and "private" not in exported


def test_a_refusal_on_a_sessions_events_holds(project):
    refusing = [{**record, "do_not_train": True} for record in claude_records("s", [user("private question")])]
    take(project, "a.jsonl", *refusing)
    take(project, "b.jsonl", *claude_records("t", [user("public question")]))
    exported = project.run("runs", "export")
    assert "public" in exported.stdout and "private" not in exported.stdout
    assert "whose training was refused" in exported.stderr


def test_a_refusal_holds_for_what_came_before_and_outlives_its_run(project):
    take(project, "early.jsonl", chat(*PRIVATE), chat(PRIVATE[0], "another person's answer"))
    take(project, "late.jsonl", chat(*PRIVATE, opt_out=True))
    assert "Left out 2 runs" in project.run("runs", "export").stderr
    assert project.run("runs", "list").stdout.count("(refuses training)") == 2
    project.run("runs", "delete", "late")
    assert [json.loads(line)["session_id"] for line in project.run("runs", "export").stdout.splitlines()] == ["early-2"]


def test_a_refusal_holds_for_a_fork_that_names_no_conversation(project):
    forks = chat(*PRIVATE, "left", "ok", do_not_train=True), chat(*PRIVATE, "right", "ok")
    take(project, "a.jsonl", *forks, chat(*PRIVATE[:2], "a stranger", "ok"))
    assert [json.loads(line)["session_id"] for line in project.run("runs", "export").stdout.splitlines()] == ["a-3"]


def test_an_agents_trajectory_may_refuse_too(project):
    facts = {"trajectory_format": "mini-swe-agent-1.1", "info": {}}
    take(project, "a.jsonl", chat("private", "answer", do_not_train=True, **facts), chat("public", "answer", **facts))
    (exported,) = map(json.loads, project.run("runs", "export").stdout.splitlines())
    assert (exported["session_id"], exported["agent"]["name"]) == ("a-2", "mini-swe-agent")


def test_a_sub_agents_refusal_holds_for_the_whole_run(project):
    take(project, "main.jsonl", atif("s", "plan", "done"), atif("other", "public"))
    take(project, "part.jsonl", atif("s", "looked", thread="t", consent="withheld"))
    assert [json.loads(line)["session_id"] for line in project.run("runs", "export").stdout.splitlines()] == ["other"]


def test_a_refusal_holds_for_an_earlier_export_of_its_conversation(project):
    take(project, "a.jsonl", chat("private", "answer", conversation_id="c"))
    project.run("runs", "export", "-o", "exported.jsonl")
    project.run("runs", "delete", "--all")
    take(project, "b.jsonl", chat("later", "turn", conversation_id="c", consent=False))
    project.run("runs", "import", "exported.jsonl")
    assert project.run("runs", "export").stdout == ""


@not_on_windows("permission bits")
def test_an_export_is_private_also_in_place_of_a_public_file(project):
    take(project, "a.jsonl", chat("question", "answer"))
    for _ in ("new", "in place of the first"):
        project.run("runs", "export", "-o", "out.jsonl")
        assert stat.S_IMODE((project.root / "out.jsonl").stat().st_mode) == 0o600
        assert "question" in project.read("out.jsonl")
        (project.root / "out.jsonl").chmod(0o666)


@pytest.mark.parametrize("name", ["train.jsonl", "set [1].jsonl"])
def test_an_export_in_the_checkout_is_not_committed_by_accident(project, name):
    take(project, "a.jsonl", chat("question", "answer"))
    assert ".git/info/exclude" in project.run("runs", "export", "-o", name).stderr
    project.git("add", "-A")
    assert "question" in project.read(name) and name not in project.git("ls-files")


def test_an_export_does_not_replace_a_tracked_file(project):
    take(project, "a.jsonl", chat("question", "answer"))
    project.write("app.py", "LEVEL = 1\n")
    project.git("add", "app.py")
    assert "is tracked by git" in project.run("runs", "export", "-o", "app.py", status=2).stderr
    assert project.read("app.py") == "LEVEL = 1\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".agentlint/runs/runs.sqlite", "own data"),
        (".agentlint/trials/journal.sqlite", "is a database"),
        ("AGENTS.md", "is guidance"),
        ("logs/../a.jsonl", "runs were imported from"),
        ("logs/not-imported.jsonl", "an agent's log"),
        pytest.param("link.jsonl", "runs were imported from", marks=needs_symlinks),
    ],
)
def test_an_export_destroys_nothing(project, name, cause):
    take(project, "a.jsonl", chat("question", "answer"))
    project.write("AGENTS.md", "Use pnpm.\n")
    project.write("logs/not-imported.jsonl", jsonl(claude_records("s", [user("Hello")])))
    project.write(".agentlint/trials/journal.sqlite", (project.root / ".agentlint/runs/runs.sqlite").read_bytes())
    if name == "link.jsonl":
        (project.root / name).symlink_to("a.jsonl")
    before = (project.root / name).read_bytes()
    assert cause in project.run("runs", "export", "-o", name, status=2).stderr
    assert (project.root / name).read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "replay --preview",
        "replay --report",
        "replay --output",
        "trial --report",
        "refresh --report",
        "run --patch",
        "train --out",
        "cores make model",
        *(f"tasks {name} -o" for name in ("export", "generate", "import", "mine", "new-app", "research", "split")),
    ],
)
def test_no_output_may_name_our_own_data(project, command):
    assert "own data" in project.run(*command.split(), ".agentlint/archive/new", status=2).stderr
