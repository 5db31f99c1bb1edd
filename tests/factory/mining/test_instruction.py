import pytest

from agentlint.factory.mining.history import Blob
from agentlint.factory.mining.instruction import Change

OLD = "UNIT_TABLE = {'kg': 1000}\ndef _to_grams(text):\n    return text.split(' ')\ndef weigh(text): pass\n"
NEW = OLD.replace("text.split(' ')", "text.strip().split(None, 1)")
TESTS = "def test_plain():\n    assert weigh('1 kg') == 1000\n"
SYMPTOM = "Accept tabs in weights\n\n`weigh('1\\tkg')` raised an error."


def change(source=NEW, tests=f"{TESTS}def test_tab():\n    assert weigh('1\\tkg') == 1000\n"):
    trees = ({"scale.py": OLD, "test_scale.py": TESTS}, {"scale.py": source, "test_scale.py": tests, "CHANGES": "x"})
    return Change(*({name: Blob(0o644, text.encode()) for name, text in tree.items()} for tree in trees))


@pytest.mark.parametrize(
    "account",
    [
        " Strip the text first. That settles it.",
        " It came from _to_grams, which is strict.",
        " The cure was `.split(None, 1)`.",
        "\n\nThis patch splits on any blank.\n\nAlso see the helper.",
        "\n\nSolved by splitting on any blank.",
        "\n\n    return text.strip().split(None, 1)",
        "\n```diff\n+ secret\n```\nhttps://example.invalid/a/b/pull/3\nSigned-off-by: Test",
    ],
)
def test_the_symptom_stays_and_the_account_of_the_fix_goes(account):
    text, unstated = change().wording(SYMPTOM + account, ["test_scale.py::test_tab"])
    assert not unstated and text.startswith(f"Make this change in the repository:\n\n{SYMPTOM}\n\nYour work")


@pytest.mark.parametrize(
    ("made", "message", "why"),
    [
        (change(), "Fix weights (fixes #12)", "no example"),
        (change(), SYMPTOM.replace("Accept tabs in weights", "Loosen _to_grams"), "tells how"),
        (change(OLD + "def weigh(text, strict): pass\n", TESTS + "weigh('', strict=True)\n"), SYMPTOM, "`strict`"),
        (change(OLD + "raise Error('is kg text')\n", TESTS + "raises('is kg text')\n"), SYMPTOM, "`is kg text`"),
        (change(tests=TESTS.replace("1000", "1")), SYMPTOM, "older tests"),
    ],
)
def test_tests_are_shown_unless_the_message_is_enough(made, message, why):
    text, unstated = made.wording(message, ["test_scale.py::test_tab"])
    assert why in unstated and text.endswith("right reason:\n- test_scale.py::test_tab")
    assert not any(part in text for part in ("#12", "_to_grams", "raised"))


def test_a_subject_that_is_the_whole_change_makes_no_task():
    ounces = change(OLD.replace("1000}", "1000, 'ounce': 28}"))
    assert ounces.is_dictated_by("Add the ounce") and not ounces.is_dictated_by("Accept imperial units")
    assert not change().is_dictated_by(SYMPTOM)
