"""Exports tasks as Harbor folders, and mock apps as static sites. A desktop task takes its site and a display along."""

import inspect
import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import filter as matching
from functools import partial
from pathlib import Path
from random import Random

from agentlint.factory.exchange import serve
from agentlint.factory.rollouts import play
from agentlint.factory.task_index import StoredTask, TaskIndex, require_readable
from agentlint.factory.terminal.domain import SCORING_SCRIPT, scoring_files
from agentlint.gym_env.desktop import state as goals
from agentlint.gym_env.desktop.apps import PAGES, MockApp
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.task_set import select
from agentlint.gym_env.desktop.tasks import TEMPLATES as DESKTOP_TEMPLATES
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes import USUAL_IMAGE
from agentlint.gym_env.sandboxes.files import write_files
from agentlint.gym_env.terminal.definition import SOLUTION
from agentlint.gym_env.terminal.task import TEMPLATES, TerminalTask, load_task, write_task
from agentlint.harness.report.progress import Progress
from agentlint.plugin.errors import AgentlintError

STATE = "/opt/app/state.json"
_DOCKERFILE = f"""\
FROM {USUAL_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends \\
    chromium xvfb xdotool scrot fonts-liberation fonts-nanum fonts-noto-color-emoji && rm -rf /var/lib/apt/lists/*
COPY app/ /opt/app/
COPY open-app /usr/local/bin/
RUN chmod 755 /usr/local/bin/open-app && chmod -R a+rwX /opt/app
ENV DISPLAY=:99
WORKDIR /app
"""
_OPEN_APP = f"""\
#!/bin/bash
exec < /dev/null > /tmp/open-app.log 2>&1
setsid python3 /opt/app/serve.py /opt/app/site {STATE} 8000 &
setsid Xvfb :99 -screen 0 1280x720x24 &
timeout 30 bash -c 'until xdotool getmouselocation && : > /dev/tcp/127.0.0.1/8000; do sleep 0.2; done'
setsid chromium --no-sandbox --test-type --no-first-run --kiosk --window-position=0,0 --window-size=1280,720 \\
    http://127.0.0.1:8000/ &
timeout 60 xdotool search --sync --name '^Apps'
"""
_OPENING = """\
const start = await (await fetch("state.json", { cache: "no-store" })).json();
await %s;
"""
_SAVING = """\
let saved, queue = Promise.resolve();
function save() {
  const body = JSON.stringify(kit.dump());
  if (body === saved) return;
  saved = body;
  queue = queue.then(() => fetch("state.json", { method: "PUT", body })).catch(() => (saved = null));
}
new MutationObserver(save).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
for (const name of ["pointerup", "click", "keyup", "input"]) addEventListener(name, () => setTimeout(save), true);
"""
_HOW = (
    "Do this in the app's window. `open-app` opens it on the display :99, which is 1280 by 720 pixels. "
    "`scrot -o screen.png` takes a screenshot, and `xdotool` clicks and types."
)


@dataclass
class ExportReport:
    written: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # each with its cause


def export_tasks(sources: Sequence[str], out: Path, seed: int = 0, *, dry_run: bool = False) -> ExportReport:
    """Writes a Harbor folder in `out` for each task that `sources` name, unless it is there already."""
    wanted = [pair for source in dict.fromkeys(sources) for pair in _writers(source, seed)]
    if clashes := [name for name, times in Counter(name for name, _ in wanted).items() if times > 1]:
        raise AgentlintError(f"two tasks would both be {out / clashes[0]}; export them to different folders")
    report = ExportReport()
    with Progress(len(wanted), unit="task") as progress:
        for name, write in wanted:
            folder = out / name
            try:
                if folder.exists():
                    report.already_there.append(str(folder))
                else:
                    if not dry_run:
                        write(folder)
                    report.written.append(str(folder))
            except TaskError as error:
                report.skipped[name] = str(error)
            progress.advance()
    return report


