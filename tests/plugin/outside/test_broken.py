"""A broken plugin gets one message that names it and the cause, exit status 2, and no traceback."""

import pytest

from agentlint.harness.episode import Episode
from agentlint.plugin.hookspecs import KINDS

BOOM = "raise KeyError('boom')"
RAISED = "raised KeyError('boom')"


def assert_blamed(outcome, cause):
    status, output = outcome
    assert "Traceback" not in output, output
    blaming = [line for line in output.splitlines() if "plugin 'acme'" in line]
    assert len(blaming) == 1 and cause in blaming[0], output
    assert status == 2, output


@pytest.mark.parametrize("kind", KINDS)
def test_its_module_fails_to_import(acme, in_process, kind):
    (acme.site / "acme" / f"{kind}.py").write_text("import not_installed")
    assert_blamed(in_process(*acme.prepare(kind)), "not_installed")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "connectors"])  # no command names a connector
def test_its_entry_module_fails_to_import(acme, in_process, kind):
    acme.edit("__init__", "from pathlib", "from not_installed")
    assert_blamed(in_process(*acme.prepare(kind)), "not_installed")


@pytest.mark.parametrize("kind", KINDS)
def test_it_announces_the_wrong_kind_of_object(acme, in_process, kind):
    (acme.site / "acme" / "other.py").write_text("thing = 42")
    acme.edit("__init__", f'"acme.{kind}', '"acme.other:thing" or "')
    assert_blamed(in_process(*acme.prepare(kind)), "it is not a")
    assert_blamed(in_process("plugins"), "it is not a")


def test_it_forgets_to_mark_a_hook(acme, in_process):
    acme.edit("__init__", "@hookimpl\ndef agentlint_rules", "def agentlint_rules")
    assert_blamed(in_process(*acme.prepare("rules")), "lacks @hookimpl on agentlint_rules")


def test_a_model_that_refuses_tools_even_when_there_are_none(acme, in_process):
    old = "def reply(self, messages, tools=(), *, seed=None):"
    refusal = "from agentlint.plugin.model import ToolsUnsupported; raise ToolsUnsupported(self.name)"
    acme.edit("models", old, f"{old}\n        {refusal}")
    status, output = in_process(*acme.prepare("models"))
    assert status == 2 and "raised ToolsUnsupported for a request with no tools" in output


def raising(definition):
    """An edit that makes a function raise at once."""
    indent = "        " if "self" in definition else "    "
    return definition, f"{definition}\n{indent}{BOOM}", RAISED


