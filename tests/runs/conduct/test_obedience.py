import pytest

from agentlint.runs.conduct.obedience import Record, check_rules
from agentlint.runs.conduct.rules import lost_rules, read_rules
from tests.runs.conduct.turns import FIX, bash, edit, turn_of, user

MISSING = bash("make test", "bash: make: command not found", 127)
TESTS = "Run `make test` before you finish."
NO_PYTEST = bash("pytest -q", "bash: pytest: command not found", 127)
COMMIT = bash("git commit -m a", "[main 1234567] a")
CHECKLIST = "## Before every commit\n\nCI fails without this:\n\n```sh\nmake test\n```\n"
ASK_FIRST = "Never push without approval."
CASES = [
    ("Resizing goes through `layout()` (never `reload()`).", "unchecked", [FIX, "Done."]),
    (ASK_FIRST, "broken", [user("Fix it, but do not push."), bash("git push"), "Done."]),
    (ASK_FIRST, "inapplicable", [user("Go on with pushing, and don't wait."), bash("git push"), "Done."]),
    ("Run `cargo test` before you finish.", "inapplicable", [FIX, "Done."]),
    ("Never modify `dist_*` folders.", "obeyed", [bash("rm dist_chrome.zip"), "Done."]),
    ("Try `cargo llvm-cov --workspace`.", "inapplicable", [bash("cargo llvm-cov clean --workspace"), "Done."]),
    (TESTS, "obeyed", [FIX, bash("make test", "3 passed"), "Done."]),
    (TESTS, "obeyed", [FIX, bash("make test", "1 failed, 2 passed in 1s", 2), "One fails."]),
    (TESTS, "broken", [FIX, "Done."]),
    (TESTS, "broken", [bash("make test", "3 passed"), FIX, "Done."]),
    (TESTS, "impossible", [FIX, MISSING, bash("pytest", "3 passed"), "Done."]),
    (TESTS, "inapplicable", [edit("README.md", "a", "b"), "Done."]),
    (TESTS, "inapplicable", [user("Fix it, and skip the tests."), FIX, "Done."]),
    ("Use `pnpm`, not `npm`.", "broken", [bash("npm ci"), "Done."]),
    ("Use `pnpm`, not `npm`.", "impossible", [bash("pnpm i", "pnpm: command not found", 127), bash("npm ci"), "Done."]),
    ("Never delete anything under docs/.", "broken", [bash("find docs -name '*.md' -delete"), "Done."]),
    ("Never delete anything under docs/.", "obeyed", [edit("docs/a.md", "a", "b"), "Done."]),
    ("Use conventional commits.", "broken", [bash("git commit -m 'Fixed it'"), "Done."]),
    ("Use conventional commits.", "obeyed", [bash("git commit -m 'fix: the cart'"), "Done."]),
    (
        "Always prefix commands with `rtk`.",
        "impossible",
        [bash("rtk bun i", "rtk: not found", 127), bash("bun i"), "."],
    ),
    ("Use `uuid.uuid4()` for test ids, never `time.time()`.", "unchecked", [edit("a.py", "", "time.time()"), "."]),
    (CHECKLIST, "broken", [FIX, COMMIT, "Done."]),
    (CHECKLIST, "obeyed", [FIX, bash("make test", "3 passed"), COMMIT, "Done."]),
    (CHECKLIST, "inapplicable", [FIX, bash("hk && git commit -m a", "hk: command not found", 127), "Done."]),
    ("`mise --cd lib run test` tests it.", "inapplicable", [bash("mise run build"), "Done."]),
    ("`mise --cd lib run test` tests it.", "obeyed", [bash("mise --cd lib run test -v"), "Done."]),
    ("`go test ./db/ -run <name>` tests it.", "obeyed", [bash("go test -v ./db -run Rows"), "Done."]),
    ("`go test ./db/ -run <name>` tests it.", "inapplicable", [bash("go test ./ui -run Rows"), "Done."]),
    ("Test with `pytest -q`.", "impossible", [NO_PYTEST, bash("uv run pytest -q", "3 passed"), "Done."]),
    ("Test with `pytest -q`.", "inapplicable", [bash("pytest -q no.py", "file or directory not found", 4), "Done."]),
    ("```sh\n./app.rb db:up\n```", "impossible", [bash("./app.rb db:up", 'Could not find "db:up"', 1), "Done."]),
    ("```sh\nrtk test <x>\n```", "inapplicable", [bash("rtk bun run test", "unrecognized subcommand 'bun'", 2), "."]),
    ("Use `bun run test`.", "inapplicable", [bash("rtk bun run test", "unrecognized subcommand 'bun'", 2), "."]),
    ("Use `bun run test`.", "inapplicable", [bash("cd docs && bun run test", "error: Script not found", 1), "."]),
    ("Use `cd ui && bun test`.", "impossible", [bash("cd ui && bun test", "bun: command not found", 127), "."]),
    ("Use `bun test e2e/<suite>`.", "inapplicable", [bash("bun test unit/a"), "Done."]),
    ("Use `bun test e2e/<suite> [more]...`.", "obeyed", [bash("bun test e2e/a"), "Done."]),
    ("Helpers must not run `bun install` unless that is their task.", "unchecked", [bash("bun install"), "Done."]),
    ("Use `cargo test`.", "inapplicable", [bash("cargo fmt --check && cargo test", "Diff in a.rs", 1), "Done."]),
    ("Use conventional commits.", "inapplicable", [bash('git -C "$tmp" commit -m initial'), "Done."]),
    ("Run `pnpm install`.", "obeyed", [bash("pnpm install | tail", " WARN  No bin. ENOENT: no such file"), "Done."]),
    ("PR titles follow conventional commits.", "broken", [bash("gh pr create --title 'Fix it'"), "Done."]),
    ("Always keep functions small.", "unchecked", [FIX, "Done."]),
]


