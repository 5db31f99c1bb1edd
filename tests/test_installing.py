"""The program as users get it: from a wheel, from a git URL, and through pre-commit."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
BLOAT = "Port 81 is taken.\n\nWrite clean code.\n"


def call(*command, cwd=None):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def source(tmp_path):
    """The working tree, committed in a repository of its own."""
    copy = tmp_path / "source"
    for name in call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT).split("\0")[:-1]:
        if os.path.lexists(CHECKOUT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name, follow_symlinks=False)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for arguments in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "source"]):
        call("git", *arguments, cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_runs_the_main_job_outside_the_checkout(project, source, tmp_path, way):
    wanted = f"git+{source.as_uri()}"
    if way == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
        (wanted,) = (tmp_path / "dist").glob("*.whl")
        packaged = {name for name in zipfile.ZipFile(wanted).namelist() if ".dist-info/" not in name}
        folders = [link.name for link in (source / "src/agentlint").iterdir() if link.is_symlink()]
        tracked = {f"agentlint/{name}" for name in call("git", "ls-files", *folders, cwd=source).split()}
        assert packaged == tracked | {"agentlint/__init__.py", "agentlint/py.typed"}
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    call(sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "-q", wanted)
    shutil.rmtree(source)
    project.write("CLAUDE.md", BLOAT)
    project.call(tmp_path / "venv/bin/agentlint", "plugins")
    advice = project.call(tmp_path / "venv/bin/agentlint", "lsp", status=2).stderr
    assert str(wanted) in advice and "[lsp]" in advice and "pipx" not in advice
    (tmp_path / "venv/pipx_metadata.json").write_text("{}")
    assert ": pipx runpip venv install " in project.call(tmp_path / "venv/bin/agentlint", "lsp", status=2).stderr
    project.call(tmp_path / "venv/bin/agentlint", "refresh", "--logs", CHECKOUT / "examples/demo-logs")
    assert "clean" not in project.read("CLAUDE.md") and "uv run pytest" in project.read("CLAUDE.md")


def test_both_hooks_through_pre_commit(project, source):
    # pre-commit installs us with pip, which needs this machine's index settings.
    project.environment |= {
        key: value
        for key, value in os.environ.items()
        if key.startswith(("PIP_", "SSL_")) or key.lower().endswith(("_proxy", "_ca_bundle"))
    }
    settings = (line.partition("=") for line in call(sys.executable, "-m", "pip", "config", "list").splitlines())
    project.environment |= {
        f"PIP_{key[7:].upper().replace('-', '_')}": value.strip("'").replace("\\n", " ")
        for key, _, value in settings
        if key.startswith("global.")
    }
    revision = call("git", "rev-parse", "HEAD", cwd=source).strip()
    hooks = "[{id: agentlint}, {id: agentlint-archive}]"
    project.write(".pre-commit-config.yaml", f"repos: [{{repo: '{source}', rev: '{revision}', hooks: {hooks}}}]\n")
    for path in ("a b/CLAUDE.md", ".cursor/rules/a.mdc", "docs/agents.md"):
        project.write(path, BLOAT)
    project.call("pre-commit", "install")
    project.git("add", "-A")
    refused = project.call("git", "commit", "-m", "bloat", status=1).stderr
    assert "a b/CLAUDE.md:3: warning[generic-advice]" in refused and "files were modified by this hook" in refused
    assert project.read(".cursor/rules/a.mdc") == "Port 81 is taken.\n" and project.read("docs/agents.md") == BLOAT
    project.commit()
    assert project.git("ls-files", ".agentlint").count(".json") == 2
