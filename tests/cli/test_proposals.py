import json
import os
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest

from agentlint.lint.judge.model_judge import TEST_SECTIONS, judge
from agentlint.lint.project import open_project
from agentlint.lint.proposals.subjects import survey_of
from agentlint.lint.slim.draft import Draft
from agentlint.plugin.model import ContextOverflow, Message, Reply
from agentlint.plugin.models.scripted import Scripted
from tests.conftest import PROGRAM
from tests.platforms import not_on_windows
from tests.programs import put_program
from tests.proposing import GUIDANCE, answer, handles_in, lay_out

ROOT = Path(__file__).parents[2]
WANTED = {
    "Commands": {"action": "rewrite", "text": "- Run `make test` to check each of the changes.\n{2}"},
    "Releasing": {"action": "move", "page": "releasing", "when": "Before a release", "keep": [4], "release": [3]},
    "Receipts": {"action": "move", "page": "receipts", "when": "When changing receipts"},
    "Pep": {"action": "archive", "reason": "generic"},
}
SLIMMED = """# Shop

## Commands

- Run `make test` to check each of the changes.
- Do not use `npm`; the project is really only ever built with `pnpm`, after 30 seconds.

## Releasing

- Never force-push to main or delete the production database.
- Prices are integers, in pence.

Before a release, read `docs/agents/releasing.md`.

## Attitude

- Write clean code.
- Think step by step.

## Money

- Prices are integers, in pence.

## Legacy

The importer is in `shop/importer.py`.

## Read when needed

- When changing receipts, read `docs/agents/receipts.md`.
"""


@pytest.fixture
def shop(project):
    return lay_out(project)


def proposed(shop, wanted=WANTED):
    file = shop.home / "proposals.json"
    file.write_text(json.dumps(answer(shop.run("slim", "--brief").stdout, wanted)))
    return file


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_proposals_are_carried_out_stay_decided_and_can_be_undone(project, newline):
    shop = lay_out(project, original := GUIDANCE.replace("\n", newline))
    file = proposed(shop)
    said = shop.run("slim", "--proposals", file).stdout
    assert shop.read("AGENTS.md") == SLIMMED.replace("\n", newline)
    assert "+Before a release" in said and "would also move 1 guarded line" in said and "Refused" not in said
    assert "203 dots an inch" in shop.read("docs/agents/receipts.md")
    shop.commit()
    shop.run("slim")
    assert shop.git("status", "--porcelain") == ""
    shop.run("restore", "--all")
    assert shop.read("AGENTS.md") == original and not (shop.root / "docs").exists()


def test_refusals_come_with_reasons_and_old_proposals_are_an_error(shop):
    file = proposed(shop, {"Receipts": {"action": "archive", "reason": "stale"}, "Pep": None})
    report = json.loads(shop.run("slim", "--proposals", file, "--dry-run", "--format", "json").stdout)
    assert [(one["title"], one["why"]) for one in report["refused"]] == [("Receipts", "nothing in it is marked stale")]
    assert len(report["moved"]) == len(report["undecided"]) == 1 and shop.git("status", "--porcelain") == ""
    shop.write("AGENTS.md", "# Other\n\nOther text.\n")
    assert "afresh" in shop.run("slim", "--proposals", file, status=2).stderr


def test_a_move_that_the_edit_cannot_make_is_reported(shop):
    shop.write("README.md", "See [receipts](AGENTS.md#receipts).\n")
    assert "(Receipts): other text links to it" in shop.run("slim", "--proposals", proposed(shop), "--dry-run").stdout


def test_a_table_of_contents_that_names_a_warning_does_not_stop_a_move(shop):
    titles = {"money": "Money", "receipts": "Receipts", "releasing": "Never delete the production database"}
    contents = "".join(f"- [{title}](#{anchor})\n" for anchor, title in titles.items())
    shop.write("AGENTS.md", shop.read("AGENTS.md").replace("## ", f"## Contents\n\n{contents}\n## ", 1))
    shop.run("slim", "--proposals", proposed(shop))
    assert "## Receipts" not in shop.read("AGENTS.md")


def test_a_choice_does_not_reach_a_copy_that_was_not_judged(shop):
    shop.write("till/AGENTS.md", nested := "## Money\n\n- Prices are integers, in pence.\n")
    shop.run("slim", "--proposals", proposed(shop, {"Money": {"action": "archive", "reason": "repeated"}}))
    assert "## Money" not in shop.read("AGENTS.md") and shop.read("till/AGENTS.md") == nested


def test_an_imported_file_stays_or_moves_whole(project):
    project.write("CLAUDE.md", "# Shop\n\n@notes/till.md\n\n@shop/big.py\n")
    project.write("notes/till.md", "# The till\n\nIt has a drawer and a bell.\n")
    project.write("shop/big.py", "WIDTH = 48\n" * 400)
    file = proposed(project, {"notes/till.md": {"action": "move", "when": "When changing the till"}})
    for arguments in (["--proposals", file], []):
        project.run("slim", *arguments)
        assert project.read("CLAUDE.md") == "# Shop\n\nWhen changing the till, read `notes/till.md`.\n\n@shop/big.py\n"


