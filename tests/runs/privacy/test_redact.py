import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.privacy.redact import MAX_OUTPUT, redact, redact_run

# Assembled here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4" * 5
TOKEN = "ghp_" + BODY


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("token is {}.", TOKEN),
        ("key {}", "sk-ant-api03-" + BODY),
        ("id {}", "AKIA" + "ABCDEFGH23456789"),
        ("{}", "eyJ" + f"{BODY}.{BODY}.{BODY}"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", BODY),
        ("-----BEGIN PRIVATE" + " KEY-----\n{}", BODY),
        ("curl -H 'Authorization: Bearer {}' x", BODY),
        ("curl -u admin:{} x", "hunter"),
        ("psql postgres://app:{}@db/app", "p@ss"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalr/" + BODY),
        ("DB_PASSWORD={} make test", "swordfish"),
        ("GH_PAT={} make test", "swordfish"),
        ("the password is {} for now", "hunter22"),
        ("비밀번호는 {}입니다", "hunter22"),
        ("<password>{}</password>", "swordfish"),
        ("Server=db;Pwd={};", "swordfish"),
        ("CREATE USER app PASSWORD '{}'", "swordfish"),
        ("https://files.example.net/a?sv=1&sig={}", BODY),
        ("deploy --token {}", "abcdefgh"),
        ('{{"apiKey": "{}"}}', BODY),
        ('{{\\"client_secret\\": \\"{}\\"}}', BODY),
        ("password: '{}'", "correct horse"),
        ("İİİİ mysql -uroot -p{}", "swordfish"),
        ("İİİİ SECRET={}", "swordfish"),
        ("Author: A <{}>", "ann.lee+git@mail.example.org"),
        ("/home/{}/app", "annlee"),
        ("file:///Users/{}/app", "ann.lee"),
        ("/mnt/c/Users/{}/app", "annlee"),
        ("C:\\Users\\{}\\app", "Ann Lee"),
        ("C:/Users/{}/app", "Ann Leeson"),
        ("cd '/c/Users/{}/app'", "Ann Leeson"),
        ("projects/-Users-{}-code-app", "annlee"),
        ("-rw-r--r--  1 {}  staff  10 Mar  1 a.py", "annlee"),
    ],
)
def test_what_is_private_goes(template, secret):
    redacted = redact(template.format(secret))
    assert secret not in redacted and secret[-4:] not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:org/app.git",
        "npm i left-pad@1.3.0 @types/node",
        "+@pytest.mark.slow",
        "logo@2x.png",
        "src/pages/home/index.tsx",
        "max_tokens=4096 token_count: 12345678",
        "token = lexer.next_token()",
        "password: str",
        "API_KEY=$API_KEY make test",
        "pip install task-runner-with-a-long-name2",
        "primary_key=True",
        "http://localhost:3000/a@b",
    ],
)
def test_code_stays(text):
    assert redact(text) == text


