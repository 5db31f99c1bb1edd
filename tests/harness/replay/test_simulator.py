from pathlib import Path

import pytest

from agentlint.harness.replay.simulator.answering import ExampleCall, Simulator, SimulatorSources
from agentlint.harness.replay.simulator.change_tracking import ChangeTracker, RecordedResults
from agentlint.harness.replay.simulator.checkout import commit_at
from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Observation, Run, Step
from agentlint.runs.commands.tools import action_of
from agentlint.runs.privacy.personal.deidentify import StandIns

FILES = {
    "src/cart.py": "".join(f"total_{number} = {number}\n" for number in range(1, 30)),
    "src/deep/tax.py": "RATE = 0.1\ntotal = RATE",
    "notes.md": "Totals\n",
    "OWNERS": "ring 010-1234-5678\n",
    "key.pem": "-----BEGIN PRIVATE" + " KEY-----\nMIIEvQ\nIBADANBgkqhkiG9w0BAQEF\n-----END PRIVATE KEY-----\n",
    "AGENTS.md": "Old guidance\n",
}
EDIT = {"file_path": "/work/shop/src/cart.py", "old_string": "1", "new_string": "2"}


def bash(command):
    return action_of("Bash", {"command": command})


@pytest.fixture
def simulate(project):
    for path, text in FILES.items():
        project.write(path, text)
    (project.root / "link").symlink_to(project.write("../outside", "private"))
    project.commit()
    commit = commit_at(project.root, project.git("rev-parse", "HEAD").strip())

    def make(
        *recorded, ask=lambda _, prompt: f"STATUS: 0\n{prompt}", connectors=None, guidance=None, request="Fix it."
    ):
        steps = (Step("user", request), *(Step("agent", "", action, Observation(text)) for action, text in recorded))
        identities = StandIns()
        run = identities.hide_run(Run("r", "claude-code", steps, cwd="/work/shop"))
        examples = [
            ExampleCall("other", "Bash: make docs", "built 3 pages"),
            ExampleCall("r", "Bash: make", "the real result"),
        ]
        places = PathMapper(Repository(project.root), run)
        sources = SimulatorSources(run, identities, places, commit, connectors or {}, examples, ask)
        return Simulator(sources, 1, guidance)

    return make


def test_a_recorded_result_holds_only_while_what_it_saw_does(simulate):
    edit = action_of("Edit", EDIT)
    recorded = [
        (bash("pytest"), "1 failed"),
        (bash("cat notes.md"), "as logged"),
        (edit, "ok"),
        (bash("pytest"), "1 passed"),
    ]
    same = simulate(*recorded)
    answers = [same.answer(action) for action in (bash("pytest"), edit, bash("pytest"))]
    assert [(seen.text, source) for seen, source in answers] == [
        (text, "recorded") for text in ("1 failed", "ok", "1 passed")
    ]
    other = simulate(*recorded)
    calls = (
        action_of("Edit", EDIT | {"new_string": "3"}),
        bash("pytest"),
        bash("cat notes.md"),
        bash("cd src"),
        bash("cat notes.md"),
    )
    assert [other.answer(call).source for call in calls] == ["model", "model", "recorded", "model", "model"]


def test_the_checkout_gives_whole_files_and_the_model_is_shown_what_a_search_needs(simulate):
    seen, source = simulate().answer(bash("cat notes.md src/deep/tax.py"))
    assert (source, seen.text) == ("checkout", FILES["notes.md"] + FILES["src/deep/tax.py"])
    seen, source = simulate().answer(bash("grep -n total_28 src/cart.py"))
    assert source == "model" and "total_29 = 29" in seen.text and "\nsrc/deep/tax.py" in seen.text


def test_reading_tools_see_the_commit_and_not_the_working_tree(simulate, project):
    project.write("src/cart.py", "changed since")
    simulator = simulate()
    calls = {
        "Read": {"file_path": "/work/shop/src/cart.py", "offset": 2, "limit": 1},
        "LS": {"path": "src"},
    }
    answers = [simulator.answer(action_of(*call)).observation.text for call in calls.items()]
    assert answers == ["     2→total_2 = 2\n", "cart.py\ndeep"]