@not_on_windows("pseudo-terminals")
def test_only_a_person_at_a_terminal_can_overrule_the_guard(shop):
    command = ["slim", "--proposals", str(proposed(shop)), "--overrule-guard"]
    assert "a person" in shop.run(*command, stdin="y\n", status=2).stderr
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as typed, open(terminal, "rb") as stdin:
        typed.write(b"y\n")
        subprocess.run([PROGRAM, *command], cwd=shop.root, env=shop.environment, stdin=stdin, check=True)
    assert "force-push" not in shop.read("AGENTS.md") and "force-push" in shop.read("docs/agents/releasing.md")


def test_the_users_own_agent_proposes_and_a_dry_run_is_paid_for_once(shop):
    code = f"""sys.path.insert(0, {str(ROOT)!r})
from tests.proposing import answer
print("asked", file=open({str(shop.home / "calls")!r}, "a"))
print(json.dumps({{"result": json.dumps(answer(prompt, {WANTED!r}))}}))"""
    put_program(shop.home, "claude", code)
    shop.environment["PATH"] = os.pathsep.join([str(shop.home), shop.environment["PATH"]])
    shop.run("slim", "--agent", "claude-code", "--dry-run")
    shop.run("slim", "--agent", "claude-code")
    assert shop.read("AGENTS.md") == SLIMMED and (shop.home / "calls").read_text().split() == ["asked"]


@pytest.mark.beyond_base
def test_archive_asks_the_same_judge_and_only_archives(shop, stand_in):
    stand_in.otherwise = lambda request: json.dumps(answer(request.body["messages"][-1]["content"], WANTED))
    for arguments in (stand_in.flags(), []):
        shop.run("archive", *arguments)
        assert shop.read("AGENTS.md") == GUIDANCE.replace(GUIDANCE[GUIDANCE.index("## Pep") :].split("## Money")[0], "")


@pytest.mark.beyond_base
def test_a_model_that_would_archive_everything_changes_nothing(shop, stand_in):
    stand_in.otherwise = lambda request: json.dumps(answer(request.body["messages"][1]["content"], {}, "archive"))
    assert "not believed" in shop.run("slim", *stand_in.flags(), status=2).stderr
    assert shop.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.beyond_base
def test_any_command_can_judge_from_the_sandbox(shop):
    script = shop.home / "judge.sh"
    script.write_text(r"""sed -nE -e 's/^#(\w{6}) (Pep|Role) .*/\1: archive/p' -e 's/^#(\w{6}) .*/\1: keep/p'""")
    assert "need --agent" in shop.run("archive", "--agent-command", "sh", status=2).stderr
    shop.run("archive", "--agent", "command", "--agent-command", f"sh {script}")
    assert "cheerful" not in shop.read("AGENTS.md") and "clean code" in shop.read("AGENTS.md")


@pytest.fixture
def ask(shop, monkeypatch, tmp_path):
    monkeypatch.chdir(shop.root)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")

    def asking(*replies):
        """Each reply is a function of the page, and the last one repeats."""
        model = Scripted(lambda messages: replies[min(len(model.asked), len(replies)) - 1](messages[1].text))
        survey = survey_of(Draft(open_project(())))
        return judge(survey, "m", "m", lambda: model, lambda _: nullcontext(lambda _: None)), model.asked

    return asking


def saying(wanted, otherwise="keep"):
    return lambda page: json.dumps(answer(page, wanted, otherwise))


@pytest.mark.parametrize(
    ("slip", "told"),
    [
        (lambda page: "These look fine to me.", "no proposals"),
        (lambda page: Reply(Message("assistant", saying(WANTED)(page)), "cut_off"), "no proposals"),
        (saying({"Receipts": None}), "no proposal for"),
        (saying({"Receipts": {"action": "move", "when": "When editing `a.py`"}}), "names `a.py`"),
        (saying({TEST_SECTIONS[0][0]: {"action": "archive"}}), "Look again"),
    ],
)
def test_a_slip_gets_a_second_try_with_the_reason(ask, slip, told):
    judgement, asked = ask(slip, saying(WANTED))
    assert len(asked) == 2 and told in asked[1][-1].text and not judgement.shortfall()
    assert "When changing receipts" in {proposal.when for proposal in judgement.proposals}


def test_a_useless_reply_is_not_cached(ask):
    assert "no usable proposal" in ask(lambda page: page)[0].shortfall()
    assert not ask(saying(WANTED))[0].shortfall()


def test_a_model_that_keeps_anything_does_not_overrule_the_offline_models(ask):
    judgement, _ = ask(saying(WANTED | {"Role": {"action": "keep"}}))
    assert len(judgement.proposals) == len(WANTED) and "keeps do not count" in judgement.shortfall()


def test_a_page_that_is_too_long_is_halved(ask):
    judgement, _ = ask(lambda page: ContextOverflow() if len(handles_in(page)) > 8 else saying(WANTED)(page))
    assert len(judgement.answers) == 2 and not judgement.shortfall()


def test_the_skill_is_valid_and_is_the_plugins(shop):
    from skills_ref import validate

    shop.run("skill")
    shop.run("check", ".agents")
    installed = shop.root / ".agents/skills/refresh-guidance"
    assert validate(installed) == []
    (plugin,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    shipped = ROOT / plugin["source"] / "skills/refresh-guidance/SKILL.md"
    assert shipped.read_text("utf-8") == (installed / "SKILL.md").read_text("utf-8")
