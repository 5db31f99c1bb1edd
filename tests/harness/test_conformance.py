import pytest

from agentlint.gym_env.research.env import ResearchEnv
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.harness.conformance import CheckedEnvironment, check_environment
from agentlint.plugin.errors import PluginError
from agentlint.plugin.guard import Guard


@pytest.mark.parametrize(("make", "task"), [(ResearchEnv, None), (TerminalEnv, "easy/*")])
def test_a_built_in_environment_conforms_and_is_left_open(make, task):
    with make() as env:
        check_environment(env, task)
        assert env.reset(seed=1)[0]["instruction"]


def test_finishing_must_end_the_episode():
    with ResearchEnv() as env, pytest.raises(PluginError, match=r"ResearchEnv: .* does not end the episode"):
        env.controls.finish = lambda answer: "search more"
        check_environment(env)


def test_controls_must_brief_the_model():
    with ResearchEnv() as env, pytest.raises(PluginError, match="need a briefing"):
        env.controls.briefing = ""
        check_environment(env)


def test_the_last_info_is_checked_too():
    class Forgetful(ResearchEnv):
        def step(self, action):
            *rest, info = super().step(action)
            return *rest, {"task": info["task"], "error": ""}

    with Forgetful() as env, pytest.raises(PluginError, match=r"step\(\) lacks scored, is_success, fault"):
        check_environment(env)


def test_missing_controls_are_named_when_they_are_read():
    with CheckedEnvironment(ResearchEnv(), Guard("mine")) as env, pytest.raises(PluginError, match="no `controls`"):
        del env.unwrapped.controls
        env.controls.finish("")


def test_a_solution_is_guarded_while_it_yields():
    class Stuck(ResearchEnv):
        def solution(self):
            yield "search kiln"
            raise KeyError("boom")

    with CheckedEnvironment(Stuck(), Guard("mine")) as env, pytest.raises(PluginError, match=r"solution\(\) raised"):
        list(env.get_wrapper_attr("solution")())
