"""A plain RL loop: look, act, and collect the reward. Put your model in `policy`."""

import argparse

import gymnasium

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tasks", default="mail/*", help="a name, a pattern or a task file")
parser.add_argument("--episodes", type=int, default=5)
parser.add_argument("--scripted", action="store_true", help="play each task's solution, not random actions")
arguments = parser.parse_args()

with gymnasium.make("agentlint.gym_env:agentlint/Desktop-v0", tasks=arguments.tasks) as env:

    def policy(observation):
        """observation["screenshot"] is a 720x1280x3 array, and observation["instruction"] is the task."""
        return next(script) if arguments.scripted else env.action_space.sample()

    for seed in range(arguments.episodes):
        observation, info = env.reset(seed=seed)
        script = env.unwrapped.solution()
        trajectory, ended = [], False
        while not ended:
            action = policy(observation)
            following, reward, terminated, truncated, info = env.step(action)
            trajectory.append((observation, action, reward))
            observation, ended = following, terminated or truncated
        if info["fault"]:  # The desktop failed, not the policy: do not learn from this episode.
            print(f"dropped: {info['fault']}")
            continue
        print(f"reward {reward:g} in {len(trajectory):2} steps: {observation['instruction']}")
