import pkgutil
import re

from click.testing import CliRunner

from agentlint.cli import commands
from agentlint.cli.main import cli


def help_of(*words):
    return CliRunner().invoke(cli, [*words, "--help"], terminal_width=78, catch_exceptions=False).output


def options_in(text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.partition("Options:")[2].partition("\n\n")[0], re.M))


def test_each_command_is_listed_once_with_the_main_job_first():
    listed = re.findall(r"^  ([a-z]+)  ", help_of(), re.M)
    assert listed[0] == "refresh"
    assert sorted(listed) == sorted(module.name for module in pkgutil.iter_modules(commands.__path__))


def test_the_help_of_refresh_fits_a_screen_and_leads_to_every_option():
    text = help_of("refresh")
    assert len(text.splitlines()) <= 24
    taken = {name for option in cli.get_command(None, "refresh").params for name in option.opts if name[1] == "-"}
    assert taken | {"--help"} == options_in(text) | (options_in(help_of("trial")) - {"--arm", "--keep-runs"})
