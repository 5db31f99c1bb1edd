"""Restoring after the user has edited the file."""

import pytest

from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.operations import record_of
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.markdown.parse import parse, reparse
from agentlint.plugin.errors import AgentlintError

FIRST = "## First\n\n- one\n- GO a\n- two\n\n"
GONE = "## Gone\n\nGO b\n\n"
STEPS = "## Steps\n\n1. alpha\n2. GO c\n3. beta\n\n"
ORIGINAL = f"# T\n\nIntro\n\n{FIRST}{GONE}{STEPS}## Last\n\nEnd\n\nGO d\n"


def restored_after(edit, **options):
    file = parse("AGENTS.md", "instructions", ORIGINAL)
    made = cut(file, [passage.position for passage in file.passages if "GO" in passage.text])
    record = record_of(made, {}, ".", 1)
    return put_back(reparse(file, edit(made.after.text)), record, record.entries, **options).text


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "Preface\n\n" + text,
        lambda text: text.replace("- one", "- uno"),
        lambda text: text.replace("- one", "- uno").replace("- two", "- dos"),
        lambda text: text.replace("- one\n", ""),
        lambda text: text.replace("- one\n", "- one\n  - nested\n"),
        lambda text: text.replace("- two\n", "- two\n- three\n\nMore\n"),
        lambda text: text.replace("## First", "## Renamed"),
        lambda text: text.replace("## First", "## Renamed").replace("- one", "- uno").replace("- two", "- dos"),
        lambda text: text.replace("## Steps", "## Renamed"),
        lambda text: text + "\n## New\n\nText\n",
        lambda text: text + "\n<!-- agentlint:learned -->\n## Learned\n\n- x\n\n<!-- /agentlint:learned -->\n",
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n- ", "\n* "),
    ],
)
def test_the_result_is_as_if_the_original_had_been_edited(edit):
    assert restored_after(edit) == edit(ORIGINAL)


def test_a_new_step_is_counted():
    assert "1. alpha\n2. GO c\n3. beta\n4. gamma\n" in restored_after(
        lambda text: text.replace("beta\n", "beta\n3. gamma\n")
    )


def test_lines_follow_a_section_that_moved():
    first = FIRST.replace("- GO a\n", "")
    assert restored_after(lambda text: text.replace(first, "") + "\n" + first).count(FIRST) == 1


def test_what_is_back_in_other_words_is_refused():
    with pytest.raises(AgentlintError, match="back already"):
        restored_after(lambda _: ORIGINAL.replace("GO b", "Reworded"))


def test_what_is_back_already_is_not_doubled():
    assert restored_after(lambda _: ORIGINAL + "\nMore\n") == ORIGINAL + "\nMore\n"


@pytest.mark.parametrize(
    "edit", [lambda text: text.replace("## First\n\n- one\n- two\n\n", ""), lambda _: "Rewritten\n"]
)
def test_a_lost_place_is_refused_unless_appending_is_allowed(edit):
    with pytest.raises(AgentlintError, match="the text that stood around it is gone"):
        restored_after(edit)
    assert restored_after(edit, or_at_end=True).count("GO") == 4


def test_what_would_swallow_its_new_neighbour_can_be_appended():
    file = parse("AGENTS.md", "instructions", "# T\n\n- GO\n\nEnd\n")
    record = record_of(cut(file, [1]), {}, ".", 1)
    edited = reparse(file, "# T\n\n    code\n\nEnd\n")
    with pytest.raises(AgentlintError, match=r"how the text around it reads.*--or-at-end"):
        put_back(edited, record, record.entries)
    assert put_back(edited, record, record.entries, or_at_end=True).text == "# T\n\n    code\n\nEnd\n\n- GO\n"


def test_text_leaves_and_returns_between_two_link_definitions():
    file = parse("AGENTS.md", "instructions", "[//]: # (start)\n\nGO\n\n[//]: # (end)\n")
    made = cut(file, [1])
    record = record_of(made, {}, ".", 1)
    assert "GO" not in made.after.text
    assert (
        put_back(reparse(file, "# New\n\n" + made.after.text), record, record.entries).text == "# New\n\n" + file.text
    )
