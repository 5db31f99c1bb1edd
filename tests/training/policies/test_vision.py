import io

import torch
import transformers
from PIL import Image

from agentlint.plugin.cores.loading import load_model
from agentlint.plugin.model import Message
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.policies.language import LanguagePolicy
from agentlint.training.policies.policy import trained_weights
from agentlint.training.recipe import LoraOptions
from tests.training.policies.tiny import CHATML, tiny_tokenizer

PARTS = "{% for part in m.content %}{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}"
TEMPLATE = CHATML.replace(" + m.content + ", " }}" + PARTS + "{{ ")


def tiny_smolvlm(folder):
    edge = {"longest_edge": 32}
    images = transformers.Idefics3ImageProcessorPil(size=edge, max_image_size=edge, do_image_splitting=False)
    processor = transformers.Idefics3Processor(images, tiny_tokenizer(), image_seq_len=4, chat_template=TEMPLATE)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Idefics3Config(
        vision_config=shape | {"image_size": 32, "patch_size": 8, "initializer_range": 0.3},
        text_config=shape | {"model_type": "llama", "vocab_size": len(processor.tokenizer), "initializer_range": 0.3},
        image_token_id=processor.image_token_id,
        pad_token_id=0,
    )
    torch.manual_seed(0)
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def png(colour):
    Image.new("RGB", (40, 30), colour).save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()


def test_rows_share_a_screenshot_only_if_it_is_the_same(tmp_path):
    policy = LanguagePolicy(name := tiny_smolvlm(tmp_path), torch.device("cpu"), LoraOptions())
    stock, chat, rows, expected = load_model(name), policy.chat, [], []
    for colours in (("red", "blue"), ("red", "green"), ("blue", "blue")):
        rows.append(row := Row())
        for colour in colours:
            chat.add_input(row, [Message("user", "Look.", (png(colour),))])
            chat.add_reply(row, "a")
        turn = "<|im_start|>user\n<image>Look.<|im_end|>\n<|im_start|>assistant\na<|im_end|>"
        pictures = [Image.open(io.BytesIO(png(colour))) for colour in colours]
        inputs = chat.processor(text=f"{turn}\n{turn}", images=pictures, return_tensors="pt")
        assert inputs["input_ids"][0].tolist() == row.tokens
        expected.append(stock(**inputs).logits[0, -2].log_softmax(-1)[row.tokens[-1]])
    [(_, scored)] = policy.log_probs(rows, [Kind.ACTION], 1.0)
    torch.testing.assert_close(scored[:, -1], torch.stack(expected))
    assert len(set(scored[:, -1].tolist())) == 3
    assert all("text_model" in key for key in trained_weights(policy))
