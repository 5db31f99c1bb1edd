"""Times the terminal's reset, steps and scoring, beside bare processes in the same run."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import click

from agentlint.gym_env.sandboxes.bwrap import BwrapCommand
from agentlint.gym_env.terminal.env import TerminalEnv


@click.command(help=__doc__)
@click.option("--episodes", default=200, show_default=True)
@click.option("--tasks", default="easy/*", show_default=True)
@click.option("--sandbox", default="bubblewrap", show_default=True)
def main(episodes: int, tasks: str, sandbox: str) -> None:
    times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        times[name].append(1000 * (time.perf_counter() - started))

    solved = 0
    with TerminalEnv(tasks, sandbox=sandbox) as env:
        for seed in range(episodes):
            with timed("reset"):
                env.reset(seed=seed)
            work, *rest, submit = env.solution()
            with timed("first_step"):  # starts the sandbox
                env.step(work)
            for command in rest:
                env.step(command)
            with timed("step"):
                env.step("ls")
            with timed("submit"):
                solved += env.step(submit)[1] >= 1
            # What a step costs in harnesses that start a shell, or a sandbox, for every command.
            with timed("new_shell"):
                subprocess.run(["bash", "-c", "ls"], cwd=env.workspace, capture_output=True, check=True)
            with timed("new_sandbox"):
                subprocess.run(BwrapCommand().wrap(["bash", "-c", "ls"]), capture_output=True, check=True)
    medians = {f"{name}_ms": round(median(values), 2) for name, values in times.items()}
    click.echo(json.dumps({"episodes": episodes, "solved": solved, **medians}))


if __name__ == "__main__":
    main()
