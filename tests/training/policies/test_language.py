from random import Random

import peft
import pytest
import torch
from accelerate import Accelerator

from agentlint.plugin.cores.loading import load_model
from agentlint.plugin.model import ModelError
from agentlint.plugin.trainers import builtins
from agentlint.plugin.trainers.rows import Kind, Rollout, Row, advantages
from agentlint.training.learner import Learner
from agentlint.training.policies import prefix_tree
from agentlint.training.policies.language import Cursor, LanguagePolicy, Sampler
from agentlint.training.policies.policy import draw, trained_weights
from agentlint.training.recipe import LoraOptions
from tests.training.policies.tiny import tiny_model

CPU = torch.device("cpu")
MODELS = [
    ("looped", {}),
    ("looped", {"loop_share_kv": True}),
    ("qwen3", {"num_hidden_layers": 2}),
    ("mistral", {"sliding_window": 5}),
]
EXPERTS = {"sliding_window": 5, "num_hidden_layers": 2, "num_experts_per_tok": 2}
QWEN_EXPERTS = {"num_experts": 2, "moe_intermediate_size": 8, "shared_expert_intermediate_size": 8}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(prefix_tree, "BLOCK_TOKENS", 7)
    monkeypatch.setattr(prefix_tree, "BLOCK_BRANCHES", 3)


def branching_rows(count=8):
    """Two groups, in which some rows are the same and the others part ways at various places."""
    random, rows = Random(0), []
    for index in range(count):
        row = Row()
        row.add([*range(10, 20), 30 + index * 2 // count, 9], Kind.PROMPT)
        for kind in (Kind.ACTION, Kind.WARNING, Kind.OBSERVATION, Kind.ACTION):
            row.add(random.choices([40 + kind, 50 + kind], k=random.randint(1, 3)), kind)
        rows.append(row)
    return [*rows[:-1], rows[-2]]


def alone(model, row, temperature):
    logits = model(torch.tensor([row.tokens])).logits[0, :-1]
    scales = torch.tensor([temperature if kind == Kind.ACTION else 1 for kind in row.kinds[1:]])
    chosen = (logits / scales[:, None]).log_softmax(-1)[range(len(logits)), row.tokens[1:]]
    return chosen[torch.tensor(row.kinds[1:]) >= Kind.OBSERVATION]


@pytest.mark.parametrize(("kind", "settings"), MODELS)
@pytest.mark.parametrize("tokens_per_pass", [45, 2048])
def test_the_tree_gives_each_rows_own_log_probs_and_gradients(kind, settings, tokens_per_pass, tmp_path):
    name, rows = tiny_model(tmp_path, kind, **settings), branching_rows()
    policy, stock = LanguagePolicy(name, CPU, tokens_per_pass=tokens_per_pass), load_model(name)
    passes = [scored for _, scored in policy.log_probs(rows, builtins.echo.targets, 0.7)]
    assert (len(passes) > 1) == (tokens_per_pass == 45)
    ours = torch.cat([scored[scored != 0] for scored in passes])
    theirs = torch.cat([alone(stock, row, 0.7) for row in rows])
    torch.testing.assert_close(ours, theirs)
    (ours.mean() + theirs.mean()).backward()
    for key, weight in trained_weights(policy).items():
        torch.testing.assert_close(weight.grad, stock.get_parameter(key).grad)


@pytest.mark.parametrize(("kind", "settings"), MODELS)
def test_sampling_together_gives_what_each_row_would_sample_alone(kind, settings, tmp_path):
    name = tiny_model(tmp_path, kind, **settings)
    sampler, stock = Sampler(LanguagePolicy(name, CPU, tokens_per_pass=20), 0.3), load_model(name)
    cursors = [Cursor(Random(index % 5), row) for index, row in enumerate(branching_rows()[:-1] + branching_rows()[:1])]
    twins = [Random(index % 5) for index in range(len(cursors))]
    for tick in range(12):
        # Rows drop out for a while and come back with an observation, and the last one arrives late.
        active = [index for index in range(len(cursors) - (tick < 4)) if (tick + index) % 4]
        for index in active:
            cursors[index].row.add(
                [60, 61, 62] * ((tick + index) % 4 == 1 and index > 0 and index < 7), Kind.OBSERVATION
            )
        sampler.step([cursors[index] for index in active])
        for index in active:
            *before, sampled = cursors[index].row.tokens
            chances = (stock(torch.tensor([before])).logits[0, -1].detach() / 0.3).softmax(-1)
            assert sampled == draw(chances.cumsum(0), twins[index])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("qwen2_moe", EXPERTS | QWEN_EXPERTS | {"use_sliding_window": True}),
        ("phimoe", EXPERTS | {"num_local_experts": 2}),
        ("llama", {"sliding_window": 5}),
    ],
)
def test_a_window_counts_exactly_where_the_models_own_mask_has_one(kind, settings, tmp_path):
    name, row = tiny_model(tmp_path, kind, **settings), branching_rows()[0]
    [(_, scored)] = LanguagePolicy(name, CPU).log_probs([row], builtins.echo.targets, 1)
    torch.testing.assert_close(scored[scored != 0], alone(load_model(name), row, 1))


