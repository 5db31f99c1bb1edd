import os
import subprocess
from contextlib import closing

import pytest
from hypothesis import settings

from agentlint.lint.discovery import Guidance
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import check_files
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.manager import Plugins
from tests.platforms import CAN_LINK, NO_LINKS, SCRIPTS, home_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

PROGRAM = str(SCRIPTS / "agentlint")
COVERAGE = "COVERAGE_PROCESS_CONFIG"  # has a child process measured, under `make coverage`


def pytest_configure(config):
    config.addinivalue_line("markers", "beyond_base: needs an extra, a browser, an outside agent or the network")


class Project:
    """A scratch git repository, and the real program run in it under a scratch home."""

    def __init__(self, root, home):
        self.root, self.home = root, home
        self.environment = {
            "PATH": os.pathsep.join([str(SCRIPTS), os.environ["PATH"]]),
            **home_environment(home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            **{name: value for name, value in os.environ.items() if name == COVERAGE},
            **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
        }

    def write(self, path, content=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def call(self, *command, status=0, cwd=".", stdin=""):
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.root / cwd,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result

    def run(self, *arguments, **options):
        """Run agentlint, and expect exit status `status` (None for any)."""
        return self.call(PROGRAM, *arguments, **options)

    def git(self, *arguments):
        return self.call("git", *arguments).stdout

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-qm", message)


@pytest.fixture(autouse=True)
def skip_at_a_link_that_cannot_be_made(monkeypatch):
    def skip(target, link, *_, **__):
        if not os.fspath(link).endswith("current"):  # pytest's own, to its latest folder
            pytest.skip(NO_LINKS)

    if not CAN_LINK:
        monkeypatch.setattr(os, "symlink", skip)


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "my project", tmp_path / "home")
    made.root.mkdir()
    made.home.mkdir()
    made.git("init", "-q", "-b", "main")
    return made


@pytest.fixture
def at_home(project, monkeypatch):
    """Give this process the project's scratch home too."""
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    for name, value in home_environment(project.home).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def lint(project):
    """Write files and check them in this process. Gives the findings, of one rule if it is named."""

    def check(files, rule=None):
        for path, content in ({"AGENTS.md": files} if isinstance(files, str) else files).items():
            project.write(path, content)
        guidance = Guidance(Repository(project.root), Settings())
        plugins = Plugins(installed=False)
        report = check_files(Linter(guidance, plugins), filter(None, map(guidance.file, guidance.paths())))
        assert not plugins.problems
        return [finding for finding in report.findings if rule in (None, finding.rule)]

    return check


@pytest.fixture
def stand_in():
    from tests.servers import StandIn

    with closing(StandIn()) as server:
        yield server


@pytest.fixture(scope="session")
def small_model_server(tmp_path_factory):
    from tests.servers import serve_small_model

    with serve_small_model(tmp_path_factory.mktemp("server") / "log") as server:
        yield server
