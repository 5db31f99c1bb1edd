"""Apps with a schema, and rewards in Python."""

from copy import deepcopy
from pathlib import Path
from random import Random

import pytest

from agentlint.gym_env.desktop.code_reward import CodeReward, Crash
from agentlint.gym_env.desktop.hub.description import load_description
from agentlint.gym_env.desktop.hub.samples import draw
from agentlint.gym_env.desktop.hub.schema import add
from agentlint.gym_env.desktop.script import click, press, write
from agentlint.gym_env.desktop.solver import find_solvable_app, schema_apps
from agentlint.gym_env.desktop.state import diff
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.errors import TaskError

LIBRARY = (Path(__file__).parents[2] / "examples/factory/library.yaml").read_text()


def everything_changed(entry, initial, random):
    """Every control of the app is used once."""
    state = deepcopy(initial)
    for collection in entry.schema.collections.values():
        items = state[collection.name]
        keys = list(initial[collection.name])
        for number, part in enumerate(collection.fields.values()):
            if keys and not part.readonly:
                item = items[keys[number % 2]]
                extra = {"comments": [{"author": state["me"], "text": "좋아요"}], "text": " <b>"}.get(part.type)
                item[part.name] = item[part.name] + extra if extra else draw(part, state, random)
        for key, button in zip(keys[2:], collection.actions, strict=False):
            if not any(other["name"] == items[key]["name"] for other in state.get(button.add_to, {}).values()):
                entry.schema.perform(state, collection.name, key, button)
        if collection.create:
            add(items, collection.blank({collection.title: "Brand new"}))
        if collection.delete and not any(part.to == collection.name for part in fields_of(entry)):
            del items[keys[-1]]
    return state


def fields_of(entry):
    return [part for collection in entry.schema.collections.values() for part in collection.fields.values()]


def played(desk, entry, state, script):
    desk.open(Task("Try it.", entry.app, state, solution=script))
    desk.solve()
    return desk.state()


@pytest.mark.parametrize("app", schema_apps())
def test_real_clicks_make_the_change_that_the_schema_promises(desk, app):
    entry, random = find_solvable_app(app), Random(2)
    initial = entry.sample(random)
    golden = everything_changed(entry, initial, random)
    if app == "chat":
        golden["messages"]["m5"]["pinned"] = True
    assert entry.schema.problems(golden) == []
    final = played(desk, entry, initial, entry.solution(initial, golden))
    assert [path for path in diff(golden, final) if not path.endswith((".read", ".rank"))] == []
    assert diff(initial, final)


def test_a_described_app_refuses_what_its_schema_forbids(desk):
    entry = find_solvable_app("crm")
    state = entry.sample(Random(1))
    first, second = (state["deals"][key]["name"] for key in ("d1", "d2"))
    company = state["companies"][state["deals"]["d1"]["company"]]["name"]
    script = [
        *(click(first), click("Name"), press("ctrl+a"), write(f"{second}\n"), click("Another deal has that name.")),
        *(click("Value"), write("x\n"), click("Value must be a whole number."), press("esc")),
        *(click("Go to Companies"), click(f"Select: {company}"), click("Delete selected"), click("Delete")),
        click("is still used in Deals"),
    ]
    assert played(desk, entry, state, script) == state


