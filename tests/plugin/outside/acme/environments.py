import gymnasium

from agentlint.plugin.model import Tool
from agentlint.plugin.run import Action, Observation

GIVE_UP = 0


class Controls:
    briefing = "Guess the number."
    tools = (Tool("guess", "Make a guess.", {"type": "object", "properties": {"number": {"type": "integer"}}}),)

    def actions(self, call):
        return [call.arguments["number"]]

    def finish(self, answer):
        return GIVE_UP

    def recorded(self, action):
        return Action("guess", {"number": action})

    def seen(self, observation, info):
        return Observation(observation["hint"])


class Guess(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(100)
    observation_space = gymnasium.spaces.Dict(instruction=gymnasium.spaces.Text(99), hint=gymnasium.spaces.Text(99))

    def __init__(self, secret=3):
        self.secret, self.controls = int(secret), Controls()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.task = (options or {}).get("task", "any")
        return self._observation("It is below 100."), self._info(False)

    def step(self, action):
        won = action == self.secret
        return self._observation("Yes." if won else "No."), float(won), won or action == GIVE_UP, False, self._info(won)

    def _observation(self, hint):
        return {"instruction": "Find my number.", "hint": hint}

    def _info(self, won):
        return {"task": self.task, "scored": True, "is_success": won, "error": "", "fault": ""}
