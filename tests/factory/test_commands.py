import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import pytest
from click.testing import CliRunner

from agentlint.cli.commands.tasks import command
from agentlint.factory import batch
from agentlint.gym_env.desktop import task_set
from agentlint.gym_env.research import task as research
from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.scene import AgentSpec
from agentlint.harness.tasks import gather_tasks
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ToolCall
from tests.verdicts import verdict_line

EXAMPLES = Path(__file__).parents[2] / "examples"
DELETE = {"files": {"junk.txt": "junk\n"}, "solution": "rm junk.txt"}
DELETED = "def reward(initial, final):\n    del initial['files']['junk.txt']\n    return float(initial == final)"


def tasks(*arguments, status=0):
    result = CliRunner().invoke(command, [*map(str, arguments), "--format", "json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "my tasks"
    for app, skills in {
        "home": "filter edit-named create",
        "terminal": "shell-organise shell-edit-lines shell-collect",
    }.items():
        for skill in skills.split():
            tasks("generate", "-n", 1, "--app", app, "--skill", skill, "-o", folder)
    return folder


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "tasks")


def test_a_generated_folder_is_a_gymnasium_task_source(made):
    with gymnasium.make("agentlint.gym_env:agentlint/Terminal-v0", tasks=made) as env:
        env.reset(seed=0, options={"prepare": lambda root: (root / "AGENTS.md").write_text("Guidance is no damage.")})
        assert [env.step(action)[1] for action in env.unwrapped.solution()][-1] == 1
    with gymnasium.make("agentlint.gym_env:agentlint/Desktop-v0", tasks=made, timeout=120) as env:
        assert env.reset(seed=0)[1]["task"].startswith("home/")
        assert [env.step(action)[1] for action in env.unwrapped.solution()][-1] == 1


@pytest.mark.parametrize("environment", ["Desktop-v0", "Terminal-v0"])
def test_runs_and_trials_take_their_own_tasks_from_a_mixed_folder(made, stand_in, environment):
    attempt = Attempt(environment=environment, agent=AgentSpec(model=stand_in.say("Done.").spec()))
    first, *others = gather_tasks(attempt, [str(made)])
    result = carry_out(replace(attempt, task=first.value))
    assert (len(others), result.ending, result.run.outcome.status) == (2, "finished", "failure")


def test_an_interrupted_batch_resumes_and_ends_as_a_whole_one_would(tmp_path, monkeypatch):
    arguments, make, seen = ("generate", "-n", 4, "--app", "crm", "--no-replay", "-o"), batch.make, []

    def make_until_stopped(candidate):
        if len(list(tmp_path.glob("a/crm/*"))) == 2 and None not in seen:
            seen.append(None)
            raise AgentlintError("stopped")
        seen.append(candidate)
        return make(candidate)

    whole = tasks(*arguments, tmp_path / "b")
    monkeypatch.setattr(batch, "make", make_until_stopped)
    with pytest.raises(AgentlintError, match="stopped"):
        tasks(*arguments, tmp_path / "a")
    resumed = tasks(*arguments, tmp_path / "a")
    assert (resumed["kept"], resumed["resumed"]) == (4, 2)
    assert len({repr(candidate) for candidate in seen}) == len(seen)
    assert [task["instruction"] for task in resumed["tasks"]] == [task["instruction"] for task in whole["tasks"]]


def test_workers_make_the_count_exactly_and_a_dry_run_keeps_nothing(tmp_path):
    arguments = ("generate", "-n", 5, "--app", "files", "--no-replay", "-o", tmp_path / "out")
    assert tasks(*arguments, "--dry-run")["kept"] == 5
    assert not (tmp_path / "out").exists()
    tasks(*arguments, "-j", 2)
    assert len(tasks("list", tmp_path / "out")["tasks"]) == 5


def generate_with(stand_in, folder, *more, status):
    model = ("--model", "openai:stand-in", "--base-url", stand_in.url)
    return tasks(
        "generate", "--app", "terminal", "-o", folder, "-n", 1, "--max-candidates", 1, *model, *more, status=status
    )


def judging(stand_in, *lines):
    """Gives these lines once the queued ones are said, and then gives up. {} in one is a verdict's opening."""
    left = list(lines)

    def answer(request):
        line = left.pop(0) if left else "I give up."
        return line.format(verdict_line(str(request.body), "")) if "{}" in str(line) else line

    stand_in.otherwise = answer


def drafted(stand_in):
    return stand_in.say('{"instruction": "Delete junk.txt."}', json.dumps(DELETE), DELETED)


def test_models_play_every_role_and_the_majority_decides(stand_in, tmp_path):
    judging(drafted(stand_in), "Unclear.\n{}reject", "{}accept", "I cannot say.")
    [rejection] = generate_with(stand_in, tmp_path, status=1)["rejections"]
    assert (rejection["stage"], rejection["reason"]) == ("judges", "2 of 3 voted against it: Unclear.")
    judging(drafted(stand_in), "Unclear.\n{}reject", "{}accept", "It is clear.\n{}Accept.")
    assert generate_with(stand_in, tmp_path, "--seed", 1, status=0)["tasks"][0]["template"] == "files.change.delete"
    judging(drafted(stand_in), "{}accept", "{}accept")
    assert generate_with(stand_in, tmp_path, "--seed", 2, status=1)["rejected"] == {"duplicate": 1}


def test_a_task_that_the_solver_never_solves_is_dropped(stand_in, tmp_path):
    solver = ("--votes", 1, "--solver", "openai:stand-in", "--solver-base-url", stand_in.url, "--rollouts", 2)
    judging(drafted(stand_in), "{}accept")
    assert generate_with(stand_in, tmp_path, *solver, status=1)["rejected"] == {"rollouts": 1}
    judging(drafted(stand_in), "{}accept", ToolCall("", "bash", {"command": "rm workfiles/junk.txt"}))
    assert generate_with(stand_in, tmp_path, *solver, "--seed", 1, status=0)["kept"] == 1


def test_specifications_take_the_authors_place(stand_in, tmp_path):
    specs = tmp_path / "specs.yaml"
    specs.write_text("version: 1\ntasks:\n  - app: terminal\n    instruction: Delete junk.txt.\n")
    judging(stand_in.say(json.dumps(DELETE), DELETED), "{}accept", "{}accept")
    arguments = (
        "generate",
        "--specs",
        specs,
        "-o",
        tmp_path / "out",
        "--model",
        "openai:x",
        "--base-url",
        stand_in.url,
    )
    assert tasks(*arguments)["kept"] == 1
    specs.write_text(specs.read_text().replace("terminal", "paint"))
    with pytest.raises(AgentlintError, match=r"specs.yaml: line 3: tasks.0.app: 'paint' has no schema"):
        tasks(*arguments)


def test_validate_finds_a_loosened_reward_a_broken_solution_and_a_bad_file(folder):
    (first, second, *_), (desktop, *_) = sorted(folder.glob("terminal/*")), sorted(folder.glob("home/*"))
    (first / "tests/reward.py").write_text("def reward(initial, final):\n    return float(initial != final)\n")
    (second / "solution/solve.sh").write_text("true\n")
    (folder / "bad.yaml").write_text("version: 1\napp: mail\ninstruction: [x]\n")
    report = tasks("validate", first, second, desktop, folder / "bad.yaml", status=1)
    loosened, broken, good, bad = (" ".join(task["problems"]) for task in report["tasks"])
    assert "something else was also changed" in loosened
    assert "its solution scores 0" in broken
    assert (good, report["tasks"][2]["probes"] > 30) == ("", True)
    assert "bad.yaml: line 3: instruction" in bad


def test_duplicates_are_set_aside_whether_words_or_work_are_the_same(folder):
    first, second, _ = sorted(folder.glob("home/*"))
    (folder / "z1.yaml").write_text(first.read_text().replace("instruction: ", "instruction: Please. ", 1))
    (folder / "z2.yaml").write_text(second.read_text().replace("Alex Example", "Alex Other"))
    shutil.copytree(min(folder.glob("terminal/*")), folder / "z3")
    assert len(tasks("dedupe", folder, "--dry-run")["duplicates"]) == 3
    assert tasks("dedupe", folder)["kept"] == len(tasks("list", folder)["tasks"]) == 6
    assert (folder / ".duplicates/z3/task.toml").exists()


def test_a_split_shares_no_skill_and_keeps_what_tasks_need(folder, tmp_path):
    shutil.copytree(EXAMPLES / "desktop", folder / "own")
    for number, file in enumerate(sorted(folder.glob("home/*"))):
        (folder / f"twin{number}.yaml").write_text(
            file.read_text().replace("instruction: ", "instruction: Now. ", 1).replace("Alex Example", "Alex Other")
        )
    tasks("split", folder, "-o", tmp_path / "sets", "--test", 0.4)
    train, test = (tasks("list", tmp_path / "sets" / side)["tasks"] for side in ("train", "test"))
    assert (len(train) + len(test), abs(len(test) - 0.4 * 12) < 1.5) == (12, True)
    assert not {task["skill"] for task in train} & {task["skill"] for task in test}
    with pytest.raises(AgentlintError, match="not empty"):
        tasks("split", folder, "-o", tmp_path / "sets")


def write_site(folder, *names):
    folder.mkdir()
    (folder / "index.html").write_text(folder.name)
    for name in names:
        task = f"version: 1\napp: {{folder: .}}\ninstruction: {name * 99}\ngoal: {{changes: {{{name}: 1}}}}\n"
        (folder / f"{name}.yaml").write_text(task)
    return folder


def test_a_split_copies_a_site_that_holds_its_tasks_and_never_mixes_two(tmp_path):
    one, two = write_site(tmp_path / "one", "a", "b"), write_site(tmp_path / "two", "c", "d")
    sides = tasks("split", one, "-o", tmp_path / "sets")
    for side in ("train", "test"):
        assert {path.name for path in (tmp_path / "sets" / side).iterdir()} == {"index.html", *sides[side]["tasks"]}
    with pytest.raises(AgentlintError, match="would be one copy"):
        tasks("split", one, two, "-o", tmp_path / "both")


def test_a_list_shows_the_start_of_an_instruction_with_no_spaces(tmp_path):
    assert "保存" * 20 in CliRunner().invoke(command, ["list", str(write_site(tmp_path / "site", "保存"))]).output


def test_each_environment_has_tasks_on_both_sides_of_a_split(made, tmp_path):
    sides = tasks("split", made, "-o", tmp_path / "sets", "--dry-run")
    for side in ("train", "test"):
        assert {name.partition("/")[0] for name in sides[side]["tasks"]} == {"home", "terminal"}


@pytest.mark.parametrize(
    ("app", "skill"),
    [
        ("bank", "workflow"),
        ("crm", "list"),
        ("shop", "notice-forbidden"),
        ("documents", "update-text"),
        ("terminal", "shell-read-help"),
    ],
)
def test_a_scenario_is_played_before_it_is_kept(tmp_path, app, skill):
    report = tasks("generate", "-n", 1, "--app", app, "--skill", skill, "--language", "ko", "-o", tmp_path)
    assert (report["skills"], report["rejected"], report["tasks"][0]["probes"] > 2) == ({skill: 1}, {}, True)
    [listed] = tasks("list", tmp_path)["tasks"]
    assert listed["skill"] == skill and not listed["instruction"].isascii()


def test_a_skill_that_the_apps_lack_is_named(tmp_path):
    with pytest.raises(AgentlintError, match="no skill 'filter'; they have: fill-in-text, look-up, update-text"):
        tasks("generate", "--app", "documents", "--skill", "filter", "-o", tmp_path)


def test_the_hub_has_twenty_apps():
    assert len(tasks("list", "--apps")["apps"]) == 20
    assert {"mail/star", "easy/copy-file"} < {task["name"] for task in tasks("list")["tasks"]}


def test_a_model_corrects_its_description_and_the_app_takes_tasks(stand_in, tmp_path):
    description = "version: 1\nname: pets\ncollections:\n  pets:\n    delete: false\n    create: false\n"
    description += "    fields: {name: {type: text, readonly: true}, fed: toggle}\n    samples: ['{project}']\n"
    stand_in.say(description.replace("toggle", "boolean"), f"Here:\n```yaml\n{description}```")
    model = ("--model", "openai:stand-in", "--base-url", stand_in.url)
    assert tasks("new-app", "--about", "Pets", *model, "-o", tmp_path / "pets")["tasks_tried"] > 0
    assert "line 7: collections.pets.fields.fed.type" in str(stand_in.requests[-1].body)
    assert (tmp_path / "pets/screenshot.png").read_bytes().startswith(b"\x89PNG")
    assert tasks("generate", "-n", 1, "--app", tmp_path / "pets", "-o", tmp_path / "out")["tasks"][0]["app"] == "pets"
    with pytest.raises(AgentlintError, match="holds something else"):
        tasks("new-app", EXAMPLES / "factory/library.yaml", "-o", tmp_path / "pets")


def question(documents, more=""):
    return f"version: 1\nkind: research\ndocuments: {documents}\ninstruction: How hot?\nrubric: {{says: 1240}}\n{more}"


def test_each_environment_finds_only_its_own_tasks_and_no_repeat_that_was_set_aside(folder):
    for name in ("kilns", "ovens"):
        (folder / name).mkdir()
        (folder / name / "a.md").write_text("It reaches 1240 degrees.")
    for name, documents in {"a": "kilns", "b": "kilns", "c": "ovens"}.items():
        (folder / f"{name}.yaml").write_text(question(documents).replace("research", "Research"))
    for example in ("rubrics/release-notes.yaml", "factory/library.yaml", "factory/specs.yaml"):
        shutil.copy(EXAMPLES / example, folder)
    assert [Path(row["path"]).name for row in tasks("dedupe", folder)["duplicates"]] == ["b.yaml"]
    assert [task.name for task in research.find_tasks([folder])] == ["a", "c"]
    assert len(task_set.task_files(folder)) == 3


def test_validate_takes_rubrics_descriptions_and_questions_with_no_reference(tmp_path):
    files = {
        "question": question("{a.md: It reaches 1240 degrees.}"),
        "rubric": "version: 1\nsays: a\n",
        "wrong-rubric": "version: 1\nchildren:\n- sais: a\n",
        "wrong-app": "version: 1\nname: a\ncollections:\n  a:\n    samples:\n    - Order #12\n",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    report = tasks("validate", *(tmp_path / f"{name}.yaml" for name in files), status=1)["tasks"]
    assert [task["problems"] for task in report[:2]] == [[], []]
    causes = ("line 3: children.0.sais: there is no key 'sais'", "line 6: '#12' starts a comment")
    for task, cause in zip(report[2:], causes, strict=True):
        assert cause in task["problems"][0]


def test_a_rubric_that_counts_citations_is_scored_only_with_its_documents(tmp_path):
    (rubric := tmp_path / "rubric.yaml").write_text("version: 1\ncitations: true\nsays: 1240\n")
    (documents := tmp_path / "documents").mkdir()
    (documents / "a.md").write_text("It reaches 1240 degrees.")
    arguments = ["score", str(rubric), "--answer", "It reaches 1240 degrees [a.md]."]
    refused = CliRunner().invoke(command, arguments)
    assert (refused.exit_code, "name their folder with --documents" in refused.output) == (2, True)
    assert tasks(*arguments, "--documents", documents)["passed"]


def test_terminal_tasks_need_no_desktop_extra(tmp_path):
    code = "import sys; sys.modules.update(mss=None, pyautogui=None, Xlib=None)\n"
    code += "from agentlint.cli.commands.tasks import command\n"
    code += "for words in sys.argv[1:]: command(words.split(), standalone_mode=False)"
    steps = ["generate -n 2 --app terminal --no-replay", "split tasks -o sets", "validate sets/test", "generate -n 1"]
    result = subprocess.run([sys.executable, "-c", code, *steps], cwd=tmp_path, capture_output=True, text=True)
    assert "1 of 1 task passed" in result.stdout
    assert "needs its 'desktop' extra for mss, pyautogui" in result.stderr
