import re
from pathlib import Path

from agentlint.runs.privacy import keywords
from agentlint.runs.privacy.keywords import Memo

KEYWORDS = ["token", "key ", " sk ", " in as ", " access code", "private key", "localhost     ", " log in ", "pass "]


def test_every_keyword_is_found_once_even_where_they_overlap():
    text = b"sk sk sk tokentoken " + Path(__file__).with_name("forms.txt").read_bytes() + b" log in as my access code"
    text = b"private key localhost:5432 " * 3 + text
    letters = f" {text.translate(keywords.AS_LETTERS).decode()} "
    expected = {
        keyword: [hit.start() - (keyword[0] != " ") for hit in re.finditer(f"(?={keyword})", letters)]
        for keyword in KEYWORDS
    }
    assert all(expected.values())
    assert keywords.KeywordIndex(KEYWORDS).positions_in(text) == expected


def test_a_memo_keeps_to_its_limit():
    memo = Memo(len, megabytes=1)
    assert [memo[f"{number:0100000}"] for number in range(50)] == [100_000] * 50
    assert len(memo) <= 11