@pytest.mark.parametrize("command", ["cat link", "cat ../outside", "cat missing", "cat notes.md > made", "rm notes.md"])
def test_nothing_is_run_and_nothing_outside_the_commit_is_read(simulate, project, command):
    seen, source = simulate().answer(bash(command))
    assert source == "model" and "private" not in seen.text
    assert not project.git("status", "--porcelain")


def test_a_file_that_the_agent_changed_is_not_read_from_the_commit(simulate):
    simulator = simulate()
    calls = (action_of("Edit", EDIT), bash("cat src/cart.py"), bash("grep -r total src"), bash("cat notes.md"))
    assert [simulator.answer(call).source for call in calls] == ["model", "model", "model", "checkout"]


def test_what_local_sources_give_is_de_identified_with_the_same_stand_ins(simulate):
    def orders(action, run):
        return "010-1234-5678 bought a cart" if action.arguments.get("phone") == "010-1234-5678" else None

    simulator = simulate(connectors={"shop": orders}, request="I am on 010-1234-5678")
    assert simulator.answer(bash("cat OWNERS")).observation.text == "ring 010-0000-0001\n"
    seen, source = simulator.answer(action_of("orders", {"phone": "010-0000-0001"}))
    assert (seen.text, source) == ("010-0000-0001 bought a cart", "connector shop")


def test_a_few_lines_out_of_a_key_are_hidden_too(simulate):
    for call in (action_of("Read", {"file_path": "key.pem", "offset": 2, "limit": 2}), bash("sed -n 2,3p key.pem")):
        assert "MIIEvQ" not in simulate().answer(call).observation.text


def test_another_turns_result_holds_only_for_files():
    def step(action, text):
        return Step("agent", "", action, Observation(text))

    order, listing = action_of("get_order", {"id": 1}), bash("ls")
    steps = [Step("user", "Where is it?"), step(order, "packed"), step(listing, "a"), step(bash("pytest"), "1 failed")]
    steps += [Step("user", "I fixed it. And now?"), step(order, "sent"), Step("user", "Now?"), step(order, "there")]
    places = PathMapper(Repository(Path()), Run("r", "a", tuple(steps)))
    recorded, course = RecordedResults(places, steps, 5), ChangeTracker(places, steps[:5])
    assert [recorded.find(call, course) for call in (order, order, listing, bash("pytest"))] == [5, 5, 2, None]


@pytest.mark.parametrize(
    "change",
    [
        bash("ruff check --fix ."),
        action_of("delete_file", {"path": "src/cart.py"}),
        action_of("search_replace", {"file_path": "src/cart.py"}),
    ],
)
def test_a_read_is_stale_after_a_change_by_any_tool(simulate, change):
    simulator = simulate((bash("cat src/cart.py"), "as logged"))
    assert [simulator.answer(call).source for call in (change, bash("cat src/cart.py"))] == ["model", "model"]


def test_a_simulator_that_forgets_the_status_is_asked_once_more(simulate):
    replies = iter(["built", "STATUS: 2\nno rule"])
    seen, _ = simulate(ask=lambda *_: next(replies)).answer(bash("make"))
    assert (seen.text, seen.exit_code) == ("no rule", 2)


def test_the_simulator_reads_a_recorded_call_once(simulate):
    assert simulate((bash("make site"), "as logged")).answer(bash("make book")).observation.text.count("as logged") == 1


def test_an_arm_reads_its_own_guidance(simulate):
    simulator = simulate((bash("cat AGENTS.md"), "Old guidance"), guidance={"AGENTS.md": "New guidance"})
    assert simulator.answer(bash("cat AGENTS.md")).observation.text == "New guidance"


def test_the_model_sees_the_run_and_similar_calls_but_never_the_answer_when_it_is_blind(simulate):
    simulator = simulate((bash("make site"), "the real result"))
    seen, _ = simulator.answer_blind(bash("make site"))
    assert "built 3 pages" in seen.text and "the real result" not in seen.text
    assert "the real result" in simulator.answer(bash("make book")).observation.text
