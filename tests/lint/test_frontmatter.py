import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.parse import parse

VALUES = st.text("ab1 한:#\"'\\[]{}*&!|>-,%@`\t\x85\u2028\xa0", max_size=6)
LINES = st.builds(
    "{}: {}{}{}\n".format,
    st.sampled_from(["name", "a-b", "on", "1", "-"]),
    st.sampled_from(["", "a", '"', "'"]),
    VALUES,
    st.sampled_from(["", '"', "'"]),
)


@settings(max_examples=2000)
@given(st.lists(LINES, min_size=1, max_size=2))
def test_the_quick_reading_agrees_with_yaml(lines):
    found = frontmatter_of(parse("SKILL.md", "skill", f"---\n{''.join(lines)}---\n"))
    try:
        expected = yaml.load("".join(lines), yaml.CBaseLoader)
    except yaml.YAMLError:
        assert found.problem
    else:
        assert (found.fields, found.problem) == (expected, None)
