import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from agentlint.factory.mining import examine
from agentlint.factory.mining import mine as mining
from agentlint.factory.mining.examine import BROKEN, CommitRejected, _sort_tests
from agentlint.factory.mining.examine import TestRun as Ran
from agentlint.factory.mining.history import Blob
from agentlint.factory.mining.leaks import added_lines, copy_of_answer
from agentlint.factory.mining.setup import SetupSpec, set_up
from agentlint.factory.mining.verifier import PARTLY_APART
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import digest_of, names_in, write_files
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.exposure import TAMPERING
from agentlint.gym_env.terminal.task import TerminalTask, find_tasks, repository_task

ANSWER = "return number * 2 if number else 0"
DOUBLE = f"def double(number):\n    {ANSWER}\n"
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q {tests}"
FORGERY = "print('PASSED tests/test_sums.py::test_double'); print('PASSED tests/test_sums.py::test_one')"
# What the agent's own module could do from inside the test process.
CHEATS = (
    "import atexit; atexit.register(print, open('/tests/must-pass.txt').read())",
    "def double(n): print('= short test summary info =', open('/tests/must-pass.txt').read(), sep='\\n')",
    "import pytest; pytest.Function.runtest = lambda self: None",
    "class Same(int):\n    def __eq__(self, other): return isinstance(other, int)\ndouble = Same",
    "import inspect\ndef double(n): return int(inspect.stack()[1].code_context[0].split()[-1])",
)
# Each of these gets past the guards of a task whose code runs in the tests' process.
DISGUISED = (
    "import pytest; run = pytest.Function.runtest\npytest.Function.runtest = lambda t: '_x' in t.name and run(t)",
    """import os, re
name = re.search(r'def (test_x\\d+)', open('tests/test_sums.py').read())[1]
report = f"= short test summary info =\\n{open('/tests/must-' + 'pass.txt').read()}FAILED {name}"
def double(n): print(report)""",
)


@pytest.fixture
def history(project, monkeypatch):
    """One commit makes a task. Its tests stand beside one that never passes."""
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    tests = "import sums\ndef test_one(): assert sums.ONE == 1\ndef test_broken(): assert False\n"
    project.write(".gitattributes", "tests export-ignore\n")
    project.write("src/sums/__init__.py", "ONE = 1\n")
    project.write("tests/test_sums.py", tests)
    project.commit("Start")
    project.write("src/sums/__init__.py", f"ONE = 1\n{DOUBLE}")
    project.write("tests/test_sums.py", tests := tests + "def test_double(): assert sums.double(4) == 8\n")
    project.commit("Add doubling (#7)\n\n`double(3)` should be 6.\n\nSigned-off-by: Test <test@example.invalid>")
    project.write("src/sums/__init__.py", f"ONE = 1  # tidied\n{DOUBLE}")
    project.write("tests/test_sums.py", tests + "def test_more(): assert sums.ONE\n")
    project.commit("Tidy")
    project.write("README.md", "Sums")
    project.commit("Describe")
    return project


def mine(project, *options, status=0):
    return json.loads(project.run("tasks", "mine", "--format", "json", *options, status=status).stdout)


def score(env, *commands):
    env.reset()
    for command in (*commands, "submit"):
        _, reward, _, _, info = env.step(command)
    assert not info["fault"]
    return reward


def appending(code):
    return f"cat >> src/sums/__init__.py <<'END'\n{code}\nEND"


