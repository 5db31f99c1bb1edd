import subprocess
import sys

import pytest

PROGRAM = """
import os, signal, time
from agentlint.lint.markdown.parse import parse
from agentlint.lint.engine.workers import in_workers
from agentlint.plugin.errors import AgentlintError

parent = os.getpid()

def work(paths):
    os.kill({victim}, signal.SIGKILL)
    time.sleep(30)
    print("still at work", flush=True)
    os._exit(0)

try:
    list(in_workers(work, [parse("AGENTS.md", "instructions", "Text.")], 2))
except AgentlintError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="`check` forks workers only on Linux")
@pytest.mark.parametrize(
    ("victim", "said"),
    [("parent", ""), ("os.getpid()", "a process that was checking files was killed, perhaps for want of memory\n")],
    ids=["the program", "a worker"],
)
def test_a_kill_leaves_nothing_that_holds_the_output_open(victim, said):
    ended = subprocess.run([sys.executable, "-c", PROGRAM.format(victim=victim)], capture_output=True, timeout=60)
    assert (ended.stdout.decode(), ended.stderr) == (said, b"")
