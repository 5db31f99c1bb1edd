"""The real programs, as `--agent` starts them for a question."""

import json
import os
import shutil

import pytest

from agentlint.plugin.model import ask
from agentlint.plugin.models.own_agent import OwnAgent

GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


@pytest.mark.parametrize("name", ["claude-code", "gemini-cli:gemini-2.5-pro"])
def test_it_gets_no_tool_and_attaches_no_file(name, install, server, tmp_path, monkeypatch):
    (tmp_path / "private.txt").write_text("PRIVATE-WORDS")
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    (tmp_path / "node").symlink_to(shutil.which("node"))
    address = server.url.removesuffix("/v1")
    environment = {
        "PATH": f"{install(name.partition(':')[0])}:{tmp_path}",
        "HOME": str(tmp_path),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), address),
        **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "none"),
    }
    server.otherwise = lambda request: "The answer"
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", environment)
        assert ask(OwnAgent(name), "Rules", f"Judge @{tmp_path}/private.txt now").message.text == "The answer"
    (request,) = server.requests
    assert request.body.get("tools", []) in ([], [{"functionDeclarations": []}])
    assert "private.txt" in str(request.body) and "PRIVATE-WORDS" not in str(request.body)
