import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
ANNOUNCE = "from agentlint.plugin import hookimpl\n@hookimpl\ndef agentlint_rules():\n    return {}\n"
RULE = """
from agentlint.lint.rule import archiving_rule
from agentlint.plugin.guidance import Finding
@archiving_rule
def mine(file, guidance):
    {}
"""


def install_by_hand(project, source):
    site = project.home / "site"
    (site / "odd-1.dist-info").mkdir(parents=True)
    (site / "odd-1.dist-info/METADATA").write_text("Name: odd\nVersion: 1\n")
    (site / "odd-1.dist-info/entry_points.txt").write_text("[agentlint]\nodd = odd\n")
    (site / "odd.py").write_text(source)
    project.environment["PYTHONPATH"] = str(site)


@pytest.mark.beyond_base
def test_the_example_plugin_installs_and_runs(project, tmp_path):
    source = shutil.copytree(EXAMPLE, tmp_path / "plugin")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "site", source], check=True)
    project.environment["PYTHONPATH"] = str(tmp_path / "site")
    project.write("AGENTS.md", "Skip `test_pay` until 2024-03-01.\n")
    assert "dates\n  rules: expired-instruction" in project.run("plugins").stdout
    assert "warning[expired-instruction] This expired on 2024-03-01." in project.run("check", status=1).stdout
    assert "calendar" in project.run("explain", "expired-instruction").stdout
    project.write("agentlint.toml", 'disable-plugins = ["dates"]')
    project.run("check")


def test_built_ins_are_plugins(project):
    plugins = json.loads(project.run("plugins", "--format", "json").stdout)["plugins"]
    assert "persona" in plugins[0]["rules"] and "codex" in plugins[1]["importers"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import missing_module", "missing_module"),
        ("raise SystemExit(3)", "SystemExit"),
        (ANNOUNCE.replace("agentlint_rules", "agentlint_rule").format("{}"), "unknown hook: agentlint_rule"),
        (ANNOUNCE.format("1 / 0"), "ZeroDivisionError"),
        (ANNOUNCE.format("{'mine': 'odd:gone'}"), "cannot load 'mine'"),
        (ANNOUNCE.format("{'persona': 'odd:hookimpl'}"), "is taken"),
        (ANNOUNCE.format("{'mine': 'odd:hookimpl'}"), "is not a Rule"),
        (ANNOUNCE.format("{'mine': 'odd:mine'}") + RULE.format("raise KeyError('x')"), "failed on AGENTS.md"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_runs(project, source, cause):
    install_by_hand(project, source)
    project.write("AGENTS.md", "Port 81.\n\nWrite clean code.\n")
    result = project.run("check", status=2)
    assert "plugin 'odd'" in result.stderr and cause in result.stderr
    assert "generic-advice" in result.stdout


def test_no_plugin_can_archive_a_safety_line(project):
    everything = "yield Finding(1, 99, 'All of it.', '', removal='certain')"
    install_by_hand(project, ANNOUNCE.format("{'mine': 'odd:mine'}") + RULE.format(everything))
    project.write("AGENTS.md", "Port 81.\n\nAsk before deleting a bucket.\n")
    project.run("archive")
    assert project.read("AGENTS.md") == "Ask before deleting a bucket.\n"
