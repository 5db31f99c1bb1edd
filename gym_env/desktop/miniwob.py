"""MiniWoB++ tasks, served from the installed `miniwob` package and scored by their own code."""

from importlib.util import find_spec
from pathlib import Path

from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.errors import SetupError, TaskError

# Their ten-second limit is lifted and the reward is not discounted by time, so a slow model loses nothing.
_START = """async ({seed}) => {
    Math.seedrandom(seed);
    core.EPISODE_MAX_TIME = 2 ** 31 - 1;
    core.startEpisodeReal();
    core.clearTimer();
    while (!WOB_TASK_READY) await new Promise(resume => setTimeout(resume, 10));
}"""
_READ = """{
    done: WOB_DONE_GLOBAL,
    reward: WOB_RAW_REWARD_GLOBAL,
    utterance: core.getUtterance().utterance ?? core.getUtterance(),
}"""


def miniwob_template(name: str) -> Template:
    package = find_spec("miniwob")
    if not (package and package.origin):
        raise SetupError("MiniWoB++ tasks need their package: pip install miniwob")
    pages = Path(package.origin).with_name("html")
    if name not in {page.stem for page in pages.glob("miniwob/*.html")}:
        raise TaskError(f"MiniWoB++ has no task {name!r}")
    app = WebApp(folder=pages, path=f"miniwob/{name}.html", read=_READ, write=_START)
    return lambda random: Task(
        instruction=lambda state: state["utterance"],
        app=app,
        state={"seed": random.getrandbits(31)},
        reward=lambda _, state: state["reward"],
        finished=lambda state: state["done"],
    )