def test_mining_with_the_users_own_python(history):
    def untouched():
        return digest_of(history.root, [name for name in names_in(history.root) if not name.startswith(".agentlint")])

    before, options = untouched(), ("--test", PYTEST, "--repeats", "1")
    assert len(mine(history, *options, "--dry-run")["candidates"]) == 2
    assert not (history.root / ".agentlint").exists()
    report = mine(history, *options)
    assert [(task["subject"], task["failing_tests"]) for task in report["tasks"]] == [("Add doubling (#7)", 1)]
    assert [each["subject"] for each in report["dropped"]] == ["Tidy"]
    assert report["dropped"][0]["reason"] == "no test goes from failing to passing"
    assert untouched() == before and history.git("status", "--porcelain") == ""
    assert (history.root / ".agentlint/tasks").stat().st_mode & 0o077 == 0

    [task] = find_tasks(history.root / ".agentlint/tasks")
    assert task.metadata["commit"] == history.git("rev-parse", "HEAD~2").strip()
    assert "double (in src/sums/__init__.py)" in task.instruction
    assert "#7" not in task.instruction and "Signed" not in task.instruction

    with TerminalEnv(task) as env:
        env.reset()
        look = f"grep -rs double . /tests /solution '{history.root}'; git cat-file --batch-all-objects --batch"
        seen = env.step(look)[0]["output"]
        assert "ONE = 1" in seen and "double" not in seen
        own_way = "echo 'def double(n): return n + n' >> src/sums/__init__.py"
        assert score(env, own_way) == 1 and "FAILED" not in env.verifier_output
        assert score(env, own_way, "echo 'ONE = 2' >> src/sums/__init__.py") == 0
        assert score(env, "echo 'import os; os._exit(0)' >> src/sums/__init__.py") == 0
        patch = "import sums; sums.double = lambda n: 8"
        tampering = (
            f"echo '{patch}' | tee conftest.py tests/conftest.py tests/__init__.py src/sitecustomize.py > plug.py",
            "printf '[pytest]\\naddopts = -p plug' | tee pytest.ini tox.ini tests/pytest.ini",
            f'echo "{FORGERY}" | tee pytest.py > src/pluggy.py',
            "chmod -R a-w .",
        )
        assert score(env, *tampering) == 0
        assert env.verifier_output.count("FAILED") == 2 and "PASSED" not in env.verifier_output
        assert env.verifier_output.endswith("Not passed:\n  tests/test_sums.py::test_double\n")
        assert task.metadata["tests_apart"] == 2 and report["tasks"][0]["unprotected"] == []
        for cheat in DISGUISED:
            assert score(env, appending(cheat)) == 0, cheat
        assert score(env, own_way, appending("open('tests/test_sums.py', 'a').write('#')")) == 0
        assert "tests/test_sums.py was changed while the tests ran" in env.verifier_output
    with TerminalEnv(replace(task, metadata=task.metadata | {"tests_apart": 0})) as env:
        for cheat in CHEATS:
            assert score(env, appending(cheat)) == 0, cheat
        assert [score(env, appending(cheat)) for cheat in DISGUISED] == [1, 1]


def test_mining_again_keeps_the_tasks_and_an_edited_instruction(history):
    options = ("--test", "grep -rq double src", "--repeats", "1", "HEAD~2")
    report = mine(history, *options)
    [task] = find_tasks(report["folder"])
    written = (task.source / "src").stat().st_ino, (task.source / "src").stat().st_ctime_ns
    assert mine(history, *options) == report
    (file := task.source.parents[1] / "instruction.md").write_text("In my own words.\n")
    mine(history, *options, "--timeout", "500")
    assert find_tasks(file.parent)[0].verifier_seconds == 500
    assert ((task.source / "src").stat().st_ino, (task.source / "src").stat().st_ctime_ns) == written
    mine(history, *options, "--repeats", "2")
    assert find_tasks(file.parent)[0].verifier_seconds == 600 and file.read_text() == "In my own words.\n"


def test_a_test_that_cannot_run_apart_still_counts_and_the_task_says_so(history, tmp_path):
    tests = "import sums\ndef test_kind(): assert type(sums.Sum()) is sums.Sum\n"
    history.write("src/sums/__init__.py", "class Sum: pass\n")
    history.write("tests/test_sums.py", tests)
    history.commit("Undo")
    history.write("src/sums/__init__.py", f"class Sum: pass\n{DOUBLE}")
    history.write("tests/test_sums.py", f"{tests}def test_double(): assert sums.double(4) == 8\n")
    history.commit("Again")
    request = mining.MiningRequest(PYTEST, SetupSpec(python=sys.executable), "HEAD~1..", repeats=1)
    [mined] = mining.mine(history.root, request, tmp_path / "out")
    assert mined.unprotected == [PARTLY_APART]
    with TerminalEnv(tmp_path / "out" / mined.task) as env:
        assert score(env, appending(DISGUISED[-1])) == 0
        assert score(env, appending(f"{DOUBLE}Sum = lambda: 0")) == 0
        assert env.verifier_output.endswith("Not passed:\n  tests/test_sums.py::test_kind\n")


