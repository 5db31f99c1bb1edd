"""Has a real agent write a bad line of guidance, and prints the last request that it sent.

Usage: python -m tests.hooks.agent_session AGENT PROGRAM FOLDER trusted|untrusted, under a scratch home and with only
loopback.
"""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from agentlint.harness.agents import codex, gemini_cli
from agentlint.plugin.model import ToolCall
from tests.harness.agents.streams import StreamingStandIn
from tests.hooks.firing import BAD_LINE


def trust_hooks(program, folder, config):
    """As `/hooks` does: Codex lists each hook with a hash, which goes into its configuration."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "app-server"], cwd=folder, **pipes) as server:
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        answer = next(answer for answer in map(json.loads, server.stdout) if answer.get("id") == 2)
    with config.open("a", encoding="utf-8") as file:
        for hook in answer["result"]["data"][0]["hooks"]:
            file.write(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n')


def codex_command(program, folder, server, is_trusted):
    config = Path.home() / ".codex/config.toml"
    config.parent.mkdir(exist_ok=True)
    project = f'[projects.{json.dumps(folder)}]\ntrust_level = "trusted"\n'
    config.write_text(codex.CONFIG.format(address=server.url) + project, encoding="utf-8")
    if is_trusted:
        trust_hooks(program, folder, config)
    patch = f"*** Begin Patch\n*** Add File: api/AGENTS.md\n+{BAD_LINE}\n*** End Patch"
    script = f"await tools.apply_patch({json.dumps(patch)})"
    call = {"type": "custom_tool_call", "call_id": "edit", "name": "exec", "input": script}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    server.say(server.Raw({"output": [call], "usage": usage}), "Done.")
    return [program, "exec", "Write it."]


def gemini_command(program, folder, server, is_trusted):
    settings = Path.home() / ".gemini"
    settings.mkdir(exist_ok=True)
    (settings / "settings.json").write_text(json.dumps(gemini_cli.SETTINGS), encoding="utf-8")
    trust = {folder: "TRUST_FOLDER"} if is_trusted else {}
    (settings / "trustedFolders.json").write_text(json.dumps(trust), encoding="utf-8")
    os.environ.update(GOOGLE_GEMINI_BASE_URL=server.url.removesuffix("/v1"), GEMINI_API_KEY="none")
    server.say(ToolCall("", "write_file", {"file_path": "api/AGENTS.md", "content": BAD_LINE}), "Done.")
    return [program, "--model", "stand-in", "--approval-mode", "auto_edit", "--prompt", "Write it."]


def main(agent, program, folder, trust):
    with closing(StreamingStandIn()) as server:
        command = (codex_command if agent == "codex" else gemini_command)(program, folder, server, trust == "trusted")
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True, timeout=240)
        print(json.dumps(server.requests[-1].body))


if __name__ == "__main__":
    main(*sys.argv[1:])
