import json

import pytest
import torch
import transformers
from click.testing import CliRunner
from peft import LoraConfig, get_peft_model

from agentlint.cli.commands.cores import command
from agentlint.plugin.cores.loading import load_model
from agentlint.plugin.cores.looped import LoopedConfig, LoopedForCausalLM
from agentlint.plugin.model import ModelError
from tests.training.policies.tiny import tiny_model, tiny_tokenizer

SHAPE = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4}
SHAPE |= {"num_key_value_heads": 2, "head_dim": 16, "initializer_range": 0.2, "eos_token_id": None, "pad_token_id": 0}
TOKENS = torch.randint(1, 50, (3, 9), generator=torch.Generator().manual_seed(0))


def looped(**settings):
    torch.manual_seed(0)
    model = LoopedForCausalLM(LoopedConfig(**SHAPE, num_hidden_layers=2, **settings)).eval()
    torch.nn.init.uniform_(model.model.norm.weight, 0.5, 1.5)
    return model


def unrolled(model):
    """A stock Llama in which the layers of each loop share their weights."""
    config = model.config
    stock = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SHAPE, num_hidden_layers=2 * config.num_loops))
    stock.load_state_dict(model.state_dict(), strict=False)
    layers = stock.model.layers
    for index in range(2, len(layers)):
        for name, module in layers[index].named_modules():
            if hasattr(module, "weight"):
                module.weight = layers[index % 2].get_submodule(name).weight
        if index % 2 == 0 and not config.skip_loop_final_norm:
            layers[index - 1].register_forward_hook(lambda _, __, state: stock.model.norm(state))
    return stock.eval()


def count_block_calls(model):
    calls = []
    model.model.layers[0].register_forward_hook(lambda *_: calls.append(1))
    return calls


@pytest.mark.parametrize("loops", [1, 2, 3])
@pytest.mark.parametrize("skip_norm", [False, True])
def test_logits_and_gradients_match_a_stock_llama_unrolled(loops, skip_norm):
    model = looped(num_loops=loops, skip_loop_final_norm=skip_norm)
    stock = unrolled(model)
    ours, theirs = model(TOKENS, labels=TOKENS), stock(TOKENS, labels=TOKENS)
    torch.testing.assert_close(ours.logits, theirs.logits)
    (ours.loss + theirs.loss).backward()
    for name, weight in model.named_parameters():
        torch.testing.assert_close(weight.grad, stock.get_parameter(name).grad)


GATED = {"exit_gate": True, "early_exit_threshold": 0.6}


@pytest.mark.parametrize(
    ("settings", "slots"),
    [
        ({}, 6),
        ({"loop_share_kv": True}, 2),
        (GATED, 6),
        (GATED | {"skip_loop_final_norm": True}, 6),
        (GATED | {"loop_share_kv": True}, 2),
    ],
)
@pytest.mark.parametrize("rows", [1, 3])
def test_cached_and_uncached_generation_agree(settings, slots, rows):
    model, mask = looped(num_loops=3, **settings), torch.ones_like(TOKENS)
    mask[1, :3] = 0
    options = {"max_new_tokens": 8, "output_logits": True, "return_dict_in_generate": True}
    cached, uncached = (
        model.generate(TOKENS[:rows], attention_mask=mask[:rows], use_cache=use, **options) for use in (True, False)
    )
    torch.testing.assert_close(cached.logits, uncached.logits, atol=1e-4, rtol=1e-4)
    assert [layer.get_seq_length() for layer in cached.cache.layers] == [9 + 7] * slots


def test_the_loop_count_can_change_after_loading():
    model = looped(num_loops=2)
    model.config.num_loops = 4
    assert torch.equal(model(TOKENS).logits, looped(num_loops=4)(TOKENS).logits)
    assert model.generate(TOKENS, max_new_tokens=3, num_beams=2).shape == (3, 12)


def test_the_exit_gate_skips_blocks():
    model = looped(num_loops=4, **GATED)
    calls = count_block_calls(model)
    torch.nn.init.constant_(model.model.early_exit_gate.bias, 50)
    early = model(TOKENS).logits
    assert len(calls) == 1
    torch.nn.init.constant_(model.model.early_exit_gate.bias, -50)
    model(TOKENS)
    assert len(calls) == 1 + 4
    model.config.num_loops = 1
    assert torch.equal(early, model(TOKENS).logits)


def test_the_gates_loss_is_the_expected_loss_less_the_entropy_bonus():
    model, losses = looped(num_loops=3, exit_gate=True), []
    torch.nn.init.zeros_(model.model.early_exit_gate.weight)  # a half at each loop
    for model.config.num_loops in (1, 2, 3):
        losses.append(model(TOKENS, labels=TOKENS).loss.item())
    loss = model.train()(TOKENS, labels=TOKENS).loss
    entropy = 1.5 * 0.693147
    assert loss.item() == pytest.approx(losses[0] / 2 + losses[1] / 4 + losses[2] / 4 - 0.05 * entropy, abs=1e-4)
    loss.backward()
    assert model.model.early_exit_gate.weight.grad.any()


