import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.runs.commands import output_patterns

PATTERNS = {
    "passed": output_patterns.PASSED,
    "failed": output_patterns.FAILED,
    "tests_ran": output_patterns.TESTS_RAN,
    "ran_nothing": output_patterns.RAN_NOTHING,
}
LETTERS = string.digits + string.ascii_letters + string.punctuation + " \t✖"


@pytest.mark.parametrize(
    ("sign", "pattern"), [*PATTERNS.items(), *(("fault", one) for one in output_patterns.FAULT_PATTERNS.values())]
)
@settings(max_examples=30)
@given(data=st.data())
def test_no_line_that_a_pattern_knows_is_passed_over(sign, pattern, data):
    line = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=LETTERS))
    assert getattr(output_patterns.summarise_output(f"İ before\n{line}\nafter"), sign)
