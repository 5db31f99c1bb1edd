import json
import shutil
from dataclasses import replace
from random import Random

import pytest

from agentlint.factory.research import make_tasks
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.env import ResearchEnv
from agentlint.gym_env.research.folder import FolderSearch
from agentlint.gym_env.research.index import PassageIndex
from agentlint.gym_env.research.synthesis import DraftRejected, Synthesiser, validate
from agentlint.gym_env.research.task import ResearchTask, as_yaml, find_tasks, parse_task
from agentlint.gym_env.research.templates import Material, which_entry
from agentlint.gym_env.rubrics import Scorer, parse_rubric
from agentlint.plugin.models.scripted import Scripted
from tests.verdicts import verdict_line


def test_every_task_is_solved_by_its_reference_and_not_by_pasting_documents(documents, tmp_path):
    batch = make_tasks(FolderSearch(documents), tmp_path / "out", 14, tries=200)
    assert len(set(batch.files.values())) == 5
    tasks = find_tasks([tmp_path / "out"])
    assert len({task.fingerprint() for task in tasks}) == 14
    env, names = ResearchEnv(), ["guide/kiln.md", "api.html", "glaze.rst", "가마.txt"]
    for task in tasks:
        env.reset(options={"task": task})
        assert [env.step(action) for action in env.solution()][-1][1] == 1
        env.reset(options={"task": task})
        assert env.step("answer " + " ".join(f"{env.read_source(name)} [{name}]" for name in names))[1] == 0


def test_a_gap_that_two_documents_fill_differently_is_not_asked():
    sentence = "The old red pump can lift {} litres of cold water each day."
    assert Synthesiser(PassageIndex.of({"a.md": sentence.format(40)}), kinds=["objective"]).draw(Random(0)).reference
    both = Synthesiser(PassageIndex.of({"a.md": sentence.format(40), "b.md": sentence.format(50)}), kinds=["objective"])
    for seed in range(10):
        with pytest.raises(DraftRejected, match="no passage suits"):
            both.make(Random(seed))


def test_an_interrupted_batch_keeps_its_tasks_and_ends_as_a_whole_one_does(documents, tmp_path):
    made = []

    def interrupt():
        made.append(1)
        if len(made) == 3:
            raise KeyboardInterrupt

    search = FolderSearch(documents)
    with pytest.raises(KeyboardInterrupt):
        make_tasks(search, tmp_path / "a", 6, tries=99, on_task=interrupt)
    (edited := next((tmp_path / "a").glob("*.yaml"))).write_text("mine")
    resumed, whole = (make_tasks(search, tmp_path / name, 6, tries=99) for name in "ab")
    assert (resumed.resumed, edited.read_text()) == (3, "mine")
    assert [file.name for file in resumed.files] == [file.name for file in whole.files]


@pytest.mark.parametrize(
    ("rubric", "problem"),
    [
        ("says: 99", "the reference answer does not earn the full reward"),
        ("max_words: 50", "an empty answer passes"),
        ("says: kiln", "the question, repeated, passes"),
    ],
)
def test_a_faulty_rubric_is_caught(rubric, problem):
    task = ResearchTask("How hot is the kiln?", parse_rubric("version: 1\nsays: 1240"), "The kiln reaches 1240.")
    assert validate(task) == []
    assert problem in validate(replace(task, rubric=parse_rubric(f"version: 1\n{rubric}")))


def lenient(messages):
    """A judge that accepts any answer about the kiln's chamber."""
    system, shown = messages[0].text, messages[-1].text
    is_good = "1240" in shown and "firebox" in shown
    verdict = (
        "A=0 B=0"
        if "A=<mark>" in system + shown
        else "supported"
        if "support the claim" in system + shown
        else "yes"
        if is_good
        else "no"
    )
    return verdict_line(system, verdict)


def test_with_no_judge_no_open_ended_task_is_made(documents):
    with pytest.raises(TaskError, match="only a judge"):
        Synthesiser(FolderSearch(documents), kinds=["open-ended"])


def written(documents, kind, *replies):
    index = PassageIndex.of({"kiln.md": (documents / "guide/kiln.md").read_text()})
    return Synthesiser(index, Scripted(replies), [kind], Scorer(Scripted(lenient))).make(Random(0)).task


ASKED = "Question: How hot does the chamber get after hours of stoking?\nAnswer: "


def test_a_models_question_is_kept_with_the_sentence_that_answers_it(documents):
    assert "after nine hours" in written(documents, "objective", ASKED + "1240 degrees", "1,240 degrees.").reference


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        (["I cannot."], "not in the form"),
        ([ASKED + "900 degrees"], "not a short phrase of the passage"),
        ([ASKED + "nine hours", "1240 degrees"], "answers its own question otherwise"),
        (["Question: Does the chamber reach 1240 degrees?\nAnswer: 1240", "1240"], "gives its answer away"),
    ],
)
def test_a_models_bad_question_is_rejected(documents, replies, cause):
    with pytest.raises(DraftRejected, match=cause):
        written(documents, "objective", *replies)


def test_a_models_invented_point_is_dropped(documents):
    points = [
        "The chamber reaches 1240 degrees.",
        "Stokers add dry pine to the firebox.",
        "Elves dance round the fire.",
    ]
    reply = "\nPoint: ".join(["Question: How is the kiln fired?", *points, "The sealed chamber cools for three days."])
    reference = written(documents, "open-ended", reply).reference
    assert ("Elves" in reference, reference.count("[kiln.md#firing]")) == (False, 3)


def test_the_commands(project, documents):
    shutil.copytree(documents, project.root / "docs")
    assert "rubric:" in project.run("tasks", "research", "docs", "-n", "1", "--dry-run").stdout
    assert not (project.root / "research-tasks").exists()
    report = json.loads(project.run("tasks", "research", "docs", "-n", "2", "--format", "json").stdout)
    file = report["files"][0]
    assert "documents: ../docs" in project.read(file)
    (task,) = find_tasks([project.root / file])
    assert "Reward 1.00: passed" in project.run("tasks", "score", file, "--answer", task.reference).stdout
    wrong = project.run("tasks", "score", file, "--answer-file", "-", "--format", "json", stdin="No idea.", status=1)
    assert json.loads(wrong.stdout)["reward"] == 0
    project.write("answer.txt", task.reference.encode("utf-16"))
    assert "not UTF-8" in project.run("tasks", "score", file, "--answer-file", "answer.txt", status=2).stderr
    project.write("bad.yaml", "version: 1\njudge: [a]")
    assert (
        "bad.yaml: line 2: judge: must be text"
        in project.run("tasks", "score", "bad.yaml", "--answer", "a", status=2).stderr
    )


def test_listing_every_name_that_a_search_shows_earns_nothing():
    entries = {
        "lift_water": "Move the cold water slowly up from the deep well.",
        "drain_water": "Let the old water run out of a well.",
    }
    index = PassageIndex.of({"a.md": "# Pumps\n" + "".join(f"## {name}\n{text}\n" for name, text in entries.items())})
    draft = which_entry(Material(index.passage("a.md#lift_water"), index, Random(0), None, None))
    env = ResearchEnv(parse_task(as_yaml(draft.keys), "a"), search=index)
    for answer, reward in {"lift_water [a.md]": 1, "lift_water [a.md] or drain_water [a.md]": 0}.items():
        env.reset()
        assert env.step(f"answer {answer}")[1] == reward
