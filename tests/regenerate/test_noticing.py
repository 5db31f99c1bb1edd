"""What recurs is noticed without knowing the tool, the error's words or the shape of the cure."""

import pytest

from agentlint.lint.repo.databases import run_store
from agentlint.lint.repo.repository import Repository
from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.errors import errors_in, normalised, rules_in
from agentlint.regenerate.evidence.trace import trace_of
from agentlint.regenerate.lessons.learn import learn
from agentlint.regenerate.lessons.lesson import Corpus
from tests.runs.logs import CWD, edit, sh, tool

PASSES = sh("make test", "3 passed")
COMMIT = sh("git commit -am Done", "[main 1a2b3c4] Done")


def learned(team):
    repository = Repository(team.project.root)
    with run_store(repository, "read") as store:
        return learn(Corpus([trace_of(run, repository) for run in store.runs()], Checkout(repository)))


def lessons(team):
    return {lesson.text.removeprefix("- "): lesson for lesson in learned(team).lessons}


def failing(name, output, **arguments):
    """A call that ends in an error, and has no exit status."""
    return tool(name, output, **arguments) | {"denied": True}


def write(path):
    return tool("Write", "Created.", file_path=f"{CWD}/{path}", content="x")


def test_an_error_in_another_language_behind_a_pipe(team):
    fails = "Fehler: Option »--schnell« nicht erkannt, Zeile {}"
    team.ran(lambda n: [sh("make test --fast | tail", fails.format(n)), sh("make test | tail", "3 bestanden")])
    assert team.lines() == ["Test: `make test`", "`make test --fast` fails; leave the option out."]


def test_a_tool_that_we_have_never_heard_of(team):
    team.project.write("README.md", "Build with `frobble build`.\n")
    team.ran([sh("frobble build 2>&1 | tail", "ok"), sh("frobble test | tail", "fine"), sh("wibble test")])
    assert team.lines() == ["Build: `frobble build`", "Test: `frobble test`"]


def test_a_projects_bin_test_is_not_the_shells_test(team):
    team.project.write("bin/test")
    team.ran([sh("pytest", "refusing to start", 3), sh("bin/test", "3 passed")])
    assert team.lines() == ["Test: `bin/test`", "`pytest` fails; use `bin/test`."]


@pytest.mark.parametrize("output", ["0 passed", "test result: ok. 0 passed; 0 failed", "error: no such profile"])
def test_a_piped_check_that_tested_nothing_is_no_habit(team, output):
    assert team.ran([sh("make test | tail", output)]).lines() == []


def test_a_subcommand_that_the_script_spells_otherwise(team):
    team.project.write("app.rb")
    team.ran([sh("./app.rb db:migrate", 'Could not find command "db:migrate".', 1), sh("./app.rb db_migrate")])
    assert "`./app.rb db:migrate` fails; use `./app.rb db_migrate`." in team.accepted()


def test_a_trap_counts_the_runs_that_never_found_the_cure(team):
    fails = sh("gh pr diff 12 --stat", "unknown flag: --stat", 1)
    team.ran([fails, sh("gh pr diff 12 --name-only")], 2).ran([fails], 2)
    lesson = lessons(team)["`gh pr diff --stat` fails (unknown option); use `gh pr diff --name-only`."]
    assert len(lesson.evidence) == 4


