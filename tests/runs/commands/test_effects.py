"""What commands change, and where they run."""

import pytest

from agentlint.plugin.run import Action
from agentlint.runs.commands.effects import Effect, edits_files, effect_of, with_folders
from agentlint.runs.commands.shell import parse


@pytest.mark.parametrize(
    ("line", "folders"),
    [
        ("make; cd web && make; cd src; make", ["app", "app/web", "app/web/src"]),
        ("(cd web && make); make", ["app/web", "app"]),
        ("pushd web; cd src; make; popd; make; popd; make", ["app/web/src", "app", "app"]),
        ("pushd /srv && make; cd && make", ["/srv", "~"]),
    ],
)
def test_each_command_comes_with_its_folder(line: str, folders: list[str]) -> None:
    assert [folder for command, folder in with_folders(line, "app") if command.words == ("make",)] == folders


@pytest.mark.parametrize(
    ("line", "paths"),
    [("(cd web && rm a); rm b", ("web/a", "b")), ("cd web; /usr/bin/sed -i s/a/b/ app.js", ("web/app.js",))],
)
def test_changed_paths_are_given_from_where_the_call_started(line: str, paths: tuple[str, ...]) -> None:
    assert effect_of(Action("bash", {}, line)) == Effect("paths", paths)


@pytest.mark.parametrize(
    ("line", "plainly_edits"),
    [
        ("python -c \"from shutil import rmtree; rmtree('build')\"", True),
        ("python -c \"import os; os.remove('a.py')\"", True),
        ("python -c \"open('a.py', 'w')\"", True),
        ("perl -i -p -e s/a/b/ a.py", True),
        ("python -c \"import requests; requests.post('x')\"", False),
        ("python -c \"print('test_remove_field')\"", False),
    ],
)
def test_a_plain_edit_is_one_of_the_things_that_may_change_something(line: str, plainly_edits: bool) -> None:
    assert edits_files(parse(line)[0], line) is plainly_edits
    assert effect_of(Action("bash", {}, line)).reach != "nothing"
