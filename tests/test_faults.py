"""A short run of `make bench-faults`."""

import json
import subprocess
import sys
from pathlib import Path


def faults(*options):
    command = [sys.executable, "-m", "benchmarks.faults", *options]
    ended = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert ended.stdout, ended.stderr
    return json.loads(ended.stdout.splitlines()[-1]), ended.stderr


def test_nothing_is_lost_and_running_again_finishes_the_job():
    tally, report = faults("--faults", "28")
    assert tally["left_half_done"] > 0
    assert (tally["texts_lost"], tally["not_recovered"], tally["crashes"]) == (0, 0, 0), report


def test_a_writer_that_overwrites_in_place_is_caught():
    assert faults("--careless")[0]["texts_lost"] > 0
