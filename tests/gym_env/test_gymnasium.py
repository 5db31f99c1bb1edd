import io
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.tasks import TEMPLATES
from agentlint.gym_env.desktop.wrappers import FlatActions, Pixels
from agentlint.gym_env.recording import RecordRun
from agentlint.gym_env.spaces import UnicodeText
from agentlint.plugin import hookimpl
from agentlint.plugin.manager import Plugins

ID = "agentlint.gym_env:agentlint/Desktop-v0"
LOOK = {"type": "wait", "seconds": 0}
EXAMPLES = Path(__file__).parents[2] / "examples" / "desktop"


def test_check_env_passes_without_a_warning(patient):
    with gymnasium.make(ID, tasks="mail/*", render_mode="rgb_array", **patient) as env, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(env.unwrapped)


def test_done_and_giving_up_terminate_and_the_step_limit_truncates(desk):
    desk.open("mail/star")
    assert desk.env.step({"type": "done"})[1:4] == (0, True, False)
    desk.open("mail/star")
    assert desk.solve(before_done=[{"type": "give_up"}]) == 0
    limited = gymnasium.wrappers.TimeLimit(desk.env, 2)
    limited.reset()
    assert [limited.step(LOOK)[1:4] for _ in range(2)] == [(0, False, False), (0, False, True)]
    assert gymnasium.spec("agentlint/Desktop-v0").max_episode_steps == 50


def test_video_another_size_and_ending_on_success(tmp_path, patient):
    options = {"render_mode": "rgb_array", "size": (1024, 768), "end_on_success": True, **patient}
    with gymnasium.wrappers.RecordVideo(gymnasium.make(ID, tasks="mail/star", **options), tmp_path / "videos") as env:
        observation, _ = env.reset(seed=0)
        assert observation["screenshot"].shape == (768, 1024, 3)
        for action in env.unwrapped.solution():
            observation, reward, terminated, *_ = env.step(action)
            if terminated:
                break
        assert (action["type"], reward) == ("click", 1)
        assert np.array_equal(env.unwrapped.render(), observation["screenshot"])
    [video] = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 10_000


def korean_task(random):
    task = TEMPLATES["mail/star"](random)
    return Task(f"별표 {random.randrange(10**6)}", task.app, task.state)


def test_each_copy_in_a_vector_has_its_own_screen(patient):
    envs = gymnasium.make_vec(ID, 2, vectorization_mode="async", tasks=korean_task, **patient)
    try:
        first, _ = envs.reset(seed=[1, 1])
        assert np.array_equal(*first["screenshot"])
        assert first["instruction"][0].startswith("별표 ")
        seen, *_, info = envs.step([{"type": "click", "x": 600, "y": 300}, LOOK])
        assert [np.array_equal(*pair) for pair in zip(seen["screenshot"], first["screenshot"], strict=True)] == [
            False,
            True,
        ]
        assert list(info["pointer"]) == [[600, 300], [0, 0]]
        assert envs.step([LOOK, {"type": "done"}])[2].tolist() == [False, True]
        later = envs.step(envs.action_space.sample())[0]
        assert later in envs.observation_space
        assert later["instruction"][0] == first["instruction"][0] != later["instruction"][1]
    finally:
        envs.close()


def test_desktops_start_together_in_threads_and_go_on_without_them(patient):
    with DesktopEnv("editor/append-line", **patient) as one, DesktopEnv("editor/append-line", **patient) as other:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(DesktopEnv.reset, (one, other)))
        assert one.step({"type": "move", "x": 9, "y": 9})[4]["pointer"] == [9, 9]
        assert other.step({"type": "click"})[4].items() >= {"pointer": [0, 0], "fault": ""}.items()


def test_text_in_any_script_flattens_and_comes_back():
    space = UnicodeText(8)
    flat = gymnasium.spaces.flatten(space, "a안😀")
    assert flat in gymnasium.spaces.flatten_space(space)
    assert gymnasium.spaces.unflatten(space, flat) == "a안😀"


def test_flat_actions_reach_the_screen(desk):
    desk.page("<input id=box style='width: 600px; height: 300px'>", read="{text: box.value}")
    env = Pixels(FlatActions(desk.env, grid=(4, 4), texts=["hello"]), size=(64, 36))
    observation, *_, info = env.step(np.array([0, 1, 0]))
    assert info["pointer"] == [480, 90]
    assert observation in env.observation_space
    env.step(np.array([env.env.choices.index({"type": "type", "text": "hello"}), 0, 0]))
    assert desk.state() == {"text": "hello"}


def test_episodes_are_announced_as_runs(desk):
    class Listener:
        @hookimpl
        def agentlint_run_finished(self, run):
            runs.append(run)

    runs, plugins = [], Plugins(["agentlint.runs.builtin"], installed=False)
    plugins.manager.register(Listener())
    env = RecordRun(gymnasium.wrappers.TimeLimit(desk.env, 4), agent="script", plugins=plugins)
    first, _ = env.reset(seed=0, options={"task": "spreadsheet/sort"})
    env.step({"type": "move", "x": np.int64(9999), "y": 0})
    for action in desk.env.solution():
        last = env.step(action)[0]
    for actions in ([{"type": "done"}], [LOOK] * 4, [LOOK], []):
        env.reset()
        for action in actions:
            env.step(action)
    desk.processes("Xvfb")[0].kill()
    env.step(LOOK)

    assert [run.outcome.status for run in runs] == ["success", "failure", "failure", "unknown", "unknown"]
    assert "environment fault" in runs[-1].outcome.evidence
    task, mistake, *_, done = runs[0].steps
    assert (task.role, task.text) == ("user", first["instruction"])
    assert mistake.observation.is_error
    assert json.dumps(mistake.action.arguments) == '{"type": "move", "x": 9999, "y": 0}'
    assert np.array_equal(Image.open(io.BytesIO(done.observation.screenshot)), last["screenshot"])


@pytest.mark.parametrize(
    ("options", "cause"), [({"size": (10, 10)}, "size"), ({"render_mode": "human"}, "render_mode")]
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        DesktopEnv(**options)


def test_the_plain_loop_example_runs(python):
    result = python(EXAMPLES / "rl_loop.py", "--episodes", 1)
    assert result.stdout.count("reward") == 1, result.stderr
