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
    printed = project.call(sys.executable, "-E", "-c", PROGRAM, "check", status=1).stdout
    assert "generic-advice" in printed and printed.endswith("handled")
