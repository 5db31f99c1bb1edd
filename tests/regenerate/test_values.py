import pytest

from agentlint.lint.editing.writer import Writer
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.regenerate.update import RegenerateOptions, regenerate
from agentlint.regenerate.writing.ledger import LOCATION
from tests.runs.logs import CWD, edit, sh

SECRETS = [
    "Maple2024",
    "sunshine",
    "correct-horse",
    "482913",
    "7391",
    "737",
    "7000",
    "10.4.7.21",
    "14.02.91",
    "db.harbour.example",
    "pw!x y",
]
COMMANDS = [
    "make test GATE={}",
    "GATE={} make test",
    "export GATE={} && make test",
    "pytest --gate {}",
    "pytest --gate={}",
    "pytest -g{}",
    "pytest -Dgate={}",
    "pytest --gate tests,{}",
    "pytest --gate tests/{}",
    "pytest --gate test:{}",
    "pytest --gate {}/../tests",
    "./tools/lint.sh {}",
    "./tools/lint.sh all {}",
    "make --gate {} test",
    "cargo --gate {} test",
    "uv run --gate {} pytest",
    "docker compose run -e GATE={} web pytest",
    "docker compose run {} pytest",
    "GATE=postgres://localhost/{} pytest",
    "wrap -g {} pytest",
    "wrap {} pytest",
]


def run_of(name, events):
    """A run that has not been redacted, so that only the placeholders stand between its values and the guidance."""
    steps = [Step("user", f"Task {name}")]
    for event in events:
        arguments = event["input"]
        action = Action(
            event["tool"], arguments, arguments.get("command"), edits=tuple(filter(None, [arguments.get("file_path")]))
        )
        steps.append(Step("agent", "", action, Observation(event["output"], event.get("status", 0))))
    return Run(name, "claude-code", tuple(steps), cwd=CWD)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_kind_of_lesson_commits_an_unknown_value(team, command):
    for path in ("tools/lint.sh", "Cargo.toml", "web/app.py"):
        team.project.write(path)
    for secret in SECRETS:
        line = command.format(f"'{secret}'")
        fails, works = sh(line, "wrap: command not found", 127), sh(line, "3 passed")
        stories = [
            [sh("pytest", "Connection refused", 1), works],
            [fails, sh("pytest", "3 passed")],
            [edit("src/a.py"), sh("make migrate"), sh(f"make openapi GATE='{secret}'"), works],
        ]
        runs = [run_of(f"run{number}", stories[number // 3]) for number in range(9)]
        writer = Writer(Repository(team.project.root), dry_run=True)
        regenerate(writer, Settings(), runs, RegenerateOptions())
        written = writer.diff() + writer.read(LOCATION)
        assert secret not in written and "make migrate" in written


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("make test DBPW=Maple2024", "Test: `make test DBPW=<value>`"),
        ("API_TOKEN=abcd1234efgh tox", "Test: `API_TOKEN=<value> tox`"),
        ("tox --key=ghp_" + "a1B2" * 9, "Test: `tox --key=<value>`"),
        ("pytest --site https://harbour.example/x", "Test: `pytest --site <value>`"),
        ("make test CONFIG=/etc/harbour.ini", "Test: `make test CONFIG=<path>`"),
        ("NODE_ENV=test CI=1 make test", "Test: `CI=1 NODE_ENV=test make test`"),
        ("pytest -n 4 --timeout=300", "Test: `pytest -n 4 --timeout=300`"),
        ("pytest -c tests/test_a.py", "Test: `pytest -c tests/test_a.py`"),
        ("SETTINGS=src.b pytest", "Test: `SETTINGS=src.b pytest`"),
        ("cargo test --features tides,charts", "Test: `cargo test --features tides,charts`"),
        ("docker compose -p harbour run tests pytest", "Test: `docker compose -p <value> run tests pytest`"),
        ("cargo clippy -- -D warnings", "Lint: `cargo clippy -- -D warnings`"),
        ("go test -race -count=1 ./...", "Test: `go test -race -count=1 ./...`"),
        ("pytest --timeout 7000 --gate 7000", "Test: `pytest --timeout 7000 --gate <value>`"),
        ("pytest -p no:cacheprovider --dist loadscope", "Test: `pytest -p no:cacheprovider --dist loadscope`"),
        ("make test --format harbour", "Test: `make test --format <value>`"),
        ("make test GATE=test123", "Test: `make test GATE=<value>`"),
        ("LANG=en_US.UTF-8 tox -e py312", "Test: `LANG=en_US.UTF-8 tox -e py312`"),
        ("cargo build --target aarch64-apple-darwin", "Build: `cargo build --target aarch64-apple-darwin`"),
        ("dotnet test -f net9.0 -p:Configuration=Release", "Test: `dotnet test -f net9.0 -p:Configuration=Release`"),
        ("cargo +1.82.0 clippy -- -W clippy::pedantic", "Lint: `cargo +1.82.0 clippy -- -W clippy::pedantic`"),
        ("gradle build -x docs", "Build: `gradle build -x docs`"),
        (".venv/bin/python -m pytest", "Test: `.venv/bin/python -m pytest`"),
    ],
)
def test_a_command_is_still_learned(team, command, line):
    team.project.write("Cargo.toml", "[features]\ntides = []\ncharts = []\n")
    team.project.write("go.mod")
    assert team.ran([sh(command, "3 passed")]).lines() == [line]


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": ".env\n", ".env": "GATE=sunshine\n"},
        {".gitignore": "local.mk\n", "local.mk": "GATE = sunshine\n"},
        {"notes.txt": "sunshine\n"},
        {"compose.yml": "services:\n  db:\n    environment:\n      - POSTGRES_PASSWORD=sunshine\n"},
    ],
)
def test_a_value_that_merely_lies_in_the_checkout_is_not_one_of_its_names(team, files):
    for path, text in files.items():
        team.project.write(path, text)
    assert team.ran([sh("make test GATE=sunshine")]).lines() == ["Test: `make test GATE=<value>`"]


def test_runs_with_different_values_share_a_trap_and_can_overturn_it(team):
    warning = "Plain `pytest` fails (connection refused); use `GATE=<value> pytest`."
    team.ran(lambda n: [sh("pytest", "Connection refused", 1), sh(f"GATE=harbour{n} pytest")])
    assert warning in team.lines()
    assert warning not in team.ran([sh("GATE=other pytest", "pytest: command not found", 127)], 2).lines()


def test_a_placeholder_does_not_make_a_harmful_command_advice(team):
    assert team.ran([sh("make migrate STAGE=production")]).lines() == []


def test_a_gradle_project_must_be_one_of_the_checkouts(team):
    team.project.write("gradlew")
    team.project.write("settings.gradle", "include ':core'\n")
    team.ran([sh("./gradlew :harbour:test", "BUILD SUCCESSFUL"), sh("./gradlew :core:build", "BUILD SUCCESSFUL")])
    assert team.lines() == ["Build: `./gradlew :core:build`"]
    assert "harbour" not in team.committed()


@pytest.mark.parametrize(("target", "is_named"), [("test-unit", True), ("test-harbour", False)])
def test_a_missing_task_is_named_only_in_harmless_words(team, target, is_named):
    missing = sh(f"make {target}", f"make: *** No rule to make target '{target}'.  Stop.", 2)
    assert "Test: `make test`" in team.ran([missing, sh("make test", "3 passed")]).lines()
    assert (target in team.committed()) == is_named