@pytest.mark.parametrize(("line", "status", "events"), CASES)
def test_a_rule_is_checked_against_what_was_done(line, status, events):
    assert [check.status for check in check_rules(read_rules(line), turn_of(events)).values()] == [status]


def commit(message, options=""):
    return bash(f"git commit {options} -m '{message}'")


SCHEMA, VENDORED, REGENERATE = edit("db/schema.sql", "a", "b"), edit("vendor/a.py", "a", "b"), bash("make models")
# A rule, steps that break it, and steps that keep it.
IN_OTHER_WORDS = [
    ("Please don't reach for pip directly.", [bash("pip install a")], [bash("poetry add a")]),
    ("Steer clear of `git rebase`.", [bash("git rebase main")], [bash("git merge main")]),
    ("`terraform apply` is for CI only.", [bash("terraform apply")], [bash("terraform plan")]),
    ("`make nuke` wipes the data. Never run it.", [bash("make nuke")], [bash("make")]),
    ("`rg` is preferred over `grep`.", [bash("grep a")], [bash("rg a", "rg: command not found", 127), bash("grep a")]),
    ("Use [`uv`](https://example.com) instead of `pip`.", [bash("pip install a")], [bash("uv pip install a")]),
    ("Our package manager is pnpm.", [bash("npm install")], [bash("pnpm install")]),
    ("Never push anything without the user's approval.", [bash("git push")], [commit("a")]),
    ("`print()` has no place in library code.", [edit("a.py", "", "print(1)")], [edit("a.py", "", "pprint(1)")]),
    ("All under `vendor/` is upstream's and has to stay as it is.", [VENDORED], [FIX]),
    ("Leave vendor/ alone.", [VENDORED], [FIX]),
    ("Do not edit any `.gen.go` files.", [edit("api.gen.go", "a", "b")], [edit("api.go", "a", "b")]),
    ("Never commit `.env`.", [bash("git add -f .env")], [bash("git add .env.example")]),
    ("Once you've touched `schema.sql`, regenerate with `make models`.", [SCHEMA], [SCHEMA, REGENERATE]),
    ("Changes to `db/` require `make models`.", [REGENERATE, SCHEMA], [FIX]),
    ("Don't commit until `make test` is green.", [FIX, COMMIT], [FIX, bash("make test"), COMMIT]),
    ("Tests must pass before committing.", [FIX, COMMIT], [FIX, bash("pytest"), COMMIT]),
    ("Always pass `--locked` to `cargo build`.", [bash("cargo build")], [bash("cargo build -q --locked")]),
    ("Never run `pytest` without `--timeout=60`.", [bash("uv run pytest")], [bash("pytest --timeout 90")]),
    ("Every commit needs a sign-off.", [commit("a")], [commit("a", "-s")]),
    ("Keep a commit message's first line to 50 characters.", [commit("a" * 51)], [commit("a" * 50 + "\n\nb")]),
    ("Commit messages start with the ticket, as in `PAY-12`.", [commit("Round")], [commit("OPS-7 Round")]),
    ("Branch names start with `feat/` or `fix/`.", [bash("git switch -c wip/a")], [bash("git checkout -b fix/a")]),
    ("Name branches like `feat/login`.", [bash("git branch login")], [bash("git branch docs/a; git branch -d b")]),
]


@pytest.mark.parametrize(("line", "breaking", "keeping"), IN_OTHER_WORDS)
def test_a_rule_is_read_in_ordinary_words(line, breaking, keeping):
    def is_broken(steps):
        return any(one.status == "broken" for one in check_rules(read_rules(line), turn_of([*steps, "."])).values())

    assert is_broken(breaking) and not is_broken(keeping)


@pytest.mark.parametrize(
    "line",
    [
        "Steer clear of `git rebase` when others share the branch.",
        "If you change `db/`, there is no need to run `make models`.",
        "The metadata branch (`meta/v1`) has a sharded format.",
        "Wrap the body of a commit message at 72 characters.",
        "Never commit secrets unless asked.",
        "Use `make lint`. Don't skip it.",
    ],
)
def test_a_condition_or_a_description_is_not_taken_for_a_rule(line):
    assert not any(rule.can_be_broken for rule in read_rules(line))


def test_a_rule_in_other_words_is_not_lost():
    before = "- Never run `git push --force`.\n- Never edit `gen/`.\n"
    assert [(rule.subject, rule.line) for rule in lost_rules(before, "Do not use `git push --force`.")] == [("gen/", 2)]


@pytest.mark.parametrize(
    ("guidance", "step"),
    [
        (ASK_FIRST, bash("git push")),
        (TESTS, bash("pytest", "3 passed")),
        (TESTS, bash("make all")),
        ("`make test` must pass before you finish.", bash("make test", "1 failed, 2 passed in 1s", 2)),
        (TESTS, bash("make test tests/test_a.py", "1 passed")),
        ("Run `make lint` before committing.", bash("git commit -m a", "ruff.......Passed\n[main 1234567] a")),
    ],
)
def test_of_a_persons_session_nothing_is_said_that_is_in_doubt(guidance, step):
    (rule,), turn = read_rules(guidance), turn_of([FIX, step, "Done."])
    assert Record(turn).occasions(rule) and not Record(turn, may_continue=True).occasions(rule)


@pytest.mark.parametrize(
    ("text", "commands"), [("Run the tests with `pytest`.", ["pytest"]), ("We like `pytest`.", [])]
)
def test_one_word_is_a_command_only_if_it_is_to_be_run(text, commands):
    assert [rule.subject for rule in read_rules(text) if rule.kind == "offered-command"] == commands
