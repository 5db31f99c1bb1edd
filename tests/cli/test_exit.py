"""`check` ends without Python's usual teardown, and loses nothing by it."""

import sys

PROGRAM = """
import atexit
from agentlint.cli import main
from agentlint.cli.__main__ import start

def with_a_handler(run=main.main):
    atexit.register(print, "handled", end="")
    run()

main.main = with_a_handler
start()
"""


def test_the_status_the_output_and_exit_handlers_survive(project):
    project.write("AGENTS.md", "# Shop\n\n- Write clean code.\n")
    printed = project.call(sys.executable, "-E", "-c", PROGRAM, "check", "--no-cache", status=1).stdout
    assert "generic-advice" in printed and printed.endswith("handled")


def test_a_plain_check_loads_neither_click_nor_pluggy_and_says_the_same(project):
    project.write("AGENTS.md", "Read [the guide](guide.md).\n")
    plain = project.call(sys.executable, "-X", "importtime", "-m", "agentlint.cli", "check", "AGENTS.md", status=1)
    loaded = {line.rpartition("|")[2].strip() for line in plain.stderr.splitlines()}
    assert "agentlint.cli.checking" in loaded and loaded.isdisjoint({"click", "pluggy", "inspect"})
    assert plain.stdout == project.run("check", "--format", "text", "AGENTS.md", status=1).stdout
