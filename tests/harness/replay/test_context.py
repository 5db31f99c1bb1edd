import pytest

from agentlint.harness.replay.context import messages_of, with_guidance, with_system_prompt
from agentlint.plugin.run import Action, Observation, Step
from agentlint.runs.conduct.turn import turn_spans

ASKED = Step("user", "Fix it.")
CALL = Step("agent", "", Action("bash", {"command": "ls"}, "ls"), Observation("a.py"))
LOGGED = [
    "# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\nOLD\n</INSTRUCTIONS>\nKEPT",
    "<user_instructions>\n\nOLD\n\n</user_instructions>KEPT",
    "<system-reminder>\nContents of /app/CLAUDE.md (project instructions, checked in):\n\nOLD\n</system-reminder>KEPT",
    "KEPT\n\nThis project's guidance:\n\nOLD",
]


@pytest.mark.parametrize("logged", LOGGED)
def test_guidance_takes_the_logged_guidances_place(logged):
    steps, found = with_guidance([Step("system", logged), ASKED], r"NEW \1")
    assert found and len(steps) == 2
    assert r"NEW \1" in steps[0].text and "OLD" not in steps[0].text and "KEPT" in steps[0].text


def test_guidance_is_found_by_its_text_or_else_added():
    steps = [Step("system", "Be brief. OLD"), ASKED]
    assert with_guidance(steps, "NEW", "OLD")[0][0].text == "Be brief. NEW"
    added, found = with_guidance(steps, "NEW")
    assert not found and messages_of(added)[0].text.endswith("OLD\n\nThis project's guidance:\n\nNEW")


@pytest.mark.parametrize("logged", LOGGED)
def test_another_system_prompt_keeps_the_guidance(logged):
    steps = with_system_prompt([Step("system", "FORMER"), Step("system", logged), ASKED], "PROMPT")
    text = " ".join(message.text for message in messages_of(steps))
    assert text.startswith("PROMPT") and "OLD" in text and "FORMER" not in text


def test_a_notice_in_the_middle_of_the_work_starts_no_turn():
    steps = [ASKED, CALL, Step("system", "<system-reminder>"), CALL, Step("agent", "Done."), ASKED, CALL, ASKED]
    assert turn_spans(steps) == [(1, 5), (6, 7), (8, 8)]
    assert [place.start for place in turn_spans(steps, "reply")] == [1, 3, 4, 6, 8]
