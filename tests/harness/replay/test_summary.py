from agentlint.harness.replay.context import HEADING
from agentlint.harness.replay.results.summary import _entries
from agentlint.harness.replay.setup import CANDIDATE, LOGGED


def test_only_the_logged_arm_is_shown_with_the_logged_guidance():
    before = [{"role": "system", "text": f"{HEADING}Take a deep breath."}, {"role": "user", "text": "Fix it."}]
    played = {"steps": [], "found": {}, "excluded": ""}
    turn = {"turn": "a:1", "before": before, "arms": {LOGGED: played, CANDIDATE: played}}
    shown = {entry.run.agent: "deep breath" in entry.run.steps[0].text for entry in _entries(turn, ())}
    assert shown == {LOGGED: True, CANDIDATE: False}