def _writers(source: str, seed: int) -> Iterator[tuple[str, Callable[[Path], Path]]]:
    """A folder's name and its writer, for each task at a path or each built-in task that matches a pattern."""
    if Path(source).exists():
        for task in TaskIndex().find([Path(source)]):
            name = task.name if task.path.is_dir() else task.name.rpartition(".")[0]
            yield _flat(name), partial(_write_stored, task, seed)
        return
    terminal, desktop = matching(TEMPLATES, source), matching(DESKTOP_TEMPLATES, source)
    if not (terminal or desktop):
        raise TaskError(f"{source}: is neither a path nor a built-in task: see agentlint tasks list")
    for name in terminal:
        yield _flat(name), partial(write_task, TEMPLATES[name](Random(seed)))
    for name in desktop:
        yield _flat(name), partial(write_desktop_task, DESKTOP_TEMPLATES[name](Random(seed)), name)


def write_desktop_task(task: Task, template: str, folder: Path) -> Path:
    if not isinstance(task.app, MockApp):
        raise TaskError("only a task in a mock app can be exported: any other app would not be in the container")
    reward, solution = _source_of(task.reward), {}
    played = play("Desktop-v0", task, is_idle=task.solution is None)
    if task.solution is not None:
        if played.reward < 1:
            raise TaskError(f"its solution scores {played.reward:g}. {played.problem}".strip())
        solution = {"golden.json": json.dumps(played.env.app_state.current())}
    initial = json.dumps(played.env.app_state.initial)
    instruction = task.instruction(json.loads(initial)) if callable(task.instruction) else task.instruction
    site = {f"app/site/{name}": text for name, text in site_of(task.app, saves=True).items()}
    rest = {"app/serve.py": inspect.getsource(serve), "app/state.json": initial}
    with tempfile.TemporaryDirectory() as image:
        write_files(site | rest | {"Dockerfile": _DOCKERFILE, "open-app": _OPEN_APP}, Path(image))
        exported = TerminalTask(
            f"{instruction}\n\n{_HOW}",
            verifier=SCORING_SCRIPT.format(STATE),
            solution=f"#!/bin/bash\ncp {SOLUTION}/golden.json {STATE}\n" if solution else "",
            name=folder.name,
            template=template,
            tests=scoring_files(reward, initial),
            solution_files=solution,
            image=Path(image),
        )
        return write_task(exported, folder)


def _write_stored(task: StoredTask, seed: int, folder: Path) -> Path:
    require_readable([task])
    if task.environment == "Research-v0":
        raise TaskError("a research task cannot be exported: Harbor has no search tool or rubric for it")
    if task.path.is_dir():
        return write_task(load_task(task.path), folder)
    [template] = select(task.path).values()
    return write_desktop_task(template(Random(seed)), task.template, folder)


def _source_of(reward: object) -> str:
    if isinstance(reward, CodeReward):
        return reward.source
    if not isinstance(reward, goals.Goal) or re.search(r"<function |functools\.partial", repr(reward)):
        raise TaskError("its reward is a function in this process, which cannot be written to a file")
    return f"{inspect.getsource(goals)}\n\nreward = {reward!r}\n"


def _flat(name: str) -> str:
    """A name with no slash, since Harbor takes each folder directly inside a dataset for a task."""
    return re.sub(r"[^\w.-]+", "-", name)


def site_of(app: MockApp, *, saves: bool) -> dict[str, str]:
    """An app as files for any web server. It opens on `state.json`, and with `saves` sends each change back."""
    own = ["declared/*"] if app.described else [f"{app.name}.*"]
    if app.name == "spreadsheet" and not app.described:
        own.append("formulas.js")
    paths = [path for pattern in ("index.html", "kit/*", *own) for path in PAGES.glob(pattern)]
    files = {path.relative_to(PAGES).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    files["index.html"] += '<script type="module" src="open.js"></script>\n'
    return files | {"open.js": _OPENING % app.opening("start") + (_SAVING if saves else "")}
