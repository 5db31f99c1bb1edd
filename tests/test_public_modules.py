"""The module paths that the manual shows are a promise to plugins and scripts."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PUBLIC = """
lint.api lint.rule lint.discovery regenerate.api runs.transcript
plugin.guidance plugin.model plugin.models plugin.run plugin.controls plugin.cores plugin.cores.looped
plugin.trainers.objectives
gym_env.recording gym_env.rubrics gym_env.rubrics.wrapper gym_env.sandboxes gym_env.terminal.task
gym_env.research.folder gym_env.research.search
gym_env.desktop.apps gym_env.desktop.converters gym_env.desktop.script gym_env.desktop.state
gym_env.desktop.task gym_env.desktop.tasks gym_env.desktop.wrappers
harness.attempt harness.episode harness.executor harness.scene harness.keeping harness.condenser harness.replay.turn
harness.agents.as_model harness.agents.for_stirrup harness.agents.outside
harness.conformance plugin.errors plugin.task_set hooks.__main__
""".split()
SHOWN_IMPORT = re.compile(r"^ *from agentlint\.([\w.]+) import (\w+(?:, \w+)*)", re.M)
SHOWN = sorted(
    {
        found
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for found in SHOWN_IMPORT.findall(page.read_text("utf-8"))
    }
)


def imported(name):
    try:
        return importlib.import_module(f"agentlint.{name}")
    except ModuleNotFoundError as error:
        if error.name.startswith("agentlint"):
            raise
        pytest.skip(f"needs {error.name}, which comes with an extra")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_module_imports_under_its_own_name(name):
    assert imported(name).__name__ == f"agentlint.{name}"


@pytest.mark.parametrize(("name", "members"), SHOWN)
def test_what_the_manual_imports_exists(name, members):
    module = imported(name)
    for member in members.split(", "):
        assert hasattr(module, member) or imported(f"{name}.{member}")
