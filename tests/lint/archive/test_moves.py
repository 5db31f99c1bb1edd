"""A move to pages is undone exactly, whatever the Markdown, and keeps what was added to a page."""

from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.moves import moved_back, planned_move, record_of_move
from agentlint.lint.archive.pages import PagePlan
from agentlint.lint.markdown.parse import parse
from agentlint.lint.slim.sections import sections_of
from agentlint.plugin.errors import AgentlintError
from tests.lint.archive.test_round_trip import markdown, tidy_markdown


@st.composite
def moves(draw, texts):
    file = parse("AGENTS.md", "instructions", draw(texts))
    chosen = [section for section in sections_of(file) if section.heading and draw(st.booleans())]
    held = {passage.position for section in chosen for passage in section.body if draw(st.integers(0, 7)) == 7}
    made = cut(file, {passage.position for section in chosen for passage in section.passages} - held)
    gone = {passage.position for passage in made.removed}
    on_page = {}
    for section in (section for section in chosen if any(passage.position in gone for passage in section.body)):
        on_page.setdefault(draw(st.integers(0, 2)), []).extend(passage.position for passage in section.passages)
    plans = [PagePlan(f"d/{n}.md", at, "Title", f"When x{n}, read `d/{n}.md`.") for n, at in on_page.items()]
    return planned_move(made, plans, lambda _path: True) if plans else None


def texts_of(move):
    return {page.path: text for page, text, _ in move.pages}


@settings(max_examples=300)
@given(moves(markdown()))
def test_a_move_is_refused_or_comes_back_byte_for_byte(move):
    try:
        record = move and record_of_move(move, ".", 1)
    except AgentlintError:
        return
    assert not move or moved_back(move.after, record, record.entries, texts_of(move)).text == move.cut.before.text


@settings(max_examples=200)
@given(moves(tidy_markdown()), st.data())
def test_tidy_guidance_always_moves_and_pages_return_in_any_order_with_what_was_added(move, data):
    if move is None:
        return
    record, file = record_of_move(move, ".", 1), move.after
    texts = {path: f"{text}\nAdded to {path}\n" for path, text in texts_of(move).items()}
    for path in data.draw(st.permutations(sorted(texts))):
        file = moved_back(file, record, [entry for entry in record.entries if entry.page == path], texts)
    lines = [line for line in file.text.splitlines() if line]
    assert sorted(line for line in lines if line.startswith("Added")) == [f"Added to {path}" for path in sorted(texts)]
    assert [line for line in lines if not line.startswith("Added")] == list(
        filter(None, move.cut.before.text.splitlines())
    )