def test_gradient_checkpointing_changes_no_gradient():
    plain, saving = looped().train(), looped().train()
    saving.activation_checkpointing_enable()
    for model in (plain, saving):
        model(TOKENS, labels=TOKENS).loss.backward()
    torch.testing.assert_close([w.grad for w in plain.parameters()], [w.grad for w in saving.parameters()])


def test_a_saved_model_and_its_adapter_load_again(tmp_path):
    model = looped(num_loops=3)
    model.save_pretrained(tmp_path / "base")
    again = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    assert torch.equal(again(TOKENS).logits, model(TOKENS).logits)
    adapted = get_peft_model(again, LoraConfig(target_modules="all-linear", init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "lora")
    merged = load_model(str(tmp_path / "lora"))
    torch.testing.assert_close(merged(TOKENS).logits, adapted(TOKENS).logits, atol=1e-3, rtol=1e-3)
    assert load_model(f"{tmp_path / 'lora'}?num_loops=5").config.num_loops == 5


def test_trl_trains_it_with_lora(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    import datasets
    import trl

    options = {"max_steps": 2, "max_completion_length": 4, "num_generations": 2, "per_device_train_batch_size": 2}
    config = trl.GRPOConfig(str(tmp_path), use_cpu=True, bf16=False, report_to="none", save_strategy="no", **options)
    trainer = trl.GRPOTrainer(
        load_model(tiny_model(tmp_path)),
        lambda completion_ids, **_: [float(sum(tokens)) for tokens in completion_ids],
        config,
        datasets.Dataset.from_dict({"prompt": ["one", "two"]}),
        processing_class=tiny_tokenizer(),
        peft_config=LoraConfig(target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    assert trainer.model.base_model.model.model.layers[0].mlp.up_proj.lora_B.default.weight.any()


def test_make_saves_a_new_model_from_a_config(tmp_path):
    (config := tmp_path / "shape.json").write_text(json.dumps(SHAPE | {"vocab_size": 512, "num_hidden_layers": 1}))
    tokenizer = tiny_model(tmp_path / "other")
    arguments = ["make", str(config), str(tmp_path / "new"), "--random", "--loops", "3", "--tokenizer", tokenizer]
    made = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert "hf:" in made.output
    new = load_model(str(tmp_path / "new"))
    assert new.config.num_loops == 3
    assert new.generation_config.eos_token_id == new.config.eos_token_id == tiny_tokenizer().eos_token_id
    assert "is not empty" in str(CliRunner().invoke(command, arguments).exception)


@pytest.mark.parametrize("kind", ["llama", "qwen2", "qwen3"])
def test_a_checkpoint_looped_once_is_itself(kind, tmp_path):
    config = transformers.AutoConfig.for_model(kind, **SHAPE, num_hidden_layers=2, tie_word_embeddings=True)
    stock = transformers.AutoModelForCausalLM.from_config(config).eval()
    stock.save_pretrained(tmp_path)
    once, twice = (load_model(f"{tmp_path}?core=looped&num_loops={loops}") for loops in (1, 2))
    torch.testing.assert_close(once(TOKENS).logits, stock(TOKENS).logits)
    assert not torch.allclose(twice(TOKENS).logits, stock(TOKENS).logits, atol=0.1)


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("num_loops=2", "add core=looped"),
        ("core=looped&num_loops=0", "from 1 up"),
        ("core=looped&num_lops=2", "no setting num_lops"),
        ("core=looped&num_hidden_layers=3", "do not fit"),
        ("core=looped&early_exit_threshold=0.5", "needs a model with exit_gate"),
    ],
)
def test_bad_settings_are_refused(query, complaint, tmp_path):
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**SHAPE, num_hidden_layers=2)).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match=complaint):
        load_model(f"{tmp_path}?{query}")


def test_inspect_reads_nanbeiges_keys_and_counts_as_a_stock_model_does(tmp_path):
    saved = {**SHAPE, "model_type": "nanbeige", "num_hidden_layers": 22, "num_loops": 2, "loop_loss_weights": []}
    (tmp_path / "config.json").write_text(json.dumps(saved))
    shown = json.loads(CliRunner().invoke(command, ["inspect", str(tmp_path), "--format", "json"]).output)
    stock = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SHAPE, num_hidden_layers=44))
    assert shown["unrolled"]["parameters"] == stock.num_parameters()
    assert shown["looped"]["block_parameters"] * 2 == shown["unrolled"]["block_parameters"]
    assert shown["looped"]["effective_depth"] == 44
    assert shown["looped"]["cache_bytes"] == shown["unrolled"]["cache_bytes"] == 44 * 2 * 2 * 16 * 4096 * 2

    (tmp_path / "config.json").write_text(json.dumps(saved | {"enable_mhc": True}))
    assert "does not implement enable_mhc" in str(CliRunner().invoke(command, ["inspect", str(tmp_path)]).exception)