def test_what_is_shared_or_cached_is_not_computed_again(tmp_path):
    policy, computed = LanguagePolicy(tiny_model(tmp_path), CPU), []
    policy.network.get_input_embeddings().register_forward_hook(lambda _, given, __: computed.append(given[0].numel()))
    cursors, sampler = [Cursor(Random(0), Row([*range(10, 40)])) for _ in range(6)], Sampler(policy, 1.0)
    sampler.step(cursors)
    for index, cursor in enumerate(cursors):
        cursor.row.add([50 + index % 2, 7, 8], Kind.OBSERVATION)
    sampler.step(cursors)
    assert computed == [30, 1 + 2 * 3]


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.05)])
def test_an_adapter_scores_and_learns_as_under_peft_in_full_precision(precision, tolerance, tmp_path):
    name, rows = tiny_model(tmp_path / "base", "llama"), branching_rows()
    policy = LanguagePolicy(name, CPU, LoraOptions(), precision=precision)
    for weight in trained_weights(policy).values():
        torch.nn.init.normal_(weight, std=0.1)
    policy.save(tmp_path / "adapter")
    stock = peft.PeftModel.from_pretrained(load_model(name), tmp_path / "adapter", is_trainable=True)
    [(_, scored)] = policy.log_probs(rows, builtins.echo.targets, 1)
    ours, theirs = scored[scored != 0], torch.cat([alone(stock, row, 1) for row in rows])
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=0)
    (ours.mean() + theirs.mean()).backward()
    for key, weight in trained_weights(policy).items():
        assert (weight.grad - stock.get_parameter(key).grad).norm() < tolerance * weight.grad.norm(), key
    policy.export(tmp_path / "merged")
    merged = load_model(str(tmp_path / "merged"), "auto")
    assert merged.dtype == torch.float32
    torch.testing.assert_close(alone(merged, rows[0], 1), alone(stock, rows[0], 1), atol=tolerance, rtol=0)


def test_activation_checkpointing_changes_no_gradient(tmp_path):
    gradients, name = [], tiny_model(tmp_path)
    for checkpointing in (False, True):
        torch.manual_seed(0)
        policy = LanguagePolicy(name, CPU, LoraOptions(), checkpointing=checkpointing)
        next(policy.log_probs(branching_rows(), [Kind.ACTION], 1.0))[1].sum().backward()
        gradients.append([weight.grad for weight in trained_weights(policy).values()])
    assert any(gradient.any() for gradient in gradients[0])
    torch.testing.assert_close(*gradients)


