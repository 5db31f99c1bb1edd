"""Scripted models play the roles here. That tests the plumbing, and says nothing of any model's skill."""

import json
from functools import partial

import pytest

from agentlint.factory import roles
from agentlint.factory.candidate import domain_for
from agentlint.factory.domain import RewardFault, TaskDescription, TaskSpec
from agentlint.factory.orchestrator import CandidateRejected, orchestrate
from agentlint.gym_env.errors import TaskError
from agentlint.plugin.models.scripted import Scripted

MARKER = "Zq7Marker"
SPEC = TaskSpec(TaskDescription('Switch on the light "Desk light".'), seed=1)
DRAFT = {
    "initial": {"lights": {"x1": {"name": "Desk light"}, MARKER: {"name": f"{MARKER} lamp"}}},
    "golden": {"lights": {"x1": {"power": True}}},
}
RIGHT = """
def reward(initial, final):
    for light in initial["lights"].values():
        light["power"] |= light["name"] == "Desk light"
    return float(final == initial)
"""
LAX = """
def reward(initial, final):
    return float(any(i["name"] == "Desk light" and i["power"] for i in final["lights"].values()))
"""
# Each tries to carry the states out through what goes wrong.
TALKATIVE = [
    "def reward(initial, final):\n    raise ValueError(str(final))",
    "def reward(initial, final):\n    raise type(list(final['lights'])[-1], (Exception,), {})()",
    "def reward(initial, final):\n    print(final)\n    return str(final)",
    "def reward(initial, final):\n    raise SyntaxError('x', ('x', str(final), 1, 'x'))",
]


def run(generator, discriminator, rounds=5, app="home", spec=SPEC):
    domain = domain_for(app)
    drafting = partial(roles.generator, roles.MeteredModel(generator, 0), domain)
    rewarding = partial(roles.discriminator, roles.MeteredModel(discriminator, 0), domain.state_format)
    return orchestrate(domain, spec, drafting, rewarding, rounds)


def always(answer):
    return Scripted(lambda _: answer if isinstance(answer, str) else json.dumps(answer))


def heard(model):
    return "\n".join(message.text for messages in model.asked for message in messages)


def test_a_marker_in_the_states_never_reaches_the_discriminator():
    generator, discriminator = always(DRAFT), Scripted([*TALKATIVE, LAX, f"```python\n{RIGHT}```"])
    verified = run(generator, discriminator, rounds=6)
    assert verified.rounds == 6
    assert MARKER in str(verified.states.initial)
    assert "ValueError, line 2" in heard(discriminator)
    assert "something else was also changed" in heard(discriminator)
    titles = [light["name"] for light in verified.states.initial["lights"].values() if light["name"] != "Desk light"]
    assert not [secret for secret in (MARKER, *titles) if secret in heard(discriminator)]


def test_the_marker_is_in_what_the_orchestrator_keeps_for_people():
    with pytest.raises(CandidateRejected, match=MARKER):
        run(
            always(DRAFT), always(TALKATIVE[1].replace("type(", "ValueError(").replace(", (Exception,), {})()", ")")), 1
        )


def test_the_generator_hears_of_a_disagreement_and_never_sees_the_reward():
    wrong = DRAFT | {"golden": {"lights": {MARKER: {"power": True}}}}
    generator = Scripted(map(json.dumps, [wrong, DRAFT]))
    assert run(generator, always(f"{RIGHT}# Secret")).rounds == 2
    assert "does not accept your golden state" in heard(generator)
    assert "Secret" not in heard(generator)


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        ("I am done!", "must be a JSON object"),
        ({"golden": {}}, "done before it starts"),
        ({"golden": {"lamps": {}}}, "no key 'lamps'"),
        ({"golden": {"lights": {"l1": {"colour": "red"}}}}, "no key 'colour'"),
        ({"golden": {"lights": {"l1": {"brightness": 33}}}}, "in steps of 5"),
        ({"golden": {"lights": {"l1": {"room": ["Attic"]}}}}, "must be one of"),
        ({"golden": {"thermostats": {"t1": {"humidity": 1}}}}, "no control sets the humidity"),
        ({"golden": {"thermostats": {"t1": None}}}, "cannot be deleted"),
    ],
)
def test_a_bad_draft_is_sent_back_until_the_rounds_run_out(draft, cause):
    generator, discriminator = always(draft), always(RIGHT)
    with pytest.raises(CandidateRejected, match=cause):
        run(generator, discriminator, rounds=2)
    assert len(generator.asked) == 2
    assert cause in generator.asked[1][-1].text
    assert not discriminator.asked


def test_a_new_item_may_be_linked_to():
    def draft(key):
        return {"golden": {"companies": {key: {"name": "Acme"}}, "deals": {"d1": {"company": key}}}}

    crm = domain_for("crm")
    with pytest.raises(TaskError, match="new1, not c99"):
        crm.build_states(SPEC, draft("c99"))
    valid = [
        probe for probe in crm.probes(crm.build_states(SPEC, draft("new1"))) if probe.fault is RewardFault.REJECTS_VALID
    ]
    assert not [probe.about for probe in valid if crm.schema.problems(probe.final)]


def test_a_terminal_solution_is_run_in_the_sandbox_and_its_alternative_must_pass(tmp_path):
    outside = tmp_path / "outside"
    draft = {
        "files": {"a.json": '{"port": 80}\n'},
        "solution": f"touch {outside}; sed -i s/80/443/ a.json",
        "other_solution": """echo '{ "port" : 443 }' > a.json""",
    }
    exact = """
def reward(initial, final):
    initial["files"]["a.json"]["text"] = '{"port": 443}\\n'
    return float(initial == final)
"""
    spec = TaskSpec(TaskDescription("Set the port to 443."), 0)
    with pytest.raises(CandidateRejected, match="another valid solution"):
        run(always(draft), always(exact), 1, "terminal", spec)
    assert not outside.exists()


@pytest.mark.parametrize("name", ["../up", "/etc/x", "a//b", "chosen.list/below"])
def test_a_terminal_draft_keeps_its_files_inside(name):
    with pytest.raises(CandidateRejected, match="not a plain relative path"):
        run(always({"files": {name: ""}, "solution": "true"}), always(RIGHT), 1, "terminal")
