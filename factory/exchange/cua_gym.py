"""Imports CUA-Gym's bundles. One for a Hub app becomes a desktop task, and one on files a terminal task."""

import json
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from agentlint.factory.rollouts import play
from agentlint.factory.task_index import TaskIndex
from agentlint.gym_env.desktop import task_file
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.files import names_in, read_plain
from agentlint.gym_env.terminal.definition import SOLUTION, TESTS, VERIFIER_LOGS
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.gym_env.yaml_files.parsing import dump
from agentlint.harness.report.progress import Progress
from agentlint.plugin.errors import AgentlintError

CONFIGS = ("task.json", "config.json")
_HUB_APP = re.compile(r"__CUA_GYM_(\w{1,80}?)(?:_MOCK)?_(?:URL|HOST)__|//cua-gym-([\w-]+)\.")
_HUB_CALL = re.compile(r"/(?:go|post)\?sid=")
_ON_SCREEN = ("launch", "open", "sleep", "activate_window", "chrome_open_tabs")
GOLDEN = "golden_patch.py"
_STAGE = Path(__file__).with_name("cua_gym_stage.py").read_text(encoding="utf-8")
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
class Bundle:
    """A CUA-Gym task: `task.json` or `config.json`, `reward.py`, a set-up script and perhaps `golden_patch.py`."""

    name: str
    instruction: str
    kind: str  # its app_type
    hub_app: str  # "" if it works on files
    files: Mapping[str, bytes]
    placed: Mapping[str, str]  # the path in the VM of each file that is put there
    commands: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class ConvertedBundle:
    bundle: Path
    path: Path | None = None
    problem: str = ""  # why it was not imported
    is_golden_checked: bool = False


def import_bundles(
    paths: Iterable[Path], out: Path, ports: Mapping[str, int], *, dry_run: bool = False
) -> list[ConvertedBundle]:
    """Converts every bundle below `paths` into a task in `out`. `ports` says where each Hub app listens."""
    ports, folders, results = {hub_name(app): port for app, port in ports.items()}, [], []
    for path in paths:
        if not (inside := list(bundle_folders(path))):
            raise AgentlintError(f"{path}: is not an unpacked folder of bundles, each with a task.json or config.json")
        folders += inside
    with Progress(len(folders), unit="bundle") as progress, tempfile.TemporaryDirectory() as scratch:
        for folder in folders:
            result = import_bundle(folder, Path(scratch) if dry_run else out, ports)
            results.append(replace(result, path=out / result.path.name) if result.path else result)
            progress.advance()
    return results


def import_bundle(folder: Path, out: Path, ports: Mapping[str, int]) -> ConvertedBundle:
    try:
        bundle = read_bundle(folder)
        path = out / (f"{bundle.name}.yaml" if bundle.hub_app else bundle.name)
        if path.exists():
            if TaskIndex().read(path, path.name).instruction != bundle.instruction:
                raise TaskError(f"{path} is there already, and is another task")
        elif bundle.hub_app:
            _hub_task(bundle, path, ports)
        else:
            _file_task(bundle, path)
    except TaskError as error:
        return ConvertedBundle(folder, problem=str(error))
    return ConvertedBundle(folder, path, is_golden_checked=GOLDEN in bundle.files)


def bundle_folders(root: Path) -> Iterator[Path]:
    if any((root / name).is_file() for name in (*CONFIGS, "check.sh")):
        yield root
    elif root.is_dir():
        for inner in sorted(root.iterdir()):
            if not (inner.name.startswith(".") or inner.is_symlink()):
                yield from bundle_folders(inner)


def hub_name(name: str) -> str:
    """A Hub app's name in the one spelling by which apps are matched."""
    return re.sub(r"[\W_]+", "_", name.lower()).removesuffix("_mock")


