import gymnasium
import pytest

from agentlint.gym_env import requirements
from agentlint.gym_env.errors import SetupError
from agentlint.plugin.manager import Plugins

MAKE = "print(gymnasium.make('agentlint.gym_env:agentlint/Desktop-v0').spec.id)"


@pytest.mark.parametrize(
    "imports",
    [
        "import gymnasium",
        "import agentlint.gym_env.builtin, gymnasium",
        "import agentlint.gym_env, importlib.util; importlib.util.find_spec('gymnasium'); import gymnasium",
    ],
)
def test_make_works_in_any_import_order(python, imports):
    result = python("-W", "error", "-c", f"{imports}; {MAKE}")
    assert result.stdout == "agentlint/Desktop-v0\n", result.stderr


def test_the_linter_does_not_pay_for_gymnasium(python):
    code = "import sys, agentlint.gym_env.builtin; print({'gymnasium', 'numpy'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_the_environment_is_announced_as_a_plugin():
    assert issubclass(Plugins(installed=False).load("environments", "Desktop-v0"), gymnasium.Env)


def test_a_missing_extra_gives_the_command(python):
    result = python("-c", f"import sys, gymnasium; sys.modules['mss'] = None; {MAKE}")
    last_line = result.stderr.splitlines()[-1]
    assert "for mss: pip install" in last_line
    assert last_line.endswith("[desktop]'")


def test_a_missing_program_gives_the_command(monkeypatch, tmp_path):
    monkeypatch.setattr(requirements, "SYSTEM_PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"sudo apt-get install bubblewrap xvfb$"):
        gymnasium.make("agentlint/Desktop-v0").reset()


def test_a_missing_font_gives_the_command():
    with pytest.warns(UserWarning, match="sudo apt-get install fonts-example"):
        requirements.recommend_font("\U000e0fff", "fonts-example")