@given(st.integers(-45, 5))
def test_a_secret_across_the_clip_is_redacted_first(offset):
    output = "x" * (MAX_OUTPUT // 2 - 20 + offset) + f" {TOKEN} " + "y" * MAX_OUTPUT
    (step,) = redact_run(Run("r", "a", (Step("agent", observation=Observation(output)),))).steps
    assert "ghp_" not in step.observation.text and "clipped" in step.observation.text


def test_every_part_of_a_run_is_covered():
    arguments = {"env": [{"password": "plain"}], "body": TOKEN}
    action = Action("Bash", arguments, f"echo {TOKEN}", "/home/annlee", ("/home/annlee/a",))
    run = Run("r", "a", (Step("agent", TOKEN, action),), source="/home/annlee/s", cwd="/home/annlee")
    assert not any(private in repr(redact_run(run)) for private in (TOKEN, "annlee", "plain"))


def shell(command: str, output: str = "") -> Step:
    return Step("agent", "", Action("Bash", {"command": command}, command), Observation(output))


def test_a_secret_that_is_recognised_once_is_hidden_everywhere_in_the_run():
    steps = (
        Step("user", "Try Inv3nted!x9 or quillfeather"),
        shell("./seed Inv3nted!x9", "GET /a/Inv3nted%21x9"),
        shell("cat .env", "DB_PASSWORD=Inv3nted!x9\nMAIL_PW=quillfeather"),
    )
    redacted = redact_run(Run("r", "a", steps))
    assert "Inv3nted" not in repr(redacted) and "quillfeather" not in repr(redacted)
    assert redacted.steps[1].action.command == "./seed [redacted]"
    assert redact_run(redacted) == redacted


def test_many_secrets_are_all_remembered():
    secrets = [f"made-up-{number}x" for number in range(100, 200)]
    steps = (Step("user", " ".join(secrets)), shell("env", "\n".join(f"DB_PASSWORD={one}" for one in secrets)))
    assert "made-up" not in repr(redact_run(Run("r", "a", steps)))


@pytest.mark.parametrize("word", ["postgres", "shopfront"])
def test_a_password_that_is_also_an_everyday_name_is_hidden_only_as_a_password(word):
    steps = (shell("cat .env", f"DB_PASSWORD={word}"), shell(f"docker compose up {word}"))
    first, second = redact_run(Run("r", "a", steps, cwd="/srv/shopfront")).steps
    assert (first.observation.text, second.action.command) == ("DB_PASSWORD=[redacted]", f"docker compose up {word}")


@pytest.mark.parametrize(
    "arguments",
    [
        {"dbPw": "Madeup2031"},
        {"env": [{"name": "DB_PASSWORD", "value": "Madeup2031"}]},
        {"element": "Password field", "ref": "e4", "text": "Madeup2031"},
        {"secrets": {"db": "Madeup2031"}},
        {"argv": ["redis-cli", "-a", "Madeup2031"]},
        {"args": ["--password", "Madeup2031"]},
        {"pin": 2031},
    ],
)
def test_the_structure_of_arguments_gives_a_secret_away(arguments):
    assert "2031" not in repr(redact_run(Run("r", "a", (Step("agent", "", Action("tool", arguments)),))))


def test_arguments_that_only_speak_of_secrets_stay():
    arguments = {"pattern": "password", "key": "Enter", "max_tokens": 4096, "token_file": "a1.txt", "secret": False}
    run = Run("r", "a", (Step("agent", "", Action("tool", arguments)),))
    assert redact_run(run) == run


@pytest.mark.parametrize(
    "steps",
    [
        (Step("agent", "What is the database's password?"), Step("user", "Madeup2031")),
        (shell("cat /run/secrets/db_password", "Madeup2031\n"),),
    ],
)
def test_an_answer_is_read_with_its_question(steps):
    assert "Madeup" not in repr(redact_run(Run("r", "a", steps)))


def test_clipping_leaves_no_piece_of_a_secret_that_is_learned_later():
    for padding in range(MAX_OUTPUT // 2 - 34, MAX_OUTPUT // 2 - 18):
        output = "x" * padding + " Madeup2031 " + "y " * MAX_OUTPUT
        redacted = redact_run(Run("r", "a", (shell("a", output), shell("DB_PASSWORD=Madeup2031 b"))))
        assert " Ma" not in redacted.steps[0].observation.text


def test_a_huge_output_keeps_its_ends_and_says_how_much_went():
    output = f"DB_PASSWORD=Madeup2031\n{'ok ' * 100_000}\nMAIL_PW=Madeup2032"
    (step,) = redact_run(Run("r", "a", (shell("a", output),))).steps
    head, count, tail = re.split(r"\n\[(\d+) characters clipped\]\n", step.observation.text)
    assert head.startswith("DB_PASSWORD=[redacted]\n") and tail.endswith("\nMAIL_PW=[redacted]")
    assert len(head) + int(count) + len(tail) == len(output)
