import re
from random import Random

import pytest

from agentlint.gym_env.terminal.building import WORDS
from agentlint.gym_env.terminal.clues import PEOPLE
from agentlint.gym_env.terminal.errands import ERRANDS
from agentlint.gym_env.terminal.explorations import EXPLORATIONS
from agentlint.gym_env.wording import Voice, with_particle


@pytest.mark.parametrize("name", EXPLORATIONS | ERRANDS)
def test_a_solution_types_only_what_it_has_been_shown_and_needs_an_output(terminal, name):
    task = (EXPLORATIONS | ERRANDS)[name](Voice(Random(5)))
    env, seen, learnt = terminal(task).env, task.instruction, set()
    for command in env.unwrapped.solution():
        drawn = {word for word in re.findall(r"[a-z]+|\d\d+", command) if word in WORDS + PEOPLE or word.isdigit()}
        drawn |= set(re.findall("-F'(.)'", command))
        assert [word for word in drawn if word not in seen] == [], command
        learnt |= {word for word in drawn if word not in task.instruction}
        observation, reward, *_ = env.step(command)
        seen += observation["output"]
    assert reward == 1
    assert learnt or "-F" in task.solution  # The layout of a table is learnt too.


@pytest.mark.parametrize("name", EXPLORATIONS)
def test_the_language_changes_only_the_words(name):
    english, korean = (EXPLORATIONS[name](Voice(Random(1), language)) for language in ("en", "ko"))
    assert (english.files, english.verifier) == (korean.files, korean.verifier)
    assert english.instruction.isascii() and not korean.instruction.isascii()


def test_a_korean_particle_follows_the_last_sound():
    pairs = [("항목", "을"), ('"거실"', "으로"), ("30", "으로"), ("12", "을"), ("Won", "으로")]
    assert [with_particle(*pair) for pair in pairs] == ["항목을", '"거실"로', "30으로", "12를", "Won(으)로"]