def test_a_button_waits_for_its_state_and_moves_money_once(desk):
    entry = find_solvable_app("bank")
    state = entry.sample(Random(1))
    bill = state["bills"]["b1"]
    bill["status"], select = "Received", click(f"Select: {bill['payee']}")
    script = [step for label in ("Pay", "Authorise", "Pay", "Pay") for step in (select, click(label))]
    balance = state["accounts"][bill["account"]]["balance"]
    assert diff(state, played(desk, entry, state, script)) == {
        "bills.b1.status": {"old": "Received", "new": "Paid"},
        f"accounts.{bill['account']}.balance": {"old": balance, "new": balance - bill["amount"]},
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("set: {", "add: {rating: 1}, set: {", "line 18: .*only once"),
        ("set: {", "remove: true, add: {rating: 1}, set: {", "line 18: .*no key 'rating'"),
        ("set: {", "when: {lent: true}, set: {", "line 18: .*no key 'lent'"),
        ("version: 1", "version: 2", "line 2: version: this release reads"),
        ("layout: gallery", "layout: grid", "line 8: collections.books.layout: 'grid' is not one of"),
        ("group: genre", "group: due", "line 9: .*'due' is not one of: genre"),
        ('"#9a3412"', '"red; x"', "line 5: colour"),
        ("rating: rating", "rating: stars", "line 13: collections.books.fields.rating.type"),
        ("rating: rating", "rating: {type: slider}", "line 13: .*at most 50 whole steps"),
        ("rating: rating", "shelf: {type: link, to: shelves}", "line 13: .*naming another collection"),
        ("title: text", "title: date", "line 10: .*first field"),
        ("on_loan: false", "on_loan: no", "line 18: .*true or false, not 'no'"),
        ("Return {}", "Return it", "line 18: .*needs one {}"),
        ("on_loan: toggle", "rating: toggle", "line 15: collections.books.fields.rating: this key is given twice"),
        ("samples:", "sample:", "line 16: .*no key 'sample'"),
        ("    fields:", "\tfields:", "line 10: "),
    ],
)
def test_a_mistake_in_a_description_gives_its_place_and_cause(tmp_path, old, new, message):
    (tmp_path / "app.yaml").write_text(LIBRARY.replace(old, new))
    with pytest.raises(TaskError, match=rf"app\.yaml: {message}"):
        load_description(tmp_path / "app.yaml")


def test_options_and_titles_stay_as_they_were_written(tmp_path):
    text = LIBRARY.replace("[Fiction, History,", "[1.10, TRUE,").replace('samples: ["The', 'samples: [2.50, "The')
    (tmp_path / "app.yaml").write_text(text)
    books = load_description(tmp_path / "app.yaml").collections["books"]
    assert (books.fields["genre"].options[:2], books.samples[0]) == (("1.10", "TRUE"), {"title": "2.50"})


def test_a_task_file_names_a_description_as_windows_saves_it(tmp_path):
    (tmp_path / "app.yaml").write_bytes(LIBRARY.replace("\n", "\r\n").encode("utf-8-sig"))
    task = "version: 1\napp: {description: app.yaml}\ninstruction: Do it.\ngoal: {changes: {books.b1.rating: 5}}\n"
    (tmp_path / "task.yaml").write_text(task)
    assert len(load_task_file(tmp_path / "task.yaml")(Random(0)).state["books"]) == 14
    (tmp_path / "task.yaml").write_text(task + "state: {books: {b1: {title: One}}}")
    with pytest.raises(TaskError, match=r"line 5: state: books\.b1\.genre is missing"):
        load_task_file(tmp_path / "task.yaml")


def test_a_reward_in_python_sees_none_of_this_machine(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("x")
    monkeypatch.setenv("OUR_SECRET", "x")
    seen = f"os.path.exists({str(tmp_path / 'secret')!r}) or 'OUR_SECRET' in os.environ"
    assert CodeReward(f"import os\ndef reward(initial, final):\n    print(1)\n    return {seen}")({}, {}) == 0


def test_a_reward_in_python_remembers_nothing_and_may_fail():
    counting = CodeReward(
        "calls = []\ndef reward(initial, final):\n    calls.append(1)\n    return len(calls) / final['n']"
    )
    assert counting.scores([({}, {"n": 1}), ({}, {"n": 2}), ({}, {})]) == [1, 0.5, Crash("KeyError", 4, "'n'")]
    with pytest.raises(TaskError, match="ZeroDivisionError at its line 4"):
        counting({}, {"n": 0})
    with pytest.raises(TaskError, match="SystemExit"):
        CodeReward("import os\ndef reward(initial, final):\n    os._exit(0)")({}, {})
