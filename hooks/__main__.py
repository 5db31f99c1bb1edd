"""What an installed hook runs, as `agentlint hooks run AGENT EVENT` or `python -m agentlint.hooks AGENT EVENT`.

The agent's JSON is on standard input. It always exits 0, since any other status can stop an agent, and it imports only
what the event needs.
"""

import gc
import json
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from agentlint import __version__
from agentlint.hooks import GUIDANCE_ENDINGS, PROBE_VARIABLE

# git points its hooks and aliases at one checkout with these, and a hook may turn to another.
GIT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def main(arguments: Sequence[str]) -> NoReturn:
    gc.disable()
    try:
        respond(*arguments)
        sys.stdout.flush()
    except Exception as error:
        print(f"agentlint hook: {error!r}", file=sys.stderr, flush=True)
    os._exit(0)  # spares the interpreter's clean-up


def respond(agent: str, event: str) -> None:
    if os.environ.get(PROBE_VARIABLE):
        print(json.dumps({"version": __version__, "python": sys.executable}))
        return
    text = "{}" if agent == "git" else sys.stdin.buffer.read().decode(errors="replace")
    if event == "edit" and not any(ending in text.lower() for ending in GUIDANCE_ENDINGS):
        return
    from agentlint.hooks import events

    # PowerShell puts a byte order mark first, and at times a second that it has read in another encoding.
    payload = json.loads(text[text.index("{") :])
    if agent == "claude-code" and "cursor_version" in payload:  # Cursor runs Claude Code's hooks as well as its own
        return
    for name in GIT_VARIABLES:
        os.environ.pop(name, None)
    events.HANDLERS[event](agent, payload)


if __name__ == "__main__":
    main(sys.argv[1:])
