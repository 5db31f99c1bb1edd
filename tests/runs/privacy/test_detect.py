"""Every secret here is invented."""

import json
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.runs.privacy.redact import REDACTED, redact

WORDS = ["quillfeather"]
PASSWORDS = ["made-up-4417", "Inv3nted!x9", "Madeup2031"]
KEYS = ["fAk3" + "q7Zx9Lm2" * 4, "0f1e2d3c4b5a6978" * 2]


def lines_of(name: str) -> list[str]:
    return [line.replace("⏎", "\n") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def forms() -> list[tuple[str, list[str]]]:
    """Each section of the file takes fewer kinds of secret than the one before."""
    sections = iter([WORDS + PASSWORDS + KEYS, PASSWORDS, KEYS])
    found = []
    for line in lines_of("forms.txt"):
        if line.startswith("## "):
            secrets = next(sections)
        else:
            found.append((line, secrets))
    return found


@pytest.mark.parametrize(("form", "secrets"), forms())
def test_a_secret_goes_whole(form, secrets):
    for secret in secrets:
        redacted = redact(form.replace("§", secret))
        assert secret[:5] not in redacted and secret[-4:] not in redacted, redacted
        assert redact(redacted) == redacted


@pytest.mark.parametrize("text", lines_of("harmless.txt"))
def test_what_is_no_secret_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("redis-cli -h cache -a § ping", "Inv3nted!x9"),
        ("Server=db;Password=§;User Id=sa", "made-up-4417"),
        ("DB_PASSWORD=§\nDB_PORT=1", "ab&cd;e(f9"),
        ("password: §", "quill feather marsh lantern"),
        ('{"password": "§"}', 'ab\\"cd 12'),
        ("postgres://app:§@db/shop", "a/b#c@d9"),
        ("try § instead", "Inv3nted!x9"),
        ("password: §", "Mad3.Up9x"),
        ("log in as admin with §.", "quill-feather-marsh"),
        ("my PIN is §.", "4821"),
        ("password: §", "Roxxxxxy77"),
        ('psk="§"', "the otter ate my lantern"),
        ("UID=app;PWD={§};", "Made;up44"),
        ("the zip opens with §", "Madeup2031"),
        ("box = Sealer(b'§')", "Qm7xT2vLp9Rk4WzN8bYc3HdF6jGs1AeU="),
        ("\x1b[1mPassword:\x1b[0m §", "quillfeather"),
        ("card § exp", "4111 1111 1111 1111"),
        ("pay with §.", "378282246310005"),
        ('"cvv": "§"', "123"),
        ("to § today", "DE89 3704 0044 0532 0130 00"),
        ("to §", "GB82WEST12345698765432"),
        ("a § b", "078-05-1120"),
        ("my social security number is §", "078051120"),
        ("name,ssn\nann,§", "078051120"),
        ("번호는 §입니다", "900101-1234567"),
        ("号码§。", "11010519491231002X"),
        ("マイナンバーは§です", "1234 5678 9018"),
        ("a § b", "12345678Z"),
        ("a § b", "2345 6789 0124"),
        ("a § b", "AB 12 34 56 C"),
        ("passport no: §", "X1234567"),
    ],
)
def test_the_value_goes_and_nothing_else(form, value):
    assert redact(form.replace("§", value)) == form.replace("§", REDACTED)


@pytest.mark.parametrize("escape", [json.dumps, quote, lambda text: json.dumps(json.dumps(text))])
@pytest.mark.parametrize(
    "form", ["비밀번호는 §입니다", '- name: "DB_PASSWORD"\n  value: "§"', "user,password\nann,§\n"]
)
def test_escapes_hide_nothing(escape, form):
    assert "Madeup" not in redact(escape(form.replace("§", "Madeup2031")))


@given(
    st.lists(st.sampled_from([form for form, _ in forms()] + lines_of("harmless.txt")), max_size=5),
    st.sampled_from(WORDS + PASSWORDS + KEYS),
    st.sampled_from([" ", "\n", ", "]),
)
def test_redacting_again_changes_nothing(lines, secret, gap):
    once = redact(gap.join(lines).replace("§", secret))
    assert redact(once) == once
