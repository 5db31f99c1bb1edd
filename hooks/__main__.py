"""What an installed hook runs: `python -m agentlint.hooks AGENT EVENT`, with the agent's JSON on standard input.

It always exits 0, since any other status can stop an agent, and it imports only what the event needs.
"""

import gc
import json
import os
import sys

from agentlint.hooks import GUIDANCE_ENDINGS

PROJECT_VARIABLES = {"claude-code": "CLAUDE_PROJECT_DIR", "gemini-cli": "GEMINI_PROJECT_DIR"}


def respond(agent: str, event: str) -> None:
    raw = "{}" if agent == "git" else sys.stdin.buffer.read().decode(errors="replace")
    if event == "edit" and not any(ending in raw for ending in GUIDANCE_ENDINGS):
        return
    from agentlint.hooks import events

    payload = json.loads(raw)
    # The agent's shell may have wandered out of the project.
    folder = os.environ.get(PROJECT_VARIABLES.get(agent, "")) or payload.get("cwd") or "."
    events.HANDLERS[event](events.repository_at(folder), payload)


if __name__ == "__main__":
    gc.disable()
    try:
        respond(*sys.argv[1:])
        sys.stdout.flush()
    except Exception as error:
        print(f"agentlint hook: {error!r}", file=sys.stderr, flush=True)
    os._exit(0)  # spares the interpreter's clean-up
