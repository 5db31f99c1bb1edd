from pathlib import Path

import pytest

from agentlint.runs.privacy.cues import AS_LETTERS, one_by_one
from agentlint.runs.privacy.detect import CUES


def test_the_search_without_the_automaton_finds_the_same():
    pytest.importorskip("daachorse")
    letters = (Path(__file__).with_name("forms.txt").read_bytes() + b" sk sk sk ").translate(AS_LETTERS)
    found = sorted(CUES.search(letters))
    assert len(found) > 100 and found == sorted(one_by_one([cue.encode() for cue in CUES.listed])(letters))
