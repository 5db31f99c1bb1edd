import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.plugin.run import Observation
from agentlint.runs.commands.command_results import results_of
from agentlint.runs.commands.programs import invocation_of
from agentlint.runs.commands.shell import parse


@pytest.mark.parametrize(
    ("line", "status", "output", "results"),
    [
        ("bun test | tail", 0, " 3 pass\n 2 fail", "failed passed"),
        ("bun test 2>&1 | tail -5", 0, " 3 pass\n 0 fail", "passed passed"),
        ("pytest | head -3", 0, "collecting ...", "unknown passed"),
        ("pytest || true", 0, "=== 1 failed, 2 passed in 1s ===", "failed unknown"),
        ("pytest; echo done", 0, "FAILED tests/test_a.py::test_b", "failed passed"),
        ("pytest", 0, "=== 5 passed, 1 xfailed in 1s ===", "passed"),
        ("python -m unittest", 0, "Ran 0 tests in 0.000s\n\nOK", "unknown"),
        ("cd web && npm test", 1, "Tests:       1 failed, 4 passed", "passed failed"),
        ("make lint && make test", 0, "", "passed passed"),
        ("make lint && make test", 2, "make: *** Error 1", "unknown unknown"),
        ("make lint && pytest", 127, "bash: pytest: command not found", "passed broken"),
        ("wrap bun test | tail", 0, "error: unrecognized subcommand 'bun'\nUsage: wrap", "broken passed"),
        ("grep -r 'command not found' .", 0, "a.sh: grep: command not found", "passed"),
        ("pytest && grep x log", 1, "3 passed", "unknown unknown"),
        ("bash -lc 'timeout 60 go test ./...'", 1, "--- FAIL: TestA", "failed"),
        ("if pytest; then echo a; fi", 0, "", "unknown unknown"),
        ("npm test &", 0, "", "unknown"),
        ("cat > a.py <<'E'\npytest\nE", 0, "", "passed"),
        ("pytest", None, "2 passed in 0.1s", "passed"),
    ],
)
def test_each_command_gets_its_own_result(line, status, output, results):
    verdicts = results_of(parse(line), Observation(output, status, bool(status)))
    assert " ".join(verdict.result for verdict in verdicts) == results


def test_the_commands_around_a_long_here_document_are_seen():
    commands = parse("cat > a.py <<'E'\n" + "x = 1\n" * 50_000 + "E\npytest")
    assert [(command.words, command.writes) for command in commands] == [(("cat",), ["a.py"]), (("pytest",), [])]


def test_arguments_may_follow_a_redirection():
    commands = parse("git 2>/dev/null push --force && make &>> log test")
    assert [command.words for command in commands] == [("git", "push", "--force"), ("make", "test")]
    assert commands[1].writes == ["log"]


def test_a_denied_command_did_not_fail():
    assert results_of(parse("pytest"), Observation("The user rejected this.", None, True))[0].result == "unknown"


@pytest.mark.parametrize(
    ("line", "name", "purpose"),
    [
        ("uv run --group dev pytest -q", "pytest", "test"),
        ("python3 -m pytest", "pytest", "test"),
        (".venv/bin/ruff format .", ".venv/bin/ruff format", "format"),
        ("ruff check --fix .", "ruff check", "fix"),
        ("pnpm --filter web run test:types", "pnpm --filter web run test:types", "test"),
        ("npm run type-check", "npm run type-check", "types"),
        ("./gradlew :app:test", "./gradlew :app:test", "test"),
        ("python manage.py makemigrations", "manage.py makemigrations", "generate"),
        ("docker compose exec -T web pytest", "pytest", "test"),
        ("python test_scratch.py", "test_scratch.py", ""),
        ("npm run test:watch", "npm run test:watch", ""),
        ("pytest --version", "pytest", ""),
    ],
)
def test_purposes(line, name, purpose):
    invocation = invocation_of(parse(line)[0].words)
    assert (" ".join(invocation.name), invocation.purpose) == (name, purpose)


WORDS = "uv run npm bun python -m -c make -C timeout env A=1 bash docker compose exec && | ; ( ) ' \" > $( pytest \n"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=9), st.sampled_from([None, 0, 1]))
def test_any_line_gets_one_verdict_a_command(words, status):
    commands = parse(" ".join(words))
    assert len(results_of(commands, Observation("pytest: command not found", status))) == len(commands)