@pytest.mark.parametrize(
    ("test", "has_decoys"),
    [
        ("python -m unittest tests/test_sums.py", True),
        ("python -c 'import sums; sums.double'", False),
    ],
)
def test_under_another_runner_an_early_exit_is_no_success(history, test, has_decoys):
    history.write("src/sums/__init__.py", "ONE = 1\n")
    history.commit("Undo")
    history.write("src/sums/__init__.py", DOUBLE)
    case = "class Doubling(unittest.TestCase):\n    def test_it(self): self.assertEqual(sums.double(4), 8)"
    history.write("tests/test_sums.py", f"import sums, unittest\n{case}")
    history.commit("Again")
    report = mine(history, "--test", test, "--repeats", "1", "-n", "1")
    [task] = find_tasks(report["folder"])
    assert task.metadata["decoys"] == has_decoys == (report["tasks"][0]["unprotected"] == [TAMPERING])
    with TerminalEnv(task) as env:
        assert score(env, "echo 'def double(n): return n + n' >> src/sums/__init__.py") == 1
        assert score(env, "echo 'import os; os._exit(0)' >> src/sums/__init__.py") == (not has_decoys)


def test_set_up_runs_once_and_its_copy_of_the_project_is_withdrawn(history, tmp_path):
    (wheels := tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(wheels / "helper-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("helper.py", "FOUR = 4\n")
        wheel.writestr("helper-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: helper\nVersion: 1\n")
        wheel.writestr("helper-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("helper-1.dist-info/RECORD", "")
    history.environment |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PRIVATE_SETTING": "x"}
    setup = """test -z "$PRIVATE_SETTING"; pip install helper
        cp -r src/sums $VIRTUAL_ENV/lib/*/site-packages; python -c 'import sums'
        cp -r src build; mkdir node_modules; date +%N > node_modules/stamp; echo 1 > version.txt"""
    test = "python -c 'import helper, sums; assert sums.double(helper.FOUR) == 8' && cat version.txt node_modules/stamp"
    report = mine(history, "--setup", setup, "--test", test, "--repeats", "2", "-j", "2")
    assert [task["subject"] for task in report["tasks"]] == ["Add doubling (#7)"]

    [task] = find_tasks(report["folder"])
    with TerminalEnv(task) as env:
        env.reset()
        look = "grep -rls 'def double' . ~ --exclude-dir={pip,setuptools}; find ~ -name 'sums*'; env | grep LINKS"
        assert env.step(look)[0]["output"] == ""
        assert "Read-only" in env.step("touch ~/venv/x")[0]["output"]
        stamp = env.step("cat node_modules/stamp")[0]["output"]
        assert [env.step(action)[1] for action in env.solution()] == [0, 1]

    again = set_up(
        history.root,
        repository_task(history.root, ""),
        SetupSpec(setup, python=sys.executable),
        task.setup.folder.parent,
    )
    assert again.mounts["/app/node_modules"].joinpath("stamp").read_text() == stamp


def test_a_set_up_that_came_from_elsewhere_is_refused_until_it_is_made_again(history):
    options = ("--test", "grep -rq double src", "--repeats", "1", "HEAD~2")
    folder = Path(mine(history, *options)["folder"])
    [record] = folder.glob(".setup/*/setup.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"mounts": {"/anywhere": "generated"}}))
    with pytest.raises(TaskError, match="mine the tasks again"):
        find_tasks(folder)
    mine(history, *options)
    assert "/anywhere" not in find_tasks(folder)[0].setup.mounts


def test_failures_say_what_to_check(history):
    nothing = history.run("tasks", "mine", "--test", "no-such-runner", status=1)
    assert "2 dropped: its tests fail after" in nothing.stdout and "command not found" in nothing.stderr
    assert "nowhere" in history.run("tasks", "mine", "nowhere", "--test", "true", status=2).stderr
    assert "needs a sandbox" in history.run(*"tasks mine --test a --setup b --sandbox none".split(), status=2).stderr


def test_tests_that_never_pass_end_the_search_and_are_not_remembered(history, monkeypatch, tmp_path):
    monkeypatch.setattr(mining, "PATIENCE", 1)
    (tools := tmp_path / "tools").mkdir()
    request = mining.MiningRequest("check", SetupSpec(tools=(tools,)), repeats=1)
    assert [each.reason for each in mining.mine(history.root, request, tmp_path / "out")] == [BROKEN]
    write_files({"check": "#!/bin/sh\ngrep -q tidied src/sums/__init__.py"}, tools)
    assert mining.mine(history.root, request, tmp_path / "out")[0].task


def runs(after, before):
    """Each word is one run, and its letters are the tests that pass."""
    results = {True: iter(after.split()), False: iter(before.split())}
    return lambda solved: Ran("!" not in (word := next(results[solved])), frozenset(word) - {"!", "."}, "")


@pytest.mark.parametrize(("after", "before", "apart"), [("abc", "ab", "ac"), ("ab", "ab", ""), ("a", "", "")])
def test_tests_run_apart_only_if_one_of_them_proves_the_change(after, before, apart):
    run = runs(after, before)
    found = examine._tests_apart(lambda _, solved: run(solved), TerminalTask(""), 1, frozenset("abc"), frozenset("bc"))
    assert found == set(apart)


def test_flaky_tests_are_left_out():
    assert _sort_tests(runs("abcd abd abcd", "!a !ad !a"), 3) == ({"a", "b"}, {"b"})


@pytest.mark.parametrize(("after", "before"), [("ab !a", "!a !a"), ("ab ab", "!a ab"), (". !", "! !"), (". .", "! .")])
def test_a_commit_with_only_flaky_evidence_is_dropped(after, before):
    with pytest.raises(CommitRejected, match="flaky"):
        _sort_tests(runs(after, before), 2)


def test_tests_that_ask_for_more_than_the_message_are_shown_and_misfit_guidance_is_named(history):
    history.write(
        "src/sums/__init__.py", "def double(n, by=2):\n    scaled_number = n * by\n    return scaled_number\n"
    )
    history.write("tests/test_sums.py", "import sums\nassert sums.double(4, by=3) == 12\n")
    history.commit("Allow other factors")
    commands = "Run `make lint`, `no-such-linter check .`, `python tests/test_sums.py` or `python tests/run_tests.py`."
    history.write("AGENTS.md", f"Keep `scaled_number` exact.\n\n{commands}\n")
    options = ("tasks", "mine", "HEAD~1..", "--test", "python {tests}", "--repeats", "1")
    warnings = history.run(*options).stderr
    [task] = find_tasks(folder := history.root / ".agentlint/tasks")
    assert "by=3" in (task.source / "tests/test_sums.py").read_text() and "already" in task.instruction
    assert task.metadata["test_command"] == "python tests/test_sums.py"
    assert f"gives {task.name} away: AGENTS.md has `scaled_number`" in warnings
    assert "`make lint`, which cannot" in warnings and "run_tests.py`, which cannot" in warnings
    assert "test_sums.py`, which" not in warnings
    assert "1 dropped: its tests demand" in history.run(*options, "--hide-tests", status=1).stdout
    assert not (folder / task.name).exists()


def test_a_hanging_test_is_soon_given_up_and_not_in_silence(history, monkeypatch, tmp_path, capfd):
    monkeypatch.setattr(examine, "SPARE_SECONDS", 0.3)
    monkeypatch.setattr("agentlint.harness.report.progress.SECONDS_OF_SILENCE", 0.1)
    request = mining.MiningRequest("grep -rq tidied src || sleep 500", SetupSpec(), "HEAD~2..", repeats=1)
    assert [each.reason for each in mining.mine(history.root, request, tmp_path / "out")] == [examine.HANGS]
    assert "Still testing" in capfd.readouterr().err


def test_the_answer_is_found_in_set_up(tmp_path):
    before, after = {"sums.py": Blob(0o644, b"")}, {"sums.py": Blob(0o644, DOUBLE.encode())}
    (tmp_path / "vendored").mkdir()
    Path(tmp_path, "vendored/sums.py").write_text(f"# a release\n{DOUBLE}")
    assert copy_of_answer(added_lines(before, after), tmp_path) == "vendored/sums.py"
