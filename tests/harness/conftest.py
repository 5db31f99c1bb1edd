import sys
import textwrap
from pathlib import Path

import pytest

CLUSTER = Path(__file__).parents[2] / "benchmarks" / "ray_cluster.py"


@pytest.fixture
def on_ray(project):
    """Runs a program beside a real cluster of two nodes that have no way out, and gives its output."""
    return lambda program: project.call(sys.executable, CLUSTER, sys.executable, "-c", textwrap.dedent(program)).stdout
