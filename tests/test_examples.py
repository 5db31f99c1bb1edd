"""Each page's opening example is run in a copy of the demo repository, and every other command is parsed.

An example is the first block on its page, after any blocks with `title="PATH"`, which are files that it needs. In a
`console` block, lines after `$ ` are commands. The others must appear in the output, in order; `...` is any text.
"""

import re
import shlex
import shutil

import click
import pytest

from agentlint.cli.main import cli
from agentlint.plugin.model import ToolCall
from tests.manual import DOCS, PAGES, ROOT, blocks, python_block

NOT_RUN = {"architecture.md", "benchmarks.md", "rules.md"}
NOT_RUN |= {"mining.md"}


@pytest.fixture
def demo(project, at_home, stand_in, monkeypatch):
    """The demo repository as the working folder, with a scripted server in place of OpenAI's."""
    shutil.copytree(ROOT / "examples/demo", project.root, dirs_exist_ok=True)
    for name in ("demo-logs", "demo-bloat"):
        shutil.copytree(ROOT / "examples" / name, project.root.parent / name)
    project.commit()
    monkeypatch.chdir(project.root)
    for name, value in {"OPENAI_BASE_URL": stand_in.url, "OPENAI_API_KEY": "none"}.items():
        project.environment[name] = value
        monkeypatch.setenv(name, value)
    stand_in.otherwise = lambda request: "Done."
    return project


def play(project, transcript):
    for entry in re.split(r"^\$ ", transcript.replace("\\\n", ""), flags=re.M)[1:]:
        command, *shown = entry.splitlines()
        result = project.call("bash", "-c", f"exec 2>&1; {command}", status=None)
        assert result.returncode in ((0, 1) if shown else (0,)), result.stdout
        rest = result.stdout
        for part in filter(None, (part.strip() for line in shown for part in line.split("..."))):
            assert part in rest, f"`{command}` did not print {part!r}:\n{result.stdout}"
            rest = rest.partition(part)[2]


@pytest.mark.parametrize("page", [page for page in DOCS if page.name not in NOT_RUN], ids=lambda page: page.name)
def test_the_opening_example_works(page, demo, stand_in):
    if page.name == "harness.md":
        stand_in.say(ToolCall("", "bash", {"command": "echo Notes > NOTES.md"}))
    remaining = iter(blocks(page))
    while path := re.search(r'title="(.+)"', (block := next(remaining)).info):
        demo.write(path[1], block.content)
    if block.info == "python":
        exec(block.content, {"__name__": "example"})
    else:
        assert block.info == "console" and block.content.startswith("$ ")
        play(demo, block.content)


def test_the_readme_shows_what_slim_does_to_the_bloated_demo(demo):
    shutil.copytree(ROOT / "examples/demo-bloat", demo.root, dirs_exist_ok=True)
    [example] = [block for block in blocks(ROOT / "README.md") if block.info == "console"]
    play(demo, example.content)


def test_an_agent_runs_from_python(demo, capsys):
    exec(python_block("harness.md", "carry_out"), {"__name__": "example"})
    assert re.fullmatch(r"Done\.\nfailure \d+\n", capsys.readouterr().out)


def parse(words):
    """Read the words as the program would, without looking at the files that they name."""
    command, context = cli, click.Context(cli)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command, words = command.get_command(context, words[0]), words[1:]
        assert command
    command.make_parser(click.Context(command)).parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist_and_python_compiles(page):
    for block in blocks(page):
        if block.info == "python":
            compile(block.content, page.name, "exec")
        elif block.info in ("sh", "console"):
            prompt = r"\$ " if block.info == "console" else ""
            for line in re.findall(
                rf"(?:^{prompt}|&& )agentlint (.+?)(?= &&|$)", block.content.replace("\\\n", ""), re.M
            ):
                parse(shlex.split(line, comments=True))
