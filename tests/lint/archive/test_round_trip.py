"""Archive then restore is the identity, whatever the Markdown and whichever passages leave."""

from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.lint.archive.cut import cut, shape
from agentlint.lint.archive.operations import record_of
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.markdown.parse import parse, reparse

WORDS = st.sampled_from(["alpha", "beta gamma", "Notes:", "**Label**", "한국어", "a\x0cb\u2028c", "x  ", "2 more"])
PREFIXES = [
    "",
    "",
    "- ",
    "- ",
    "* ",
    "  - ",
    "    - ",
    "1. ",
    "2. ",
    "3. ",
    "10) ",
    "   1. ",
    "# ",
    "## ",
    "### ",
    "## 1. ",
]
PREFIXES += ["## 2. ", "> ", "    ", "  ", "\t", "- - ", "| a | ", "[ref]: ", "**1. "]
WHOLE_LINES = ["", "", "", "", " ", "---", "===", "```", "````", "~~~", "-", "|---|---|", "<!-- c -->", "<div>", "***"]
LINES = st.lists(st.sampled_from(WHOLE_LINES) | st.builds(str.__add__, st.sampled_from(PREFIXES), WORDS), max_size=30)


@st.composite
def markdown(draw):
    endings = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"]])))
    opening = draw(st.sampled_from(["", "", "\ufeff", "---\nname: x\n---\n"]))
    return opening + "".join(line + draw(endings) for line in draw(LINES)) + draw(st.sampled_from(["", "end"]))


@st.composite
def cuts(draw, texts):
    file = parse("AGENTS.md", "instructions", draw(texts))
    return cut(file, [passage.position for passage in file.passages if draw(st.booleans())])


@st.composite
def tidy_markdown(draw):
    """Well-formed guidance in which no two lines are alike."""
    serial = iter(range(10_000))
    blocks = []
    for kind in draw(st.lists(st.sampled_from(["##", "###", "text", "bullets", "steps", "code"]), max_size=12)):
        size = draw(st.integers(1, 4))
        if kind == "bullets":
            blocks += [f"Intro n{next(serial)}:", "\n".join(f"- item n{next(serial)}" for _ in range(size))]
        elif kind == "steps":
            blocks += [f"Intro n{next(serial)}", "\n".join(f"{n + 1}. do n{next(serial)}" for n in range(size))]
        else:
            blocks.append(
                {"text": "Text n{}.", "code": "```\nn{}\n```"}.get(kind, kind + " Title n{}").format(next(serial))
            )
    return "\n\n".join(blocks) + "\n"


@settings(max_examples=1500)
@given(cuts(markdown()))
def test_restoring_everything_gives_the_original_bytes(made):
    record = record_of(made, {}, ".", 1)
    assert put_back(made.after, record, record.entries).text == made.before.text


@settings(max_examples=500)
@given(cuts(markdown()))
def test_what_stays_reads_as_it_did(made):
    assert [shape(passage) for passage in made.after.passages] == [shape(passage) for passage in made.survivors]


@settings(max_examples=500)
@given(cuts(tidy_markdown()), st.randoms())
def test_entries_can_return_one_by_one_in_any_order(made, random):
    file, record = made.after, record_of(made, {}, ".", 1)
    for entry in random.sample(record.entries, len(record.entries)):
        file = put_back(file, record, [entry])
        record = record._replace(entries=[other for other in record.entries if other != entry])
    assert file.text == made.before.text


@settings(max_examples=500)
@given(cuts(tidy_markdown()), st.randoms())
def test_the_users_edits_survive_and_passages_return_in_order(made, random):
    lines = list(made.after.lines)
    editable = [p for p in made.after.passages if p.kind in ("item", "paragraph")]
    edited = random.sample(editable, min(1, len(editable) // 2))
    for passage in edited:
        lines[passage.line - 1] = lines[passage.line - 1].replace(" n", " EDITED n")
    record = record_of(made, {}, ".", 1)
    restored = put_back(reparse(made.after, "".join(lines) + "\n# Appendix\n"), record, record.entries).text
    assert restored.count("EDITED") == len(edited)
    assert restored.replace(" EDITED", "").split() == [*made.before.text.split(), "#", "Appendix"]
