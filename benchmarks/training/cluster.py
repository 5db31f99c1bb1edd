"""The default recipe's rollouts on two Ray nodes: once undisturbed, and again with one node killed part-way."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any
from unittest import mock

from agentlint.harness import executor
from agentlint.training.recipe import read_recipe
from agentlint.training.rollouts import RolloutRequest
from agentlint.training.session import TrainingContext, TrainingSession

EPISODES = 16


def losing_a_node() -> dict[str, Any]:
    command = [sys.executable, Path(__file__).parents[1] / "ray_cluster.py", sys.executable, "-m", __name__]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def main() -> None:
    import ray

    # In 16 bits, a sampled token can depend on which episodes happen to share a pass.
    recipe = read_recipe(None, {"rollouts.max_steps": 2, "precision": "float32"})
    with TrainingSession(recipe, TrainingContext(workers=2, ray_address=os.environ["RAY_ADDRESS"])) as training:
        requests = [RolloutRequest(training.split.training(n // 4), f"{n}") for n in range(EPISODES)]
        started = time.monotonic()
        undisturbed = training.play(requests)
        # Most of that time went on loading the model, which the workers now have.
        delay = (time.monotonic() - started) / 10
        threading.Timer(delay, os.kill, (int(os.environ["SECOND_NODE"]), signal.SIGKILL)).start()
        with mock.patch.object(executor._Ray, "submit", autospec=True, side_effect=executor._Ray.submit) as submit:
            disturbed = training.play(requests)
        pairs = list(zip(undisturbed, disturbed, strict=True))
        result = {
            "nodes_alive": [node["Alive"] for node in ray.nodes()],
            "jobs_repeated": submit.call_count - 2,
            "episodes": EPISODES,
            "episodes_lost": sum(bool(each.fault) for each in disturbed),
            "episodes_identical": sum(bool(first.rows) and first.rows == second.rows for first, second in pairs),
        }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
