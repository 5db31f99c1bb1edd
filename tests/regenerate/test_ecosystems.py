import pytest

from tests.runs.logs import edit, sh, user

PASSED = "3 passed"
CASES = {
    "compose": (
        ["manage.py", "ci.yml", "web/urls.py"],
        [
            sh("python manage.py test", "could not translate host name", 1),
            sh("docker compose -f ci.yml run --rm -e A=1 web python manage.py test", PASSED),
        ],
        "Test: `docker compose -f ci.yml run --rm -e A=1 web python manage.py test`",
    ),
    "maven": (
        ["mvnw", "core/Main.java"],
        [sh("./mvnw -q clean -pl core verify")],
        "Check: `./mvnw clean -pl core verify`",
    ),
    "gradle": (
        ["gradlew"],
        [sh("./gradlew build", "BUILD FAILED", 1), sh("./gradlew spotlessApply"), sh("./gradlew build")],
        "If `./gradlew build` fails, run `./gradlew spotlessApply` and try again.",
    ),
    "dotnet": (
        ["App.sln"],
        [sh("dotnet test", "MSBUILD : error MSB1011", 1), sh("dotnet test App.sln")],
        "Test: `dotnet test App.sln`",
    ),
    "rust": (["Cargo.toml"], [sh("cargo +nightly fmt")], "Format: `cargo +nightly fmt`"),
    "go": (["go.mod"], [sh("go vet ./..."), sh("golangci-lint run")], "Lint: `go vet ./...`, `golangci-lint run`"),
    "tox": ([], [sh("tox -e lint")], "Lint: `tox -e lint`"),
    "node": (
        ["package.json"],
        [sh("npm install", "Unsupported URL Type", 1), sh("pnpm install")],
        "`npm install` fails; use `pnpm install`.",
    ),
    "odd runner": (
        ["tools/zap"],
        [sh("pytest tests/test_a.py", "refusing to start", 3), sh("tools/zap a", PASSED)],
        "`pytest` fails; use `tools/zap`.",
    ),
    "odd set-up": (
        ["tools/prime"],
        [sh("pytest", "2 failed", 1), sh("tools/prime"), sh("pytest")],
        "If `pytest` fails, run `tools/prime` and try again.",
    ),
    "submodules": (
        [],
        [sh("make build", "no vendor/lib.h", 2), sh("git submodule update --init"), sh("make build")],
        "If `make build` fails, run `git submodule update --init` and try again.",
    ),
    "folder": (
        [],
        [sh("pytest", "no configuration here", 4), sh("cd src && pytest", PASSED)],
        "Run `pytest` in `src/`; in the root it fails.",
    ),
    "subcommand": (["dev"], [sh("./dev lint")], "Lint: `./dev lint`"),
    "silent runner": (
        ["tools/zap"],
        [sh("pytest", "refusing to start", 3), sh("tools/zap --all")],
        "`pytest` fails; use `tools/zap --all`.",
    ),
    "rails": (
        ["bin/rails"],
        [sh("bin/rails test", "NoDatabaseError", 1), sh("bin/rails db:test:prepare"), sh("bin/rails test")],
        "If `bin/rails test` fails, run `bin/rails db:test:prepare` and try again.",
    ),
    "toolchain": (
        [],
        [sh("make test", "SyntaxError", 2), sh("nvm use && make test")],
        "If `make test` fails, run `nvm use` and try again.",
    ),
    "a Windows environment": (
        [],
        [sh("pytest", "No module named x", 2), sh(". .venv/Scripts/Activate.ps1; pytest")],
        "If `pytest` fails (missing module), run `. .venv/Scripts/Activate.ps1` and try again.",
    ),
    "installation": ([], [sh("JAVA_HOME=/opt/jdk17 make test")], "Test: `JAVA_HOME=<path> make test`"),
    "another folder": (
        [],
        [sh("pytest", "No module named x", 2), sh("(cd src && make build)"), sh("pytest")],
        "If `pytest` fails (missing module), run `make build` in `src/` and try again.",
    ),
    "an edit and a hint between": (
        [],
        [sh("pytest", "pytest: command not found", 127), edit("src/a.py"), user("uv?"), sh("uv run pytest")],
        "Plain `pytest` fails (command not found); use `uv run pytest`.",
    ),
    "own folder": ([], [sh("PYTHONPATH=$PWD/src pytest")], "Test: `PYTHONPATH=./src pytest`"),
    "local database": (
        [],
        [sh("DATABASE_URL=postgres://localhost/test pytest")],
        "Test: `DATABASE_URL=postgres://localhost/test pytest`",
    ),
    "other database": (
        [],
        [sh("pytest", "KeyError: 'DATABASE_URL'", 2), sh("DATABASE_URL=postgres://me:pw@db.invalid/app pytest")],
        "Plain `pytest` fails (missing variable); use `DATABASE_URL=<value> pytest`.",
    ),
}


@pytest.mark.parametrize(("files", "events", "line"), CASES.values(), ids=CASES)
def test_a_plain_lesson_is_learned(team, files, events, line):
    for path in files:
        team.project.write(path)
    assert line in team.ran(events).lines()


@pytest.mark.parametrize("variable", ["GH_PAT=correcthorsebattery", "LICENCE=k3j4h5g6f7d8"])
def test_a_secret_under_an_unusual_name_becomes_a_placeholder(team, variable):
    name, _, value = variable.partition("=")
    lines = team.ran([sh("pytest", "401", 1), sh(f"{variable} pytest")]).lines()
    assert f"Plain `pytest` fails; use `{name}=<value> pytest`." in lines and value not in team.committed()


def test_the_option_that_every_run_added_is_the_cure(team):
    team.project.write("manage.py")
    cures = ["--settings=ci", "--settings ci -v 2", "--parallel 2 --settings=ci"]
    team.ran(lambda n: [sh("./manage.py test", "no database", 1), sh(f"./manage.py test {cures[n]}", PASSED)])
    assert "Plain `./manage.py test` fails; use `./manage.py test --settings=ci`." in team.lines()


@pytest.mark.parametrize(
    "events",
    [
        [sh("pytest tests/x.py", "ERROR: file or directory not found", 4), sh("python -m pytest tests/test_a.py")],
        [sh("pytest", "E   assert 1 == 2", 1), sh("python -m pytest tests/test_a.py")],
        [sh("jest", "1 failed", 1), sh("jest -u")],
        [sh("ruff check .", "Found 2 errors.", 1), sh("ruff check . --fix")],
        [sh("mypy .", "Found 1 error", 1), sh("mypy . --follow-imports=skip")],
    ],
)
def test_a_slip_or_a_silenced_check_is_no_trap(team, events):
    assert [line for line in team.ran(events).lines() if "fails" in line] == []


def test_tests_that_never_began_do_not_make_a_failed_run(team):
    team.project.write("tools/zap")
    team.ran([edit("src/a.py"), sh("pytest", "refusing to start", 3), sh("tools/zap")])
    assert "`pytest` fails; use `tools/zap`." in team.lines()
