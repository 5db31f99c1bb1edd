import pytest

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import parse, parse_as_text

BOMB = "l0: &l0 []\n" + "".join(f"l{n}: &l{n} [{f'*l{n - 1}, ' * 9}]\n" for n in range(1, 30))


@pytest.mark.parametrize("read", [lambda text: parse(text, "a.yaml"), lambda text: parse_as_text(text, "a.yaml")])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "8: .*expand past"),
        ("a: &a [*a]", "expand past"),
        ("[" * 100_000, "deeply|depth"),
        ("- " * 101, "deeply"),
        ("a" * 2**22, "over"),
    ],
    ids=["bomb", "loop", "deep flow", "deep block", "large"],
)
def test_it_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(TaskError, match=f"a.yaml:.*({cause})"):
        read(text.encode())


def test_a_setting_may_keep_its_old_value_in_a_comment():
    assert parse(b"rate: 1e-5 #3e-5", "a.yaml") == {"rate": "1e-5"}


def test_ordinary_aliases_work():
    assert parse(b"a: &a [1, &b x]\nb: [*a, *a, *b]", "a.yaml")["b"] == [[1, "x"], [1, "x"], "x"]
