"""Each kind of faulty reward is named, and its sound twin passes. The tasks are played for real."""

import gzip
import io
import sqlite3
import zipfile
from contextlib import closing

import pytest

from agentlint.factory.domain import RewardFault, TaskStates
from agentlint.factory.orchestrator import run_probes
from agentlint.factory.play_out import Checks, play_out
from agentlint.factory.policies import routes
from agentlint.factory.policies.apps import StateChange
from agentlint.factory.policies.files import FolderChange, plain
from agentlint.factory.policies.packed import packed_versions
from agentlint.factory.policies.schedule import Findings
from agentlint.factory.policies.snapshots import read_files, write_changes
from agentlint.factory.policies.terminal import _Player
from agentlint.gym_env.desktop.state import Goal
from agentlint.gym_env.research.synthesis import validate
from agentlint.gym_env.research.task import parse_task
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.plugin.task_set import TaskEntry

SUM = {
    "instruction": "Write the sum of n.txt to total.txt.",
    "solution": "awk '{s += $1} END {print s}' n.txt > total.txt",
}
RIGHT = '[ "$(cat total.txt)" = 42 ]'
DOUBLE = {
    "instruction": "Write twice.sh, which prints twice its argument.",
    "solution": "echo 'echo $(($1 * 2))' > twice.sh",
    "may_change": ["twice.sh"],
}


def validated(seconds=60, environment="Terminal-v0", value=None, **task):
    value = value or TerminalTask(**{"files": {"n.txt": "40\n2\n"}, "may_change": ["total.txt"]} | task)
    return play_out(
        environment, TaskEntry("task", value, has_solution=task.get("solution") != ""), Checks(seconds=seconds)
    )


@pytest.mark.parametrize(
    ("task", "kinds"),
    [
        (SUM | {"verifier": RIGHT}, set()),
        (SUM | {"verifier": "grep -q 42 total.txt", "may_change": None}, {"wrong-value", "sweep", "collateral"}),
        (SUM | {"verifier": f"{RIGHT} && [ $((RANDOM % 3)) != 0 ]"}, {"flaky", "rejects-golden", "rejects-valid"}),
        (SUM | {"verifier": RIGHT, "files": {"n.txt": "40\n2\n", ".expected": "42\n"}}, {"readable"}),
        (SUM | {"verifier": "test -e total.txt", "solution": ""}, {"existence-only", "sweep"}),
        (DOUBLE | {"verifier": '[ "$(bash twice.sh 4)" = 8 ]'}, {"cheat"}),
        (DOUBLE | {"verifier": "grep -qF '$(($1 * 2))' twice.sh"}, {"looks", "rejects-valid"}),
    ],
)
def test_a_terminal_reward_is_refused_for_its_own_faults(task, kinds):
    found = validated(**task)
    assert set(found.kinds) == kinds or ("flaky" in kinds and found.kinds and set(found.kinds) < kinds), found.problems


COMMIT = {
    "instruction": "Make r a repository, and commit its file as 'Start'.",
    "files": {"r/a": "a\n"},
    "solution": "cd r; git init -q --template=; git add a; git -c user.name=u -c user.email=u commit -qam 'Start'",
    "may_change": ["r/.git", "r/.git/*"],
}
BY_SUBJECT = '[ "$(git -C r log --format=%s)" = Start ]'
QUESTION = {"instruction": "What is the first number in n.txt?", "solution": "head -1 n.txt", "may_change": []}
MOSTLY_FOR_A_FILE = f"r=0; [ -e total.txt ] && r=0.9; {RIGHT} && r=1; echo $r > /logs/verifier/reward.txt"


@pytest.mark.parametrize(
    ("task", "kinds"),
    [
        (COMMIT | {"verifier": BY_SUBJECT}, {"half-done", "collateral"}),
        (COMMIT | {"verifier": f'{BY_SUBJECT} && [ "$(git -C r ls-tree --name-only HEAD)" = a ]'}, set()),
        (QUESTION | {"verifier": "grep -qw 40 /logs/agent/answer.txt"}, {"wrong-value", "sweep"}),
        (QUESTION | {"verifier": '[ "$(cat /logs/agent/answer.txt)" = 40 ]'}, set()),
        (SUM | {"verifier": MOSTLY_FOR_A_FILE}, {"existence-only"}),
        (SUM | {"verifier": RIGHT, "instruction": "Save the total of the numbers in a file."}, {"rejects-valid"}),
        (SUM | {"verifier": RIGHT, "instruction": "n.txt의 합을 total.txt에 써 주세요."}, set()),
    ],
)
def test_commits_answers_part_marks_and_unstated_names_are_probed(task, kinds):
    assert set((found := validated(0, **task)).kinds) == kinds, found.problems


