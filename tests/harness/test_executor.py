import os
import signal
import subprocess
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from agentlint.harness.executor import TRIES, Executor
from agentlint.plugin.errors import AgentlintError


def noting(folder, dies_at=(), always=False):
    """A job that notes each start, and kills its worker at some numbers. A closure travels to any worker."""

    def job(number):
        with open(folder / "starts", "a") as starts:
            starts.write(f"{number}\n")
        if number in dies_at and (always or not (folder / f"died-{number}").exists()):
            (folder / f"died-{number}").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return number * number

    return job


def starts_in(folder):
    return Counter(map(int, (folder / "starts").read_text().split()))


@pytest.mark.parametrize("options", [{"workers": 1}, {"workers": 3, "threads": True}, {"workers": 2}])
def test_every_job_gives_one_result(options, tmp_path):
    with Executor(**options) as executor:
        results = [(done.job, done.value) for done in executor.map(noting(tmp_path), range(9))]
    assert sorted(results) == [(number, number * number) for number in range(9)]


def test_a_death_repeats_only_its_own_job(tmp_path):
    with Executor(2) as executor:
        results = [done.value for done in executor.map(noting(tmp_path, dies_at={3}), range(8))]
    assert sorted(results) == [number * number for number in range(8)]
    assert starts_in(tmp_path) == Counter([*range(8), 3])


def test_a_job_that_always_kills_its_worker_is_reported(tmp_path):
    with Executor(2) as executor:
        results = {done.job: done.value for done in executor.map(noting(tmp_path, {1}, always=True), range(3))}
    assert results == {0: 0, 1: None, 2: 4}
    assert starts_in(tmp_path)[1] == TRIES


def test_jobs_are_drawn_only_as_workers_come_free():
    taken = []

    def jobs():
        for number in range(50):
            assert number - len(taken) < 3
            yield number

    with Executor(3, threads=True) as executor:
        for done in executor.map(abs, jobs()):
            taken.append(done.value)
    assert len(taken) == 50


def test_an_error_is_raised_after_the_running_jobs_are_in():
    def job(number):
        if number == 1:
            raise AgentlintError("wrong key")
        time.sleep(0.2)
        return number

    finished = []
    with pytest.raises(AgentlintError, match="wrong key"), Executor(2, threads=True) as executor:
        for done in executor.map(job, range(100)):
            finished.append(done.value)
    assert finished[0] == 0
    assert len(finished) < 99


def test_workers_end_with_a_killed_parent(tmp_path):
    program = """
        import os, time
        from agentlint.harness.executor import Executor
        def job(_):
            print(os.getpid(), flush=True)
            time.sleep(600)
        with Executor(2) as executor:
            list(executor.map(job, range(2)))
    """
    command = [sys.executable, "-c", textwrap.dedent(program)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_on_a_ray_cluster(on_ray, project, tmp_path):
    """No job is lost or counted twice when a worker or a whole node dies. One test, since Ray is slow to start."""
    project.write("AGENTS.md", "Be brief.\n")
    root = Path(__file__).parents[2]
    program = f"""
        import json, os, runpy, socket, subprocess, time
        from pathlib import Path
        from agentlint.harness.executor import Executor, in_background
        from agentlint.plugin.errors import AgentlintError

        def refuse(_):
            raise AgentlintError("wrong key")

        def stall_on_the_second_node(number):
            if "second" in dict(socket.if_nameindex()).values():
                (folder / "stalled").touch()
                time.sleep(600)
            while not (folder / "stalled").exists():
                time.sleep(0.02)
            return number

        def kill_the_second_node(_):
            while not (folder / "stalled").exists():
                time.sleep(0.02)
            os.kill(int(os.environ["SECOND_NODE"]), 9)

        folder, address = Path({str(tmp_path)!r}), os.environ["RAY_ADDRESS"]
        job = runpy.run_path({__file__!r})["noting"](folder, dies_at={{4}})
        with Executor(2, ray_address=address) as executor:
            print(sorted(done.value for done in executor.map(job, range(10))))
            try:
                list(executor.map(refuse, [1]))
            except AgentlintError as error:
                print(error)
            in_background(kill_the_second_node, None)
            print(sorted(done.value for done in executor.map(stall_on_the_second_node, range(4))))

        server = runpy.run_path({str(root / "tests/servers.py")!r})["StandIn"]()
        server.otherwise = lambda request: "Done."
        for task in (["easy/create-file"], ["--env=desktop", {str(root / "examples/desktop/post-greeting.yaml")!r}]):
            server.requests.clear()
            command = ["agentlint", "trial", *task, *server.flags(), "--ray", address, "-j2", "--format=json"]
            runs = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["runs"]
            seen = sorted(("Be brief" in str(one.body), "image/png" in str(one.body)) for one in server.requests)
            print([run["success"] for run in runs], seen)
    """
    assert on_ray(program).splitlines() == [
        str([number * number for number in range(10)]),
        "wrong key",
        "[0, 1, 2, 3]",
        "[False, False] [(False, False), (True, False)]",
        "[False, False] [(False, True), (True, True)]",
    ]
    assert starts_in(tmp_path) == Counter([*range(10), 4])
    assert not Path(project.environment["HOME"], ".ray").exists()
