from dataclasses import astuple

import numpy as np

from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.draws import Draw
from agentlint.gym_env.desktop.tasks import TEMPLATES

STAR = TEMPLATES["mail/star"]


def test_only_built_in_tasks_vary_unless_asked():
    def varies(template, vary):
        return bool(Draw("mail/star", template, 1).dressed(vary).app.appearance)

    assert [varies(STAR, vary) for vary in (None, True, False)] == [True, True, False]
    assert [varies(lambda random: STAR(random), vary) for vary in (None, True, False)] == [False, True, False]
    looks = [astuple(Draw("mail/star", STAR, number).dressed(None).app.appearance) for number in range(30)]
    assert all(len(set(choices)) > 1 for choices in zip(*looks, strict=True))


def test_the_look_follows_the_seed_and_does_not_outlast_its_episode(user):
    user.open("mail")
    standard, frames = user.desk.frame, []
    for seed in (1, 2, 1):
        frames.append(user.desk.open("mail/star", seed)["screenshot"])
        look = user.desk.env.task.app.appearance
        shown = user.desk.env._live_stage().evaluate(
            "[document.querySelector('nav').offsetWidth, getComputedStyle(document.body).fontFamily]"
        )
        assert shown[0] == look.side_width and look.font in shown[1]
    assert np.array_equal(frames[0], frames[2])
    user.open("mail")
    assert user.desk.env.task.app == MockApp("mail")
    assert np.array_equal(user.desk.frame, standard)
