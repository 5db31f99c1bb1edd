import os
from datetime import datetime

import pytest

from agentlint.regenerate.api import import_runs, usage
from tests.runs.logs import moment, write_sessions


class Timeline:
    """A repository whose guidance is committed, and whose agents run, on chosen days."""

    def __init__(self, project):
        self.project, self.logs, self.batches = project, project.home / "logs", 0

    def commit(self, day, files=None):
        for path, text in (files or {}).items():
            self.project.write(path, text)
        self.project.environment |= {"GIT_COMMITTER_DATE": moment(day - 0.5), "GIT_AUTHOR_DATE": moment(day - 0.5)}
        self.project.commit()
        return self.project.git("rev-parse", "HEAD").strip()

    def save(self, day, path, text):
        when = datetime.fromisoformat(moment(day - 0.5)).timestamp()
        os.utime(self.project.write(path, text), (when, when))

    def ran(self, day, events, count=1, **options):
        """One run a day from `day` on."""
        self.batches += 1
        write_sessions(self.logs, events, count, f"b{self.batches}", day, **options)

    def usage(self, **options):
        import_runs(self.project.root, logs=self.logs)
        return usage(self.project.root, **options)


@pytest.fixture
def timeline(project, at_home):
    return Timeline(project)


def skill(name, body="Do it so."):
    return f"---\nname: {name}\ndescription: Use when the task is about {name} work.\n---\n\n{body}\n"
