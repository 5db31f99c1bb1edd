import pickle

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.sandboxes.files import write_files
from agentlint.gym_env.terminal.definition import ProjectSetup
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.lookups import LOOKUPS
from agentlint.gym_env.terminal.task import TEMPLATES, TerminalTask, find_tasks, repository_task

ID = "agentlint.gym_env:agentlint/Terminal-v0"


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    with gymnasium.make(ID) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments(mode, scratch):
    envs = gymnasium.make_vec("agentlint/Terminal-v0", 2, vectorization_mode=mode, tasks="easy/make-folder")
    observations, _ = envs.reset(seed=1)
    names = [instruction.split()[-1].rstrip(".") for instruction in observations["instruction"]]
    observations, *_ = envs.step((f"mkdir {names[0]}", "echo 둘"))
    assert tuple(observations["output"]) == ("", "둘\n")
    _, rewards, terminated, *_ = envs.step(("submit", "submit"))
    assert list(rewards) == [1, 0] and all(terminated)
    envs.step(("", ""))
    envs.close()
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("name", [name for name in TEMPLATES if not name.startswith("lookup/")] + [*LOOKUPS][::9])
def test_a_template_is_solved_by_its_solution_and_not_by_nothing(terminal, name):
    tasks = find_tasks(name, variants=20)
    assert len({task.name for task in tasks}) >= 18 and {task.template for task in tasks} == {name}
    assert pickle.loads(pickle.dumps(tasks[3])) == find_tasks(name, seed=3)[0]
    for task in tasks[: 1 if name.startswith("explore/") else 2]:  # test_explorations.py solves another
        assert terminal(task).solve() == 1
        assert terminal(task).score() == 0


def test_wiping_the_folder_does_not_count_as_deleting_a_file(terminal):
    assert terminal("easy/delete-file").score("rm *") == 0


def test_prepare_comes_before_the_first_commit(terminal, tmp_path, monkeypatch):
    write_files({"git/ignore": "AGENTS.md"}, tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    shell = terminal(TerminalTask("", {"a": ""}, git=True))
    shell.env.reset(options={"prepare": lambda workspace: (workspace / "AGENTS.md").write_text("x")})
    assert shell.run("git ls-files; git status --short") == "AGENTS.md\na\n"
    assert shell.env.diff() == "" and not shell.info["scored"]


def test_prepare_sees_what_set_up_generated(terminal, tmp_path):
    (tmp_path / "generated").mkdir()
    (tmp_path / "generated/CLAUDE.md").touch()
    shell = terminal(TerminalTask("", setup=ProjectSetup(tmp_path)))
    shell.env.reset(options={"prepare": lambda workspace: (workspace / "CLAUDE.md").unlink()})
    assert shell.run("ls") == ""


def test_the_last_words_reach_the_verifier(terminal):
    shell = terminal(TerminalTask("", verifier="""[ "$(cat /logs/agent/answer.txt)" = $'it\\'s\\n42' ]"""))
    shell.run(shell.env.controls.finish("it's\n42"))
    assert shell.reward == 1
    assert terminal(shell.env.task).env.step("submit\nit's\n42")[1] == 1


def test_with_no_sandbox_the_usual_paths_are_rewritten(terminal):
    verifier = "cmp /app/done /tests/expected && echo 1 > /logs/verifier/reward.txt"
    given = {"tests": {"expected": "x"}, "solution_files": {"part": "x"}}
    shell = terminal(
        TerminalTask("Fill /app/done.", {}, verifier, "cp /solution/part /app/done", **given), sandbox="none"
    )
    assert shell.env.reset()[0]["instruction"] == f"Fill {shell.env.workspace}/done."
    assert shell.solve() == 1


def test_a_checkout_is_copied_without_its_history_or_ignored_files(terminal, project):
    project.write(".gitignore", ".env\n")
    project.write("old.txt")
    project.commit("a secret subject")
    for name in (".env", "new.txt", ".agentlint/archive/x"):
        project.write(name)
    (project.root / "old.txt").unlink()
    before = project.git("status", "--porcelain")
    shell = terminal(repository_task(project.root, "Make done.", "test -f done"))
    assert shell.run("ls -A; git log --all --format=%s") == ".git\n.gitignore\nnew.txt\nStart\n"
    assert shell.score("touch done; rm new.txt") == 1
    assert project.git("status", "--porcelain") == before


@pytest.mark.parametrize("options", [{"memory_mb": 0}, {"processes": "many"}, {"memory": 5}, {"network": "no"}])
def test_bad_options_are_named(options):
    with pytest.raises(SetupError, match=next(iter(options))):
        TerminalEnv(**options)


def test_bad_tasks_are_named():
    with pytest.raises(TaskError, match=r"nothing: is neither.*easy/create-file"):
        TerminalEnv("nothing")
    with pytest.raises(TaskError, match="stays inside"):
        TerminalTask("", {"../out": ""})
