import pytest

from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.sandboxes.files import write_files
from agentlint.gym_env.terminal.task import TerminalTask, find_tasks, load_task, write_task

BY_HAND = {
    "instruction.md": "<!-- canary GUID 1 -->\n\nGreet the name in name.txt.\n",
    "task.toml": 'schema_version = "1.4"\n[verifier.env]\nWORD = "${WORD:-hello}"\n[environment]\nworkdir = "/work"\n',
    "environment/name.txt": "Ada",
    "tests/test.sh": '[ "$(cat /work/out)" = "$WORD Ada" ]\necho $((1 - $?)) > /logs/verifier/reward.txt\n',
    "solution/solve.sh": '#!/bin/bash\necho "hello $(cat name.txt)" > out\n',
}


@pytest.fixture
def folder(tmp_path):
    def write(changes=None):
        write_files(BY_HAND | (changes or {}), tmp_path / "set/greet")
        return tmp_path / "set/greet"

    (tmp_path / "set/greet").mkdir(parents=True)
    return write


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_a_folder_written_by_hand(terminal, folder, start, ending):
    saved = {name: start + text.replace("\n", ending) for name, text in BY_HAND.items() if "\n" in text}
    task = load_task(folder(saved))
    assert (task.name, task.instruction) == ("greet", "Greet the name in name.txt.")
    assert terminal(task).solve() == 1
    assert terminal(task).score() == 0


def test_the_solution_alone_gets_its_variables(terminal, folder):
    settings = BY_HAND["task.toml"] + '[solution.env]\nSAID = "hello Ada"\nKEY = "${API_KEY}"\n'
    task = load_task(folder({"task.toml": settings, "solution/solve.sh": '#!/bin/bash\necho "$SAID$KEY" > out\n'}))
    assert task.solution.startswith("#!/bin/bash\n")
    assert terminal(task).solve() == 1
    assert terminal(task).score('echo "$SAID" > out') == 0


def test_a_written_task_works_the_same_and_can_be_written_again(terminal, tmp_path):
    [task] = find_tasks("project/repair-build")
    loaded = load_task(write_task(task, tmp_path / "first"))
    assert (loaded.name, loaded.template, loaded.verifier) == (task.name, task.template, task.verifier)
    assert terminal(loaded).solve() == 1
    assert terminal(loaded).score() == 0
    assert load_task(write_task(loaded, tmp_path / "second")).fingerprint() == loaded.fingerprint()
    (tmp_path / "second/environment/workspace/more").touch()
    assert len({task.fingerprint() for task in find_tasks(tmp_path)}) == 2


def test_the_script_for_harbor_writes_the_reward(terminal, tmp_path):
    tests = write_task(TerminalTask("Make done.", verifier="test -f done"), tmp_path / "task") / "tests"
    as_harbor = TerminalTask(
        "", {}, (tests / "test.sh").read_text(), tests={"check.sh": (tests / "check.sh").read_text()}
    )
    assert [terminal(as_harbor).score(command) for command in ("touch done", "true")] == [1, 0]


def test_writing_replaces_nothing_but_a_task(tmp_path):
    (tmp_path / "thesis.tex").write_text("x")
    with pytest.raises(TaskError, match="left alone"):
        write_task(TerminalTask("Do."), tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"task.toml": "[verifier"}, r"task\.toml.*Expected"),
        ({"task.toml": "verifier.timeout_sec = -1"}, "timeout_sec cannot be -1"),
        ({"task.toml": "agent.network_mode = 'off'"}, "not 'off'"),
        ({"task.toml": "verifier = 1"}, "must be a table"),
        ({"task.toml": "[[steps]]\nname = 'a'"}, "several steps"),
        ({"task.toml": "verifier.env.KEY = '${API_KEY}'"}, "API_KEY, which no task is given"),
        ({"task.toml": "metadata.agentlint.version = 99"}, "newer agentlint"),
        ({"task.toml": "environment.tpu = {type = 'v4', topology = '2x2'}"}, "a TPU"),
        ({"environment/docker-compose.yaml": ""}, "Docker Compose"),
        ({"instruction.md": "\n"}, "is empty"),
        ({"tests/test.sh": ""}, r"test\.sh: is empty"),
        ({"tests/test.sh": "true".encode("utf-16-le")}, "not UTF-8"),
        ({"task.toml": "verifier.timeout_sec = inf"}, "cannot be Infinity"),
        ({"task.toml": "a." * 99 + "a = 1"}, "limit of 32 parts"),
        ({"task.toml": "#" * 2**22}, "limit of 2 MiB"),
        ({"instruction.md": "é".encode("utf-16")}, "not UTF-8"),
        (
            {
                "task.toml": "metadata.agentlint.setup = '.'",
                "setup.json": '{"version": 1, "mounts": {}, "tools": ["/etc"], "environment": {}, "image": ""}',
            },
            "no set-up of yours wrote it",
        ),
    ],
)
def test_what_cannot_be_run_is_refused(folder, changes, message):
    with pytest.raises(TaskError, match=message):
        load_task(folder(changes))


def test_a_link_cannot_bring_in_the_users_files(folder, tmp_path):
    (tmp_path / "private").write_text("x")
    (folder() / "tests/stolen").symlink_to(tmp_path / "private")
    with pytest.raises(TaskError, match="leads out"):
        load_task(folder())


def test_an_image_or_the_network_has_to_be_chosen(terminal, folder):
    asking = folder({"task.toml": "environment.network_mode = 'public'"})
    with pytest.raises(SetupError, match="asks for the network"):
        terminal(asking)
    assert terminal(asking, network=False).run("ls") == "name.txt\n"
    with pytest.raises(SetupError, match="podman or docker"):
        terminal(folder({"environment/Dockerfile": "FROM ubuntu:24.04\n"}))


def test_a_verifiers_helper_script_may_have_windows_line_endings(folder):
    task = load_task(folder({"tests/helper.sh": b"\xef\xbb\xbftrue\r\n", "tests/expected.csv": b"a\r\n"}))
    assert (task.tests["helper.sh"], task.tests["expected.csv"]) == (b"true\n", b"a\r\n")
