"""A real model and tokenizer, small enough to train in a test."""

import tokenizers
import torch
import transformers

from agentlint.gym_env.terminal.env import TerminalControls
from agentlint.plugin.cores import looped  # noqa: F401  (registers it)
from agentlint.plugin.models.text_commands import instructions

CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
CORPUS = [TerminalControls.briefing, instructions(TerminalControls.tools), "system user assistant touch Done."]


def tiny_tokenizer(template=CHATML):
    made = tokenizers.ByteLevelBPETokenizer()
    made.train_from_iterator(CORPUS, 500, 1, show_progress=False, special_tokens=["<|im_end|>", "<|im_start|>"])
    inner = tokenizers.Tokenizer.from_str(made.to_str())
    ends = {"eos_token": "<|im_end|>", "pad_token": "<|im_end|>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, chat_template=template, **ends)


def tiny_model(folder, kind="looped", **settings):
    tokenizer = tiny_tokenizer()
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    shape |= {"head_dim": 8, "num_hidden_layers": 1, "initializer_range": 0.1, "vocab_size": len(tokenizer)}
    shape["max_position_embeddings"] = 2**14
    config = transformers.AutoConfig.for_model(kind, **shape | settings, eos_token_id=0, bos_token_id=1)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