@pytest.mark.parametrize(
    ("event", "line", "is_local"),
    [
        (sh("cat -A src/a.py", "cat: illegal option -- A", 1), "`cat -A` fails (unknown option).", True),
        (sh("grep -oP x src/a.py", "grep: invalid option -- P", 2), "`grep -P` fails (unknown option).", True),
        (sh("rg x | head", "zsh:1: command not found: rg"), "`rg` is not installed, or not on the shell's PATH.", True),
        (
            sh("fd x", "bash: fd: Kommando nicht gefunden.", 127),
            "`fd` is not installed, or not on the shell's PATH.",
            True,
        ),
        (
            sh("timeout 9 tox", "zsh: command not found: timeout", 127),
            "`timeout` is not installed, or not on the shell's PATH.",
            True,
        ),
        (
            sh("ls *.cs | head", "(eval):1: no matches found: *.cs"),
            "The shell is zsh: quote globs and URLs, since a pattern that matches nothing aborts the command.",
            True,
        ),
        (
            sh("gh pr view --json title,reviewThreads", 'Unknown JSON field: "reviewThreads"', 1),
            "`gh pr view --json reviewThreads` fails: the option does not take that name.",
            False,
        ),
    ],
)
def test_a_failure_without_a_cure(team, event, line, is_local):
    found = lessons(team.ran([event]))
    assert list(found) == [line] and found[line].is_local == is_local


def test_a_program_that_takes_one_name(team):
    team.project.write("Cargo.toml")
    team.ran(lambda n: [sh(f"cargo test a{n} b{n}", f"error: unexpected argument 'b{n}'", 1), sh(f"cargo test a{n}")])
    assert "`cargo test` takes a single name; given several, it fails." in team.lines()


def test_one_line_for_the_commands_that_need_one_launcher(team):
    team.ran([step for name in ("pytest", "mypy") for step in (sh(name, "No module named x", 2), sh(f"uv run {name}"))])
    assert [line for line in team.lines() if "fail" in line] == [
        "`mypy` and `pytest` fail outside `uv run`; use `uv run mypy` or `uv run pytest`."
    ]


def test_a_refusal_is_blamed_on_the_command_that_never_runs(team):
    team.ran([failing("Bash", "Hook PreToolUse denied this tool", command="make test && gh pr merge 7"), PASSES])
    assert list(lessons(team)) == ["Test: `make test`", "A hook denies `gh pr merge`; leave it to the user."]


def test_what_works_only_outside_the_sandbox(team):
    outside = tool("Bash", command="gh pr view 7", dangerouslyDisableSandbox=True)
    [lesson] = lessons(team.ran([sh("gh pr view 7", "error connecting", 1), outside])).values()
    assert lesson.is_local and lesson.text.startswith("- `gh pr view` fails inside the sandbox")


def test_a_shell_that_was_left_in_a_folder(team):
    stray = sh("git add src/a.py", "fatal: pathspec 'src/a.py' did not match any files", 128)
    assert not lessons(team.ran([stray]))
    team.ran([tool("Read", file_path="Makefile"), stray | {"cwd": f"{CWD}/src"}])
    assert any(line.startswith("The shell stays in `src/`") for line in lessons(team))


def test_what_git_ignores_until_it_does_not(team):
    team.project.write(".gitignore", "plans/\n")
    team.ran(lambda n: [sh(f"git add plans/{n}.md", "The following paths are ignored:\nplans", 1)])
    assert team.lines() == ["Git ignores `plans/`; do not try to commit what is in it."]
    team.project.write(".gitignore", "")
    assert team.lines() == []


def test_rules_that_runs_break_and_mend_and_not_the_backlog(team):
    broken = sh("make lint", "src/a.go:4:2: error is not checked (errcheck)", 1)
    backlog = sh("make lint", "src/b.go:9:1: line is too long (lll)", 1)
    team.ran(
        [
            edit("src/a.py"),
            broken | {"output": f"{broken['output']}\n{backlog['output']}"},
            edit("src/a.py"),
            backlog,
            edit("src/b.py"),
        ]
    )
    assert team.lines() == ["New code often fails `make lint` on `errcheck`; write to that rule from the start."]


