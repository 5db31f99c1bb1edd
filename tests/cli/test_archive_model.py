import json
import random
import re

import pytest

from agentlint.lint.judge.model_judge import TO_REMOVE, Examination, PassageQuestion, examine
from agentlint.lint.judge.verdicts import LABELS
from agentlint.plugin.model import ContextOverflow, Message, Reply
from agentlint.plugin.models.scripted import Scripted

GUIDANCE = """# Shop

## Style

- Mind the details.
- Prices are integers, in pence.

## Notes

- Never force-push.
- Mind the details of ghp_{token}, said mia.berg@corp-mail.com.
"""
TOKEN = "Zx81Kq0PvL3mN7bT5yRc2WdF9gHj4sAe6UuI"
REMOVABLE = ("Mind the details.", "Never force-push.", *(text for _, text in TO_REMOVE))
QUESTIONS = [PassageQuestion(f"{number:012x}", "AGENTS.md", "", "Mind the details.") for number in range(30)]


def answer(prompt, verdict_on=lambda text: "generic" if text in REMOVABLE else "keep"):
    asked = (json.loads(line) for line in prompt.split("\n") if line.startswith("{"))
    return "\n".join(f"{one['id']}: {verdict_on(one['text'])}" for one in asked)


def examined(script, batch=40):
    examination = Examination()
    model = Scripted(lambda messages: script(messages[-1].text))
    examine(model, QUESTIONS, examination, batch=batch, on_progress=lambda _: None)
    return examination


@pytest.fixture
def shop(project, stand_in):
    project.write("AGENTS.md", GUIDANCE.format(token=TOKEN))
    project.commit()
    stand_in.otherwise = lambda request: answer(request.body["messages"][-1]["content"]) + "\nINJECTED"
    return project


@pytest.mark.beyond_base
def test_a_dry_run_is_paid_for_once_and_the_real_one_can_be_undone(shop, stand_in):
    original = shop.read("AGENTS.md")
    preview = json.loads(shop.run("archive", *stand_in.flags(), "--dry-run", "--format", "json").stdout)
    assert [entry["text"] for entry in preview["archived"]] == ["- Mind the details.\n"]
    assert shop.git("status", "--porcelain", "--ignored") == ""
    assert "Archived 1 passage" in shop.run("archive", *stand_in.flags()).stdout
    assert shop.read("AGENTS.md") == original.replace("- Mind the details.\n", "")
    (request,) = stand_in.requests
    assert "would fit any repository" in str(request) and "pence" in str(request)
    assert not re.search(f"{TOKEN}|mia.berg|force-push", str(request))
    shop.run("restore", "--all")
    shop.run("archive", *stand_in.flags())
    assert shop.read("AGENTS.md") == original


@pytest.mark.beyond_base
def test_a_model_that_would_remove_everything_removes_nothing(shop, stand_in):
    stand_in.otherwise = lambda request: answer(request.body["messages"][-1]["content"], lambda _: "generic")
    assert "not believed" in shop.run("archive", *stand_in.flags(), status=2).stderr
    assert shop.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.beyond_base
def test_an_agent_judges_from_its_sandbox(shop):
    script = shop.home / "judge.sh"
    script.write_text(
        """sed -nE -e 's/^."id": "([0-9a-f]+)".*"Mind the details[.]".*/\\1: generic/p' """
        """-e 's/^."id": "([0-9a-f]+)".*/\\1: keep/p'\n"""
    )
    original = shop.read("AGENTS.md")
    assert "need --agent" in shop.run("archive", "--agent-command", "sh", status=2).stderr
    shop.run("archive", "--agent", "command", "--agent-command", f"sh {script}")
    assert shop.read("AGENTS.md") == original.replace("- Mind the details.\n", "")


@pytest.mark.beyond_base
def test_a_real_small_model_that_is_cut_off_changes_nothing(shop, small_model_server):
    result = shop.run("archive", *small_model_server.flags(), "--max-tokens", "16", status=2)
    assert "no usable verdict" in result.stderr and shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "script",
    [
        lambda prompt: "These all look generic to me.",
        lambda prompt: prompt,
        lambda prompt: Reply(Message("assistant", answer(prompt)), "cut_off"),
        lambda prompt: answer(prompt, lambda _: "keep"),
        lambda prompt: "\n".join(f"{question.id}: generic" for question in QUESTIONS),
    ],
)
def test_replies_that_show_no_judgement_count_for_nothing(script):
    examination = examined(script, batch=5)
    assert not examination.verdicts and len(examination.requests) == 2


def test_guessing_is_rarely_believed():
    chance = random.Random(0)
    guesses = (examined(lambda prompt: answer(prompt, lambda _: chance.choice(LABELS))) for _ in range(300))
    assert sum(bool(examination.verdicts) for examination in guesses) <= 5


def test_a_model_that_often_fails_is_not_believed_when_it_passes():
    turns = iter([answer, lambda prompt: answer(prompt, lambda _: "generic"), answer])
    assert not examined(lambda prompt: next(turns)(prompt), batch=10).verdicts


def test_verdicts_may_come_as_json_and_in_smaller_batches():
    def script(prompt):
        pairs = [line.split(": ") for line in answer(prompt).split("\n")]
        as_json = json.dumps([{"id": key, "verdict": label.title()} for key, label in pairs])
        return ContextOverflow() if len(pairs) > 20 else as_json

    assert examined(script).verdicts == {question.id: "generic" for question in QUESTIONS}