def read_bundle(folder: Path) -> Bundle:
    paths = [folder / name for name in names_in(folder) if not PurePosixPath(name).name.startswith("._")]
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
    if not (file := next((name for name in CONFIGS if name in files), None)):
        raise TaskError("it has no task.json or config.json; bundles with a check.sh are not read")
    try:
        config = json.loads(files[file])
        instruction = (config.get("instruction") or config["task_instruction"]).strip()
        placed, commands = _steps(config.get("config") or [], files)
        name, kind = str(config.get("id") or config.get("task_id") or folder.resolve().name), config.get("app_type")
        words = [instruction, str(kind), *placed, *(word for command in commands for word in command)]
        if not instruction or b"\0" in "".join(words).encode():
            raise ValueError("its instruction is empty, or its text holds a NUL")
    except json.JSONDecodeError as error:
        raise TaskError(f"{file}: line {error.lineno}: {error.msg}") from None
    except KeyError as error:
        raise TaskError(f"{file}: {error.args[0].removeprefix('task_')} is missing") from None
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise TaskError(f"{file}: is not laid out as a CUA-Gym task is: {error}") from None
    if "reward.py" not in files:
        raise TaskError("it has no reward.py")
    if b"reward_judge" in files["reward.py"]:
        raise TaskError("reward.py asks a model for part of the score, and a reward here has no network")
    scripts = "\n".join(content.decode(errors="replace") for name, content in files.items() if name.endswith(".py"))
    apps = sorted({hub_name(a or b) for a, b in _HUB_APP.findall(scripts)})
    if len(apps) > 1:
        raise TaskError(f"it uses several apps at once ({', '.join(apps)}), and a desktop shows one")
    hub_app = apps[0] if apps else hub_name(str(kind)) if _HUB_CALL.search(scripts) else ""
    name = re.sub(r"[^\w-]+", "-", name).strip("-")[:100] or "task"
    return Bundle(name, instruction, str(kind or "task"), hub_app, files, placed, commands)


def _steps(steps: list[Any], files: Mapping[str, bytes]) -> tuple[dict[str, str], tuple[tuple[str, ...], ...]]:
    placed, commands = {}, []
    for step in steps:
        given = step.get("parameters") or step
        if step["type"] == "download":
            for file in given["files"]:
                # A URL is never fetched: the published bundles carry their files.
                if (name := PurePosixPath(file["url"].partition("?")[0]).name) not in files:
                    raise TaskError(f"it downloads {file['url']}, and {name} is not in the bundle")
                placed[file["path"]] = name
        elif step["type"] in ("execute", "command"):
            commands.append(_arguments(given["command"]))
        elif step["type"] not in _ON_SCREEN:
            raise TaskError(f"its set-up has a step of the type {step['type']!r}, which needs the VM")
    return placed, tuple(commands)


def _arguments(command: Any) -> tuple[str, ...]:
    if not isinstance(command, str):
        return tuple(map(str, command))
    return ("bash", "-c", command) if re.search(r"[|&;<>$*]", command) else tuple(shlex.split(command))


def _hub_task(bundle: Bundle, path: Path, ports: Mapping[str, int]) -> None:
    if bundle.hub_app not in ports:
        raise TaskError(f"it needs CUA-Gym-Hub's app: start that, and give its port with --hub {bundle.hub_app}=PORT")
    patching = []
    if GOLDEN in bundle.files:
        patching = [f"cp {_SESSION} {_GOLDEN_SESSION}", _staged(SOLUTION, GOLDEN, _GOLDEN_SESSION)]
    home = _set_up(bundle, _SESSION, *patching)
    initial, golden = (_session(home / PurePosixPath(file).name) for file in (_SESSION, _GOLDEN_SESSION))
    if not isinstance(initial.get("initial_state"), dict):
        raise TaskError("its set-up gives the Hub no state")
    script = bundle.files["reward.py"].decode("utf-8-sig", "replace")
    reward = CodeReward(
        f"{_STAGE}\n\nBUNDLE = {script!r}\n\n\n"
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
    staging.rename(path)


def _file_task(bundle: Bundle, path: Path) -> None:
    golden = GOLDEN in bundle.files
    scripts = {name: content for name, content in bundle.files.items() if name not in (GOLDEN, "REVIEW.md")}
    task = TerminalTask(
        bundle.instruction,
        verifier=f"#!/bin/bash\npython3 -I {TESTS}/stage.py score {TESTS}/reward.py {VERIFIER_LOGS}/reward.txt\n",
        solution=f"#!/bin/bash\n{_staged(SOLUTION, GOLDEN)}\n" if golden else "",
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
        write_task(replace(task, source=draft / "environment/workspace"), path)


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
