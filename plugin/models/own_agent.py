"""The user's own coding agent as a text-only model: its unmodified program, started with no tools in an empty folder.

The program finds its own login. Nothing here reads, stores or passes a token.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.base.text import clip_middle, one_line
from agentlint.plugin.model import ContextOverflow, Message, ModelError, ModelUnavailable, Reply, Tool
from agentlint.plugin.models.hosted import OVERFLOW

SECONDS = 900
SYSTEM = "Answer the request in text. You have no tools."
MODEL_NAME = r"\w[\w.:/@\[\]-]*"  # on Windows, npm's programs get their arguments through cmd.exe
# Some programs attach any file that a prompt names after an `@`, and prompts quote untrusted text.
AT_SIGN, INERT_AT_SIGN = "@", "＠"
CODEX_FEATURES = (
    "shell_tool", "unified_exec", "apps", "plugins", "hooks", "view_image", "image_generation", "browser_use",
    "computer_use", "multi_agent", "goals", "sleep_tool", "tool_suggest", "memories",
)  # fmt: skip
CODEX_SETTINGS = (
    *(f"features.{feature}=false" for feature in CODEX_FEATURES),  # `--disable` fails on a name that it does not know
    "web_search=disabled", "project_doc_max_bytes=0", "skills.include_instructions=false", "agents.enabled=false",
)  # fmt: skip
GEMINI_SETTINGS = {
    "tools": {"core": []},
    "skills": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "context": {"fileName": "none.md"},
}
OPENCODE_SETTINGS = {
    "snapshot": False,
    "share": "disabled",
    "agent": {"agentlint": {"mode": "primary", "prompt": SYSTEM, "permission": {"*": "deny"}}},
}


class Program(NamedTuple):
    """How to ask one agent. The prompt goes to standard input."""

    name: str
    arguments: Sequence[str]
    answer_in: Callable[[str], str] = str  # raises ValueError with the program's own complaint
    environment: Mapping[str, str] = {}
    files: Mapping[str, str] = {}  # for its working folder


def _claudes_answer(output: str) -> str:
    printed = json.loads(output)
    result = printed[-1] if isinstance(printed, list) else printed  # every message, under the user's `verbose`
    if result.get("is_error"):
        raise ValueError(result.get("result") or result.get("subtype"))
    return str(result["result"])


def _geminis_answer(output: str) -> str:
    result = json.loads(output[output.find("{") :])
    if result.get("error"):
        raise ValueError(result["error"].get("message"))
    return str(result["response"])


def _opencodes_answer(output: str) -> str:
    events: list[dict[str, Any]] = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    if failure := next((event["error"] for event in events if event["type"] == "error"), None):
        raise ValueError(failure.get("data", {}).get("message") or failure)
    return "".join(event["part"]["text"] for event in events if event["type"] == "text")


PROGRAMS = {
    "claude-code": Program(
        "claude",
        # Not `--bare`, which ignores the login.
        [
            *"--print --safe-mode --strict-mcp-config --disable-slash-commands --no-session-persistence".split(),
            *("--tools", "", "--system-prompt", SYSTEM, "--output-format", "json"),
        ],
        _claudes_answer,
    ),
    "codex": Program(
        "codex",
        [
            *"exec --ephemeral --ignore-user-config --ignore-rules --skip-git-repo-check --sandbox read-only".split(),
            *(word for setting in CODEX_SETTINGS for word in ("--config", setting)),
        ],
    ),
    "copilot-cli": Program(
        "copilot",
        # An empty list of tools is ignored, so it gets a name that matches none.
        "--silent --available-tools=none --no-custom-instructions --disable-builtin-mcps --no-ask-user".split(),
    ),
    "gemini-cli": Program(
        "gemini",
        "--output-format json --extensions none --allowed-mcp-server-names none --policy .gemini/deny.toml".split(),
        _geminis_answer,
        {"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # or it would not read the settings that are put there
        {
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS),
            ".gemini/deny.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
        },
    ),
    "opencode": Program(
        "opencode",
        "run --pure --format json --agent agentlint --title agentlint".split(),
        _opencodes_answer,
        {
            "OPENCODE_CONFIG_CONTENT": json.dumps(OPENCODE_SETTINGS),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
        },
    ),
}


class OwnAgent:
    """A `Model` named `AGENT` or `AGENT:MODEL`, such as `claude-code:opus`. Each reply starts the program once."""

    def __init__(self, name: str) -> None:
        agent, has_model, model = name.partition(":")
        if agent not in PROGRAMS:
            raise ModelError(f"'{agent}' is not an agent that can be asked; choose from {', '.join(PROGRAMS)}")
        if has_model and not re.fullmatch(MODEL_NAME, model):
            raise ModelError(f"'{model}' is not the name of a model")
        self.name, self._program = name, PROGRAMS[agent]
        self._command = [on_path(self._program.name), *self._program.arguments, *(["--model", model] if model else [])]

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        finished = self._run(as_one_prompt(self.name, messages, tools).replace(AT_SIGN, INERT_AT_SIGN))
        output, errors = (stream.decode(errors="replace") for stream in (finished.stdout, finished.stderr))
        try:
            answer = self._program.answer_in(output).replace(INERT_AT_SIGN, AT_SIGN).strip()
        except (json.JSONDecodeError, LookupError, AttributeError):
            raise self._failure(errors or output or "it printed nothing") from None
        except ValueError as error:
            raise self._failure(str(error)) from None
        if finished.returncode:
            raise self._failure("\n".join(errors.strip().split("\n")[-3:]) or output or f"status {finished.returncode}")
        return Reply(Message("assistant", answer), "done" if answer else "empty")

    def _run(self, prompt: str) -> subprocess.CompletedProcess[bytes]:
        with tempfile.TemporaryDirectory(prefix="agentlint-", ignore_cleanup_errors=True) as folder:
            for path, text in self._program.files.items():
                Path(folder, path).parent.mkdir(exist_ok=True)
                Path(folder, path).write_text(text, "utf-8")
            # Under a git hook, git's variables would lead it back to the repository.
            inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
            try:
                return subprocess.run(
                    self._command,
                    input=prompt.encode(errors="replace"),
                    capture_output=True,
                    cwd=folder,
                    env={**inherited, **self._program.environment, "PWD": folder},
                    timeout=SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise ModelUnavailable(f"{self.name} gave no answer in {SECONDS // 60} minutes") from None

    def _failure(self, complaint: str) -> ModelError:
        said = f"{self.name} failed: {clip_middle(one_line(complaint), 400, ' … ').rstrip('.')}."
        if OVERFLOW.search(said):
            return ContextOverflow(said)
        return ModelError(f"{said} Check that `{self._program.name}` is up to date and logged in.")


def as_one_prompt(name: str, messages: Sequence[Message], tools: Sequence[Tool]) -> str:
    """A conversation, for an agent that takes a single text."""
    if tools or any(message.images for message in messages):
        raise ModelError(f"{name} is an agent, and can be asked in text only")
    parts = (f"Your earlier reply:\n{one.shown}" if one.role == "assistant" else one.shown for one in messages)
    return "\n\n".join(parts)


def on_path(program: str) -> str:
    """Never one in the working folder, which may be a stranger's repository."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    endings = (".exe", ".cmd", ".bat") if os.name == "nt" else ("",)
    places = (shutil.which(os.path.join(folder, program + ending)) for folder in folders for ending in endings)
    if not (found := next(filter(None, places), None)):
        raise ModelError(f"`{program}` is not on PATH; install it and log in, or name a model with --model")
    return found
