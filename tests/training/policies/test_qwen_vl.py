"""The Qwen-VL family, as tiny models with random weights, against transformers' own forward pass."""

import io
import json
from pathlib import Path
from random import Random

import pytest
import torch
import transformers
from PIL import Image

from agentlint.plugin.cores.loading import load_model
from agentlint.plugin.model import Message, ModelSpec
from agentlint.plugin.models import open_model
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.loop import train
from agentlint.training.policies.language import Cursor, LanguagePolicy, Sampler
from agentlint.training.policies.policy import trained_weights
from agentlint.training.recipe import LoraOptions, read_recipe
from tests.training.policies.test_vision import TEMPLATE
from tests.training.policies.tiny import tiny_tokenizer

PICTURE = "<|vision_start|><|image_pad|><|vision_end|>"
MARKS = {
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
QWEN3 = {"out_hidden_size": 32, "num_position_embeddings": 16, "deepstack_visual_indexes": [0]}
EXPERTS = {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8}
# The processor, and what the vision and text parts' configs add.
FAMILY = {
    "qwen2_vl": ("Qwen2VLProcessor", {"embed_dim": 16, "hidden_size": 32}, {}),
    "qwen2_5_vl": ("Qwen2_5_VLProcessor", {"out_hidden_size": 32, "window_size": 16, "fullatt_block_indexes": [1]}, {}),
    "qwen3_vl": ("Qwen3VLProcessor", QWEN3, {"head_dim": 16}),
    "qwen3_vl_moe": ("Qwen3VLProcessor", QWEN3, {"head_dim": 16, **EXPERTS}),
}
VIDEO = {"video_processor_type": "Qwen2VLVideoProcessor", "fps": 3}


def tiny_qwen(folder, kind):
    processor, vision, text = FAMILY[kind]
    tokenizer = tiny_tokenizer(TEMPLATE.replace("<image>", PICTURE))
    tokenizer.add_special_tokens({"additional_special_tokens": list(MARKS.values())})
    shape = {"intermediate_size": 32, "initializer_range": 0.3}
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "rope_parameters": rope}
    ends = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind,
        vision_config=shape | {"depth": 2, "hidden_size": 16, "num_heads": 2, "patch_size": 4} | vision,
        text_config=shape | heads | ends | {"hidden_size": 32, "num_hidden_layers": 2} | text,
        **{key: tokenizer.convert_tokens_to_ids(mark) for key, mark in MARKS.items()},
    )
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    images = {"image_processor_type": "Qwen2VLImageProcessor", "patch_size": 4, "min_pixels": 64, "max_pixels": 4096}
    (folder / "preprocessor_config.json").write_text(json.dumps(images | {"processor_class": processor}))
    (folder / "video_preprocessor_config.json").write_text(json.dumps(VIDEO))
    return str(folder)


def noise(seed, size):
    picture = Image.frombytes("RGB", size, Random(seed).randbytes(3 * size[0] * size[1]))
    picture.save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()


WIDE, OTHER, TALL = noise(0, (40, 16)), noise(1, (40, 16)), noise(2, (16, 32))


def stock_logits(model, chat, row):
    """With no positions given, so that the model works them out."""
    tokens = torch.tensor([row.tokens])
    pictures = chat.pixels(list(row.pictures.values())) if row.pictures else {}
    return model(input_ids=tokens, mm_token_type_ids=(tokens == model.config.image_token_id).int(), **pictures).logits[
        0
    ]


@pytest.mark.parametrize("kind", FAMILY)
@torch.no_grad()
def test_a_tree_of_screenshots_samples_and_scores_as_each_row_does_alone(kind, tmp_path):
    policy = LanguagePolicy(name := tiny_qwen(tmp_path, kind), torch.device("cpu"), LoraOptions())
    stock, chat, sampler = load_model(name), policy.chat, Sampler(policy, 0)
    shown = [[(WIDE,), (TALL,)], [(WIDE,), (OTHER, TALL)], [(OTHER,), ()], [(), (TALL,)], [(), ()]]
    cursors = [Cursor(Random(0)) for _ in shown]
    for turn in range(2):
        for cursor, pictures in zip(cursors, shown, strict=True):
            chat.add_input(cursor.row, [Message("user", "Look.", pictures[turn])])
        for _ in range(3):
            sampler.step(cursors)
    rows = [cursor.row for cursor in cursors]
    [(_, scored)] = policy.log_probs(rows, [Kind.ACTION], 1.0)
    for row, ours in zip(rows, scored, strict=True):
        actions = (torch.tensor(row.kinds) == Kind.ACTION).nonzero()[:, 0]
        expected = stock_logits(stock, chat, row)[actions - 1].log_softmax(-1)
        expected[:, stock.config.image_token_id] = -torch.inf
        assert expected.argmax(-1).tolist() == [row.tokens[at] for at in actions]
        torch.testing.assert_close(ours[actions], expected.amax(-1), atol=1e-4, rtol=0)
    assert all("language_model" in key for key in trained_weights(policy))

    chat.add_input(row := Row(), [Message("user", "Look.", (WIDE,))])
    whole = f"<|im_start|>user\n{PICTURE}Look.<|im_end|>\n<|im_start|>assistant\n"
    assert list(chat.processor(text=whole, images=[Image.open(io.BytesIO(WIDE))])["input_ids"][0]) == row.tokens


def test_the_token_that_stands_for_a_picture_is_never_sampled(tmp_path, monkeypatch):
    policy = LanguagePolicy(tiny_qwen(tmp_path, "qwen2_vl"), torch.device("cpu"))
    logits = torch.zeros(1, len(policy.chat.tokenizer))
    logits[0, [policy.chat.processor.image_token_id, 7]] = torch.tensor([2.0, 1.0])
    monkeypatch.setattr(policy, "logits", lambda *_: logits)
    Sampler(policy, 0).step([cursor := Cursor(Random(0), Row([5]))])
    assert cursor.row.tokens == [5, 7]


def test_it_trains_on_a_real_desktop_and_the_result_opens(tmp_path):
    stages = [
        {"trainer": "sft", "data": "solutions", "steps": 1, "batch": 1},
        {"trainer": "grpo", "steps": 1, "batch": 1, "group_size": 4, "reward": "random"},
    ]
    changes = {
        "model": tiny_qwen(tmp_path / "tiny", "qwen3_vl"),
        "image_options": {"size": {"shortest_edge": 64, "longest_edge": 1024}},
        "rollouts": {"max_steps": 1, "max_tokens": 4, "parallel": 1},
        "stages": stages,
        "held_out.count": 0,
    }
    report = train(read_recipe(Path(__file__).parents[3] / "examples/training/smolvlm.yaml", changes), tmp_path / "out")
    assert [record["grad_norm"] > 0 for record in report.records] == [True, True]
    saved = json.loads((report.model / "processor_config.json").read_text())
    assert (saved["video_processor"], saved["image_processor"]["size"]["longest_edge"]) == (VIDEO, 1024)
    model = open_model(ModelSpec(f"hf:{report.model}", temperature=0, max_tokens=3))
    with_picture, without = (model.reply([Message("user", "Look.", pictures)]) for pictures in ((WIDE,), ()))
    assert with_picture.input_tokens == without.input_tokens + 2 + 5 * 2
