import itertools

import pytest

from agentlint.lint.editing.writer import editing
from agentlint.lint.project import Project
from agentlint.lint.repo.databases import run_store
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.manager import Plugins
from agentlint.regenerate.log_import import import_logs
from agentlint.regenerate.update import RegenerateOptions, regenerate, remove_sections
from agentlint.regenerate.writing.offers import OfferDecisions
from tests.runs.logs import write_sessions

MAKEFILE = "".join(f"{target}:\n\ttrue\n" for target in ("test", "lint", "fmt", "migrate", "openapi", "build", "db-up"))


class Team:
    """A repository whose agents make runs, day after day."""

    def __init__(self, project):
        self.project = project
        self.batches = itertools.count()
        project.write("Makefile", MAKEFILE)
        for path in ("src/a.py", "src/b.py", "tests/test_a.py", "tests/test_b.py", "tests/test_c.py"):
            project.write(path)

    def ran(self, events, count=3, **options):
        batch = next(self.batches)
        options.setdefault("day", 30 * batch)
        logs = write_sessions(self.project.home / f"logs{batch}", events, count, f"batch{batch}", **options)
        repository = Repository(self.project.root)
        with run_store(repository, "write") as store:
            assert not import_logs(Project(repository, Settings(), Plugins(installed=False)), store, [logs]).errors
        return self

    def regenerate(self, **options):
        repository = Repository(self.project.root)
        with editing(repository) as writer, run_store(repository, "read") as store:
            return regenerate(writer, Settings(), store.runs(), RegenerateOptions(**options), store.load)

    def offered(self, **options):
        return [offer.text for offer in self.regenerate(**options).offered]

    def accepted(self):
        """Say yes to every offer, and give the list items."""
        return self.lines(ask=lambda offers: OfferDecisions(accept=frozenset(offer.id for offer in offers)))

    def committed(self):
        """All the text that `git add -A` would take."""
        paths = self.project.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
        return "\n".join(f"{path}\n{self.project.read(path)}" for path in paths)

    def remove(self):
        with editing(Repository(self.project.root)) as writer:
            return remove_sections(writer, Settings())

    def lines(self, path="AGENTS.md", **options):
        """Regenerate, and give the file's list items."""
        assert not self.regenerate(**options).errors
        text = self.project.read(path) if (self.project.root / path).exists() else ""
        return [line[2:] for line in text.splitlines() if line.startswith("- ")]


@pytest.fixture
def team(project):
    return Team(project)
