"""Stable-Baselines3's PPO on the desktop, through the flat wrappers. Needs `pip install stable-baselines3`.

It shows the wiring. A few hundred steps are far too few to learn a task from pixels.
"""

import argparse

import gymnasium
from stable_baselines3 import PPO

from agentlint.gym_env.desktop.wrappers import FlatActions, Pixels

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=256)
steps = parser.parse_args().steps

desktop = gymnasium.make("agentlint.gym_env:agentlint/Desktop-v0", tasks="mail/star", end_on_success=True)
with Pixels(FlatActions(desktop)) as env:
    model = PPO("CnnPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(steps)
    print(f"trained for {model.num_timesteps} steps")
