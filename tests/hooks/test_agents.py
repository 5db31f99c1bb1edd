"""Hooks under the real agents, against a scripted server. AGENTLINT_TEST_AGENTS names which, or is "all"."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from tests.hooks.firing import imported, take_off_path
from tests.waiting import eventually

pytestmark = [pytest.mark.beyond_base, pytest.mark.skipif(sys.platform != "linux", reason="needs a network namespace")]

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = Path(sys.prefix, "agents")
PROGRAMS = {"codex": "codex", "gemini-cli": "gemini"}
CHOSEN = set(os.environ.get("AGENTLINT_TEST_AGENTS", "codex").split(","))


@pytest.fixture(params=[agent for agent in PROGRAMS if {agent, "all"} & CHOSEN])
def agent(request, project):
    INSTALLED.mkdir(exist_ok=True)
    with FileLock(INSTALLED / f"{request.param}.lock"):
        subprocess.run([ROOT / ".ci/install-agents", INSTALLED, request.param], check=True)
    project.write("Makefile", "test:\n")
    project.run("hooks", "install", "--shared", request.param)
    project.commit()
    return request.param


def work(project, agent, trust="trusted"):
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", sys.executable, "-m", "tests.hooks.agent_session"]
    return project.call(*offline, agent, INSTALLED / agent / "bin" / PROGRAMS[agent], project.root, trust, cwd=ROOT)


def test_the_model_hears_of_its_edit_and_the_session_is_imported(project, agent):
    assert "api/AGENTS.md:1: missing-command" in work(project, agent).stdout
    project.run("hooks", "status", agent)
    (listed,) = eventually(lambda: json.loads(project.run("runs", "list", "--format", "json").stdout)["runs"])
    run = imported(project, listed["id"])
    assert (run["agent"], run["commit"]) == (agent, project.git("rev-parse", "HEAD").strip()) and run["guidance"]


def test_status_agrees_with_codex_about_hooks_that_it_does_not_trust(project, agent):
    if agent != "codex":
        pytest.skip("only Codex has each hook trusted")
    assert "missing-command" not in work(project, agent, "untrusted").stdout
    assert "/hooks" in project.run("hooks", "status", agent, status=1).stdout


def test_a_teammate_without_agentlint_notices_nothing(project, agent):
    take_off_path(project)
    project.git("config", "--remove-section", "alias")
    done = work(project, agent)
    assert (project.root / "api/AGENTS.md").exists() and "missing-command" not in done.stdout
    complaints = [line for line in done.stderr.lower().splitlines() if "hook" in line and "fail" in line]
    assert not complaints and "not found" not in done.stderr