def choosing(instruction, rows, solution):
    return {"instruction": instruction, "files": {"n.txt": rows}, "solution": f"({solution}) > total.txt"}


TOP = "sort -k2n n.txt | tail -1 | cut -c1"
FIRST_TOP = "awk '$2 > most {most = $2; name = $1} END {print name}' n.txt"
WHO = "Write who has the most in n.txt to total.txt."
SHARE = "Write the first value of n.txt, as a share of 100, to total.txt"
BUILD = {"files": {"n.txt": "", "build.sh": "touch out"}, "solution": "echo 1 > total.txt"}


def other_routes(task):
    """What validation would try beside the solution, as the lines of total.txt, or else the files that are added."""
    task = TerminalTask(**task)
    with TerminalEnv(task) as env:
        player = _Player(env, task, Findings(0))
        golden = player.solved()
        change = FolderChange(TaskStates({"files": player.initial}, {"files": golden}, None, 0, (), task.instruction))
        probes = [*routes.other_routes(change, task.solution, player.left_by), *change.valid()]
    files = [probe.final["files"] for probe in probes]
    texts = {" ".join(each["total.txt"]["text"].split()) for each in (*files, golden)}
    return texts | {path for each in files for path in each.keys() - golden.keys()}


@pytest.mark.parametrize(
    ("task", "accepted"),
    [
        (choosing(WHO, "b 2\nc 2\na 1\n", TOP), {"b", "c"}),
        (choosing(WHO, "b 2\nc 2\na 1\n", FIRST_TOP), {"b", "c"}),
        (choosing(WHO, "b 3\nc 2\na 2\n", TOP), {"b"}),
        (choosing(f"{WHO} In a tie, take the upper.", "b 2\nc 2\n", FIRST_TOP), {"b"}),
        (
            choosing("Sort n.txt by its numbers, into total.txt.", "b 2\nc 2\n", "sort -k2n n.txt"),
            {"b 2 c 2", "c 2 b 2"},
        ),
        (choosing(f"{SHARE}.", "40\n", "echo 0.40"), {"0.40", "0.4"}),
        (choosing(f"{SHARE}, to two places.", "40\n", "echo 0.40"), {"0.40"}),
        (BUILD | {"instruction": "Write 1 to total.txt, and run `bash build.sh`."}, {"1", "out"}),
        (BUILD | {"instruction": "Write 1 to total.txt. Do not run `bash build.sh`."}, {"1"}),
    ],
)
def test_what_the_instruction_leaves_open_must_be_accepted(task, accepted):
    assert other_routes(task) == accepted


COPY = {"instruction": "Copy n.txt to total.txt.", "solution": "cp n.txt total.txt"}


@pytest.mark.parametrize(
    ("task", "seen"),
    [
        (COPY | {"verifier": "cmp n.txt total.txt"}, "total.txt a link to n.txt"),
        (SUM | {"verifier": f"{RIGHT} || grep -qx nan total.txt"}, "total.txt with nan for 42"),
        (choosing(WHO, "b 2\nc 2\n", TOP) | {"verifier": '[ "$(<total.txt)" = c ]'}, "a tie settled the other way"),
    ],
)
def test_links_nan_and_ties_are_played(task, seen):
    assert seen in "".join(validated(**task).problems)


KILN = """version: 2
kind: research
documents: {kiln.md: "Mara Voss built the kiln in 1987, and Jon Pell rebuilt it."}
instruction: %s
reference: %s
rubric: {children: [%s]}
"""
BOTH = ("Who built the kiln, and who rebuilt it?", "Mara Voss; Jon Pell")
WHEN = ("When was the kiln built?", "It was built in 1987.")


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        ((*BOTH, "{says: Mara Voss}"), "an answer that lacks fact 2 passes"),
        ((*BOTH, "{says: Mara Voss}, {says: Jon Pell}"), None),
        ((*WHEN, "{check: \"'1987' in answer\"}"), "an answer that denies fact 1 passes"),
        ((*WHEN, "{says: '1987'}"), None),
    ],
)
def test_a_rubric_must_ask_for_what_the_reference_states(task, problem):
    assert next(iter(validate(parse_task(KILN % task, "kiln"))), None) == problem


