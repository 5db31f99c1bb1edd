from dataclasses import replace
from math import exp, log, sqrt

import pytest
import torch

from agentlint.plugin.trainers.builtins import echo, grpo, gspo, sft
from agentlint.plugin.trainers.objectives import Scores
from agentlint.plugin.trainers.rows import Kind, Rollout, Row, advantages

P, W, O, A = Kind  # noqa: E741
KINDS = torch.tensor([[P, A, A, W, O, O], [P, A, O, A, P, P]])
OLD = torch.tensor([[-9.0, -1, -2, -7, -3, -5], [-9, -1, -4, -1, -9, -9]])


def scores(ratios=((1, 1), (1, 1)), advantage=(2.0, -1.0)):
    new = OLD.clone()
    new[KINDS == A] += torch.tensor(ratios).flatten().log()
    return Scores(new.requires_grad_(), OLD, KINDS, torch.tensor(advantage))


def gradient(trainer, given):
    return torch.autograd.grad(trainer.loss(given).sum(), given.log_probs)[0].tolist()


def close(actual, expected):
    torch.testing.assert_close(torch.as_tensor(actual), torch.tensor(expected, dtype=torch.float32))


def test_grpo_clips_each_token_only_against_its_advantage():
    given = scores(((1.5, 0.5), (1.5, 0.5)))
    close(grpo.loss(given), [-(1.2 * 2 + 0.5 * 2) / 2, (1.5 + 0.8) / 2])
    close(gradient(grpo, given), [[0, 0, -0.5, 0, 0, 0], [0, 0.75, 0, 0, 0, 0]])


def test_gspo_clips_the_geometric_mean():
    inside = scores(((2, 0.5), (1.5, 1.5)))
    close(gspo.loss(inside), [-2, 1.5])
    close(gradient(gspo, inside), [[0, -1, -1, 0, 0, 0], [0, 0.75, 0, 0.75, 0, 0]])
    outside = scores(((1.01, 1), (0.99, 1)))
    close(gspo.loss(outside), [-2 * 1.0004, 0.9997])
    close(gradient(gspo, outside), [[0] * 6] * 2)


def test_before_any_update_gspo_has_grpos_gradient():
    close(gradient(gspo, scores()), gradient(grpo, scores()))


def test_echo_adds_the_outputs_cross_entropy_and_counts_warnings_only_in_its_length():
    close(echo.loss(scores()), [-2 + 0.05 * (3 + 5) / 3, 1 + 0.05 * 4])


def test_echo_with_no_weight_is_grpo():
    given = scores(((1.5, 0.9), (1.1, 0.5)))
    assert torch.equal(replace(echo, observation_weight=0).loss(given), grpo.loss(given))


def test_a_group_that_all_failed_teaches_echo_alone():
    failed = scores(advantage=advantages([Rollout([], reward=0.0)] * 2))
    close(gradient(grpo, failed), [[0] * 6] * 2)
    close(gradient(echo, failed), [[0, 0, 0, 0, -0.05 / 3, -0.05 / 3], [0, 0, -0.05, 0, 0, 0]])


def test_sft_is_the_actions_cross_entropy():
    close(sft.loss(scores(((1, 1), (exp(1), 2)))), [1.5, (0 + 1 - log(2)) / 2])


def test_advantages_count_each_rollout_once_and_pass_over_unscored_ones():
    long = Rollout([Row()] * 5, 0, 1.0)
    others = [Rollout([Row()], *facts) for facts in ((0, 0.0), (0, 0.0), (0, None), (1, 1.0), (2, 0.1), (2, 0.1))]
    spread = sqrt(1 / 3) + 1e-4
    assert advantages([long, *others]) == pytest.approx([2 / 3 / spread, -1 / 3 / spread, -1 / 3 / spread, 0, 0, 0, 0])
