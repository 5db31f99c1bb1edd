import pickle

import gymnasium
import numpy as np
import pytest

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.forking import Forkable


def terminal(**options):
    return gymnasium.make("agentlint/Terminal-v0", tasks="easy/*", **options)


def test_a_fork_has_the_shell_and_the_steps_left_of_its_original():
    with terminal(max_episode_steps=3) as original, terminal(max_episode_steps=3) as fork:
        first, _ = original.reset()
        original.step("mkdir a; cd a; word=shared")
        checkpoint = pickle.loads(pickle.dumps(original.checkpoint()))
        assert fork.reset(options={"checkpoint": checkpoint})[0]["instruction"] == first["instruction"]
        assert fork.step("touch own; echo $word ${PWD##*/}")[0]["output"].strip() == "shared a"
        assert original.step("ls")[0]["output"].strip() == ""
        assert fork.step("true")[3]
        assert fork.np_random.integers(2**62) != original.np_random.integers(2**62)
        with pytest.raises(gymnasium.error.ResetNeeded):
            fork.checkpoint()


def test_a_fork_that_comes_out_otherwise_is_a_fault():
    with terminal() as env:
        env.reset(seed=0)
        env.step("date +%s%N > now.txt")
        with pytest.raises(EnvironmentFault, match=r"differs from its checkpoint in its files$"):
            env.reset(options={"checkpoint": env.checkpoint()})


def test_a_desktop_goes_on_from_a_half_written_message(desk):
    env = Forkable(desk.env)
    env.reset(seed=1, options={"task": "mail/send"})
    solution = desk.env.solution()
    seen = [env.step(next(solution))[0] for _ in range(3)][-1]
    checkpoint, rest = env.checkpoint(), []
    for action in solution:
        rest.append(action)
        env.step(action)
    again, _ = env.reset(options={"checkpoint": checkpoint})
    assert np.array_equal(again["screenshot"], seen["screenshot"])
    assert [env.step(action)[1] for action in rest][-1] == 1


def test_a_screen_that_comes_out_otherwise_is_a_fault(desk):
    desk.page("<script>document.write(crypto.randomUUID())</script>")
    env = Forkable(desk.env)
    env.reset(options={"task": desk.env.task})
    with pytest.raises(EnvironmentFault, match=r"in its screen$"):
        env.reset(options={"checkpoint": env.checkpoint()})
