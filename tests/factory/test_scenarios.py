"""Scenarios, skills and wording, on states alone. `test_commands.py` plays some."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest

from agentlint.factory.candidate import RoleModels, domain_for, templates_for
from agentlint.factory.desktop.phrases import Unsuited
from agentlint.factory.domain import TaskStates
from agentlint.factory.orchestrator import CandidateRejected
from agentlint.factory.policies.apps import StateChange
from agentlint.factory.rewording import keeps_the_facts, reword
from agentlint.factory.roles import MeteredModel
from agentlint.factory.scenarios.catalogue import scenarios_for
from agentlint.factory.scenarios.checks import check_draft
from agentlint.factory.scenarios.draft import write_draft
from agentlint.factory.skills import SKILLS, skill_of
from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.wording import Voice
from tests.factory.test_checks import Scripted
from tests.verdicts import verdict_line

APPS = ("bank", "spreadsheet", "documents", "calc", "writer")


def drawn(app, template, language="en"):
    for seed in range(20):
        with suppress(Unsuited):
            return scenarios_for(app)[template](Voice(Random(seed), language))
    raise AssertionError(f"{template} never suits {app}")


def loaded(draft, folder):
    return load_task_file(write_draft(draft, "any", folder / "task"))(Random(0))


def test_every_template_has_a_skill_and_every_skill_a_template():
    templates = {template for app in (*APPS, "terminal") for template in templates_for(app, RoleModels())}
    assert {skill_of(template) for template in templates} == set(SKILLS)


@pytest.mark.parametrize(("app", "template"), [(app, name) for app in APPS for name in scenarios_for(app)])
def test_a_scenario_is_the_same_task_in_both_languages_and_pays_no_near_miss(app, template, tmp_path):
    english, korean = drawn(app, template), drawn(app, template, "ko")
    assert replace(korean, instruction=english.instruction) == english
    assert "세요" in korean.instruction or re.search("줘|요", korean.instruction)
    task = loaded(english, tmp_path)
    if (app, template) != ("calc", "sheet.formula"):  # That would start LibreOffice.
        assert check_draft(english, task) > 0 or "goal" in english.scoring


@pytest.mark.parametrize("app", ["crm", "helpdesk", "terminal"])
def test_a_composed_task_is_the_same_in_both_languages(app):
    domain, compared = domain_for(app), 0
    for seed, template in enumerate(Random(app).sample(domain.templates, 40)):
        if english := domain.instantiate(template, seed):
            korean = domain.instantiate(template, seed, "ko").description
            assert korean.intent == english.description.intent
            quoted = [set(re.findall(r"`[^`]*`", each.instruction)) for each in (korean, english.description)]
            assert quoted[0] == quoted[1] and "\0" not in korean.instruction and "|" not in korean.instruction
            compared += 1
    assert compared > 10


def test_a_loose_reward_or_answer_is_refused(tmp_path):
    draft = drawn("calc", "sheet.recount")
    task = loaded(draft, tmp_path)
    with pytest.raises(CandidateRejected, match="something else was also changed"):
        check_draft(draft, replace(task, reward=replace(task.reward, ignore=["*.xlsx:*.A*"])))
    draft = drawn("bank", "ask.count")
    task = loaded(draft, tmp_path)
    with pytest.raises(CandidateRejected, match="a wrong ending is paid"):
        check_draft(draft, replace(task, answer=[task.answer[0], draft.rivals[0]]))


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("{}", "doing nothing would earn"),
        ("{files: {a.xlsx: {S: [['=1+1']]}}}", "other_inputs must give it again"),
        ("{files: {a.xlsx: [1]}}", "must map the names of sheets"),
        ("{files: {a.docx: [1]}}", "list of paragraphs"),
        ("{page: {changes: {a: 1}}}", "for a web app beside them"),
    ],
)
def test_a_mistake_in_saved_is_named(tmp_path, saved, message):
    (tmp_path / "t.yaml").write_text(f"version: 2\napp: {{command: [localc]}}\ninstruction: Do.\nsaved: {saved}\n")
    with pytest.raises(TaskError, match=f"line 4: saved.*{message}"):
        load_task_file(tmp_path / "t.yaml")


def test_a_solution_reads_the_linked_page_before_it_edits():
    domain = domain_for("crm")
    spec = next(filter(None, (domain.instantiate("choose.through-link", seed) for seed in range(20))))
    script = domain.build_states(spec, domain.draft(spec)).solution
    targets = [action.get("target") for action in script]
    assert targets.index("Go to Companies") < targets.index("Go to Deals") < targets.index("Save")


ORIGINAL = 'Raise the value of "Dune renewal" by $1,250 and note it in log.txt.'


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        ('"Dune renewal" went up by $1,250; update it, and say so in log.txt', True),
        ('Raise "Dune renewal" by $1,520 and note it in log.txt.', False),
        ("Raise the Dune deal by $1,250 and note it in log.txt.", False),
        ('Raise "Dune renewal" by $1,250.', False),
        ('Raise "Dune renewal" by $1,250, like Lisbon, and note it in log.txt.', False),
        ('"Dune renewal" 금액을 $1,250 올리고 log.txt에 적어 줘', False),
    ],
)
def test_a_rewording_keeps_every_literal_and_the_language_and_tells_no_answer(new, is_kept):
    assert keeps_the_facts(ORIGINAL, new, "en", "Lisbon") == is_kept


@pytest.mark.parametrize("verdict", ["yes", "no"])
def test_a_rewording_stands_only_if_it_is_judged_to_ask_the_same(verdict):
    new = ORIGINAL.replace("Raise", "Bump")

    def answer(messages):
        return (
            verdict_line(messages[0].text, verdict)
            if "rewording" in messages[-1].text
            else json.dumps({"instruction": new})
        )

    assert reword(MeteredModel(Scripted(answer), 0), ORIGINAL, "en") == (new if verdict == "yes" else ORIGINAL)


def test_reading_an_item_on_a_page_beside_a_program_is_no_near_miss():
    page = {"tickets": {"t1": {"read": False, "status": "Open"}}}
    states = TaskStates({"files": {"a": "1"}, "page": page}, {"files": {"a": "2"}, "page": page}, None, 0)
    for harmless, is_probed in (((), True), (["read"], False)):
        probes = StateChange(states, "", set(), harmless).collateral()
        assert any("t1.read" in probe.about for probe in probes) == is_probed