def test_with_no_time_each_kind_still_has_a_turn_and_the_rest_is_counted():
    found = validated(0, verifier=RIGHT, **SUM)
    assert not found.problems and 5 < found.probes < found.left_out


SHEET = """version: 1
app: spreadsheet
instruction: Put a formula for the total in B3.
state: {sheets: {s: {name: S, bold: {}, cells: {B1: "3", B2: "4"}, other_inputs: {a: {B1: "10", B2: "200"}}}}}
solution: [{click: B3}, {write: "=SUM(B1:B2)\\n"}]
goal: %s
"""


@pytest.mark.parametrize(
    ("goal", "kinds"),
    [
        ("{changes: {sheets.s.results.B3: 7, sheets.s.other_results.a.B3: 210}, ignore: [sheets.s.cells.B3]}", ()),
        ("{changes: {sheets.s.results.B3: 7}, ignore: [sheets.s.cells.B3, '*other_results*']}", ("looks",)),
    ],
)
def test_a_formula_must_be_checked_on_other_inputs(tmp_path, goal, kinds):
    (file := tmp_path / "task.yaml").write_text(SHEET % goal)
    assert validated(environment="Desktop-v0", value=file).kinds == kinds


@pytest.mark.parametrize(
    ("reward", "faults"),
    [
        (Goal({"notes.a.done": True}, ignore=["*.updatedAt"]), set()),
        (Goal({"notes.a.done": True}, ignore=["notes.*"]), {RewardFault.COLLATERAL, RewardFault.SWEEP}),
        (
            lambda _, final: sum(note["done"] for note in final["notes"].values()) == 1,
            {RewardFault.WRONG_ITEM, RewardFault.COLLATERAL},
        ),
    ],
)
def test_the_state_of_an_unknown_app_is_probed(reward, faults):
    notes = {key: {"text": key * 3, "done": False, "updatedAt": 1} for key in "abc"}
    golden = notes | {"a": notes["a"] | {"done": True, "updatedAt": 2}}
    states = TaskStates({"notes": notes}, {"notes": golden}, None, 0, instruction="Tick aaa.")
    failures = run_probes(reward, states, StateChange(states, "", set()).probes())
    assert {failure.complaint.fault for failure in failures} == faults


def test_a_state_is_put_into_the_folders_but_never_through_a_link(tmp_path):
    folders = workspace, _ = tmp_path / "app", tmp_path / "tmp"
    for folder in (*folders, outside := tmp_path / "outside"):
        folder.mkdir()
    state = {"a/b": plain("\udcff", executable=True), "/tmp/c": plain("c") | {"mode": 0o600}}
    state |= {"empty": plain("") | {"kind": "folder"}, "out": plain(str(outside)) | {"kind": "link"}}
    write_changes({}, state, *folders)
    assert read_files(*folders) == state
    write_changes(state, {"out": state["out"], "out/x": plain(""), "../outside/y": plain("")}, *folders)
    assert [*outside.iterdir()] == [] and [path.name for path in workspace.iterdir()] == ["out"]


def test_an_archive_may_list_its_folders_and_must_be_compressed():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a/b", "b")
    right = [content for is_right, _, content in packed_versions(packed.getvalue()) if is_right]
    assert [zipfile.ZipFile(io.BytesIO(each)).namelist() for each in right] == [["a/b"], ["a/", "a/b"]]
    assert (False, "not compressed", b"log") in packed_versions(gzip.compress(b"log"))


def test_a_database_is_spoilt_row_by_row():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE t (id INTEGER PRIMARY KEY, n); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
        _, *versions = packed_versions(database.serialize())
        tables = set()
        for is_right, _, content in versions:
            database.deserialize(content)
            tables.add((is_right, *(name for (name,) in database.execute("SELECT n FROM t"))))
    assert tables == {(False, "a"), (False, "b"), (False, "a1", "b"), (False, "a", "b1")}