@pytest.mark.parametrize(
    ("output", "rules"),
    [
        ("src/a.py:3:1: F401 `os` imported but unused", ["F401"]),
        ("E501 Line too long (130 > 120)\n --> src/a.py:3:121", ["E501"]),
        ("  12:3  error  Unexpected any  @typescript-eslint/no-explicit-any", ["@typescript-eslint/no-explicit-any"]),
        ("  12:3  warning  Unexpected console statement  no-console", []),
        ("app/a.rb:3:1: C: [Correctable] Style/StringLiterals: Prefer single quotes.", ["Style/StringLiterals"]),
        ("src/a.ts:3:1 lint/style/useConst  FIXABLE", ["lint/style/useConst"]),
        (
            "= help: visit https://rust-lang.github.io/rust-clippy/master/index.html#needless_return",
            ["needless_return"],
        ),
        ("Finished in 3s (cached)", []),
    ],
)
def test_a_rules_name_is_found_where_linters_put_it(output, rules):
    assert list(rules_in(output)) == rules


def test_checks_before_commits_and_options_that_matter(team):
    team.project.write("package.json", '{"devDependencies": {"prettier": "3"}}')
    team.ran(
        [edit("src/a.py"), sh("pytest -q --ignore=tests | tail", "3 passed"), sh("npx prettier --write ."), COMMIT]
    )
    assert "Before committing, run `npx prettier --write .` and `pytest --ignore=tests`." in team.accepted()


def test_a_check_of_the_file_that_was_just_edited(team):
    team.project.write("src/a.rb")
    assert team.ran([edit("src/a.rb"), sh("ruby -c src/a.rb")]).lines() == [
        "After editing a .rb file, check it with `ruby -c <path>`."
    ]


def test_a_packages_task_is_one_job_however_it_is_reached(team):
    team.project.write("package.json", "{}")
    team.project.write("pnpm-lock.yaml")
    team.project.write("web/package.json", '{"name": "site", "scripts": {"test": "vitest"}}')
    ways = ["pnpm --filter site test", "pnpm --filter site test", "cd web && npm test", "pnpm -C web test"]
    assert list(lessons(team.ran(lambda n: [sh(ways[n % 4])], 12))) == ["Test: `pnpm --filter site test`"]


def test_wrong_guesses_until_they_come_true(team):
    team.project.write(".lint.yaml")
    guess = failing("Read", "File does not exist.", file_path=f"{CWD}/.lint.yml")
    team.ran([guess, sh("rg x src spec", "rg: spec: No such file or directory", 2)])
    right = "There is no `.lint.yml`; it is `.lint.yaml`."
    assert team.lines() == [right, "There is no `spec/` folder; do not look for it."]
    team.project.write("spec/a_spec.rb")
    assert team.lines() == [right]


def test_a_path_that_some_run_had_is_no_wrong_guess(team):
    team.ran([failing("Read", "File does not exist.", file_path="notes/plan.md")]).ran([write("notes/plan.md")], 1)
    assert team.lines() == []


def test_a_folder_that_runs_keep_listing_and_a_file_that_they_keep_up(team):
    for path in ("db/migrations/1.sql", "CHANGELOG.md"):
        team.project.write(path)
    listing, adding = tool("Glob", pattern="db/migrations/*.sql"), write("db/migrations/2.sql")
    team.ran(lambda n: [listing, *[adding] * (n % 2), edit(f"src/{'ab'[n % 2]}.py"), edit("CHANGELOG.md")], 6)
    assert {"New migrations go in `db/migrations/`.", "Update `CHANGELOG.md` along with the code."} <= set(team.lines())


def test_a_procedure_of_edits_becomes_a_skill_that_says_when(team):
    team.project.write("db/migrations/1.sql")
    team.ran(lambda n: [write(f"db/migrations/{n + 2}.sql"), edit("src/a.py"), PASSES]).ran([edit("src/b.py"), PASSES])
    team.regenerate()
    text = team.project.read(".claude/skills/add-migration/SKILL.md")
    assert "description: Use when adding a migration" in text
    assert "2. Update `src/a.py`.\n3. Run `make test`." in text


