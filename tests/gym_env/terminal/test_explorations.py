import re
from random import Random

import pytest

from agentlint.gym_env.terminal.building import WORDS
from agentlint.gym_env.terminal.explorations import EXPLORATIONS
from agentlint.gym_env.terminal.lookups import LOOKUPS
from agentlint.gym_env.terminal.lookups.selections import SELECTIONS
from agentlint.gym_env.terminal.lookups.sources import SOURCES
from agentlint.gym_env.wording import Voice, with_particle

EVERY_PART = [f"lookup/{where}-{which}" for where, which in zip(SOURCES, reversed(SELECTIONS), strict=True)]


@pytest.mark.parametrize("name", [*EXPLORATIONS, *EVERY_PART])
def test_a_solution_types_only_what_it_has_been_shown_and_needs_an_output(terminal, name):
    task = (EXPLORATIONS | LOOKUPS)[name](Voice(Random(5)))
    env, seen, learnt = terminal(task).env, task.instruction, set()
    for command in env.unwrapped.solution():
        drawn = {word for word in re.findall(r"[a-z]+|\d\d+", command) if word in WORDS or word.isdigit()}
        drawn |= set(re.findall("-F'(.)'", command))
        assert [word for word in drawn if word not in seen] == [], command
        learnt |= {word for word in drawn if word not in task.instruction}
        observation, reward, *_ = env.step(command)
        seen += observation["output"]
    assert reward == 1
    assert learnt or "-F" in task.solution  # The layout of a table is learnt too.


def test_a_lookup_does_not_give_its_answer_away_and_pays_for_no_other_entry(terminal):
    by_use = {}
    for seed in range(5 * len(LOOKUPS)):
        task = [*LOOKUPS.values()][seed % len(LOOKUPS)](Voice(Random(seed)))
        assert not re.search("@|//|THING|[{|]", task.instruction)
        act = task.solution.splitlines()[-1]
        [wanted] = {word for word in re.findall("[a-z]+", act) if word in WORDS} - {
            *re.findall("[a-z]+", task.instruction)
        }
        by_use[act.split()[0], ">>" in act, act.endswith("/"), f"echo {wanted}" in act] = task, act, wanted
    assert len(by_use) == 12
    for task, act, wanted in by_use.values():
        assert terminal(task).score(act) == 1
        assert terminal(task).score(act.replace(wanted, "other")) == 0


@pytest.mark.parametrize("name", EXPLORATIONS)
def test_the_language_changes_only_the_words(name):
    english, korean = (EXPLORATIONS[name](Voice(Random(1), language)) for language in ("en", "ko"))
    assert (english.files, english.verifier) == (korean.files, korean.verifier)
    assert english.instruction.isascii() and not korean.instruction.isascii()


def test_a_korean_particle_follows_the_last_sound():
    pairs = [("항목", "을"), ('"거실"', "으로"), ("30", "으로"), ("12", "을"), ("Won", "으로")]
    assert [with_particle(*pair) for pair in pairs] == ["항목을", '"거실"로', "30으로", "12를", "Won(으)로"]
