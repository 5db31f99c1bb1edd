"""Runs a CUA-Gym bundle's script with no VM and no network. It is copied into tasks, and only runs in the sandbox.

The scripts reach CUA-Gym-Hub through `requests` or `urllib`, so both are answered from one session kept here.
"""

import contextlib
import io
import json
import re
import subprocess
import sys
import time
import types
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

SID_FILE = Path("/tmp/task_web_sid")


class Answer(io.BytesIO):
    """Enough of both libraries' responses."""

    status = status_code = 200
    ok = True

    @property
    def text(self) -> str:
        return self.getvalue().decode()

    def json(self) -> Any:
        return json.loads(self.getvalue())

    def raise_for_status(self) -> None:
        pass


def differences(old: Any, new: Any, path: str = "") -> dict[str, Any]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return {} if old == new else {path.removeprefix("."): {"old": old, "new": new}}
    return {p: d for key in old | new for p, d in differences(old.get(key), new.get(key), f"{path}.{key}").items()}


def stand_in_for_hub(session: dict[str, Any]) -> None:
    """`session` is what the Hub's `/go` answers with."""

    def answer(url: str, body: Any) -> Answer:
        route = urlsplit(url).path.rstrip("/").rpartition("/")[2]
        if route == "post":
            action = body.get("action", "set")
            state = session.get("initial_state") if action == "reset" else body["state"]
            if body.get("merge"):
                raise OSError("a merge into the Hub's own sample data cannot be imported")
            session.update({"current_state": state} | ({"initial_state": state} if action == "set" else {}))
            session["state_diff"] = differences(session.get("initial_state"), state)
        elif route not in ("go", "state"):
            raise OSError(f"{url} is not the Hub's /post, /go or /state")
        replies = {"go": session, "state": {"stored_state": session.get("current_state")}, "post": {"success": True}}
        return Answer(json.dumps(replies[route]).encode())

    def request(url: str, data: Any = None, *_: Any, **options: Any) -> Answer:
        url, data = getattr(url, "full_url", url), data or getattr(url, "data", None)
        return answer(url, json.loads(data or json.dumps(options.get("json"))))

    requests = types.ModuleType("requests")
    errors = dict.fromkeys(("RequestException", "ConnectionError", "HTTPError", "Timeout"), OSError)
    vars(requests).update(errors, get=request, post=request, exceptions=requests, Session=lambda: requests)
    sys.modules["requests"] = requests
    vars(urllib.request)["urlopen"] = request
    SID_FILE.write_text("imported")


def open_no_windows() -> None:
    """A set-up script ends by starting the app on the VM's display, and waiting for it."""
    start = subprocess.Popen

    def unless_graphical(command: Any, *arguments: Any, **options: Any) -> Any:
        is_graphical = "DISPLAY" in (options.get("env") or ())
        return start(["true"]) if is_graphical else start(command, *arguments, **options)

    vars(subprocess)["Popen"] = unless_graphical
    vars(time)["sleep"] = lambda seconds: None


def run(source: str, name: str) -> str:
    """What the script prints."""
    source = re.sub(r"__CUA_GYM_\w{1,80}?_URL__", "http://hub.invalid", source)
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            exec(compile(source, name, "exec"), {"__name__": "__main__", "__file__": name})
    except SystemExit as leaving:
        if leaving.code and "REWARD:" not in printed.getvalue():
            raise RuntimeError(f"{name} failed: {printed.getvalue()[-200:]}") from None
    return printed.getvalue()


def score(source: str) -> float:
    if not (found := re.findall(r"^[ \t]*REWARD:\s*(\d+(?:\.\d+)?)", run(source, "reward.py"), re.MULTILINE)):
        raise ValueError("reward.py printed no REWARD line")
    return round(float(found[-1]), 6)  # Its parts may add up to 0.9999999999999999.


def main(job: str, script: str, file: str = "") -> None:
    """`file` takes the reward, or holds the Hub's session from one script to the next."""
    source = Path(script).read_text(encoding="utf-8-sig")
    sys.path.insert(0, str(Path(script).parent))
    if job == "score":
        Path(file).write_text(f"{score(source)}\n")
        return
    open_no_windows()
    session = json.loads(Path(file).read_text()) if file and Path(file).exists() else {}
    if file:
        stand_in_for_hub(session)
    run(source, script)
    if file:
        Path(file).write_text(json.dumps(session))


if __name__ == "__main__":
    main(*sys.argv[1:])