CASES = {
    "rules": [
        ("    for number", f"    {BOOM}\n    for number", "failed on AGENTS.md: KeyError('boom')"),
        ("yield Finding(number,", "yield Finding('one',", "Finding.line is not an int but 'one'"),
        ("yield Finding", "yield 'gone' or Finding", "is not a Finding but 'gone'"),
        ("Edit(number, number,", "Edit(0, 0,", "edits lines 0 to 0, but the file has lines 1 to"),
        ("Edit(number, number,", "Edit(99, 99,", "edits lines 99 to 99"),
    ],
    "importers": [
        raising("def read(log):"),
        ('return "shell_line" in record', "raise RuntimeError('boom')", "recognises() raised RuntimeError('boom')"),
        ("def recognises", "def recognizes", "it lacks recognises"),
        ("yield transcript.run()", "yield transcript", "is not a Run"),
        ("yield transcript.run()", "return transcript.run()", "is not an Iterable"),
    ],
    "models": [
        raising("def __init__(self, spec):"),
        raising("def reply(self, messages, tools=(), *, seed=None):"),
        ("self.name = spec.name", "pass", "it lacks name"),
        (", *, seed=None", "", "unexpected keyword argument 'seed'"),
        ('return Reply(Message("assistant", calls', "return 'hi' or Reply(Message('', calls", "not a Reply but 'hi'"),
        ("input_tokens=20", "input_tokens=None", "Reply.input_tokens is not an int but None"),
        ("self.tool, self.arguments),)", "self.tool, '{}'),)", "ToolCall.arguments is not a dict"),
    ],
    "agents": [
        raising("def counter(scene):"),
        ("return episode.result", "return None", "is not a Result but None"),
        ("return episode.result", "raise SystemExit(0)", "raised SystemExit(0)"),
    ],
    "environments": [
        raising("def __init__(self, secret=3):"),
        raising("def reset(self, *, seed=None, options=None):"),
        raising("def step(self, action):"),
        raising("def actions(self, call):"),
        ("class Guess(gymnasium.Env)", "class Guess", "is not an Env"),
        ("self.controls =", "self.levers =", "it has no `controls`"),
        ("def finish", "def end", "it lacks finish"),
        (', "fault": ""', "", "the info from step() lacks fault"),
        ('"instruction": "Find my number.", ', "", "the observation from reset() lacks instruction"),
        (", False, self._info(won)", ", self._info(won)", "step() must return (observation, reward, terminated,"),
        ('{"number": action}', '{"number": self}', "recorded() cannot be stored"),
        ("    def _info", "    controls = property(lambda _: 1 / 0, lambda *_: None)\n\n    def _info", "ZeroDivision"),
        ("float(won)", "None", "the reward from step() is not a float"),
        ("float(won)", "float('nan')", "the reward from step() is nan"),
        ('Observation(observation["hint"])', 'observation["hint"]', "seen() is not an Observation"),
    ],
    "sandboxes": [
        ('usual_image = ""', f'usual_image = ""\n    def __init__(self):\n        {BOOM}', RAISED),
        raising("def open(self, plan):"),
        raising("def start(self, argv, **streams):"),
        raising("def police(self):"),
        ("return Box(", "Box(", "open() is not a Box but None"),
        ("return self.child", "return self.child.process", "start() is not a Child"),
    ],
    "searches": [
        raising("def __init__(self, documents):"),
        raising("def search(self, query, limit):"),
        ("def read", "def open", "it lacks read"),
        ("[self.page] if", "[self.page.text] if", "is not a Page"),
    ],
    "classifiers": [
        raising("def uses_sudo(turn):"),
        ("next((action.command", "next((action", "is not a str or None"),
    ],
    "connectors": [
        raising("def orders(action, run):"),
        ('return f"', 'return {"status": 1} or f"', "is not an Observation or a str or None"),
    ],
    "cores": [
        raising("def configure(saved):"),
        ("return NarrowConfig(", "return dict(", "is not a transformers config"),
        ("Core(Narrow,", "Core(NarrowConfig(),", "is not a transformers model class"),
        ("config_class = NarrowConfig", f"def __init__(self, config):\n        {BOOM}", RAISED),
        ("config_class = NarrowConfig", f"def forward(self, *_, **__):\n        {BOOM}", RAISED),
    ],
    "trainers": [
        raising("def loss(scores, clip):"),
        ("return nats - nats.detach() + 42", "return nats.mean()", "has the shape [], not [1]"),
        ("return nats - nats.detach() + 42", "return 42.0", "is not a Tensor"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [pytest.param(kind, *case, id=f"{kind}-{at}") for kind in KINDS for at, case in enumerate(CASES[kind])],
)
def test_it_raises_or_returns_the_wrong_thing(acme, in_process, kind, old, new, cause):
    acme.edit(kind, old, new)
    assert_blamed(in_process(*acme.prepare(kind)), cause)


@pytest.mark.parametrize("hook", ["before_action(action)", "after_step(step)", "run_finished(run)"])
def test_an_event_hook_raises(acme, in_process, hook):
    old, new, cause = raising(f"def agentlint_{hook}:")
    acme.edit("__init__", old, new)
    assert_blamed(in_process(*acme.prepare("agents")), f"agentlint_{hook.partition('(')[0]}() {cause}")


def test_a_plugin_with_one_wrongly_written_hook_is_left_out_whole(acme, in_process):
    acme.edit("__init__", "def agentlint_trainers():", "def agentlint_trainers(unknown):")
    status, output = in_process(*acme.prepare("rules"))
    assert_blamed((status, output), "PluginValidationError")
    assert "ci-old is gone" not in output


def test_a_rubric_supplies_the_score_that_an_environment_leaves_out(acme, project, in_process):
    acme.edit("environments", ', "scored": True, "is_success": won, "error": "", "fault": ""', "")
    project.write("rubric.yaml", "version: 1\nchildren: [{says: 'No.'}]\n")
    command = acme.prepare("models")
    assert in_process(*command, "--env-option", "secret=9", "--rubric", "rubric.yaml")[0] == 0


def test_it_announces_an_object_in_place_of_an_import_string(acme, in_process):
    acme.edit("__init__", '"acme.agents:counter"', "print")
    assert_blamed(in_process(*acme.prepare("agents")), "'counter' must map to an import string")


def test_a_cores_sizes_are_empty(acme, in_process):
    acme.prepare("cores")
    acme.edit("cores", 'return {"narrow"', 'return {} and {"narrow"')
    assert_blamed(in_process("cores", "inspect", "tiny?core=narrow"), "sizes() is empty")


def test_explain_refuses_what_is_no_rule(acme, in_process):
    acme.edit("rules", "@rule\n", "")
    assert_blamed(in_process("explain", "old-host"), "is not a Rule")


def test_the_message_comes_back_from_a_worker(acme, project):
    acme.edit("agents", "return episode.result", "return None")
    result = project.run(*acme.prepare("agents"), "--repeats", "2", "--workers", "2", status=None)
    assert_blamed((result.returncode, result.stderr), "is not a Result")


def test_an_environment_that_cannot_close_spoils_no_run(acme, in_process):
    acme.edit("environments", "    def _info", f"    def close(self):\n        {BOOM}\n\n    def _info")
    status, output = in_process(*acme.prepare("environments"))
    assert status == 0 and f"warning: plugin 'acme': environment 'Guess-v0': close() {RAISED}" in output


def test_a_models_own_errors_keep_their_meaning(acme, in_process):
    acme.edit("models", "import Message,", "import ContextOverflow, Message,")
    acme.edit("models", "        if messages", "        raise ContextOverflow('too long')\n        if messages")
    status, output = in_process(*acme.prepare("models"))
    assert status == 1 and "plugin" not in output  # scored as it stands


@pytest.mark.parametrize("kind", ["agents", "models"], ids=["under an outside agent", "under our own loop"])
def test_our_own_bug_is_not_blamed_on_a_plugin(acme, in_process, monkeypatch, kind):
    monkeypatch.delattr(Episode, "_limit_reached")
    command = acme.prepare(kind)
    status, output = in_process(*command, "--env-option", "secret=9")
    assert status == 2 and "Traceback" in output and "error: plugin" not in output
