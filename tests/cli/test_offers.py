import json

import pytest

from tests.runs.logs import say, sh, user, write_sessions

RULE, REMARK = "Use httpx instead of requests.", "Never sign in as harbourmaster."


@pytest.fixture
def said(project):
    project.write("AGENTS.md", "# App\n")
    project.write("Makefile", "test:\n\ttrue\n")
    project.commit()
    tell(project, RULE, REMARK)
    return project


def tell(project, *remarks, name="run"):
    events = [sh("make test"), *(event for remark in remarks for event in (say("Done."), user(remark)))]
    project.run("runs", "import", write_sessions(project.home / name, events, name=name))


def offers(project, *arguments):
    report = json.loads(project.run("regenerate", "--format", "json", *arguments).stdout)
    return {offer["text"]: offer["id"] for offer in report["offered"]}


def is_committed(project, word):
    project.git("add", "-A")
    return project.call("git", "grep", "--cached", "-qi", word, status=None).returncode == 0


def test_a_users_words_are_offered_and_not_written(said):
    output = said.run("refresh").stdout
    assert all(f"{id_}  {text} (3 runs)" in output for text, id_ in offers(said).items())
    assert set(offers(said)) == {RULE, REMARK} and "make test" in said.read("AGENTS.md")
    assert not is_committed(said, "httpx") and not is_committed(said, "harbourmaster")


def test_answers_hold_for_good_whatever_the_later_wording(said):
    ids = offers(said)
    assert offers(said, "--accept", ids[RULE], "--decline", ids[REMARK]) == {}
    accepted = said.read("AGENTS.md")
    assert f"- {RULE}\n" in accepted
    tell(said, "Use httpx, not requests", "Never sign in harbourmaster", name="later")
    assert offers(said, "--budget", "1") == {} and f"- {RULE}\n" in said.read("AGENTS.md")
    assert not is_committed(said, "harbourmaster") and "harbour" not in said.read(".agentlint/runs/declined.json")


def test_a_yes_commits_no_word_of_another_wording(project):
    tell(project, "Use httpx instead of requests, sunshine", name="a")
    tell(project, RULE, name="b")
    offers(project, "--accept", offers(project)[RULE])
    assert is_committed(project, "httpx") and not is_committed(project, "sunshin")


def test_a_declined_line_can_still_be_accepted(said):
    id_ = offers(said)[RULE]
    assert "Declined 1 line" in said.run("regenerate", "--decline", id_).stdout
    said.run("regenerate", "--accept", id_.upper())
    assert RULE in said.read("AGENTS.md")


def test_a_line_that_is_written_is_not_called_declined(said):
    id_ = offers(said)[RULE]
    said.run("regenerate", "--accept", id_)
    refused = said.run("regenerate", "--decline", id_, status=2)
    assert "already in AGENTS.md" in refused.stderr and "Declined" not in refused.stdout
    said.write("AGENTS.md", said.read("AGENTS.md").replace(f"- {RULE}\n", ""))
    said.run("regenerate", "--decline", id_)
    assert not is_committed(said, "httpx")


def test_an_accepted_line_that_is_deleted_is_not_offered_again(said):
    offers(said, "--accept", offers(said)[RULE])
    said.write("AGENTS.md", said.read("AGENTS.md").replace(f"- {RULE}\n", ""))
    assert set(offers(said)) == {REMARK} and RULE not in said.read("AGENTS.md")


@pytest.mark.parametrize("command", ["regenerate", "refresh"])
def test_interactive_answers(said, command):
    asked = said.run(command, "--interactive", stdin="yesterday\nn\nyes\n").stderr
    assert f"(1/2) {REMARK}" in asked and "leave it for later" in asked
    assert RULE in said.read("AGENTS.md") and offers(said) == {} and not is_committed(said, "harbourmaster")


@pytest.mark.parametrize("typed", ["", "\n\n", "l\nl\n", "q\ny\n"])
def test_no_answer_is_no_yes(said, typed):
    said.run("regenerate", "-i", stdin=typed)
    assert set(offers(said)) == {RULE, REMARK}


def test_a_dry_run_keeps_no_answer(said):
    ids = offers(said, "--dry-run")
    assert f"+- {RULE}" in said.run("regenerate", "--dry-run", "--accept", ids[RULE], "--decline", ids[REMARK]).stdout
    assert said.git("status", "--porcelain") == "" and offers(said) == ids


def test_an_unknown_id_is_an_error(said):
    assert "'00000000'" in said.run("regenerate", "--accept", "00000000", status=2).stderr
    assert "no line is offered" in said.run("refresh", "--decline", "00000000", status=2).stderr
    assert set(offers(said)) == {RULE, REMARK}


def test_words_in_an_ignored_file_are_not_committed_with_its_record(said):
    said.git("rm", "-q", "--cached", "AGENTS.md")
    said.write(".gitignore", "AGENTS.md\n")
    said.commit()
    offers(said, "--accept", offers(said)[REMARK])
    assert REMARK in said.read("AGENTS.md") and not is_committed(said, "harbourmaster")
    assert set(offers(said)) == {RULE}
    said.write(".gitignore", "")
    offers(said)
    assert REMARK in said.read(".agentlint/learned.jsonl")
    said.run("regenerate", "--remove")
    assert said.read("AGENTS.md") == "# App\n"
