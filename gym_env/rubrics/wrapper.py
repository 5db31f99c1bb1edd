"""Makes a rubric the reward of any environment."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.rubrics import load_rubric
from agentlint.gym_env.rubrics.scorer import Scorer
from agentlint.gym_env.rubrics.tree import Rubric
from agentlint.gym_env.rubrics.work import Work
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Model, ModelSpec

Info = dict[str, Any]


class RubricReward(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """A wrapper that replaces an environment's reward with a rubric's.

    When an episode terminates, its reward is the rubric's and `info` has the tree as text ("rubric") and as data
    ("score"). Other steps give 0.

    If the judge or the sandbox fails, the episode is truncated instead, with the cause in `info["fault"]`.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        rubric: Rubric | str | Path,
        judge: Model | ModelSpec | str | None = None,
        *,
        sandbox: str = "bubblewrap",
        plugins: Plugins | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, rubric=rubric, judge=judge, sandbox=sandbox, _disable_deepcopy=True
        )
        super().__init__(env)
        self._rubric = rubric if isinstance(rubric, Rubric) else load_rubric(rubric)
        self._scorer = Scorer(judge, sandbox, plugins)
        has_terminal, has_documents = map(env.has_wrapper_attr, ("run_program", "read_source"))
        self._scorer.accept(self._rubric, has_terminal=has_terminal, has_documents=has_documents)
        self._instruction, self._answer, self._earned = "", "", 0.0
        if controls := self._attribute("controls"):
            self.controls = _Listening(controls, lambda answer: setattr(self, "_answer", answer))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._instruction = observation.get("instruction", "") if isinstance(observation, dict) else ""
        self._answer, self._earned = "", 0.0
        return observation, {"fault": "", **info, "scored": True, "is_success": False}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._earned += float(reward)
        info = {"fault": "", **info, "scored": True, "is_success": False}
        if not terminated or info["fault"]:
            return observation, 0.0, terminated, truncated, info
        try:
            score = self._scorer.score(self._rubric, self._work(observation))
        except EnvironmentFault as fault:
            return observation, 0.0, False, True, info | {"fault": str(fault)}
        return observation, score.reward, True, truncated, info | score.as_info()

    def _attribute(self, name: str) -> Any:
        return self.env.get_wrapper_attr(name) if self.env.has_wrapper_attr(name) else None

    def _work(self, observation: Any) -> Work:
        state, initial, changes = None, None, ""
        if hasattr(type(self.unwrapped), "app_state"):
            if self._attribute("task").app:
                states = self._attribute("app_state").go()
                state, initial = states["current_state"], states["initial_state"]
                changes = json.dumps(states["state_diff"], ensure_ascii=False, indent=1) if states["state_diff"] else ""
        else:
            state = json.loads(json.dumps(observation, default=_plain))
            changes = diff() if (diff := self._attribute("diff")) else ""
        answer = self._answer or self._attribute("answer") or ""
        workspace, read, run = map(self._attribute, ("workspace", "read_source", "run_program"))
        return Work(answer, self._instruction, workspace, changes, state, initial, self._earned, read, run)


class _Listening:
    """Controls that pass on the agent's last words, which most environments have no use for."""

    def __init__(self, controls: Any, hear: Callable[[str], None]) -> None:
        self._controls, self._hear = controls, hear

    def __getattr__(self, name: str) -> Any:
        return getattr(self._controls, name)

    def finish(self, answer: str) -> Any:
        self._hear(answer)
        return self._controls.finish(answer)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
