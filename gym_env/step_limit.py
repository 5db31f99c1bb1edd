"""Scores the work of an episode that runs out of steps."""

from typing import Any, SupportsFloat

import gymnasium


class ScoreAtLimit(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """A wrapper for `TimeLimit`: the last allowed step is followed by the action that finishes, with no answer.

    If that earns a reward the episode is terminated too, so that no learner adds an estimate of further rewards.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated or not truncated or info["fault"]:
            return observation, reward, terminated, truncated, info
        _, reward, _, _, final = self.env.step(self.get_wrapper_attr("controls").finish(""))
        return observation, reward, reward != 0, True, info | {key: final[key] for key in ("is_success", "fault")}
