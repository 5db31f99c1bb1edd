"""Files at the edge of what is accepted. `make bench-limits` times the largest of them."""

import difflib
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.base import diffing
from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.operations import record_of
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.editing.writer import Change, editing
from agentlint.lint.markdown import parse
from agentlint.lint.markdown.lines import MAX_LINES
from agentlint.lint.markdown.parse import blocks_in
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.lint.repo.repository import Repository
from tests.platforms import IS_WINDOWS, not_on_windows

LINES = st.lists(st.integers(0, 12).map("{}\n".format), max_size=25)
BOMB = "l0: &l0 [a]\n" + "".join(f"l{n}: &l{n} [{f'*l{n - 1}, ' * 9}]\n" for n in range(1, 30))


def guidance(text):
    return parse.parse("AGENTS.md", "instructions", text)


@pytest.mark.parametrize(
    ("path", "text", "command", "status", "cause"),
    [
        ("AGENTS.md", "a\r" * (MAX_LINES + 1), "check", 1, "limit of 20,000 lines"),
        ("AGENTS.md", "a" * (4 * 2**20 + 1), "check", 1, "limit of 4 MiB"),
        ("AGENTS.md", "- " * 10_000 + "a\n", "check", 0, "no findings"),
        ("a/SKILL.md", f"---\n{BOMB}name: *l29\n---\nText.\n", "check", 0, "`name` is not text"),
        (
            "agentlint.toml",
            "a = " + "[" * 10_000,
            "check",
            2,
            "agentlint.toml: not valid TOML: it is nested too deeply",
        ),
        ("agentlint.toml", "a.'b'." * 20 + "c = 1", "check", 2, "limit of 32 parts"),
        ("agentlint.toml", f"exclude = '{'*a' * 30}b'", "check", 2, "limit of 8 wildcards"),
        (".agentlint/baseline.json", "[" * 10_000, "check", 2, "nested too deeply"),
        (".agentlint/learned.jsonl", "[" * 10_000, "regenerate", 2, "nested too deeply"),
    ],
    ids=range(9),
)
def test_the_limit_is_named(project, path, text, command, status, cause):
    project.write(path, text)
    result = project.run(command, status=status)
    assert cause in result.stdout + result.stderr


def test_mentions_in_a_very_long_passage_keep_their_lines(lint):
    rows = "".join(f"| `src/a.py` | row {number} |\n" for number in range(1000))
    line = "`src/a.py` " * 2000
    text = f"| a | b |\n|---|---|\n{rows}| `src/gone.py` | last |\n\nSee\n{line}src/lost.py\nand src/left.py too\n"
    found = lint({"AGENTS.md": text, "src/a.py": ""}, "missing-path")
    assert [(one.line, one.message.split("`")[1]) for one in found] == [
        (1003, "src/gone.py"),
        (1006, "src/lost.py"),
        (1007, "src/left.py"),
    ]


@pytest.mark.parametrize(("word", "guards"), [("plain", False), ("safety", True)])
def test_a_warning_deep_in_a_long_lead_in_still_guards_its_list(word, guards):
    file = guidance(f"{'so ' * 1000}{word} {'so ' * 1000}:\n\n- Write clean code.\n")
    assert guards_against_harm(file, file.passages[1]) == guards


def test_a_rule_can_be_switched_on_again_alone(lint):
    loud = "YOU MUST ALWAYS read `src/gone.py`.\n"
    text = f"<!-- agentlint: off shouting, missing-path -->\n{loud}\n<!-- agentlint: on shouting -->\n{loud}"
    assert [(one.line, one.rule) for one in lint({"AGENTS.md": text, "src/a.py": ""})] == [(5, "shouting")]


def test_lists_nested_too_deeply_are_one_passage():
    file = guidance("".join(f"{'  ' * depth}- a\n" for depth in range(60)))
    assert [p.kind for p in file.passages] == ["item"] * 50 + ["other"]


def test_markers_past_a_hundred_on_a_line_open_nothing():
    names = [name for name, *_ in blocks_in(b">" * 5000 + b" a\n")]
    assert names.count("BlockQuote") == 100


def test_a_table_with_too_many_cells_is_text():
    kinds = [guidance("|a" * wide + "\n" + "|-" * wide + "\n" + "a\n" * 1000).passages[0].kind for wide in (900, 1100)]
    assert kinds == ["table", "paragraph"]


def test_a_cut_that_would_join_two_line_endings_is_not_made():
    made = cut(guidance("Kept.\r# Gone\n\nKept too.\n"), [1], [2])
    record = record_of(made, {}, ".", 1)
    assert put_back(made.after, record, record.entries).text == made.before.text


@given(LINES, LINES)
def test_a_short_diff_is_the_standard_librarys(old, new):
    assert list(diffing.hunks(old, new)) == list(difflib.unified_diff(old, new))[2:]


@given(LINES, LINES)
def test_the_comparison_for_long_files_turns_one_into_the_other(old, new):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diffing, "LONGEST_STRETCH", 0)
        opcodes = diffing.LineMatcher(old, new).get_opcodes()
    assert [line for tag, a, b, c, d in opcodes for line in (old[a:b] if tag == "equal" else new[c:d])] == new


def test_a_long_file_is_diffed_and_restored_after_an_edit(project):
    text = "".join(f"- Fact {number}\n- Same\n- Going\n" for number in range(1000))
    made = cut(file := guidance(text), range(2, len(file.passages), 3))
    project.write("AGENTS.md", text)
    diff = Change("AGENTS.md", text, made.after.text).diff()
    subprocess.run(["git", "apply"], cwd=project.root, input=diff.encode(), check=True)
    assert project.read("AGENTS.md") == made.after.text and "\n+-" not in diff
    record = record_of(made, {}, ".", 1)
    edited = guidance(made.after.text.replace("Fact 500\n", "Edited\n"))
    assert put_back(edited, record, record.entries).text == text.replace("Fact 500\n", "Edited\n")


def test_what_a_killed_writer_left_is_swept(project):
    left = project.write("api/.CLAUDE.local.md.agentlint-tmp", "Private.")
    with editing(Repository(project.root)):
        assert not left.exists()


def test_a_lock_that_is_a_link_is_refused(project):
    project.write("AGENTS.md", "Write clean code.\n")
    (project.root / ".agentlint/lock").mkdir(parents=True)
    (project.root / ".agentlint/lock/edit.lock").symlink_to("../../AGENTS.md")
    assert "is a link" in project.run("archive", status=2).stderr
    assert project.read("AGENTS.md") == "Write clean code.\n"


@pytest.mark.parametrize(
    "command", ["check", "passages", "passages --format json", "archive --all-but-safety --dry-run"]
)
def test_names_and_text_cannot_drive_the_terminal(project, command):
    trick = "\x1b[2J\x9b2J\u202e"
    folder = trick.replace("\x1b", "") if IS_WINDOWS else trick  # which takes no escape in a name
    project.write(f"a{folder}/AGENTS.md", f"# A{trick}\n\nPort {trick} is open.\n")
    output = project.run(*command.split(), status=None).stdout
    assert "2J" in output and {"\x1b", "\x9b", "\u202e"}.isdisjoint(output)


@not_on_windows("line breaks in file names")
def test_a_line_break_in_a_name_starts_no_line_of_the_report(project):
    project.write("a\n::error::forged/AGENTS.md", "Write clean code.\n")
    assert project.run("check", status=1).stdout.startswith("a\\n::error::forged/AGENTS.md:1:")
