"""A plugin whose values only stand for the declared types works."""

import pytest

from agentlint.harness.agents.outside import OutsideAgent
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec

NUMPY = "__import__('numpy')"
DUCK = "__import__('types').SimpleNamespace"
OWN_CHILD = f"{DUCK}(**vars(self.child), last_words=self.child.last_words, stop=self.child.stop)"
# The kind, then the text to replace in its module, and the replacement.
CASES = {
    "line number from numpy": ("rules", "yield Finding(number,", f"yield Finding({NUMPY}.int64(number),"),
    "float token count": ("models", "input_tokens=20", "input_tokens=81 / 4"),
    "token count from numpy": ("models", "input_tokens=20", f"input_tokens={NUMPY}.int64(20)"),
    "no count of cached tokens": ("models", "input_tokens=20", "input_tokens=20, cached_tokens=None"),
    "action with no arguments": ("environments", '{"number": action}', "None"),
    "no text beside a call": ("models", '"assistant", calls=', '"assistant", None, calls='),
    "list of calls": (
        "models",
        '(ToolCall("1", self.tool, self.arguments),)',
        "[ToolCall('1', self.tool, self.arguments)]",
    ),
    "number as a call's id": ("models", 'ToolCall("1"', "ToolCall(1"),
    "own kind of call": (
        "models",
        'ToolCall("1", self.tool, self.arguments)',
        f"{DUCK}(id='1', name=self.tool, arguments=self.arguments, dialect='', problem='')",
    ),
    "no error key": ("environments", ', "error": ""', ""),
    "None as the fault": ("environments", '"fault": ""', '"fault": None'),
    "only the task at reset": ("environments", "self._info(False)", '{"task": self.task}'),
    "empty info before the end": ("environments", "self._info(won)", "self._info(won) if won else {}"),
    "instruction only at reset": ("environments", 'self._observation("Yes." if won else "No.")', '{"hint": "?"}'),
    "reward from numpy": ("environments", "float(won)", f"{NUMPY}.array(won)"),
    "list from reset": (
        "environments",
        'self._observation("It is below 100."), self._info(False)',
        "[self._observation(''), self._info(False)]",
    ),
    "no briefing": ("environments", '"Guess the number."', "None"),
    "no usual image": ("sandboxes", 'usual_image = ""', "usual_image = None"),
    "nothing from police": ("sandboxes", 'return ""', "pass"),
    "own kind of child": ("sandboxes", "return self.child", f"return {OWN_CHILD}"),
    "own kind of page": ("searches", "[self.page] if", f"[{DUCK}(source=7, title='Ports', text='On 8125.')] if"),
    "no next page": ("searches", '8125.")', '8125.", None)'),
    "False from a classifier": ("classifiers", "return next(", "return False and next("),
    "True from a classifier": ("classifiers", "return next(", "return True or next("),
    "empty text from a classifier": ("classifiers", "return next(", "return '' and next("),
    "empty list from a classifier": ("classifiers", "return next(", "return [] and next("),
}


@pytest.mark.parametrize(("kind", "old", "new"), CASES.values(), ids=CASES)
def test_a_value_that_stands_for_the_type_is_taken(acme, in_process, kind, old, new):
    acme.edit(kind, old, new)
    status, output = in_process(*acme.prepare(kind))
    assert status == 0 or (kind == "rules" and "ci-old is gone" in output), output
    assert "plugin 'acme'" not in output and "Traceback" not in output


def test_controls_may_come_with_each_reset(acme, in_process):
    acme.edit("environments", "self.secret, self.controls = int(secret), Controls()", "self.secret = int(secret)")
    acme.edit("environments", "        self.task =", "        self.controls = Controls()\n        self.task =")
    status, output = in_process(*acme.prepare("environments"))
    assert status == 0, output


def test_a_plugins_own_agent_needs_no_controls_and_sees_the_environments_attributes(acme, in_process):
    acme.edit("environments", "self.controls =", "self.levers =")
    acme.edit("environments", '{"instruction": "Find my number.", "hint": hint}', "hint")
    (acme.site / "acme" / "agents.py").write_text(
        "from dataclasses import replace\n"
        "from agentlint.harness.scene import Result\n"
        "from agentlint.plugin.run import Outcome\n"
        "def counter(scene):\n"
        "    reward = scene.env.step(scene.env.secret)[1]\n"
        "    return Result(replace(scene.blank, outcome=Outcome('success' if reward else 'failure')), reward)\n"
    )
    status, output = in_process(*acme.prepare("agents"))
    assert status == 0, output


def test_what_is_loaded_passes_for_what_was_announced(acme, in_process):
    (acme.site / "acme" / "agents.py").write_text("from agentlint.harness.agents.codex import work as counter")
    acme.prepare("models")
    plugins = Plugins()
    agent, recite = plugins.load("agents", "counter"), plugins.load("models", "recite")
    assert isinstance(agent, OutsideAgent) and agent.program == "codex"
    model = recite(ModelSpec("recite:call.json"))
    assert isinstance(recite, type) and isinstance(model, recite)
    model.tool = "another"
    assert model.tool == "another"
