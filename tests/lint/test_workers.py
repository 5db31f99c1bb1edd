import subprocess
import sys

import pytest

from agentlint.lint.engine import runner
from agentlint.lint.project import project_at

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="`check` forks workers only on Linux")
PROGRAM = """
import os, select, signal
from agentlint.lint.engine.workers import in_workers

parent, (reading, writing) = os.getpid(), os.pipe()

def work(batch):
    if os.getpid() == parent:
        select.select([reading], [], [])  # until the worker has taken a batch
        {parent}
    else:
        os.write(writing, b".")
        {worker}
    return batch

print(in_workers(work, [["a"], ["b"], ["c"]], 2))
"""
KILL, ALL = "os.kill(os.getpid(), signal.SIGKILL)", "[['a'], ['b'], ['c']]\n"
OUTLIVE = "os.close(writing); select.select([0], [], [])"  # until the test ends


@pytest.mark.parametrize(
    ("parent", "worker", "said"),
    [
        ("", "", ALL),
        ("signal.signal(signal.SIGCHLD, signal.SIG_IGN)", "", ALL),
        ("", KILL, ALL),
        ("", "1 / 0", ALL),
        ("", "return object()", ALL),
        (KILL, OUTLIVE, ""),
    ],
    ids=[
        "all is well",
        "SIGCHLD is ignored",
        "a worker is killed",
        "it raises",
        "its result cannot be sent",
        "the program is killed",
    ],
)
def test_no_work_is_lost_and_nothing_holds_the_output_open(parent, worker, said):
    command = [sys.executable, "-c", PROGRAM.format(parent=parent, worker=worker)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as running:
        assert running.stdout.read().decode() == said


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_rules_that_are_shared_out_find_what_they_do_together(project, at_home, monkeypatch):
    endpoints = "".join(f"| GET /v1/report{n} | Returns report {n} as JSON, with its rows |\n" for n in range(200))
    text = "# Shop\n\n- You MUST ALWAYS write clean code!!!\n- Read [this](gone.md).\n\n## API endpoints\n\n"
    project.write("AGENTS.md", f"{text}| Route | Result |\n|---|---|\n{endpoints}")
    project.write("api/CLAUDE.md", b"\xff")
    monkeypatch.setattr(runner, "cores", lambda: 2)
    apart, together = (runner.check_repository(project_at(project.root), may_fork=forks) for forks in (True, False))
    assert (apart.results, apart.as_json()) == (together.results, together.as_json())
    assert {one.rule for one in apart.findings} >= {"generic-advice", "broken-link", "rarely-needed", "unreadable-file"}
