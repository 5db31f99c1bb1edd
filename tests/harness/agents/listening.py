"""Starts a real agent in a project, has it read one file, and gives the requests that it sends to a stand-in server.

The server and the agent share a network namespace that has only loopback, so this file is also run as a program.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from agentlint.harness.agents.codex import CONFIG
from agentlint.harness.agents.gemini_cli import SETTINGS
from agentlint.plugin.model import ToolCall

from .streams import StreamingStandIn

ROOT = Path(__file__).resolve().parents[3]
TASK = "Say the word quillwort."
SECONDS = 120


class Start(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    files: dict[str, str]  # in the home folder


def codex(url, project):
    trust = f'[projects.{json.dumps(project)}]\ntrust_level = "trusted"\n'
    return Start(
        ["codex", "exec", "--model", "gpt-5.4", TASK], {}, {".codex/config.toml": CONFIG.format(address=url) + trust}
    )


def gemini_cli(url, project):
    address = {"GOOGLE_GEMINI_BASE_URL": url.removesuffix("/v1"), "GEMINI_API_KEY": "none"}
    files = {".gemini/settings.json": SETTINGS, ".gemini/trustedFolders.json": {project: "TRUST_FOLDER"}}
    return Start(
        ["gemini", "--model", "gemini-2.5-pro", "--prompt", TASK],
        {**address, "GEMINI_CLI_NO_RELAUNCH": "true"},
        {name: json.dumps(content) for name, content in files.items()},
    )


def copilot_cli(url, project):
    provider = {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": url.removesuffix("/v1")}
    provider |= {"COPILOT_PROVIDER_API_KEY": "none", "COPILOT_MODEL": "stand-in", "COPILOT_OFFLINE": "true"}
    files = {".copilot/config.json": json.dumps({"trustedFolders": [project]})}
    return Start(["copilot", "--no-auto-update", "--prompt", TASK], provider, files)


def opencode(url, project):
    provider = {"npm": "@ai-sdk/anthropic", "options": {"baseURL": url, "apiKey": "none"}, "models": {"stand-in": {}}}
    config = {"provider": {"local": provider}, "model": "local/stand-in", "autoupdate": False, "snapshot": False}
    return Start(
        ["opencode", "run", "--pure", "--title", "test", TASK],
        {"OPENCODE_DISABLE_MODELS_FETCH": "true"},
        {".config/opencode/opencode.json": json.dumps(config)},
    )


STARTS = {"codex": codex, "gemini-cli": gemini_cli, "copilot-cli": copilot_cli, "opencode": opencode}


def reading(agent, file):
    """The tool call by which an agent reads a file."""
    tool, arguments = {
        "codex": ("exec_command", {"cmd": f"cat {shlex.quote(file)}"}),
        "gemini-cli": ("read_file", {"file_path": file}),
        "copilot-cli": ("view", {"path": file}),
        "opencode": ("read", {"filePath": file}),
    }[agent]
    return ToolCall("", tool, arguments)


def requests_of(agent, programs, project, file):
    """As JSON text: the first, and the one after the agent has read `file`. `programs` is its `bin` folder."""
    apart = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    listen = [sys.executable, "-m", "tests.harness.agents.listening", agent, str(programs), str(project), file]
    environment = {"PATH": os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath])}
    ended = subprocess.run([*apart, *listen], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.splitlines()


def _listen(agent, programs, project, file):
    with closing(StreamingStandIn()) as server, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home, start = Path(scratch), STARTS[agent](server.url, project)
        for name, text in start.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        environment = {"HOME": scratch, "PATH": programs + os.pathsep + os.environ["PATH"], **start.environment}
        server.say(reading(agent, str(Path(project, file))))
        process = subprocess.Popen(
            start.command,
            cwd=project,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
        )
        deadline = time.monotonic() + SECONDS
        while len(server.requests) < 2 and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        if len(server.requests) < 2:
            sys.exit(f"{agent} sent {len(server.requests)} of two requests")
        for request in server.requests[:2]:
            print(json.dumps(request.body).replace(home.name, "home"))  # a random name can look like a marker


if __name__ == "__main__":
    _listen(*sys.argv[1:])
