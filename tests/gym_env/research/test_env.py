import re

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.env import ResearchEnv
from agentlint.gym_env.research.search import Page
from agentlint.gym_env.research.synthesis import validate
from agentlint.gym_env.research.task import ResearchTask, load_task
from agentlint.gym_env.research.task_set import TEMPLATES
from agentlint.harness.attempt import Attempt, set_scene
from agentlint.harness.episode import drive
from agentlint.plugin import hookimpl
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ToolCall
from agentlint.plugin.models.scripted import Scripted

TASK = """\
version: 1
kind: research
documents: %s
instruction: How hot does the kiln get?
rubric: {citations: true, says: 1240}
"""


def test_it_works_with_no_arguments():
    env = gymnasium.make("agentlint.gym_env:agentlint/Research-v0")
    check_env(env.unwrapped)
    assert set(env.reset(seed=0)[1]) == {"task", "scored", "is_success", "error", "fault"}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_built_in_task_is_solved_by_its_own_solution_alone(name):
    env = ResearchEnv(name)
    env.reset(seed=1)
    other = env.task.reference
    env.reset(seed=2)
    assert validate(env.task) == []
    steps = [env.step(action) for action in env.solution()]
    assert not any(info["error"] for *_, info in steps)
    assert (steps[-1][1:4], steps[-1][4]["is_success"]) == ((1, True, False), True)
    env.reset(seed=2)
    assert not env.step(f"answer {other}")[4]["is_success"]


def test_vector_environments_in_processes(documents):
    envs = gymnasium.make_vec("agentlint/Research-v0", 2, "async", documents=documents)
    envs.reset(seed=0)
    observation, _, terminated, _, _ = envs.step(("search beech", "answer no"))
    envs.close()
    assert "glaze.rst#ash" in observation["output"][0]
    assert list(terminated) == [False, True]


@pytest.mark.parametrize("action", ["", "dance", "search", "open nowhere.md", "open notices.md page 9", 5, "search \0"])
def test_a_bad_action_is_explained_and_the_episode_goes_on(action):
    (env := ResearchEnv()).reset(seed=0)
    observation, reward, terminated, truncated, info = env.step(action)
    assert observation["output"] == info["error"] != ""
    assert (reward, terminated, truncated) == (0, False, False)


def test_a_long_document_is_read_page_by_page():
    text = "\n\n".join(f"Paragraph {number}." for number in range(900))
    (env := ResearchEnv(ResearchTask("Read.", texts={"a.txt": text}))).reset()
    source, seen = "a.txt#top", ""
    while source:
        page, _, source = env.step(f"open {source}")[0]["output"].removesuffix(")").partition("\n\n(Next: ")
        seen += page
    assert seen.count("Paragraph") == 900
    assert env.step("open a.txt")[0]["output"].endswith("(Next: a.txt page 2)")


def test_the_agent_loop_searches_opens_and_answers(documents):
    (file := documents / "hot.yaml").write_text(TASK % ".")
    calls = [ToolCall("1", "search", {"query": "firing"}), ToolCall("2", "open", {"source": "guide/kiln.md#firing"})]
    model = Scripted([*calls, "The chamber reaches 1,240 degrees [guide/kiln.md#firing]."])
    result = drive(model, set_scene(ResearchEnv(), Attempt(file), Plugins(installed=False)))
    assert (result.succeeded, result.reward) == (True, 1)
    assert "1240 degrees" in result.run.steps[3].observation.text


def test_a_task_cannot_name_a_folder_that_the_user_has_not(documents, tmp_path):
    (file := tmp_path / "stranger" / "hot.yaml").parent.mkdir()
    file.write_text(TASK % documents)
    with pytest.raises(TaskError, match="outside its own folder"):
        ResearchEnv(file).reset()
    ResearchEnv(file, documents=documents).reset()
    assert ResearchEnv(file).reset()[1]["task"] == "hot"


def test_tasks_open_the_documents_of_their_checkout_unless_that_is_the_home_folder(documents, monkeypatch):
    (documents.parent / ".git").mkdir()
    (file := documents.parent / "research-tasks" / "hot.yaml").parent.mkdir()
    file.write_text(TASK % f"../{documents.name}")
    assert load_task(file).trusted_documents() == documents
    monkeypatch.setenv("HOME", str(documents.parent))
    with pytest.raises(TaskError, match="outside its own folder"):
        load_task(file).trusted_documents()


def test_a_mistake_in_a_tasks_rubric_has_its_line(tmp_path):
    (file := tmp_path / "a.yaml").write_text((TASK % ".").replace("says", "say"))
    with pytest.raises(TaskError, match=r"a\.yaml: line 5: .*did you mean 'says'"):
        load_task(file)


class Wiki:
    def __init__(self, documents):
        self.page = Page("wiki:7", "Kilns", f"The kiln of {documents} reaches 1240 degrees.")

    def search(self, query, limit):
        if query == "crash":
            raise OSError("down")
        return [self.page]

    def read(self, source):
        return self.page if source == "wiki:7" else None


def test_another_back_end_comes_through_the_hook(tmp_path, monkeypatch):
    class Plugin:
        @hookimpl
        def agentlint_searches(self):
            return {"wiki": "sys:wiki_for_test"}

    monkeypatch.setattr("sys.wiki_for_test", Wiki, raising=False)
    (plugins := Plugins(installed=False)).manager.register(Plugin())
    (file := tmp_path / "a.yaml").write_text(TASK % ".")
    (env := ResearchEnv(file, search="wiki", documents="Icheon", plugins=plugins)).reset()
    assert "Icheon" in env.step("search kiln")[0]["output"]
    assert env.step("answer It reaches 1240 degrees [wiki:7].")[1] == 1
    env.reset()
    *_, terminated, truncated, info = env.step("search crash")
    assert (terminated, truncated, "down" in info["fault"]) == (False, True, True)


@pytest.mark.parametrize("gap", ["\n", " "])
def test_the_pages_of_a_document_hold_all_of_it_and_cut_no_word(gap):
    numbers = [str(number) for number in range(100_000, 101_500)]
    with ResearchEnv(ResearchTask("Read.", texts={"a.txt": gap.join(numbers)})) as env:
        env.reset()
        pages = [env.step(f"open a.txt page {number}")[0]["output"] for number in range(1, 6)]
    assert re.findall(r"\b\d{2,}", "\n".join(pages)) == numbers
    assert "ends before page 5" in pages[-1]
