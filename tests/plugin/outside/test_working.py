"""Each kind of plugin, found by its entry point and used by the real program."""

import json
from pkgutil import resolve_name

from agentlint.plugin import hookspecs


def run_of(acme, *command, status=0):
    """The one run that the command makes, as the store gives it back."""
    acme.project.run(*command, status=status)
    (listed,) = json.loads(acme.project.run("runs", "list", "--format", "json").stdout)["runs"]
    return json.loads(acme.project.run("runs", "show", listed["id"], "--format", "json").stdout)


def seen_in(run):
    return [step["observation"]["text"].strip() for step in run["steps"] if step.get("action")]


def test_every_registration_hook_names_a_type_that_exists():
    hooks = {name for name in vars(hookspecs) if name.startswith("agentlint_")}
    assert hooks == {*hookspecs.EVENTS, *(f"agentlint_{kind}" for kind in hookspecs.KINDS)}
    assert len(hookspecs.KINDS) == 11
    for type_name, _ in hookspecs.KINDS.values():
        assert isinstance(found := resolve_name(type_name), type) or found.__args__


def test_a_rule(acme, project):
    assert "ci-old is gone." in project.run(*acme.prepare("rules"), status=1).stdout
    project.run("check", "--fix")
    assert project.read("AGENTS.md") == "Builds run on ci.\n"


def test_an_importer(acme):
    run = run_of(acme, *acme.prepare("importers"))
    assert (run["id"], run["agent"], seen_in(run)) == ("monday", "my-agent", ["no rule"])


def test_a_model(acme):
    run = run_of(acme, *acme.prepare("models"))
    assert (run["model"], run["input_tokens"], seen_in(run)) == ("recite:call.json", 20, ["Yes."])


def test_an_agent_in_an_environment_with_an_option(acme):
    run = run_of(acme, *acme.prepare("agents"), "--env-option", "secret=4")
    assert (run["agent"], seen_in(run)) == ("counter", ["No.", "No.", "No.", "Yes."])
    assert (run["source"], run["outcome"]["status"]) == ("one", "success")


def test_events_and_a_veto(acme, project):
    command = acme.prepare("models")
    acme.reciting("guess", number=13)
    assert seen_in(run_of(acme, *command, "--env-option", "secret=13", status=1)) == [
        "That was not allowed: 13 is unlucky"
    ]
    assert project.read("events.txt") == "step agent\nstep agent\nfinished failure\n"


def test_a_sandbox(acme):
    run = run_of(acme, *acme.prepare("sandboxes"))
    assert (seen_in(run), run["outcome"]["status"]) == (["in acme's box"], "success")


def test_a_search(acme):
    assert seen_in(run_of(acme, *acme.prepare("searches"))) == [
        "[ports] Ports of staging\n  The relay listens on 8125."
    ]


def test_a_classifier(acme, project):
    result = json.loads(project.run(*acme.prepare("classifiers"), "--format", "json").stdout)
    rates = result["deviations"]["uses-sudo"]
    assert rates["candidate"]["value"] == 100_000
    assert not (rates["logged"] or {}).get("turns")  # it was undecided on that one
    assert not result["problems"]


def test_a_connector(acme, project):
    project.run(*acme.prepare("connectors"), "--output", "out")
    kept = "".join(file.read_text() for file in (project.root / "out").glob("*.jsonl"))
    assert "Order 7 has shipped." in kept


def test_a_trainer_trains_a_core(acme, project):
    from safetensors.torch import load_file

    project.run(*acme.prepare("cores"))
    records = map(json.loads, project.read("trained/metrics.jsonl").splitlines())
    assert [record["loss"] for record in records if record["kind"] == "train"] == [42, 42]
    assert json.loads(project.read("trained/model/config.json"))["model_type"] == "narrow"
    weights = load_file(project.root / "trained/model/model.safetensors")
    assert weights["model.layers.0.mlp.up_proj.weight"].shape == (8, 32)


def test_a_saved_checkpoint_finds_its_core(acme, project, in_process):
    acme.prepare("cores")
    assert in_process("cores", "make", "tiny?core=narrow", "made", "--random")[0] == 0
    status, output = in_process("cores", "inspect", "made", "--format", "json")
    assert (status, json.loads(output)["narrow"]["parameters"]) == (0, 3 * 32 * 8)
    status, output = in_process("run", "one", "--env", "Guess-v0", "--model", "hf:made", "--max-tokens", "2")
    assert status == 1 and "failure" in output.lower()


def test_workers_load_the_plugin_too(acme, project):
    project.run(*acme.prepare("models"), "--repeats", "2", "--workers", "2")
    assert project.read("events.txt").count("finished success") == 2