def test_activation_checkpointing_adds_no_noise_and_spares_the_frozen_blocks(tmp_path):
    name = tiny_model(tmp_path, "mixtral", num_hidden_layers=2, router_jitter_noise=0.5)
    policy, calls = LanguagePolicy(name, CPU, LoraOptions(layers=1), checkpointing=True), []
    for index, block in enumerate(policy.network.get_decoder().layers):
        block.self_attn.register_forward_hook(lambda *_, index=index: calls.append(index))
    first, second = (next(policy.log_probs(branching_rows(), [Kind.ACTION], 1.0))[1] for _ in range(2))
    second.sum().backward()
    assert torch.equal(first, second)
    assert calls == [0, 1, 0, 1, 1]


def test_a_shared_cache_is_refused_with_activation_checkpointing(tmp_path):
    with pytest.raises(ModelError, match="cannot be trained here: loop_share_kv"):
        LanguagePolicy(tiny_model(tmp_path, loop_share_kv=True), CPU, checkpointing=True)


def test_a_model_with_recurrent_layers_is_refused(tmp_path):
    name = tiny_model(tmp_path, "lfm2", num_hidden_layers=2, layer_types=["conv", "full_attention"])
    with pytest.raises(ModelError, match="it has conv layers"):
        LanguagePolicy(name, CPU)


@pytest.mark.parametrize(
    ("trainer", "options"),
    [("grpo", {}), ("gspo", {"importance_sampling_level": "sequence", "epsilon": 3e-4, "epsilon_high": 4e-4})],
)
def test_two_updates_move_the_weights_as_trls_loss_does(trainer, options, tmp_path, monkeypatch):
    """The second update is off-policy, so its ratios and clipping count."""
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    import datasets
    import trl

    name, rows = tiny_model(tmp_path), branching_rows()
    rollouts = [Rollout([row], index // 4, float(index in (0, 4, 5))) for index, row in enumerate(rows)]
    policy = LanguagePolicy(name, CPU)
    sgd = torch.optim.SGD(policy.network.parameters(), 0.3)
    Learner(policy, getattr(builtins, trainer), sgd, Accelerator(cpu=True), 0.7, 2, 1e9).step(0, lambda _: rollouts)

    stock = load_model(name)
    usual = {"loss_type": "grpo", "temperature": 0.7, "use_cpu": True, "bf16": False, "report_to": "none"}
    config = trl.GRPOConfig(str(tmp_path), activation_checkpointing=False, **usual, **options)
    prompts = datasets.Dataset.from_dict({"prompt": ["unused"]})
    peer = trl.GRPOTrainer(stock, lambda **_: [], config, prompts, processing_class=policy.chat.tokenizer)
    peer.current_gradient_accumulation_steps = 1
    batches = [as_trl_batch(stock, rows[part], advantages(rollouts)[part]) for part in (slice(4), slice(4, 8))]
    for batch in batches:
        stock.zero_grad()
        peer.compute_loss(stock.train(), batch).backward()
        torch.optim.SGD(stock.parameters(), 0.3).step()
    assert peer._metrics["train"]["clip_ratio/region_mean"][-1] > 0
    torch.testing.assert_close(policy.network.state_dict(), stock.state_dict(), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def as_trl_batch(model, rows, row_advantages):
    tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.tokens) for row in rows], True)
    kinds = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.kinds) for row in rows], True)
    old = (model(tokens).logits[:, 11:-1] / 0.7).log_softmax(-1).gather(2, tokens[:, 12:, None])[..., 0]
    return {
        "prompt_ids": tokens[:, :12],
        "prompt_mask": torch.ones_like(tokens[:, :12]),
        "completion_ids": tokens[:, 12:],
        "completion_mask": (tokens[:, 12:] != 0).long(),
        "tool_mask": (kinds[:, 12:] == Kind.ACTION).long(),
        "advantages": torch.tensor(row_advantages),
        "old_per_token_logps": old,
    }
