"""A bundle for a Hub app becomes a desktop task on your copy of that app. One that works on files, a terminal task."""

import json
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from agentlint.factory import task_index
from agentlint.factory.exchange.cua_gym.bundle import Bundle, read_bundle
from agentlint.factory.playing import play
from agentlint.gym_env.desktop import task_file
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.files import read_plain
from agentlint.gym_env.terminal.definition import SOLUTION, TESTS, VERIFIER_LOGS
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.gym_env.yaml_files.text import dump

GOLDEN = "golden_patch.py"
_STAGE = Path(__file__).with_name("stage.py").read_text(encoding="utf-8")
_SESSION, _GOLDEN_SESSION = f"{HOME}/session.json", f"{HOME}/golden.json"
_MOST_BYTES = 1 << 26
_READ = 'fetch(`/go?sid=${sessionStorage.getItem("agentlint-sid")}`).then(reply => reply.json())'
_WRITE = """async state => {
  const sid = crypto.randomUUID();
  const body = JSON.stringify({action: "set", state});
  await fetch(`/post?sid=${sid}`, {method: "POST", headers: {"Content-Type": "application/json"}, body});
  localStorage.clear();
  sessionStorage.clear();
  sessionStorage.setItem("agentlint-sid", sid);
  location.replace(`/?sid=${sid}`);
}"""


@dataclass(frozen=True)
class ConvertedBundle:
    bundle: Path
    path: Path | None = None
    problem: str = ""  # why it was not imported
    is_golden_checked: bool = False


def import_bundle(folder: Path, out: Path, ports: Mapping[str, int]) -> ConvertedBundle:
    try:
        bundle = read_bundle(folder)
        path = out / (f"{bundle.name}.yaml" if bundle.hub_app else bundle.name)
        if not path.exists():
            _hub_task(bundle, path, ports) if bundle.hub_app else _file_task(bundle, path)
        elif (there := task_index.read(path, path.name)).instruction != bundle.instruction:
            raise TaskError(f"{there.path} is there already, and is another task")
    except TaskError as error:
        return ConvertedBundle(folder, problem=str(error))
    return ConvertedBundle(folder, path, is_golden_checked=GOLDEN in bundle.files)


def _hub_task(bundle: Bundle, path: Path, ports: Mapping[str, int]) -> Path:
    if bundle.hub_app not in ports:
        raise TaskError(f"it needs CUA-Gym-Hub's app: start that, and give its port with --hub {bundle.hub_app}=PORT")
    patching = [f"cp {_SESSION} {_GOLDEN_SESSION}", _staged(SOLUTION, GOLDEN, _GOLDEN_SESSION)] * (
        GOLDEN in bundle.files
    )
    home = _set_up(bundle, _SESSION, *patching)
    initial, golden = (_session(home / PurePosixPath(file).name) for file in (_SESSION, _GOLDEN_SESSION))
    if not isinstance(initial.get("initial_state"), dict):
        raise TaskError("its set-up gives the Hub no state")
    reward = CodeReward(
        f"{_STAGE}\n\nBUNDLE = {bundle.reward!r}\n\n\n"
        "def reward(initial, final):\n    stand_in_for_hub(final)\n    return score(BUNDLE)\n"
    )
    _check_scores(reward(initial, initial), reward(initial, golden) if golden else None)
    document = {
        "version": task_file.VERSION,
        "instruction": bundle.instruction,
        "template": f"cua-gym.{bundle.hub_app}",
        "source": f"CUA-Gym, {bundle.name}",
        "app": {"port": ports[bundle.hub_app], "read": _READ, "write": _WRITE, "quiet": 0.4},
        "reward": reward.source,
        "state": initial["initial_state"],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = path.with_name(f".{path.name}")
    staging.write_text(dump(document), encoding="utf-8")
    return staging.rename(path)


def _file_task(bundle: Bundle, path: Path) -> Path:
    golden = GOLDEN in bundle.files
    scripts = {name: content for name, content in bundle.files.items() if name not in (GOLDEN, "REVIEW.md")}
    task = TerminalTask(
        bundle.instruction,
        verifier=f"#!/bin/bash\npython3 -I {TESTS}/stage.py score {TESTS}/reward.py {VERIFIER_LOGS}/reward.txt\n",
        solution=f"#!/bin/bash\n{_staged(SOLUTION, GOLDEN)}\n" * golden,
        name=bundle.name,
        template=f"cua-gym.{bundle.kind}",
        tests=scripts | {"stage.py": _STAGE},
        solution_files={GOLDEN: bundle.files[GOLDEN], "stage.py": _STAGE} if golden else {},
        directory=HOME,
        metadata={"source": f"CUA-Gym, {bundle.name}"},
    )
    with tempfile.TemporaryDirectory() as scratch:
        draft = write_task(replace(task, source=_set_up(bundle, "")), Path(scratch) / "task")
        if (idle := play("Terminal-v0", draft, is_idle=True)).problem:
            raise TaskError(f"reward.py fails: {_last_line(idle.env.verifier_output) or idle.problem}")
        _check_scores(idle.reward, play("Terminal-v0", draft).reward if golden else None)
        return write_task(replace(task, source=draft / "environment/workspace"), path)


def _set_up(bundle: Bundle, session: str, *afterwards: str) -> Path:
    """Gives the home folder as the set-up leaves it. The scripts stay out of it, since they hold the answers."""
    lines, scripts = ["set -e"], {}
    for path, name in bundle.placed.items():
        if name.endswith((".py", ".sh")) and any(path in command for command in bundle.commands):
            scripts[path] = name
        else:
            lines.append(shlex.join(["install", "-D", "-m", "644", f"{SOLUTION}/{name}", path]))
    for command in bundle.commands:
        script = next((scripts.get(word, word) for word in command if scripts.get(word, word) in bundle.files), "")
        if script.endswith(".py"):
            lines.append(_staged(SOLUTION, script, session))
        else:
            lines.append(shlex.join(["bash", f"{SOLUTION}/{script}"] if script.endswith(".sh") else command))
    files: dict[str, str | bytes] = {**bundle.files, "stage.py": _STAGE}
    setup = TerminalTask("Set up.", solution="\n".join([*lines, *afterwards]), solution_files=files, directory=HOME)
    if (played := play("Terminal-v0", setup)).problem:
        raise TaskError(f"its scripts fail in the sandbox: {_last_line(played.problem)}")
    return Path(played.env.workspace)


def _staged(folder: str, script: str, session: str = "") -> str:
    return shlex.join(filter(None, ["python3", "-I", f"{folder}/stage.py", "run", f"{folder}/{script}", session]))


def _session(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_plain(file, _MOST_BYTES) or b"{}"))
    except (ValueError, TypeError):
        raise TaskError("its set-up gives the Hub something other than JSON") from None


def _check_scores(initial: float, golden: float | None) -> None:
    if initial != 0:
        raise TaskError(f"reward.py gives {initial:g} before anything is done")
    if golden not in (None, 1):
        raise TaskError(f"reward.py gives {golden:g} after {GOLDEN}")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
