import pytest

from tests.runs.logs import sh

PASSED = "3 passed"
CASES = {
    "compose": (
        ["manage.py"],
        [
            sh("python manage.py test", "could not translate host name", 1),
            sh("docker compose -f ci.yml run --rm -e A=1 web python manage.py test", PASSED),
        ],
        "Test: `docker compose -f ci.yml run --rm -e A=1 web python manage.py test`",
    ),
    "maven": (["mvnw"], [sh("./mvnw -q clean -pl core verify")], "Check: `./mvnw clean -pl core verify`"),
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
    "go": (["go.mod"], [sh("go vet ./..."), sh("golangci-lint run")], "Lint: `golangci-lint run`"),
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
    "markers": ([], [sh("pytest -m 'not slow'")], 'Test: `pytest -m "not slow"`'),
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
def test_a_secret_under_an_unusual_name_is_not_advice(team, variable):
    assert team.ran([sh("pytest", "401", 1), sh(f"{variable} pytest")]).lines() == []
