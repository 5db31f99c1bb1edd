import json

import pytest

from agentlint.runs.store.opening import open_store
from tests.runs.sources.places import FILES, REMOTE


@pytest.fixture
def ours(project):
    """A repository with files, a commit and a remote."""
    for path in FILES:
        project.write(path, "a\n")
    project.commit("Start the gauge")
    project.git("remote", "add", "origin", REMOTE)
    project.head = project.git("rev-parse", "HEAD").strip()
    return project


@pytest.fixture
def found(project):
    """Import, and give the ids of the stored runs."""

    def find(*arguments, **options):
        project.run("runs", "import", *arguments, **options)
        return {run["id"] for run in json.loads(project.run("runs", "list", "--format", "json").stdout)["runs"]}

    return find


@pytest.fixture
def stored(project):
    """Load a run from the project's store."""

    def load(run_id):
        with open_store(project.root / ".agentlint/runs", "read") as store:
            return store.load(run_id)

    return load
