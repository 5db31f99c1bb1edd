"""TRL's own trainer, with ECHO's loss, against a real `agentlint serve`."""

import runpy
import sys
from pathlib import Path

import datasets
import pytest
import torch
import trl

from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.plugin.cores.loading import load_model
from agentlint.plugin.trainers.rows import Kind
from agentlint.training.for_trl import KINDS, EchoTrainer
from tests.cli.test_serve import serving
from tests.training.policies.tiny import tiny_model

pytestmark = pytest.mark.filterwarnings("ignore:You are using `rollout_func`")
EXAMPLE = Path(__file__).parents[2] / "examples/training/with_trl.py"
A, P, W, SEEN = Kind.ACTION, Kind.PROMPT, Kind.WARNING, Kind.OBSERVATION


@pytest.mark.parametrize("is_marked", [True, False])
def test_with_equal_rewards_the_update_is_the_gradient_of_the_output_alone(is_marked, tmp_path):
    """The rows differ in length, so TRL reorders and trims them, and they are spread over two passes."""
    prompt, completions = [5, 6], [[7, 8, 9, 10, 11, 12], [13, 14, 15], [16, 17, 18, 19], [20]]
    kinds = [[A, P, SEEN, SEEN, P, A], [A, W, SEEN], [A, A, SEEN, P], [A]]
    masks = [[int(kind == A) for kind in row] for row in kinds]
    rollout = {"prompt_ids": [prompt] * 4, "completion_ids": completions, "logprobs": None, "env_mask": masks}
    if is_marked:
        rollout[KINDS] = kinds
    else:
        kinds = [[A if kind == A else SEEN for kind in row] for row in kinds]
    batch = {"num_generations": 4, "per_device_train_batch_size": 2, "gradient_accumulation_steps": 2}
    plain = {"optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 0, "bf16": False, "use_cpu": True}
    config = trl.GRPOConfig(str(tmp_path / "out"), max_steps=1, save_strategy="no", report_to="none", **batch, **plain)
    name, tasks = tiny_model(tmp_path / "tiny", "llama"), datasets.Dataset.from_dict({"prompt": ["unused"]})
    trainer = EchoTrainer(
        name, lambda **_: [0.0] * 4, config, tasks, rollout_func=lambda *_: rollout, observation_weight=0.5
    )
    trainer.train()

    stock = load_model(name)
    for tokens, row in zip(completions, kinds, strict=True):
        logits = stock(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1]
        nats = torch.nn.functional.cross_entropy(logits, torch.tensor(tokens), reduction="none")
        (0.5 * nats[torch.tensor(row) == SEEN].sum() / max(row.count(SEEN) + row.count(W), 1) / 4).backward()
    assert stock.lm_head.weight.grad.abs().max() > 0.01
    for before, after in zip(stock.parameters(), trainer.model.parameters(), strict=True):
        torch.testing.assert_close(after, before - before.grad, atol=1e-4, rtol=0)


def test_the_example_gets_rewards_and_learns_the_output_of_a_served_shell(recipe, tmp_path):
    sys.modules.setdefault("gradio", None)  # The client does not need it, and it takes seconds to import.
    write_task(TerminalTask("Task 0.", verifier="[ -f a ] && [ ! -e b ]", name="chore"), tmp_path / "chore")
    with serving(tmp_path, "--env", "terminal", "chore") as (address, _):
        settings = ["--steps=6", "--turns=2", "--reply-tokens=16", "--learning-rate=0.002", f"--out={tmp_path / 'out'}"]
        trainer = runpy.run_path(EXAMPLE)["main"](
            [f"{address}/terminal", "chore", "--model", recipe().model, *settings]
        )
    steps = trainer.state.log_history[:-1]
    assert any(0 < step["reward"] < 1 for step in steps)
    assert 0 < steps[-1]["observation_loss"] < steps[0]["observation_loss"] - 0.5
    assert load_model(str(tmp_path / "out"))