def test_a_procedure_that_publishes_waits_for_a_yes(team):
    team.project.write("package.json", "{}")
    team.ran([edit("package.json"), PASSES, sh("npm publish"), sh("gh release create v1")])
    [skill] = [lesson for lesson in learned(team).lessons if lesson.skill]
    assert skill.is_offer and skill.skill[0] == "release" and skill.text.endswith("4. Run `gh release create`.")


def test_recurrences_hold_what_has_no_wording(team):
    team.ran(
        lambda n: [sh(f"./gen {n} | tail", f"FEHLER: Sperre /tmp/x{n}/lock belegt seit {n}s"), sh("make db-up")], 2
    )
    [failure] = [one for one in learned(team).recurrences if one.kind == "failure"]
    assert failure.subject == "FEHLER: Sperre <path> belegt seit N" and len(failure.evidence) == 2
    assert failure.examples[0].then == "make db-up" and not failure.lessons


def test_a_files_text_is_not_an_error():
    assert errors_in("error: null,\nTypeError: x", ["cat"], has_failed=False, may_have_failed=False) == []


def test_an_error_is_the_same_whatever_it_names():
    assert normalised("zsh:1: no matches found: a*", ("a*",)) == normalised("(eval):7: no matches found: b?", ("b?",))


def test_options_with_which_work_is_handed_in(team):
    team.ran([sh("git commit --no-verify -s -m Done"), sh("gh pr create --base main --title Done")], 6)
    assert team.lines() == ["Commit with `git commit -s`."]


def test_a_tool_that_only_this_machine_has(team):
    found = lessons(team.ran([sh("air format ."), sh("rtk lint make lint")], 6))
    assert [(text, lesson.is_local) for text, lesson in found.items()] == [("Format: `air format .`", True)]


def test_a_tool_that_is_a_function(team):
    team.project.write("DESCRIPTION", "Suggests: devtools\n")
    team.project.commit()
    team.ran(lambda n: [sh(f"Rscript -e \"devtools::test(filter='part{n}')\""), sh("Rscript -e 'base::unlink(x)'")], 6)
    assert list(lessons(team)) == ['Test: `Rscript -e "devtools::test()"`']


def test_a_folder_of_notes_on_changes_and_not_a_tools_records(team):
    team.project.write(".changeset/README.md")
    team.project.write(".tool/logs/0.log")
    team.ran(lambda n: [write(f".changeset/{n}.md"), write(f".tool/logs/{n + 1}.log"), edit("src/a.py")], 6)
    assert team.lines() == ["Add a file to `.changeset/` for a change that users will notice."]


def test_a_file_that_is_too_large_to_read(team):
    team.ran([failing("Read", "File content (30000 tokens) exceeds the maximum", file_path=f"{CWD}/src/a.py")])
    assert team.lines() == ["`src/a.py` is too large to read whole; search it, or read a range of lines."]


def test_a_file_that_runs_had_to_find_is_named(team):
    team.project.write("src/a.py", "def load_all():\n    pass\n")
    finding = [tool("Grep", "src/a.py", pattern="load_all"), tool("Read", file_path=f"{CWD}/src/a.py")]
    team.ran([tool("Read", file_path=f"{CWD}/src/b.py"), *finding], 6)
    assert team.lines() == [] and "Where to look: `src/a.py` for `load_all`." in team.offered()
    team.project.write("src/a.py", '"""Loads the day\'s invoices."""\n\ndef load_all():\n    pass\n')
    assert team.lines() == ["Where to look: `src/a.py` (Loads the day's invoices)."]


def test_a_shell_tool_that_escapes_marks(team):
    [(text, lesson)] = lessons(team.ran([sh("ruby -e 'App.boot!'", "-e:1: App.boot\\! (SyntaxError)", 1)])).items()
    assert text.startswith("The shell tool escapes `!` in inline code, as with `ruby -e`") and lesson.is_local
