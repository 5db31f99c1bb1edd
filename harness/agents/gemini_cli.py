"""Gemini CLI, with its task on standard input."""

import json
from pathlib import Path

from agentlint.harness.agents.outside import Assignment, Launch, OutsideAgent

SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    # These run at the provider, past the sandbox, and could find a mined task's answer.
    "tools": {"exclude": ["google_web_search", "web_fetch"]},
}
CHOOSE_APPROVAL = ("--approval-mode", "--yolo", "-y")


def launch(given: Assignment) -> Launch:
    model = ["--model", given.model.model] if given.model.model else []
    # It refuses to be told twice.
    is_chosen = any(word.partition("=")[0] in CHOOSE_APPROVAL for word in given.arguments)
    approval = [] if is_chosen else ["--approval-mode", "auto_edit"]
    # In a folder that it does not trust, it loads no guidance and does not run headless.
    trusted = json.dumps({given.directory: "TRUST_FOLDER"})
    return Launch(
        [*model, *approval, *given.arguments],
        given.task,
        {"GOOGLE_GEMINI_BASE_URL": given.address, "GEMINI_API_KEY": given.key, "GEMINI_CLI_NO_RELAUNCH": "true"},
        {".gemini/settings.json": json.dumps(SETTINGS), ".gemini/trustedFolders.json": trusted},
    )


def keep_rewound_turns(log: Path) -> None:
    """Drop a log's rewinds. When stopped, or after a failed request, it rewinds past work that was still done."""
    lines = log.read_bytes().splitlines(keepends=True)
    log.unlink()
    log.write_bytes(b"".join(line for line in lines if not line.startswith(b'{"$rewindTo"')))


work = OutsideAgent(
    "gemini",
    "Install it with: npm install -g @google/gemini-cli",
    launch,
    logs=".gemini/tmp/*/chats/**/*.json*",
    providers=("gemini",),
    default_provider="gemini",
    loads_as="gemini-cli",
    has_asides=True,
    mend_log=keep_rewound_turns,
)
